import { describe, expect, it } from 'vitest';
import { readJobFile } from '../../src/config/jobFile.js';
import { UsageError } from '../../src/core/util/errors.js';
import { makeProject } from '../support/project.js';

const read = (text: string) => readJobFile(makeProject('', { 'jobs.yaml': text }).path('jobs.yaml'));

it("applies the file's defaults to each entry", () => {
  const { jobs, target } = read(`
    Target: silver
    Mode: upsert
    PartitionBy: year
    Jobs:
      - { source_table: 2024, upsert_key_columns: [id] }
      - { SourcePath: /files/a.csv, TargetTable: b, Mode: append, PartitionBy: [] }`);
  expect(target).toEqual({ kind: 'folder', path: expect.stringMatching(/landfall-\w+.silver$/) });
  expect(jobs).toEqual([
    {
      source: 'Tables/2024',
      target: 'Tables/2024',
      write: { mode: 'merge', partitionBy: ['year'], upsertKeys: ['id'] },
    },
    { source: 'Files/a.csv', target: 'Tables/b', write: { mode: 'append', partitionBy: [] } },
  ]);
});

it.each([
  ['orders', 'must contain a list'],
  ['{ Mod: append, Jobs: [] }', 'Mod: This key is unknown. The nearest known key is Mode.'],
  ['[{ source_table: a, mod: append }]', 'Entry 1: This key is unknown. The nearest is mode.'],
  ['[{ source_table: a }, { mode: append }]', 'Entry 2: It has no source'],
  ['[{ source_table: a, mode: merge, merge_condition: a = b }]', 'Entry 1: "a" is not understood'],
  [
    '[{ source_table: fact_a }, { source_table: dimension_a }]',
    'Entry 2: It would overwrite what entry 1 wrote to Tables/A',
  ],
])('refuses %s', (text, message) => {
  expect(() => read(text)).toThrow(message);
  expect(() => read(text)).toThrow(UsageError);
});

describe('discovered tables', () => {
  it("get the file's defaults, unless an entry reads them", () => {
    const file = read(`{ Mode: merge, UpsertKeyColumns: id, IdentityColumn: '{tablename}ID',
      Jobs: [{ source_table: dbo/A, mode: append, identity_column: off }] }`);
    expect(file.jobs[0].write.identityColumn).toBeUndefined();
    expect(file.jobsFor(['Tables/dbo/a', 'Tables/dbo/fact_b'], false)).toEqual([
      {
        source: 'Tables/dbo/fact_b',
        target: 'Tables/dbo/B',
        write: { mode: 'merge', upsertKeys: ['id'], identityColumn: '{tablename}ID' },
      },
    ]);
  });

  it('overwrite neither each other nor a source', () => {
    const tables = ['Tables/Cleaned_A', 'Tables/a', 'Tables/fact_a'];
    expect(() => read('[]').jobsFor(tables, false)).toThrow(
      'Tables/a and Tables/fact_a would both be written to Tables/A',
    );
    expect(() => read('[]').jobsFor(tables, true)).toThrow('could overwrite a source table');
    expect(read('{ CleanedTablePrefix: true, Jobs: [] }').jobsFor(tables.slice(0, 2), true)).toMatchObject([
      { source: 'Tables/a' },
    ]);
  });
});
