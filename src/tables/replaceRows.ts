import type { WriteSettings } from '../core/model/tableSettings.js';
import { rowsIn } from '../core/policy/baseline.js';
import { sum } from '../core/util/statistics.js';
import type { Change, RowSource } from './change.js';
import { contradictions, isNewer, outrankedRows, sharedRows, type OutOfOrder } from './compare.js';
import { withoutDeletions } from './deletedKeys.js';
import { hasChangeFeed, writeChangeFiles, type RowChanges } from './delta/changeFeed.js';
import { partitionsIn, writeDataFiles } from './delta/dataFiles.js';
import { DATA_FILE, DataScan, type Layout } from './delta/scan.js';
import type { Snapshot } from './delta/snapshot.js';
import { countRows, quoteName } from './duck.js';
import type { Lakehouse } from './lakehouse.js';
import { findColumn } from './layout.js';
import type { Match } from './match.js';
import type { Numbering } from './numbering.js';
import { NEW_ROW, byKey, bySourceFile, replacedBy, withoutReplaced, type Replacement } from './replace.js';
import { WAS_LIVE, writeReplacedRows } from './replacedRows.js';
import { RUN_ID, SOURCE_FILE } from './sourceFiles.js';

/** New rows, and the table version that they are written to. */
export interface Planning {
  lakehouse: Lakehouse;
  snapshot: Snapshot;
  write: WriteSettings;
  rowSource: RowSource;
  numbering?: Numbering;
}

/** New rows that can be scanned again. */
export interface Staged {
  layout: Layout;
  rows: string;
  /** Says which of the table's rows are replaced. Without it, those of the same source file are. */
  match?: Match;
  /** The table's columns that the new rows have, and those that they lack. */
  givenColumns: string[];
  missingColumns: string[];
  /** The new rows that a later file of the same load replaces, with `BY_RUN` and `BY_FILE`. */
  superseded?: string;
}

export interface Replaced extends Pick<Change, 'added' | 'removed' | 'dependsOn' | 'changeFiles' | 'replacedFiles'> {
  written: number;
  replaced: number;
  /** The new rows that were left out for a row of a later file. */
  outranked?: number;
  ofFile?: (name: string, position: number) => Partial<Change['files'][number]>;
}

/** As in Spark, a merged row keeps its old values in the columns that the new rows do not have. */
function withValuesKept(newRows: string, old: string, join: string, missingColumns: readonly string[]): string {
  if (missingColumns.length === 0) return newRows;
  const names = missingColumns.map(quoteName);
  return `(
    SELECT later.* REPLACE (${names.map((name) => `earlier.${name} AS ${name}`).join()}) FROM ${newRows} later LEFT JOIN (
      SELECT DISTINCT ON (src.${NEW_ROW}) src.${NEW_ROW}, ${names.map((name) => `tgt.${name}`).join()} FROM ${old} tgt JOIN ${join}
    ) earlier USING (${NEW_ROW}))`;
}

async function replacementsOf({ lakehouse, write, rowSource }: Planning, rows: string, match?: Match) {
  if (!match) return write.mode === 'append' ? [bySourceFile(rowSource)] : [];
  const keyed = await byKey(lakehouse.duck, rows, match, write.mode === 'snapshot');
  // A row without a key can be told only by its file.
  return write.mode === 'merge' && write.correctsKeylessRows ? [keyed, bySourceFile(rowSource, match)] : [keyed];
}

/** Finds the table's rows that are replaced, and reads only the columns that decide it. */
async function hitsOf({ lakehouse, rowSource }: Planning, layout: Layout, scan: DataScan, by: readonly Replacement[]) {
  const { corrects, order, runIds } = rowSource;
  const name = corrects || order || runIds ? SOURCE_FILE : 'NULL';
  const runId = findColumn(layout.fields, RUN_ID) ? RUN_ID : 'NULL';
  const hits = await lakehouse.duck.all<{ position: number; name: string | null; runId: string | null; rows: string }>(
    `SELECT ${DATA_FILE} AS position, ${name} AS name, ${runId} AS runId, count(*) AS rows
     FROM ${replacedBy(`(${scan.sql(scan.files)})`, by)} GROUP BY ALL`,
  );
  const removed = [...new Set(hits.flatMap(({ position }) => scan.files[position] ?? []))];
  const byName = new Map<string, number>();
  for (const hit of hits) byName.set(hit.name ?? '', (byName.get(hit.name ?? '') ?? 0) + Number(hit.rows));
  const origins = [...new Map(hits.map((hit) => [JSON.stringify([hit.runId, hit.name]), hit])).values()];
  const pairs = (isNewer: (inTable: { name: string; runId: string | null }, name: string) => boolean): OutOfOrder =>
    origins.flatMap(({ name: inTable, runId }) =>
      rowSource.names.flatMap((name, position) =>
        inTable !== null && isNewer({ name: inTable, runId }, name) ? { inTable, runId, position } : [],
      ),
    );
  return { by, removed, byName, pairs, old: `(${scan.sql(removed)})` };
}

/** A merge updates the rows whose key it has. The other modes delete rows and insert others. */
function changesOf(gone: string, incoming: string, match: Match | undefined): RowChanges {
  if (!match) return { delete: gone, insert: incoming };
  const on = `${match.on} AND ${match.hasKey}`;
  const before = (join: string) => `(SELECT tgt.* FROM ${gone} tgt ${join} JOIN ${incoming} src ON ${on})`;
  const after = (join: string) => `(SELECT src.* FROM ${incoming} src ${join} JOIN ${gone} tgt ON ${on})`;
  return {
    update_preimage: before('SEMI'),
    update_postimage: after('SEMI'),
    delete: before('ANTI'),
    insert: after('ANTI'),
  };
}

/** Rewrites the data files that have a row which the new rows replace. */
export async function replaceRows(planning: Planning, staged: Staged, partitions: number): Promise<Replaced> {
  const { lakehouse, snapshot, write, rowSource, numbering } = planning;
  const { layout, match, rows: newRows, givenColumns, missingColumns, superseded } = staged;
  const { duck } = lakehouse;
  const { corrects, order, isLater, runIds } = rowSource;
  const hasRuns = findColumn(layout.fields, RUN_ID) !== undefined;
  const widest = await replacementsOf(planning, newRows, match);
  const dependsOn: Change['dependsOn'] = (files) => [...new Set(widest.flatMap((each) => each.candidates(files)))];
  const scan = await DataScan.of(lakehouse, snapshot.folder, layout, dependsOn(snapshot.files));

  let [rows, hits] = [newRows, await hitsOf(planning, layout, scan, widest)];
  const isHeld: Parameters<typeof hits.pairs>[0] = ({ name: inTable, runId }, name) =>
    (runId !== null && isLater?.(runId, inTable) === true) || (order?.holds === true && order.isNewer(inTable, name));
  // In the right order, the later file's rows would have come to the new ones, and not the other way round.
  const reversed =
    match?.reversedOn !== undefined && (match.sequence ?? isLater ?? order?.holds)
      ? { ...match, on: match.reversedOn }
      : undefined;
  const later = reversed
    ? await hitsOf(planning, layout, scan, await replacementsOf(planning, newRows, reversed))
    : hits;
  const [held, spared] = [later.pairs(isHeld), reversed ? hits.pairs(isHeld) : []];
  const losing =
    match && (held.length > 0 || (match.sequence && later.removed.length > 0))
      ? await lakehouse.toScratch(outrankedRows(newRows, later.old, reversed ?? match, held, hasRuns))
      : undefined;
  const outrankedCount = losing ? await countRows(duck, losing) : 0;
  const outranked = outrankedCount > 0 ? losing : undefined;
  if (outranked) rows = `(FROM ${newRows} staged ANTI JOIN ${outranked} outranked USING (${NEW_ROW}))`;
  const spares = reversed !== undefined && (spared.length > 0 || reversed.sequence !== undefined);
  if (match && (outranked !== undefined || spares)) {
    const on = spares ? `${match.on} AND NOT ${isNewer(match, spared)}` : match.on;
    hits = await hitsOf(planning, layout, scan, await replacementsOf(planning, rows, { ...match, on }));
  }
  const { by, removed, byName, old } = hits;
  const noted = hits.pairs((inTable, name) => order?.holds === false && order.isNewer(inTable.name, name));
  const contradicts =
    match && !match.sequence && noted.length > 0
      ? await contradictions(duck, `(${outrankedRows(rows, old, match, noted, hasRuns)})`, old, givenColumns)
      : undefined;
  const shares =
    !match && corrects?.comparesRows ? await sharedRows(duck, { rows, old, columns: givenColumns }, byName) : undefined;

  const replaced = sum([...byName.values()]);
  const kept = (await countRows(duck, old)) - replaced;
  const columns = layout.fields.map(({ name }) => quoteName(name)).join();
  const merge = write.mode === 'merge' ? match : undefined;
  const gone = replacedBy(old, by);
  const inTable = (some: string) => withoutDeletions(some, layout);
  const merged = merge && by[0] && removed.length > 0 ? withValuesKept(rows, old, by[0].join, missingColumns) : rows;
  // A merged row has kept its number like any other value, if it has a key.
  const numbered = { rows: merge ? replacedBy(old, by.slice(1)) : gone, before: layout.fields };
  const incoming = (await numbering?.number(merged, layout, numbered)) ?? merged;
  const partitionCount = Math.max(partitions, partitionsIn(removed));
  const added = await writeDataFiles(
    lakehouse,
    layout,
    `SELECT ${columns} FROM ${withoutReplaced(old, by)} UNION ALL SELECT ${columns} FROM ${incoming}`,
    { partitionCount },
  );
  const setAside = [
    ...(replaced > 0 ? [`SELECT *, true AS ${WAS_LIVE} FROM ${replacedBy(old, by, true)}`] : []),
    ...[superseded, outranked].flatMap((some) => (some ? `SELECT *, false AS ${WAS_LIVE} FROM ${some}` : [])),
  ];
  return {
    added,
    removed,
    dependsOn,
    replacedFiles:
      runIds && setAside.length > 0
        ? await writeReplacedRows(lakehouse, layout, setAside.join(' UNION ALL BY NAME '))
        : [],
    changeFiles:
      hasChangeFeed(snapshot) && replaced > 0
        ? await writeChangeFiles(lakehouse, layout, changesOf(inTable(gone), inTable(incoming), merge), partitionCount)
        : undefined,
    replaced,
    written: rowsIn(added) - kept,
    outranked: outrankedCount,
    ofFile: (name, position) =>
      match
        ? { contradicts: contradicts?.get(position) }
        : { replaces: byName.get(name) ?? 0, shares: shares?.get(name) },
  };
}
