import type { Action } from '../../core/model/actions.js';
import { sum } from '../../core/util/statistics.js';
import { describeAction } from '../../insights/describeAction.js';

/** One row of an object's history. Its size does not depend on the number of files, so that many can be cached. */
export interface HistoryRow {
  at: string;
  type: Action['type'];
  label: string;
  detail: string;
  /** Set for a pull, a skip or a hold. */
  files?: number;
  /** Set for a pull, a skip or a hold, if every file's size is known. */
  bytes?: number;
}

export interface ObjectHistory {
  /** Newest first. */
  rows: HistoryRow[];
  /** False if older rows are omitted. */
  complete: boolean;
  /** Why some rows could not be read. */
  problem?: string;
}

export function historyRowOf(action: Action): HistoryRow {
  const row: HistoryRow = { at: action.at, type: action.type, ...describeAction(action) };
  if (action.type !== 'pull' && action.type !== 'skip' && action.type !== 'hold') return row;
  const sizes = action.files.map(({ size }) => size ?? NaN);
  const bytes = sum(sizes);
  return { ...row, files: sizes.length, bytes: Number.isNaN(bytes) ? undefined : bytes };
}
