import { expect, it, vi } from 'vitest';
import { emptyState } from '../../src/core/ledger/state.js';
import { emptyRequest } from '../../src/core/model/request.js';
import { listOptions } from '../../src/core/policy/inspection.js';
import { compilePattern } from '../../src/core/util/pattern.js';
import { shareListings } from '../../src/effects/sharedListings.js';
import { StoreSource } from '../../src/effects/source.js';
import { namesOf, objectWith } from '../core/builders.js';
import { MemoryStore } from '../standins/memoryStore.js';

async function folder(names: string[], filters = ['^sales_a', '^sales_b']) {
  const store = new MemoryStore();
  for (const name of names) await store.put(`daily/${name}`, Buffer.from('x'));
  const list = vi.spyOn(store, 'list');
  const objects = filters.map((filter) => objectWith({ filter: compilePattern(filter) }));
  const shared = shareListings(objects);
  const sources = objects.map((object) => new StoreSource(object, store, 'daily', { shared: shared.get(object) }));
  const listAll = (notBeforeMs: number, together = true) =>
    Promise.all(sources.map(async (source) => namesOf(await source.list({ notBeforeMs, together }))));
  return { list, listAll, prefixes: () => list.mock.calls.splice(0).map(([, prefix]) => prefix) };
}

it('lists a folder once for objects that ask together, under their common prefix', async () => {
  const { listAll, prefixes } = await folder(['sales_b1', 'sales_a2', 'sales_c', 'sales_a1', 'stock']);
  const askedMs = Date.now();
  expect(await listAll(askedMs)).toEqual([['sales_a1', 'sales_a2'], ['sales_b1']]);
  await listAll(askedMs);
  expect(prefixes()).toEqual(['sales_']);
});

it('gives no check a listing from before it was asked for, or one that failed', async () => {
  const { list, listAll, prefixes } = await folder(['sales_a']);
  list.mockRejectedValueOnce(new Error('down'));
  await expect(listAll(0)).rejects.toThrow('down');
  expect(await listAll(0)).toEqual([['sales_a'], []]);
  await listAll(Date.now() + 1000);
  expect(prefixes()).toHaveLength(4);
});

it("keeps to an object's own prefix for its window, and where the folder is too large to be worth it", async () => {
  const { listAll, prefixes } = await folder(['a', ...Array.from({ length: 10_000 }, (_, n) => `z${n}`)], ['^a', '^b']);
  await listAll(0, false);
  expect(prefixes()).toEqual(['a', 'b']);
  expect(await listAll(0)).toEqual([['a'], []]);
  expect(prefixes()).toEqual(['']);
  await listAll(Infinity);
  expect(prefixes()).toEqual(['a', 'b']);
});

it.each([
  ['nothing new in the ledger', { revision: 5, revisedMs: 999_000 }, 1_000_000],
  ['an old entry that was read only now', { revision: 6, revisedMs: 0 }, 1_000_000],
  ["another replica's fresh entry", { revision: 6, revisedMs: 999_000 }, 1_002_000],
])('sets the age of a listing that will do, with %s', (_, ledger, notBeforeMs) => {
  const state = { ...emptyState(), inspected: true, ...ledger };
  const terms = listOptions(emptyRequest('reconcile'), state, { atMs: 1_000_000, revision: 5 }, 1_002_000);
  expect(terms).toEqual({ notBeforeMs, together: true });
});
