import { randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { expect, it } from 'vitest';
import { BLOCK_BYTES } from '../../src/storage/blocks.js';
import { collect } from '../../src/storage/bytes.js';
import { startS3, type Habits } from '../standins/s3.js';
import { forThisTest } from '../support/azure.js';
import { storeOf } from '../support/servers.js';

async function setUp(habits: Habits = {}) {
  const s3 = await forThisTest(startS3(habits));
  return { s3, store: storeOf(s3), habits };
}

it.each([false, true])('lists every page and no placeholder (encoding ignored: %s)', async (ignoresEncoding) => {
  const { s3, store } = await setUp({ ignoresEncoding });
  const names = [' 007 ', 'a+b c', 'a%2Bb', "it's (1)*!", 'q&<">', 'sub/ü=1;2,3', 'z~$@'];
  for (const key of [...names, '', 'empty/', 'sub_$folder$']) s3.put(`in/${key}`, key.endsWith('/') ? '' : key);
  const files = await store.listTree!('in', '');
  expect(files.map(({ name }) => name).sort()).toEqual(names.toSorted());
  for (const pin of files) expect(String(await collect(store.read(`in/${pin.name}`, { pin })))).toBe(pin.name);
  expect((await store.list('in')).folders).toEqual(['empty', 'sub']);
});

it('takes the same bytes for a new version when they are sent again, and no ETag for an MD5', async () => {
  const { s3, store } = await setUp();
  s3.put('a', 'same', { modifiedMs: 1000 });
  const first = (await store.stat('a'))!;
  s3.put('a', 'same', { modifiedMs: 2000 });
  expect((await store.stat('a'))!.etag).not.toBe(first.etag);
  expect(first.md5).toBeUndefined();
});

it('marks an archived file until it is restored', async () => {
  const { s3, store } = await setUp();
  for (const storageClass of ['DEEP_ARCHIVE', 'GLACIER', 'GLACIER_IR']) s3.put(storageClass, 'x', { storageClass });
  s3.put('restored', 'x', { storageClass: 'GLACIER', isRestored: true });
  const offline = (await store.list('')).files.filter(({ isOffline }) => isOffline);
  expect(offline.map(({ name }) => name)).toEqual(['DEEP_ARCHIVE', 'GLACIER']);
});

it.each(['ignored', 'refused'] as const)('keeps to a version where conditions are %s', async (conditions) => {
  const { s3, store } = await setUp({ conditions });
  const created = [await store.create('a', Buffer.from('one')), await store.create('a', Buffer.from('two'))];
  expect(created).toEqual([true, false]);
  const pin = (await store.stat('a'))!;
  s3.put('a', 'new');
  await expect(collect(store.read('a', { pin }))).rejects.toMatchObject({ code: 'changed' });
  await expect(store.delete('a', pin.etag)).rejects.toMatchObject({ code: 'changed' });
  await store.delete('a', (await store.stat('a'))!.etag);
  expect(s3.objects.size).toBe(0);
});

it('tries again when it is told to slow down, or an answer is cut off', async () => {
  const { s3, store, habits } = await setUp();
  s3.put('a', 'whole');
  const pin = await store.stat('a');
  const faults: NonNullable<Habits['before']>[] = [
    (_, response) => response.writeHead(503).end(),
    (_, response) => response.writeHead(200, { 'content-length': 5 }).write('wh', () => response.destroy()),
  ];
  habits.before = (...exchange) => faults.shift()?.(...exchange) === undefined;
  expect([String(await collect(store.read('a', { pin }))), faults]).toEqual(['whole', []]);
});

it.each([
  ['<html>Welcome</html>', 'not the listing of a bucket'],
  ['<ListBucketResult><Contents>', 'not the listing of a bucket'],
  ['<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>', 'no next page'],
])('does not take %s for a whole listing', async (body, message) => {
  const { store } = await setUp({ before: (_, response) => !response.end(body) });
  await expect(store.list('')).rejects.toThrow(message);
});

it('fails and discards the parts if the end of an upload is an error with the status 200', async () => {
  const { s3, store } = await setUp({
    before: ({ method, url }, response) =>
      method !== 'POST' || !url?.includes('uploadId') || !response.end('<Error><Code>InternalError</Code></Error>'),
  });
  const bytes = randomBytes(BLOCK_BYTES + 1);
  const put = store.put('a', { size: bytes.length, chunks: Readable.from([bytes]) });
  await expect(put).rejects.toMatchObject({ cause: '200 InternalError' });
  expect([s3.objects.size, s3.uploads.size]).toEqual([0, 0]);
});
