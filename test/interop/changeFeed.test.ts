import { expect, it } from 'vitest';
import { supplier } from '../tables/pulls.js';
import { python } from './python.js';

const FILES_TO_COMPACT = 52;
const ENABLE = `DeltaTable(path).alter.set_table_properties({'delta.enableChangeDataFeed': 'true'})`;

/** The changes of each commit from this version on that has any. */
const feedOf = (folder: string, version: number): string[][] =>
  python(
    folder,
    `
    found = pa.table(DeltaTable(path).load_cdf(starting_version=${version}).read_all()).to_pylist()
    versions = sorted({row['_commit_version'] for row in found})
    result = [sorted(f"{row['_change_type']} {row['id']}{row['v']}" for row in found if row['_commit_version'] == each) for each in versions]`,
  );

const MERGE = { Mode: 'merge', UpsertKeyColumns: 'id' };
const UPDATED = ['insert 3c', 'update_postimage 1c', 'update_preimage 1a'];
const UNDONE = ['delete 1c', 'delete 3c', 'insert 1a'];

it.each([
  [MERGE, 'b.csv', UPDATED, UNDONE],
  [{ ...MERGE, PartitionBy: 'v', IdentityColumn: 'n' }, 'b.csv', UPDATED, UNDONE],
  [{ Mode: 'snapshot', SnapshotKeyColumns: 'id' }, 'b.csv', ['delete 1a', 'insert 1c', 'insert 3c'], UNDONE],
  [{ Mode: 'append' }, 'b.csv', ['insert 1c', 'insert 3c'], ['delete 1c', 'delete 3c']],
  [{ Mode: 'append' }, 'a.csv', ['delete 1a', 'insert 1c', 'insert 3c'], UNDONE],
  [{ Mode: 'overwrite' }, 'b.csv', ['delete 2b', 'insert 1c', 'insert 3c'], ['delete 1c', 'delete 3c', 'insert 2b']],
])('the feed has just the changed rows with %j and %s', async (mode, name, loaded, rejected) => {
  const { deliver, project, rule, runs, pass } = supplier({ PullMode: 'incremental', ...mode });
  const folder = project.path('lake/Tables/orders');
  await deliver({ 'a.csv': 'id,v\n1,a\n', 'aa.csv': 'id,v\n2,b\n' });
  python(folder, ENABLE);
  expect((await deliver({ [name]: 'id,v\n1,c\n3,c\n' })).reports).toEqual({});
  await rule('rejected', (await runs())[1].id);
  expect([feedOf(folder, 1), (await pass()).reports]).toEqual([[loaded, rejected], {}]);
});

it('has nothing of a compaction, and deltalake leaves the replaced rows alone', async () => {
  const { deliver, project, table, rule, runs, rows, pass } = supplier({ PullMode: 'incremental', ...MERGE });
  const folder = project.path('lake/Tables/orders');
  await deliver({ 'first.csv': 'id,v\n0,a\n' });
  python(folder, ENABLE);
  await deliver({ 'second.csv': 'id,v\n0,b\n' });
  for (let id = 1; id <= FILES_TO_COMPACT; id++) await deliver({ [`t${100 + id}.csv`]: `id,v\n${id},a\n` });
  expect(python(folder, `result = [each['operation'] for each in DeltaTable(path).history()]`)).toContain('OPTIMIZE');
  expect(feedOf(folder, 3).flat()).toEqual(Array.from({ length: FILES_TO_COMPACT }, (_, n) => `insert ${n + 1}a`));

  python(
    folder,
    `DeltaTable(path).optimize.compact(); DeltaTable(path).vacuum(0, dry_run=False, enforce_retention_duration=False, full=True)`,
  );
  expect([(await pass()).reports, table().filter((path) => path.includes('_landfall_replaced')).length]).toEqual([
    {},
    1,
  ]);
  await rule('rejected', (await runs())[1].id);
  expect(await rows("max(v) FILTER (id = '0')")).toEqual(['a']);
  python(folder, `DeltaTable(path).delete("id = '1'")`);
  expect(Object.keys((await pass()).reports)).toEqual(['table_changed']);
});
