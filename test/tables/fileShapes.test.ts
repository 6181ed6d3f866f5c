import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { workbookOf, zipOf } from '../support/workbooks.js';
import { supplier } from './pulls.js';

it('corrects, checks and rebuilds a zip file as one file', async () => {
  const { deliver, rows, rebuild } = supplier({ PullMode: 'incremental' });
  const zip = (...members: string[]) => zipOf(Object.fromEntries(members.map((text, n) => [`${n}.csv`, text])));
  await deliver({ '1.zip': await zip('id,v\n1,a\n', 'id,v\n2,a\n'), '2.zip': await zip('id,v\n3,a\n') });
  await deliver({ '1.zip': await zip('id,v\n1,b\n') });
  const corrected = ['1b1.zip', '3a2.zip'];
  expect(await rows('id || v || _source_file')).toEqual(corrected);
  expect((await deliver({ '3.zip': await zip('id,v\n4,a\n', 'id\n5\n') })).failedChecks).toEqual(['Columns']);
  await rebuild();
  expect(await rows('id || v || _source_file')).toEqual(corrected);
});

it('merges a sheet by a column of the path, and partitions by it', async () => {
  const { deliver, rows, table } = supplier({
    PullMode: 'incremental',
    PathColumns: String.raw`cust_(?P<day>\d{8})`,
    Columns: [{ SourceColumn: 'day', SourceDataType: 'date', Dateformat: 'yyyyMMdd' }],
    Mode: 'merge',
    UpsertKeyColumns: ['day', 'id'],
    PartitionBy: 'day',
  });
  const sheet = (v: string) =>
    workbookOf([
      {
        rows: [
          ['id', 'v'],
          [1, v],
        ],
      },
    ]);
  await deliver({ 'cust_20261229.xlsx': await sheet('a'), 'cust_20261230.xlsx': await sheet('b') });
  expect((await deliver({ 'cust_20261230_v2.xlsx': await sheet('c') })).reports).toEqual({});
  expect(await rows("day::VARCHAR || ' ' || v")).toEqual(['2026-12-29 a', '2026-12-30 c']);
  expect(table().join()).toContain('day=2026-12-29');
});

it('judges a file by its own columns, and a copy by its path too', async () => {
  const { deliver, rows, rule } = supplier({ PullMode: 'incremental', PathColumns: String.raw`^(?P<day>\d+)` });
  const csv = 'id\n1\n';
  expect((await deliver({ '0.csv': 'Internal Server Error' })).failedChecks).toEqual(['Columns']);
  await rule('rejected');
  await deliver({ '1.csv': csv, '2.csv': csv, '2 (copy).csv': csv });
  expect(await rows('day')).toEqual(['1', '2']);
});

const csvOf = (ids: number[]) => `id\n${ids.join('\n')}\n`;

// `stamp` changes the packed bytes, and not the content.
describe.each([
  ['zip', (ids: number[], stamp: number) => zipOf({ 'o.csv': csvOf(ids) }, { mtime: new Date(2020 + stamp, 0) })],
  ['csv.gz', async (ids: number[], stamp: number) => gzipSync(csvOf(ids)).fill(stamp, 4, 5)],
  [
    'xlsx',
    (ids: number[], stamp: number) =>
      workbookOf([{ rows: [['id'], ...ids.map((id) => [id])] }], { strings: [`<t>${stamp}</t>`] }),
  ],
])('the Duplicate check unpacks %s', (extension, pack) => {
  it('under another name, also after a rebuild', async () => {
    const { deliver, rebuild } = supplier({ PullMode: 'incremental' });
    await deliver({ [`1.${extension}`]: await pack([1, 2], 1) });
    expect((await deliver({ [`2.${extension}`]: await pack([1, 3], 2) })).failedChecks).toEqual([]);
    await rebuild();
    expect((await deliver({ [`3.${extension}`]: await pack([1, 2], 3) })).failedChecks).toEqual(['Duplicate']);
  });

  it.each([
    [[1, 2], ['Duplicate']],
    [[1, 2, 3], ['Duplicate']],
    [[3, 4], []],
  ])('under a fixed name, with the rows %j', async (ids, failed) => {
    const name = `o.${extension}`;
    const { deliver } = supplier({ PullMode: 'incremental', SourceTable: name, SourceFilter: undefined });
    await deliver({ [name]: await pack([1, 2], 1) });
    expect((await deliver({ [name]: await pack(ids, 2) })).failedChecks).toEqual(failed);
  });
});

it('loses no member of a zip file in silence', async () => {
  const withMember = async (name: string, content: string) =>
    (await supplier().deliver({ 'o.zip': await zipOf({ 'o1.csv': csvOf([1]), [name]: content }) })).reports;
  expect((await withMember('o2.csv', '')).quarantined).toContain('the empty member "o2.csv"');
  for (const name of ['o2', 'o.csv.001']) expect((await withMember(name, csvOf([2]))).load_failed).toContain(name);
  for (const name of ['part-1.csv', 'AUTHORS']) expect(await withMember(name, '')).toEqual({});
});

it('does not skip a dump whose path gives its rows another date', async () => {
  const settings = { PullMode: 'latest', PathColumns: String.raw`(?<day>\d+)`, BronzeSkipIfSourceUnchanged: true };
  const { deliver, rows } = supplier(settings);
  for (const name of ['28.csv', '29.csv']) await deliver({ [name]: csvOf([1]) });
  expect(await rows('day')).toEqual(['29']);
});

it('keeps a dump that is out of order in the source, so that it can replace a misnamed one', async () => {
  const { deliver, pass, rows, project } = supplier({ PullMode: 'latest', MoveFilesToArchive: true });
  await deliver({ '99.csv': csvOf([1]) });
  expect((await deliver({ '29.csv': csvOf([2]) })).reports).toHaveProperty('out_of_order');
  expect((await pass({ flags: { force: true } })).reports).toEqual({});
  expect(await rows('id')).toEqual(['2']);
  expect(project.list('in').filter((path) => !path.startsWith('archive/'))).toEqual([]);
});
