import { expect, it } from 'vitest';
import { diagnosticsOf, load, objectSetting } from './loading.js';

const loading = (...lines: string[]) => objectSetting('LoadTable: true', ...lines);
const second = (name: string) => `  - { Connection: c, SourceTable: b.csv, LoadTable: true, TableName: ${name} }\n`;

it.each([
  [[], { name: 'a', mode: 'overwrite' }],
  [['ConnectionPrefix: EXA', 'PullMode: incremental'], { name: 'exa_a', mode: 'append' }],
  [
    ['TableName: Tables/dbo/Orders', 'PartitionBy: year, month'],
    { name: 'dbo/Orders', partitionBy: ['year', 'month'] },
  ],
  [['ConnectionPrefix: A:b/c'], { name: 'a_b/c_a' }],
  [['TableSchema: DBO'], { schema: 'dbo' }],
  [['Mode: Upsert', 'UpsertKeyColumns: [id]'], { mode: 'merge', upsertKeys: ['id'] }],
  [['Mode: merge', 'Columns: [{ SourceColumn: id, IsPrimaryKey: true }]'], { mode: 'merge' }],
])('reads %j', (lines, table) => expect(load(loading(...lines)).objects[0].table).toMatchObject(table));

it.each([
  ['a.csv.pgp', 'a.csv.pgp', 'a'],
  ['a.csv.gpg.gz', 'a.csv.gpg', 'a'],
  ['a.asc', 'a.asc', 'a_asc'],
])('keeps the name under which 0.2.0 stored %s', (file, name, table) => {
  const yaml = loading('FileType: csv', 'DecryptionKeySecret: key').replace('a.csv', file);
  expect(load(yaml).objects[0]).toMatchObject({ name, table: { name: table } });
});

it.each([
  [loading('TableName: ../Files/x'), 'TableName: "../Files/x" cannot be a folder under Tables/'],
  [loading('ConnectionPrefix: ../x'), 'ConnectionPrefix: "../x_a" cannot be a folder under Tables/'],
  [loading('TableSchema: true'), "takes a schema's name"],
  [loading('DataPlatformObjectName: _delta_log'), 'LoadTable: "_delta_log" cannot be a folder'],
  [loading('Mode: merge'), 'Mode: A merge needs a key'],
  [loading('Mode: snapshot'), 'Mode: A snapshot needs SnapshotKeyColumns'],
  [loading('Mode: merge', 'MergeCondition: id = id'), 'MergeCondition: "id" is not understood'],
  [loading('RenamedFrom: c/B') + second('b'), 'is still an object'],
  [loading() + second('A'), 'loads Tables/a, too'],
  [loading() + second('a/b'), 'would be inside it'],
])('refuses case %#', (yaml, message) =>
  expect(diagnosticsOf('error', yaml)).toEqual([expect.stringContaining(message)]),
);

it.each([
  [objectSetting('TableName: x'), 'no effect without LoadTable'],
  [loading('TableName: dbo.orders'), 'as in dbo/orders'],
  [loading('TableName: a/b/c'), 'as in dbo/orders'],
  [loading() + second('dbo/a'), 'goes to Tables/dbo/a, which c/b loads'],
  [loading('UpsertKeyColumns: id'), 'no effect with Mode overwrite'],
  [loading('PullMode: incremental', 'Mode: overwrite'), 'will keep only the last one'],
])('warns of case %#', (yaml, message) =>
  expect(diagnosticsOf('warning', yaml)).toEqual([expect.stringContaining(message)]),
);

it('warns if a script would overwrite its earlier rows by default', () => {
  const files = { 'ingestion_scripts/fetch.mjs': 'export function run() {}' };
  const script = ['ConnectionType: script', 'ScriptName: fetch.mjs'];
  expect(diagnosticsOf('warning', loading(...script), files)).toEqual([
    expect.stringContaining("drop the earlier runs' rows"),
  ]);
  expect(diagnosticsOf('warning', loading(...script, 'Mode: overwrite'), files)).toEqual([]);
});
