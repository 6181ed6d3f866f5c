import type { TableSettings } from '../core/model/tableSettings.js';
import { orderingColumnIn, parseMergeCondition } from '../tables/spec/mergeCondition.js';
import { activeColumns, columnKey, nameInTable } from '../tables/spec/readSettings.js';
import { feedColumns, keyNames, writeProblem } from '../tables/spec/writeSettings.js';
import type { ObjectDraft } from './objectDraft.js';
import { quote } from './valueTypes.js';

// The settings of history tables and change feeds.

function historyKeyOf(table: TableSettings): readonly string[] {
  if (table.mode !== 'merge') return table.primaryKey ?? [];
  return writeProblem(table) ? [] : keyNames(table);
}

export function resolveHistory(
  draft: ObjectDraft,
  table: TableSettings,
): Pick<TableSettings, 'historyKey' | 'isHistoryOff'> {
  const { KeepHistory, HistorySettings } = draft.values;
  if (KeepHistory === false) return { isHistoryOff: true };
  if (HistorySettings?.DeleteFilterQuery !== undefined) {
    const message =
      'DeleteFilterQuery is not supported. For a delivery that covers only part of the data, remove it, and set ' +
      'Mode: snapshot, with SnapshotKeyColumns naming the columns that say which part.';
    draft.error('HistorySettings', message);
  }
  if (!KeepHistory) return {};
  const historyKey = historyKeyOf(table);
  if (historyKey.length > 0) return { historyKey };
  draft.warn('KeepHistory', 'No history is kept without a key. Set IsPrimaryKey under Columns, or KeepHistory: false.');
  return {};
}

export function reviewChangeFeed(draft: ObjectDraft, table: TableSettings): void {
  const { mode, mergeCondition, read } = table;
  const listed = activeColumns(read).map(nameInTable);
  const isLoaded = (name: string) =>
    [...listed, ...(read.pathColumns?.groups ?? [])].some((each) => columnKey(each) === columnKey(name));
  for (const { name, setting } of listed.length > 0 && !read.keepsOtherColumns ? feedColumns(table) : [])
    if (!isLoaded(name))
      draft.error(setting, `Columns does not load a column named ${quote(name)}. List it there, or correct the name.`);

  if (mode !== 'merge' || mergeCondition === undefined || writeProblem(table)) return;
  const column = orderingColumnIn(parseMergeCondition(mergeCondition));
  if (column === undefined) return;
  const message =
    `A row that fails the comparison of ${column} matches nothing, so a stale row is inserted beside the newer one. ` +
    `To let the highest value win, remove the comparison, and set SequenceBy: ${column}.`;
  draft.report(table.sequenceBy === undefined ? 'warning' : 'error', 'MergeCondition', message);
}
