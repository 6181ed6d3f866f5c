import { describe, expect, it, vi } from 'vitest';
import type { Entry } from '../../src/core/ledger/facts.js';
import type { ObjectState } from '../../src/core/ledger/state.js';
import { collect } from '../../src/storage/bytes.js';
import { entryPath, snapshotPath } from '../../src/storage/ledgerFormat.js';
import { MemoryLedger } from '../../src/storage/memoryLedger.js';
import { StoredLedger } from '../../src/storage/storedLedger.js';
import { file } from '../core/builders.js';
import { MemoryStore } from '../standins/memoryStore.js';

const skipOf = (name: string): Entry => ({
  atMs: 1,
  facts: [{ type: 'skip', basis: 'size', mode: 'incremental', files: [file(name)] }],
});

function setUp() {
  const store = new MemoryStore();
  let writers = 0;
  const open = () => new StoredLedger(store, 'ledger', `writer${++writers}`);
  async function reread() {
    const ledger = open();
    await ledger.catchUp();
    return ledger.state;
  }
  return { store, open, reread };
}

describe('two writers', () => {
  it('lose none of each other’s entries', async () => {
    const { open, reread } = setUp();
    const ledgers = [open(), open()];
    await Promise.all([...'abcdefgh'].map((name, index) => ledgers[index % 2].append(() => skipOf(name))));
    const { entries, settled } = await reread();
    expect([entries, [...settled.keys()].sort().join('')]).toEqual([8, 'abcdefgh']);
    expect(ledgers.map((ledger) => ledger.takeWritten().length)).toEqual([4, 4]);
  });

  it('record one decision once', async () => {
    const { open, reread } = setUp();
    const draft = (state: ObjectState) => (state.settled.has('a') ? undefined : skipOf('a'));
    const written = await Promise.all([open().append(draft), open().append(draft)]);
    expect([written.sort(), (await reread()).entries]).toEqual([[false, true], 1]);
  });
});

describe('a write that reports failure', () => {
  it.each([
    ['an error', () => Promise.reject(new Error('timed out'))],
    ['that the entry exists, as after a retry', () => Promise.resolve(false)],
  ])('counts once when it succeeded and the answer was %s', async (_, answer) => {
    const { store, open, reread } = setUp();
    vi.spyOn(store, 'create').mockImplementationOnce((path, bytes) => store.put(path, bytes).then(answer));
    const ledger = open();
    expect(await ledger.append(() => skipOf('a'))).toBe(true);
    expect([ledger.takeWritten().length, (await reread()).entries]).toEqual([1, 1]);
  });

  it('is a failure when nothing was written, and is still announced if it turns up later', async () => {
    const { store, open } = setUp();
    const create = vi.spyOn(store, 'create').mockRejectedValueOnce(new Error('timed out'));
    const ledger = open();
    await expect(ledger.append(() => skipOf('a'))).rejects.toThrow(/ledger.*timed out/);
    expect([ledger.state.entries, ledger.takeWritten()]).toEqual([0, []]);
    await store.put(...create.mock.calls[0]);
    await ledger.catchUp();
    expect(ledger.takeWritten()).toMatchObject([skipOf('a')].map(({ atMs }) => ({ atMs })));
  });
});

describe('a snapshot', () => {
  async function filled() {
    const all = setUp();
    const ledger = all.open();
    for (let index = 0; index < 100; index++) await ledger.append(() => skipOf(`file${index}`));
    return { ...all, state: ledger.state };
  }

  it('saves reading the early entries', async () => {
    const { store, reread, state } = await filled();
    const read = vi.spyOn(store, 'read');
    expect(await reread()).toEqual(state);
    expect(read.mock.calls.length).toBeLessThan(50);
  });

  it('is ignored when it is cut short at the end of a line', async () => {
    const { store, reread, state } = await filled();
    const text = (await collect(store.read(snapshotPath('ledger')))).toString();
    await store.put(snapshotPath('ledger'), Buffer.from(text.slice(0, text.indexOf('\n') + 1)));
    expect(await reread()).toEqual(state);
  });

  it.each(['', '{"format":1,"sta', 'null', '{"format":1}', '{"format":1,"state":{}}', '{"format":2,"state":{}}'])(
    'is ignored when it reads %j',
    async (text) => {
      const { store, reread, state } = await filled();
      await store.put(snapshotPath('ledger'), Buffer.from(text));
      expect(await reread()).toEqual(state);
    },
  );
});

it.each([
  ['{"format":2}', /0000000002\.json: it has format 2.*later release/],
  ['{"format":1,"atMs":1,"facts":[{"type":"new"}]}', /0000000002\.json: it records "new".*later release/],
  ['{"format":1,"at', /0000000002\.json: it is damaged/],
])('refuses to read or write past the entry %s', async (text, message) => {
  const { store, open } = setUp();
  const ledger = open();
  await ledger.append(() => skipOf('a'));
  await store.put(entryPath('ledger', 2), Buffer.from(text));
  await expect(ledger.catchUp()).rejects.toThrow(message);
  await expect(ledger.append(() => skipOf('b'))).rejects.toThrow(message);
  expect(await store.stat(entryPath('ledger', 3))).toBeUndefined();
});

it('a ledger in memory starts from a stored one, and never writes to it', async () => {
  const { open, reread } = setUp();
  await open().append(() => skipOf('a'));
  const stored = open();
  const dry = new MemoryLedger(stored);
  await dry.catchUp();
  await dry.append(() => skipOf('b'));
  expect([[...dry.state.settled.keys()], (await reread()).entries]).toEqual([['a', 'b'], 1]);
  expect([...stored.state.settled.keys()]).toEqual(['a']);
});
