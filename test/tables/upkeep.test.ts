import { utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import type { TableSettings } from '../../src/core/model/tableSettings.js';
import { DAY_MS } from '../../src/core/util/time.js';
import { Snapshot } from '../../src/tables/delta/snapshot.js';
import { withLakehouse } from '../../src/tables/lakehouse.js';
import { FILES_TO_SAVE, filesSavedBy, mergeableGroups } from '../../src/tables/upkeep/compact.js';
import { maintainTable } from '../../src/tables/upkeep/maintain.js';
import { makeLake } from './lake.js';

type Lake = ReturnType<typeof makeLake>;

const maintain = (lake: Lake, settings: Partial<TableSettings> = {}, dryRun = false) =>
  withLakehouse(lake.store, {}, (lakehouse) =>
    maintainTable(lakehouse, { name: 't', ...settings } as TableSettings, dryRun),
  );

const age = (lake: Lake, paths: string[], days: number) =>
  paths.forEach((path) => utimesSync(join(lake.folder, path), new Date(), new Date(Date.now() - days * DAY_MS)));

it('compacts small files by itself, without changing a row or a correction', async () => {
  const lake = makeLake({ separate: true });
  for (let n = 0; n <= FILES_TO_SAVE; n++) await lake.load({ [`${n}.csv`]: `id\n${n}\n` });
  const version = FILES_TO_SAVE + 1;
  const changes = [...lake.actions(version, 'add'), ...lake.actions(version, 'remove')];
  expect(changes.map(({ dataChange }) => dataChange)).toEqual(Array(1 + version).fill(false));
  await lake.load({ '7.csv': 'id\n1007\n' });
  expect(await lake.rows('count(*), sum(id::INT)')).toEqual([['51', `${(50 * 51) / 2 + 1000}`]]);
});

it('keeps fewer than 100 files through 10,000 appends, and rewrites each row only a few times', () => {
  const snapshot = new Snapshot('t');
  let [files, rewritten, most] = [0, 0, 0];
  const add = (rows: number) => ({
    add: {
      path: `${files++}`,
      partitionValues: {},
      size: rows,
      modificationTime: 0,
      dataChange: true,
      stats: `{"numRecords":${rows}}`,
    },
  });
  for (let n = 0; n < 10_000; n++) {
    snapshot.apply(0, [add(1 + ((n * 37) % 500))]);
    most = Math.max(most, snapshot.files.length);
    const groups = mergeableGroups(snapshot, false);
    for (const group of filesSavedBy(groups) >= FILES_TO_SAVE ? groups : []) {
      const rows = group.reduce((total, { size }) => total + size, 0);
      rewritten += rows;
      snapshot.apply(0, [...group.map(({ path }) => ({ remove: { path, dataChange: false } })), add(rows)]);
    }
  }
  expect(most).toBeLessThan(100);
  expect(rewritten / snapshot.files.reduce((total, { size }) => total + size, 0)).toBeLessThan(20);
});

it('compacts each partition on request, and deletes nothing unless VacuumDays is set', async () => {
  const lake = makeLake({ partitionBy: ['p'] });
  for (const row of ['1,a', '2,a', '3,', '4,', '5,b']) await lake.load(`id,p\n${row}\n`);
  const before = lake.files();
  expect(await maintain(lake, { vacuumMs: 0 }, true)).toEqual({
    compactedFiles: 4,
    expiredLogFiles: 0,
    vacuumedFiles: 0,
  });
  expect(lake.files()).toEqual(before);
  expect(await maintain(lake)).toEqual({ compactedFiles: 4, expiredLogFiles: 0, vacuumedFiles: 0 });
  expect(await maintain(lake, { vacuumMs: DAY_MS })).toMatchObject({ vacuumedFiles: 0 });

  for (const name of ['old.parquet', 'uploading.parquet', 'notes.txt']) writeFileSync(join(lake.folder, name), '');
  age(
    lake,
    lake.dataFiles().filter((path) => path !== 'uploading.parquet'),
    2,
  );
  expect(await maintain(lake, { vacuumMs: DAY_MS })).toMatchObject({ vacuumedFiles: 1 });
  expect(await maintain(lake, { vacuumMs: 0 })).toMatchObject({ vacuumedFiles: 4 });
  expect(lake.dataFiles()).toHaveLength(5);
  expect((await lake.rows('concat(id, p)')).flat()).toEqual(['1a', '2a', '3', '4', '5b']);
});

it.each([
  [{}, 31, 10],
  [{}, 29, 0],
  [{ 'delta.logRetentionDuration': 'interval 1 week 2 days' }, 10, 10],
  [{ 'delta.logRetentionDuration': 'interval 60 days' }, 31, 0],
  [{ 'delta.logRetentionDuration': 'for ever' }, 31, 0],
  [{ 'delta.enableExpiredLogCleanup': 'false' }, 31, 0],
])('with %j and commits of %i days, the log starts at version %i', async (configuration, days, first) => {
  const lake = makeLake();
  await lake.load('id\n0\n');
  await lake.write(1, { metaData: { ...lake.actions(0, 'metaData')[0], configuration } });
  for (let version = 2; version < 20; version++)
    await (version === 10 ? lake.load('id\n1\n') : lake.write(version, { commitInfo: {} }));
  const log = () => lake.files().filter((path) => /^_delta_log\/\d/.test(path));
  age(lake, log().slice(0, 15), days);
  await lake.load('id\n2\n');
  expect(parseInt(log()[0].slice('_delta_log/'.length), 10)).toBe(first);
  expect((await lake.rows('id')).flat()).toEqual(['0', '1', '2']);
});
