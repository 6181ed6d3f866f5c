import type { WriteSettings } from '../core/model/tableSettings.js';
import { rowsIn } from '../core/policy/baseline.js';
import { sum } from '../core/util/statistics.js';
import type { Change, RowSource } from './change.js';
import { contradictions, outrankedRows, sharedRows } from './compare.js';
import { partitionsIn, writeDataFiles } from './delta/dataFiles.js';
import { DATA_FILE, DataScan, type Layout } from './delta/scan.js';
import type { Snapshot } from './delta/snapshot.js';
import { countRows, quoteName } from './duck.js';
import type { Lakehouse } from './lakehouse.js';
import type { Match } from './match.js';
import type { Numbering } from './numbering.js';
import { NEW_ROW, byKey, bySourceFile } from './replace.js';
import { SOURCE_FILE } from './sourceFiles.js';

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
}

export interface Replaced extends Pick<Change, 'added' | 'removed' | 'dependsOn'> {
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

/** Rewrites the data files that have a row which the new rows replace. */
export async function replaceRows(
  { lakehouse, snapshot, write, rowSource, numbering }: Planning,
  { layout, match, rows: newRows, givenColumns, missingColumns }: Staged,
  partitions: number,
): Promise<Replaced> {
  const { duck } = lakehouse;
  const { names, corrects, order } = rowSource;
  const replacementOf = (rows: string) =>
    match ? byKey(duck, rows, match) : write.mode === 'append' ? bySourceFile(names) : undefined;
  const widest = await replacementOf(newRows);
  const dependsOn: Change['dependsOn'] = (files) => widest?.candidates(files) ?? [];
  const candidates = dependsOn(snapshot.files);
  const scan = await DataScan.of(lakehouse, snapshot.folder, layout, candidates);

  async function hitsOf(join = '(SELECT 1) ON false') {
    const hits = await duck.all<{ position: number; name: string | null; replaced: string }>(
      `SELECT ${DATA_FILE} AS position, ${corrects || order ? `tgt.${SOURCE_FILE}` : 'NULL'} AS name, count(*) AS replaced
       FROM (${scan.sql(candidates)}) tgt SEMI JOIN ${join} GROUP BY ALL`,
    );
    const removed = [...new Set(hits.flatMap(({ position }) => candidates[position] ?? []))];
    const byName = new Map<string, number>();
    for (const { name, replaced } of hits) byName.set(name ?? '', (byName.get(name ?? '') ?? 0) + Number(replaced));
    return { join, removed, byName, old: `(${scan.sql(removed)})` };
  }

  let [rows, hits] = [newRows, await hitsOf(widest?.join)];
  let contradicts = new Map<number, string>();
  const pairs = [...hits.byName.keys()].flatMap((inTable) =>
    names.flatMap((name, position) => (inTable !== '' && order?.isNewer(inTable, name) ? { inTable, position } : [])),
  );
  if (match && pairs.length > 0) {
    const outranked = outrankedRows(newRows, hits.old, match, pairs);
    if (order?.holds) {
      rows = `(FROM ${newRows} WHERE ${NEW_ROW} NOT IN (SELECT ${NEW_ROW} FROM ${outranked}))`;
      hits = await hitsOf((await replacementOf(rows))?.join);
    } else contradicts = await contradictions(duck, outranked, hits.old, givenColumns);
  }
  const { join, removed, byName, old } = hits;
  const shares =
    !match && corrects?.comparesRows ? await sharedRows(duck, { rows, old, columns: givenColumns }, byName) : undefined;

  const replaced = sum([...byName.values()]);
  const kept = (await countRows(duck, old)) - replaced;
  const columns = layout.fields.map(({ name }) => quoteName(name)).join();
  const isMerge = match && write.mode === 'merge';
  const merged = isMerge && removed.length > 0 ? withValuesKept(rows, old, join, missingColumns) : rows;
  // A merged row has kept its number like any other value.
  const gone = isMerge
    ? undefined
    : { rows: `(SELECT tgt.* FROM ${old} tgt SEMI JOIN ${join})`, before: layout.fields };
  const incoming = (await numbering?.number(merged, layout, gone)) ?? merged;
  const added = await writeDataFiles(
    lakehouse,
    layout,
    `SELECT ${columns} FROM (SELECT tgt.* FROM ${old} tgt ANTI JOIN ${join}) UNION ALL SELECT ${columns} FROM ${incoming}`,
    Math.max(partitions, partitionsIn(removed)),
  );
  return {
    added,
    removed,
    dependsOn,
    replaced,
    written: rowsIn(added) - kept,
    outranked: rows === newRows ? 0 : (await countRows(duck, newRows)) - (await countRows(duck, rows)),
    ofFile: (name, position) =>
      match
        ? { contradicts: contradicts.get(position) }
        : { replaces: byName.get(name) ?? 0, shares: shares?.get(name) },
  };
}
