import type { TableWrite } from '../core/ledger/audits.js';
import type { UndoRecord } from '../core/model/loads.js';
import type { Addition, Origin, UndoPlan } from '../core/model/undo.js';
import { keptRows } from '../core/policy/baseline.js';
import { storedSettings } from '../core/policy/tableWrites.js';
import { keepBadRows } from './badRowsTable.js';
import type { RowSource } from './change.js';
import type { DataFile } from './delta/actions.js';
import { quoteText } from './duck.js';
import { columnsKeptFrom, takeKeptValuesAgain } from './keptValues.js';
import { findCopies } from './landedCopies.js';
import { findColumn } from './layout.js';
import { matchOf } from './match.js';
import { rejectedRowsOf } from './rejectedRows.js';
import { isOf, textList } from './removeRows.js';
import { BY_FILE } from './replacedRows.js';
import { lastColumnsOf, withApprovals, type ObjectTable } from './replay.js';
import { rowSourceOfDeliveries } from './rowSources.js';
import { requireSameReading } from './rowsWithoutRunId.js';
import { RowVersions, type UndoDraft } from './rowVersions.js';
import { LOADED_AT, RUN_ID, SOURCE_FILE } from './sourceFiles.js';

interface Adding {
  table: ObjectTable;
  plan: UndoPlan;
}

interface Added {
  /** Unset if nothing had to be loaded. */
  write?: Omit<TableWrite, 'txn' | 'version'>;
  runRows: UndoRecord['runRows'];
  /** How many rows have left the table. */
  replaced: number;
  /** The new files that `write.badRows` names. */
  badRowsFiles?: DataFile[];
}

/** Its rows that a removal has brought back, by file. A keyed delivery's own rows cannot be among those. */
async function rowsBack(undo: UndoDraft, { table, plan }: Adding, addition: Addition): Promise<UndoRecord['runRows']> {
  const { runId, files, hasUnmarkedRows, write } = addition;
  const { lakehouse, layout } = undo.draft;
  const isExclusive =
    write.mode === 'overwrite' || (write.mode === 'append' && table.separate && !write.appendsSameName);
  if (!isExclusive || plan.removals.length === 0 || !findColumn(layout.fields, LOADED_AT)) return [];
  const names = files.map(({ name }) => name);
  const isUnmarked = `${hasUnmarkedRows} AND ${RUN_ID} IS NULL AND ${LOADED_AT} IS NOT NULL`;
  const found = await lakehouse.duck.all<{ name: string; rows: string }>(
    `SELECT ${SOURCE_FILE} AS name, count(*) AS rows FROM ${(await RowVersions.ofFiles(undo, names)).sql}
     WHERE ${BY_FILE} IS NULL AND ${SOURCE_FILE} IN ${textList(names)} AND (${RUN_ID} = ${quoteText(runId)} OR ${isUnmarked})
     GROUP BY 1`,
  );
  return found.map(({ name, rows }) => [runId, name, Number(rows)]);
}

/** Loads a delivery into the draft, in its place in the order, unless a removal has brought its rows back. */
export async function addRows(undo: UndoDraft, adding: Adding, addition: Addition): Promise<Added> {
  const back = await rowsBack(undo, adding, addition);
  if (addition.wasReplaced || back.length > 0) return { runRows: addition.isCounted ? back : [], replaced: 0 };
  const { draft } = undo;
  const { lakehouse } = draft;
  const { store } = lakehouse;
  const { table, plan } = adding;
  const { runId, read = table.read } = addition;
  const names = addition.files.map(({ name }) => name);
  const origin = { runId, name: names[0] ?? '' };
  const rank = plan.rankOf(origin) ?? Infinity;
  const rejected = await rejectedRowsOf(draft, addition, table.separate);
  if (!rejected && addition.isReadingAssumed) await requireSameReading(draft, table, plan);
  const later = await findCopies(store, addition.laterWithoutRunId);
  // What another program has added since the rejected overwrite is not that delivery's to replace.
  const isRestoring =
    addition.write.mode === 'overwrite' && plan.removals.length > 0 && draft.snapshot.files.length > 0;
  const write = {
    ...addition.write,
    mode: isRestoring ? 'append' : addition.write.mode,
    partitionBy: draft.snapshot.metadata ? undefined : addition.write.partitionBy,
    identityColumn: table.identityColumn,
  } as const;
  const rowSource: RowSource = {
    ...(rejected ?? rowSourceOfDeliveries(lakehouse, await findCopies(store, [addition]), table)),
    corrects: table.separate && !write.appendsSameName && !isRestoring ? { comparesRows: false } : undefined,
    isLater: (runId, name) => (plan.rankOf({ runId, name }) ?? -1) > rank,
    later: later.length > 0 ? rowSourceOfDeliveries(lakehouse, later, table) : undefined,
  };
  const before = draft.layout.fields;
  const change = await draft.load(rowSource, withApprovals(write, [addition]));
  for (const file of await draft.upload(change.replacedFiles ?? [])) undo.replaced.set(file.path, file);
  const bad = await keepBadRows(lakehouse, draft.upload, change.counts, rowSource);

  const { fields } = draft.layout;
  const columns = change.mergedColumns;
  const kept = columnsKeptFrom(plan, columns ?? []);
  if (columns && kept.length > 0) {
    const columnsOf = (each: Origin) =>
      each.runId === runId && names.includes(each.name) ? columns : plan.columnsOf(each);
    const match = matchOf(
      write,
      columns.flatMap((name) => findColumn(fields, name) ?? []),
      fields,
    );
    const versions = await RowVersions.ofFiles(undo, names);
    const keyed = await draft.lakehouse.toScratch(`FROM ${versions.sql} WHERE ${isOf({ runId, names })}`);
    await takeKeptValuesAgain(undo, { ...plan, columnsOf }, { origin, match, keyed, columns: kept });
  }
  return {
    write: {
      kind: 'load',
      names,
      read: storedSettings(read),
      write: addition.write,
      columns,
      addedColumns: fields.flatMap(({ name }) => (findColumn(before, name) ? [] : name)),
      required: rejected ? addition.required : lastColumnsOf(change.shapes),
      badRows: rejected ? addition.badRows : bad.kept,
    },
    badRowsFiles: bad.files,
    runRows: change.files.map((counted, position) => [runId, names[position] ?? '', keptRows(counted)]),
    replaced: change.counts.replaced,
  };
}
