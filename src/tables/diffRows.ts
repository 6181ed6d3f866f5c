import type { SampleRow, TableDiff } from '../core/model/diff.js';
import type { WriteSettings } from '../core/model/tableSettings.js';
import { withoutDeletedKeys } from './deletedKeys.js';
import { fileKey } from './delta/actions.js';
import { DataScan } from './delta/scan.js';
import type { Snapshot } from './delta/snapshot.js';
import { quoteName } from './duck.js';
import { isDelivered } from './identity.js';
import type { Lakehouse } from './lakehouse.js';
import { findColumn } from './layout.js';
import { keyNames } from './spec/writeSettings.js';

const SAMPLE_ROWS = 5;
const CELL_LENGTH = 200;

type Cells = (string | null)[];

const namesIn = ({ fields }: Snapshot) => fields.filter(isDelivered).map(({ name }) => name);
const notIn = (table: Snapshot) => (name: string) => !findColumn(table.fields, name);

/** A merge has its own key. The rows of two snapshots are not the same rows. */
function keyOf(write: WriteSettings): readonly string[] {
  const { mode, primaryKey = [] } = write;
  if (mode === 'merge') return keyNames(write);
  return primaryKey.length > 0 ? [...keyNames(write), ...primaryKey] : [];
}

/** A SELECT of `cells`, from the data files that the `other` table lacks. Text can be compared across a change of type. */
async function ownRows(
  lakehouse: Lakehouse,
  table: Snapshot,
  other: Snapshot,
  names: readonly string[],
): Promise<string> {
  const shared = new Set(other.files.map(fileKey));
  const files = withoutDeletedKeys(table).files.filter((file) => !shared.has(fileKey(file)));
  if (files.length === 0) return 'SELECT NULL::VARCHAR[] AS cells WHERE false';
  const { fields, partitionBy, columnMapping } = table;
  const scan = await DataScan.of(lakehouse, table.folder, { fields, partitionBy, columnMapping }, files);
  const cells = names.map((name) => `${notIn(table)(name) ? 'NULL' : quoteName(name)}::VARCHAR`);
  return `SELECT [${cells.join()}]::VARCHAR[] AS cells FROM (${scan.sql(files)})`;
}

/** Compares the supplier's columns of two states of one table. */
export async function diffRows(
  lakehouse: Lakehouse,
  before: Snapshot,
  after: Snapshot,
  write: WriteSettings,
): Promise<TableDiff> {
  const { duck } = lakehouse;
  const removedColumns = namesIn(before).filter(notIn(after));
  const names = [...namesIn(after), ...removedColumns];
  const key = [
    ...new Set(keyOf(write).flatMap((name) => findColumn([...after.fields, ...before.fields], name)?.name ?? [])),
  ];
  const cellsOf = (some: readonly string[]) =>
    `list_select(cells, [${some.map((name) => names.indexOf(name) + 1).join()}]::BIGINT[])`;
  // Without a key, a new column would make every row look like another one.
  const compared = key.length > 0 ? names : names.filter((name) => !notIn(before)(name) && !notIn(after)(name));
  const content = `md5_number(to_json(${cellsOf(compared)})::VARCHAR)`;
  const [old, next] = [await ownRows(lakehouse, before, after, names), await ownRows(lakehouse, after, before, names)];

  // Only digests are held in memory. Of a row that a table has several times, the copies that it has more of remain.
  await duck.run(
    `CREATE OR REPLACE TEMP TABLE surplus AS SELECT content, sum(sign) AS copies
     FROM (SELECT ${content} AS content, -1 AS sign FROM (${old}) UNION ALL SELECT ${content}, 1 FROM (${next}))
     GROUP BY content HAVING copies <> 0`,
  );
  const unmatched = (rows: string, sign: number) =>
    lakehouse.toScratch(
      `SELECT cells, key, row_number() OVER (PARTITION BY key) AS turn FROM (
         SELECT cells, ${key.length > 0 ? `md5(to_json(${cellsOf(key)})::VARCHAR)` : `'${sign}' || content`} AS key
         FROM (SELECT cells, ${content} AS content FROM (${rows})) JOIN surplus USING (content) WHERE ${sign} * copies > 0
         QUALIFY row_number() OVER (PARTITION BY content) <= abs(copies))`,
    );
  const pairs = await lakehouse.toScratch(
    `SELECT old.cells AS before, next.cells AS after, if(before IS NULL, 'added', if(after IS NULL, 'removed', 'changed')) AS kind
     FROM ${await unmatched(old, -1)} old FULL JOIN ${await unmatched(next, 1)} next USING (key, turn)`,
  );
  const differing = names.map((_, at) => `count_if(before[${at + 1}] IS DISTINCT FROM after[${at + 1}])`);
  const shortened = (cells: string) => `list_transform(${cells}, lambda cell: left(cell, ${CELL_LENGTH}))`;
  const found = await duck.all<{
    kind: string;
    rows: number;
    byColumn: number[];
    samples: { before: Cells; after: Cells }[];
  }>(
    `SELECT kind, count(*)::DOUBLE AS rows, [${differing.join()}]::DOUBLE[] AS byColumn,
       arg_min({ before: ${shortened('before')}, after: ${shortened('after')} }, coalesce(after, before), ${SAMPLE_ROWS}) AS samples
     FROM ${pairs} GROUP BY kind`,
  );
  const [added, removed, changed] = ['added', 'removed', 'changed'].map((kind) =>
    found.find((each) => each.kind === kind),
  );
  const rowOf = (cells: Cells): SampleRow => Object.fromEntries(names.map((name, at) => [name, cells[at] ?? null]));
  return {
    added: added?.rows ?? 0,
    removed: removed?.rows ?? 0,
    changed: changed?.rows ?? 0,
    key,
    changedColumns: names
      .map((column, at) => ({ column, rows: changed?.byColumn[at] ?? 0 }))
      .filter(({ rows }) => rows > 0),
    addedColumns: before.fields.length > 0 ? namesIn(after).filter(notIn(before)) : [],
    removedColumns,
    samples: {
      added: added?.samples.map((pair) => rowOf(pair.after)) ?? [],
      removed: removed?.samples.map((pair) => rowOf(pair.before)) ?? [],
      changed: changed?.samples.map((pair) => ({ before: rowOf(pair.before), after: rowOf(pair.after) })) ?? [],
    },
  };
}
