import { randomBytes } from 'node:crypto';
import { createServer } from 'node:http';
import { ContainerClient, ContainerSASPermissions } from '@azure/storage-blob';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { BlobStore } from '../../src/storage/blobStore.js';
import { BLOCK_BYTES } from '../../src/storage/blocks.js';
import { collect } from '../../src/storage/bytes.js';
import { Stores } from '../../src/storage/stores.js';
import { blobCheckpoints } from '../../src/streams/sources/eventHub/checkpoints.js';
import { listening, LOOPBACK } from '../standins/loopback.js';
import { forThisTest, newContainer, useAzurite } from '../support/azure.js';

const azurite = useAzurite();
const MEGABYTE = 1024 * 1024;

afterEach(() => void vi.useRealTimers());

const containerOf = (client: ContainerClient) => ({
  name: client.containerName,
  client: async () => client,
  forgetCredentials() {},
  createIfMissing: false,
});

async function storeAt(handle: Parameters<typeof createServer>[1]) {
  const { port } = await forThisTest(listening(createServer(handle).listen(LOOPBACK)));
  return new BlobStore(containerOf(new ContainerClient(`http://127.0.0.1:${port}/account/c`)));
}

it.each([
  [409, 'PathAlreadyExists'],
  [409, 'BlobAlreadyExists'],
  [412, 'TargetConditionNotMet'],
  [412, ''],
])('takes %i %s for a name that is taken', async (status, code) => {
  const store = await storeAt((_, response) => response.writeHead(status, { 'x-ms-error-code': code }).end());
  expect(await store.create('a', Buffer.from('x'))).toBe(false);
});

it.each([
  ['is read at 3 Mbit/s beside three others', 90_000, true],
  ['gets no answer', 600_000, false],
])('an upload of a block that %s', async (_, waitMs, succeeds) => {
  const store = await storeAt((request, response) =>
    request.resume().on('end', () => {
      vi.advanceTimersByTime(waitMs);
      if (succeeds) response.writeHead(201).end();
    }),
  );
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  const outcome = await store.put('a', Buffer.alloc(8 * MEGABYTE)).catch(({ message }) => message);
  expect(outcome).toEqual(succeeds ? undefined : expect.stringContaining('did not answer'));
});

it("takes a container's SAS URL as the secret, and names one for another container", async () => {
  const inbox = newContainer(azurite);
  await inbox.put('in/a.csv', 'bytes');
  const expiresOn = new Date(Date.now() + 3_600_000);
  const url = await inbox.client.generateSasUrl({ permissions: ContainerSASPermissions.parse('rl'), expiresOn });
  const stores = new Stores({ read: async () => url, forget() {} }, () => Promise.reject(new Error('not needed')));
  const storeFor = (name: string) => new BlobStore(stores.container({ secret: 's' }, name, false));
  expect((await storeFor(inbox.name).list('in')).files).toMatchObject([{ name: 'a.csv' }]);
  expect(String(await collect(storeFor(inbox.name).read('in/a.csv')))).toBe('bytes');
  await expect(storeFor('other').list('')).rejects.toThrow(
    new RegExp(`^the secret "s" holds a SAS URL for "${inbox.name}", and the configuration names "other"$`),
  );
});

it.each([
  'http://127.0.0.1:9/a/inbox?se=2020-01-02T03%3A04%3A05Z&sig=x',
  'BlobEndpoint=http://127.0.0.1:9/a;SharedAccessSignature=se=2020-01-02T03:04:05Z&sig=x',
  'SharedAccessSignature=sig=x&se=2020-01-02T03:04:05Z;BlobEndpoint=http://127.0.0.1:9/a',
])('says that the SAS in %s has expired', async (value) => {
  const stores = new Stores({ read: async () => value, forget() {} }, () => Promise.reject(new Error('not needed')));
  await expect(new BlobStore(stores.container({ secret: 's' }, 'inbox', false)).list('')).rejects.toThrow(
    'the secret "s" holds a SAS that expired at 2020-01-02T03:04:05.000Z',
  );
});

it("keeps checkpoints in State's folder, and takes over those that the first release left at the root", async () => {
  const state = newContainer(azurite);
  const hub = { fullyQualifiedNamespace: 'ns', eventHubName: 'hub', consumerGroup: 'group' };
  const at = (partitionId: string, sequenceNumber: number) => ({ ...hub, partitionId, sequenceNumber, offset: '1' });
  const open = (folder: string) => blobCheckpoints(containerOf(state.client), folder);
  for (const checkpoint of [at('0', 5), at('1', 6)]) await (await open('')).updateCheckpoint(checkpoint);
  await (await open('Prod')).updateCheckpoint(at('0', 9));

  const store = await open('Prod');
  await store.claimOwnership([{ ...hub, partitionId: '0', ownerId: 'me' }]);
  expect(await store.listCheckpoints('ns', 'hub', 'group')).toEqual([at('0', 9), at('1', 6)]);
  expect(await store.listOwnership('ns', 'hub', 'group')).toMatchObject([{ partitionId: '0', ownerId: 'me' }]);
  expect(await state.list('Prod/')).toEqual(
    ['checkpoint/0', 'checkpoint/1', 'ownership/0'].map((end) => `Prod/ns/hub/group/${end}`),
  );
});

describe('a download that is cut in mid-body', () => {
  const content = randomBytes(2 * BLOCK_BYTES + 1000);

  /** Cuts the first `cuts` answers for each range, after this share of the body. */
  async function cutting(bytes: Buffer, cuts: number, share = 0.5, onCut = () => undefined) {
    const tries = new Map<string, number>();
    const store = await storeAt((request, response) => {
      const range = String(request.headers['x-ms-range'] ?? '');
      const [first = 0, last = bytes.length - 1] = range.match(/\d+/g)?.map(Number) ?? [];
      const body = bytes.subarray(first, last + 1);
      response.writeHead(range ? 206 : 200, {
        etag: '"1"',
        'content-type': 'application/xml',
        'content-length': body.length,
        ...(range && { 'content-range': `bytes ${first}-${last}/${bytes.length}` }),
      });
      tries.set(range, (tries.get(range) ?? 0) + 1);
      if (tries.get(range) > cuts) return void response.end(body);
      response.flushHeaders();
      response.write(body.subarray(0, body.length * share), () => (onCut(), response.destroy()));
    });
    return { store, tries };
  }

  it.each([
    ['a small file', 1000, {}, 0.5],
    ['a small file, right after the headers', 1000, {}, 0],
    ['a version of a small file', 1000, { pin: { etag: '1', size: 1000 } }, 0.5],
    ['a file of several blocks', content.length, {}, 0.25],
    ['a version of several blocks', content.length, { pin: { etag: '1', size: content.length } }, 0.5],
    ['a range', 1000, { range: { offset: 10, length: 500 } }, 0.5],
  ])('is tried again for %s', async (_, size, options, share) => {
    const bytes = content.subarray(0, size);
    const { store } = await cutting(bytes, 2, share);
    const expected = 'range' in options ? bytes.subarray(10, 510) : bytes;
    expect((await collect(store.read('a', options))).equals(expected)).toBe(true);
  });

  it('names the cause when it is cut every time', async () => {
    const { store, tries } = await cutting(content.subarray(0, 1000), Infinity);
    await expect(collect(store.read('a'))).rejects.toMatchObject({
      message: 'the connection broke in the middle of a download',
      cause: 'download_cut_off',
    });
    expect([...tries.values()]).toEqual([5]);
  });

  it('is not tried again once it has been interrupted', async () => {
    const stop = new AbortController();
    const { store, tries } = await cutting(content.subarray(0, 1000), 1, 0.5, () => void stop.abort());
    await expect(collect(store.read('a', { signal: stop.signal }))).rejects.toThrow('aborted');
    expect([...tries.values()]).toEqual([1]);
  });

  it('is tried again for a listing', async () => {
    const xml = '<EnumerationResults><Blobs><BlobPrefix><Name>in/</Name></BlobPrefix></Blobs></EnumerationResults>';
    const { store } = await cutting(Buffer.from(xml), 1);
    expect((await store.list('')).folders).toEqual(['in']);
  });
});
