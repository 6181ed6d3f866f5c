import type { RebuildChanges, RebuildRequest } from '../core/model/loads.js';
import { sum } from '../core/util/statistics.js';
import { DeltaLog } from './delta/log.js';
import type { Snapshot } from './delta/snapshot.js';
import { quoteName, quoteText } from './duck.js';
import { isDelivered } from './identity.js';
import type { Lakehouse } from './lakehouse.js';
import { findColumn } from './layout.js';
import { receiptIn } from './receipt.js';
import { rowsOfTable } from './rowSources.js';
import { LOADED_AT, RUN_ID, SOURCE_FILE } from './sourceFiles.js';

// What a rebuild would do to the work of other programs.

interface RowGroup {
  runId: string;
  name: string;
  isStamped: boolean;
  rows: number;
  isOwn: boolean;
}

/** The SQL of each column is empty text in place of null, and also where the table lacks the column. */
function originOf({ fields }: Snapshot): string[] {
  const text = (name: string) => (findColumn(fields, name) ? `coalesce(${name}::VARCHAR, '')` : "''");
  return [text(RUN_ID), text(SOURCE_FILE), `${text(LOADED_AT)} <> ''`];
}

/** Counts a table's rows by where they came from. */
export async function rowsByOrigin(
  lakehouse: Lakehouse,
  table: Snapshot,
  isOwn: RebuildRequest['isOwn'],
): Promise<RowGroup[]> {
  if (table.files.length === 0) return [];
  const found = await lakehouse.duck.all<{ runId: string; name: string; isStamped: boolean; rows: string }>(
    `SELECT ${originOf(table)
      .map((sql, n) => `${sql} AS ${['runId', 'name', 'isStamped'][n] ?? ''}`)
      .join()}, count(*) AS rows
     FROM (${(await rowsOfTable(lakehouse, table)).sql}) GROUP BY ALL`,
  );
  return found.map((group) => ({
    ...group,
    rows: Number(group.rows),
    isOwn: group.isStamped && isOwn(group.runId || undefined, group.name),
  }));
}

export const foreignRowsIn = (groups: readonly RowGroup[]): number =>
  sum(groups.map(({ isOwn, rows }) => (isOwn ? 0 : rows)));

/** The SQL condition for another program's rows. */
export function isForeign(table: Snapshot, groups: readonly RowGroup[]): string {
  const values = groups.flatMap(({ isOwn, runId, name, isStamped }) =>
    isOwn ? [] : `(${quoteText(runId)}, ${quoteText(name)}, ${isStamped})`,
  );
  return `(${originOf(table).join()}) IN (VALUES ${values.join()})`;
}

/** Whether the log shows that another program has deleted or updated rows since Landfall last wrote them all. */
export async function hasForeignChanges(lakehouse: Lakehouse, table: Snapshot): Promise<boolean> {
  const log = new DeltaLog(lakehouse, table.folder);
  for (let version = table.version; version >= 0; version--) {
    const actions = await log.read(version);
    if (!actions) break;
    const receipt = actions.some(({ txn }) => txn?.appId.startsWith('landfall:')) ? receiptIn(actions) : undefined;
    if (receipt && !receipt.undo && (receipt.mode === 'overwrite' || !receipt.firstFile)) break;
    const { operation, operationParameters } = actions.find(({ commitInfo }) => commitInfo)?.commitInfo ?? {};
    const restoredTo = Number((operationParameters as { version?: unknown } | undefined)?.version ?? NaN);
    if (operation !== 'RESTORE' && !receipt && actions.some(({ remove }) => remove?.dataChange)) return true;
    // What came after that version is undone.
    if (operation === 'RESTORE' && restoredTo < version) version = restoredTo + 1;
  }
  return false;
}

/** How the draft's rows differ from the table's, for each source file. */
export async function differences(
  lakehouse: Lakehouse,
  old: Snapshot,
  draft: Snapshot,
): Promise<Pick<RebuildChanges, 'changedFiles' | 'rowsAdded'>> {
  const columns = old.fields.filter(isDelivered);
  const digestsOf = async (table: Snapshot) => {
    if (table.files.length === 0 || !findColumn(table.fields, SOURCE_FILE)) return [];
    const values = columns.map(({ name }) => `${findColumn(table.fields, name) ? quoteName(name) : 'NULL'}::VARCHAR`);
    return lakehouse.duck.all<{ name: string; rows: string; digest: string }>(
      `SELECT ${SOURCE_FILE} AS name, count(*) AS rows, sum(hash(${[...values, 'NULL'].join()}))::VARCHAR AS digest
       FROM (${(await rowsOfTable(lakehouse, table)).sql}) WHERE ${SOURCE_FILE} IS NOT NULL GROUP BY 1`,
    );
  };
  const before = new Map((await digestsOf(old)).map((each) => [each.name, each]));
  const changed = (await digestsOf(draft)).filter(({ name, digest }) => before.get(name)?.digest !== digest);
  return {
    changedFiles: changed.map(({ name }) => name).sort(),
    rowsAdded: sum(changed.map(({ name, rows }) => Math.max(Number(rows) - Number(before.get(name)?.rows ?? 0), 0))),
  };
}
