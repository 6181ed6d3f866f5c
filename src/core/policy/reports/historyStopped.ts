import type { Fact } from '../../ledger/facts.js';
import type { Situation } from '../../model/checkInput.js';
import { historyFolderOf } from '../tableFolder.js';
import { reportFacts } from './reportFacts.js';

/** `isLeftBehind`: the table has a history table that the settings neither feed nor switch off. */
export function historyStoppedFacts({ state, nowMs }: Situation, isLeftBehind: boolean): Fact[] {
  const table = state.loads.last?.table ?? '';
  const message =
    `The history table Tables/${historyFolderOf(table)} is no longer fed, so it lacks the changes to Tables/${table}. ` +
    'To continue it, set KeepHistory: true, and IsPrimaryKey on the key under Columns. If it is not needed, set KeepHistory: false.';
  const finding = { severity: 'warning' as const, message, files: [] };
  return reportFacts(state, { history_stopped: isLeftBehind ? finding : null }, nowMs);
}
