import { expect, it } from 'vitest';
import { withLakehouse } from '../../src/tables/lakehouse.js';
import { makeLake, query } from './lake.js';

const range = (length: number) => Array.from({ length }, (_, n) => n);

it('loads and merges 2,000 columns with the default memory', async () => {
  const csv = (value: string) => {
    const rows = [range(2000).map((n) => `c${n}`), ['key', ...range(1999).map(() => value)]];
    return rows.map((cells) => `${cells.join()}\n`).join('');
  };
  const lake = makeLake({ mode: 'merge', upsertKeys: ['c0'] });
  await lake.load(csv('old'));
  await lake.load(csv('new'));
  expect(await query(lake.store, 'Tables/t', 'c1, c1999')).toEqual([['new', 'new']]);
});

it('writes each row once when its partitions take several scans, also in a merge', async () => {
  const csv = (ids: number[], value: string) =>
    `id,shop,v\n${ids.map((id) => `${id},s${id % 600},${value}\n`).join('')}`;
  const lake = makeLake({ mode: 'merge', upsertKeys: ['id'], partitionBy: ['shop'] });
  await lake.load(csv(range(1200), 'old'));
  await lake.load(csv(range(600), 'new'));
  const rows = await query(lake.store, 'Tables/t', "concat_ws(' ', id, shop, v)");
  expect(rows.flat().sort()).toEqual(
    range(1200)
      .map((id) => `${id} s${id % 600} ${id < 600 ? 'new' : 'old'}`)
      .sort(),
  );
});

it('tries once more with less memory, and then names the limit', async () => {
  const sizes: number[] = [];
  const work = withLakehouse(makeLake().store, { memoryMB: 100 }, ({ duck }) => {
    sizes.push(duck.rowGroupMB);
    return duck.run('SELECT list(range) FROM range(100000000)');
  });
  await expect(work).rejects.toThrow('LoadMemoryMB, which is 100');
  expect(sizes).toEqual([12, 4]);
});
