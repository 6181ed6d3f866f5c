import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { withLakehouse, type Lakehouse } from '../../src/tables/lakehouse.js';
import { DEFAULT_READ_SETTINGS } from '../../src/tables/spec/readSettings.js';
import { maintainTable } from '../../src/tables/upkeep/maintain.js';
import { deleteRows, WITH_VECTORS } from './deletionVectors.js';
import { makeLake, withOverrides } from './lake.js';

const MERGE = { mode: 'merge', upsertKeys: ['id'] } as const;

/** The ids 0 to 3, of which a DELETE has removed 1. */
async function lakeWithVector(prefix?: string | null) {
  const lake = makeLake();
  await lake.load('id,v\n0,a\n1,a\n2,a\n3,a\n');
  const actions = deleteRows(lake.folder, lake.actions(0, 'add')[0], [1], prefix);
  await lake.write(1, WITH_VECTORS, ...actions);
  return { ...lake, file: actions[0].add, ids: async () => (await lake.rows('id || v')).join(' ') };
}

const maintain = (store: Lakehouse['store'], vacuumMs?: number) =>
  withLakehouse(store, {}, (lakehouse) =>
    maintainTable(lakehouse, { name: 't', mode: 'append', read: DEFAULT_READ_SETTINGS, vacuumMs }, false),
  );

it.each(['', 'ab', null])('leaves a deleted row out of a merge, with the vector at %j', async (prefix) => {
  const lake = await lakeWithVector(prefix);
  expect(await lake.ids()).toBe('0a 2a 3a');
  const store = withOverrides(lake.store);
  await lake.load('id,v\n2,b\n', { ...MERGE, lakehouse: store });
  expect(await lake.ids()).toBe('0a 2b 3a');
  expect(lake.actions(2, 'remove')).toMatchObject([{ deletionVector: lake.file.deletionVector }]);
});

it('does not count a deleted row as replaced', async () => {
  const lake = await lakeWithVector();
  await lake.load('id,v\n1,b\n', MERGE);
  expect(await lake.ids()).toBe('0a 1b 2a 3a');
  await lake.load('id,v\n7,a\n8,a\n9,a\n', { mode: 'overwrite' });
  expect([2, 3].map((version) => lake.actions(version, 'commitInfo')[0].landfall.replaced)).toEqual([0, 4]);
});

it('keeps the latest vector through a checkpoint, and then through a compaction', async () => {
  const lake = await lakeWithVector();
  await lake.write(2, ...deleteRows(lake.folder, lake.file, [1, 3]));
  await maintain(lake.store, 0);
  for (const path of lake.files()) if (/\d\.json$/.test(path)) rmSync(join(lake.folder, path));
  expect(await lake.ids()).toBe('0a 2a');
  await lake.load({ 'b.csv': 'id,v\n4,a\n' });
  expect(await maintain(lake.store, 0)).toMatchObject({ compactedFiles: 2, vacuumedFiles: 2 });
  expect(await lake.ids()).toBe('0a 2a 4a');
});

it.each([
  ['merge', '0a 2b 4a'],
  ['compaction', '0a 2a 4a'],
])('plans a %s again after a DELETE that commits first', async (work, ids) => {
  const lake = await lakeWithVector();
  await lake.load({ 'b.csv': 'id,v\n4,a\n' });
  const store = withOverrides(lake.store, {
    async create(path, ...rest) {
      if (path.endsWith('03.json')) await lake.write(3, ...deleteRows(lake.folder, lake.file, [1, 3]));
      return lake.store.create(path, ...rest);
    },
  });
  await (work === 'merge' ? lake.load('id,v\n2,b\n', { ...MERGE, lakehouse: store }) : maintain(store));
  expect(await lake.ids()).toBe(ids);
});

it('reads a vector of runs, bitmaps and arrays over several row groups', async () => {
  const lake = makeLake();
  const ids = Array.from({ length: 200_000 }, (_, id) => id);
  await lake.load(`id\n${ids.join('\n')}\n`);
  const [file] = lake.actions(0, 'add');
  const inFile = await withLakehouse(lake.store, {}, ({ duck }) =>
    duck.all(`SELECT id FROM '${join(lake.folder, file.path)}' ORDER BY file_row_number`),
  );
  const isDeleted = (row: number) => row < 60_000 || (row < 131_072 ? row % 2 === 0 : row % 1000 === 0);
  await lake.write(1, WITH_VECTORS, ...deleteRows(lake.folder, file, ids.filter(isDeleted)));
  const kept = inFile.filter((_, row) => !isDeleted(row)).map(({ id }) => Number(id));
  expect(await lake.rows('count(*)::INT, sum(id::INT)::DOUBLE')).toEqual([[kept.length, kept.reduce((a, b) => a + b)]]);
});

it.each([
  ['changed', (path: string) => writeFileSync(path, readFileSync(path).fill(2, 37, 38)), 'its checksum does not match'],
  ['cut off', (path: string) => writeFileSync(path, 'x'), 'its checksum does not match'],
  ['missing', rmSync, '.bin is not in the lakehouse'],
])('fails a merge if the vector is %s', async (_, damage, message) => {
  const lake = await lakeWithVector();
  damage(
    join(
      lake.folder,
      lake.files().find((path) => path.endsWith('.bin'))!,
    ),
  );
  await expect(lake.load('id,v\n2,b\n', MERGE)).rejects.toThrow(message);
});
