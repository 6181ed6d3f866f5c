import { createHash, randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeEach, expect, it } from 'vitest';
import type { FileStore, ReadOptions } from '../../src/core/model/ports.js';
import { BLOCK_BYTES, BLOCKS_AT_ONCE } from '../../src/storage/blocks.js';
import { collect } from '../../src/storage/bytes.js';

const large = randomBytes((BLOCKS_AT_ONCE + 1) * BLOCK_BYTES + 12_345);
const digest = (bytes: Buffer) => createHash('md5').update(bytes).digest('hex');

/** The large file in pieces that fit no block and overwrite each other, with `midway` called between them. */
function streamed(midway = () => {}) {
  async function* chunks() {
    const piece = Buffer.alloc(1_000_003);
    for (let offset = 0; offset < large.length; offset += piece.length) {
      if (offset > BLOCK_BYTES * 1.5) midway();
      yield piece.subarray(0, large.copy(piece, 0, offset));
    }
  }
  return { size: large.length, chunks: chunks() };
}

/** What every store must do. `open` gives an empty one. */
export function storeContract(open: () => FileStore | Promise<FileStore>): void {
  let store: FileStore;
  beforeEach(async () => void (store = await open()));
  const put = (path: string, text: string) => store.put(path, Buffer.from(text));
  const bytes = (path: string, options?: ReadOptions) => collect(store.read(path, options));
  const text = async (path: string, options?: ReadOptions) => String(await bytes(path, options));
  const names = async (folder: string, prefix?: string) => {
    const { files, folders } = await store.list(folder, prefix);
    return [...files.map(({ name }) => name), ...folders.map((name) => `${name}/`)].sort();
  };

  it('is empty before its first write', async () => {
    expect([await names(''), await names('a/b'), await store.stat('a')]).toEqual([[], [], undefined]);
    await expect(text('a')).rejects.toMatchObject({ code: 'not_found' });
    await expect(store.delete('a')).resolves.toBeUndefined();
  });

  it('lists what is directly in a folder', async () => {
    for (const path of ['d/a1', 'd/b', 'd/a2/deep', 'dd/a', 'top']) await put(path, path);
    expect(await names('')).toEqual(['d/', 'dd/', 'top']);
    expect(await names('d')).toEqual(['a1', 'a2/', 'b']);
    expect(await names('d', 'a')).toEqual(['a1', 'a2/']);
    expect((await store.list('d', 'b')).files).toEqual([await store.stat('d/b')]);
    expect(await store.stat('d')).toBeUndefined();
  });

  it('has no file where a folder is, or below a file', async () => {
    await put('d/a', 'x');
    for (const path of ['d', 'd/a/b']) await expect(text(path), path).rejects.toMatchObject({ code: 'not_found' });
  });

  it('keeps odd names apart', async () => {
    const odd = ['a b', 'a%20b', '100%', 'a#1', 'a+b', 'a?b', 'a&b<c>', 'ünï', '😀', '%2e%2e', '..a', ' a'];
    for (const name of odd) await put(`${name}/${name}`, name);
    for (const name of odd) expect([await names(name), await text(`${name}/${name}`)]).toEqual([[name], name]);
  });

  it.each(['../a', 'a/../../b', './a', 'a\\b', 'a\0'])('refuses the name %j', async (path) => {
    const uses = [put(path, 'x'), store.create(path, Buffer.from('x')), text(path), store.stat(path)];
    const results = await Promise.allSettled([...uses, store.list(path), store.delete(path)]);
    expect(results).toMatchObject(Array(6).fill({ reason: { code: 'bad_name' } }));
  });

  it('pins a read and a delete to a version', async () => {
    await put('a', 'one');
    const pin = (await store.stat('a'))!;
    expect(await text('a', { pin })).toBe('one');
    // SFTP's times are whole seconds. `GrowthWatch` sees to it that no version is read within its second.
    if (store.showsUploads) await sleep(1100);
    await put('a', 'two');
    await expect(text('a', { pin })).rejects.toMatchObject({ code: 'changed' });
    await expect(store.delete('a', pin.etag)).rejects.toMatchObject({ code: 'changed' });
    await store.delete('a', (await store.stat('a'))!.etag);
    await store.delete('a', pin.etag);
    expect(await store.stat('a')).toBeUndefined();
  });

  it.each([
    ['0123456789', 2, 3, '234'],
    ['0123456789', 8, 100, '89'],
    ['0123456789', 0, 0, ''],
    ['0123456789', 10, 1, ''],
    ['0123456789', 20, 1, ''],
    ['', 0, 4, ''],
  ])('reads of %j from %i for %i bytes, pinned or not', async (content, offset, length, expected) => {
    await put('a', content);
    for (const pin of [undefined, await store.stat('a')]) {
      expect([await text('a', { pin, range: { offset, length } }), await text('a', { pin })]).toEqual([
        expected,
        content,
      ]);
    }
  });

  it('streams a file of several blocks', async () => {
    await store.put('a', streamed());
    const range = { offset: 1000, length: BLOCK_BYTES + 500_000 };
    for (const pin of [undefined, await store.stat('a')]) {
      expect(digest(await bytes('a', { pin }))).toBe(digest(large));
      expect(digest(await bytes('a', { pin, range }))).toBe(digest(large.subarray(1000, 1000 + range.length)));
    }
  });

  it('shows nothing of a write that fails or is interrupted', async () => {
    await put('d/kept', 'old');
    const interruption = new AbortController();
    const failing = streamed(() => expect.unreachable('the source broke'));
    const interrupted = streamed(() => interruption.abort());
    await expect(store.put('d/kept', failing)).rejects.toThrow('the source broke');
    await expect(store.put('d/new', interrupted, interruption.signal)).rejects.toMatchObject({ code: 'failed' });
    await store.removePartials(['d/kept', 'd/new']);
    expect([await names('d'), await text('d/kept')]).toEqual([['kept'], 'old']);
  });

  it('creates a large file only if it is absent', async () => {
    await put('d/a', 'first');
    expect([await store.create('d/a', streamed()), await store.create('d/b', streamed())]).toEqual([false, true]);
    expect([await text('d/a'), digest(await bytes('d/b'))]).toEqual(['first', digest(large)]);
  });

  it('lets exactly one of many creators win', async () => {
    const racers = [...'01234567'];
    const won = await Promise.all(racers.map((racer) => store.create('d/a', Buffer.from(racer))));
    expect(racers.filter((_, index) => won[index])).toEqual([await text('d/a')]);
    expect(await names('d')).toEqual(['a']);
  });
}
