import type { Entry } from '../../core/ledger/facts.js';
import { emptyState } from '../../core/ledger/state.js';
import { actionsOf, type Action } from '../../core/model/actions.js';
import type { ObjectOrGroup } from '../../core/model/settings.js';
import { sum } from '../../core/util/statistics.js';
import { listSome } from '../../core/util/text.js';
import { isoTime } from '../../core/util/time.js';
import { actionDetail, describeAction } from '../../insights/describeAction.js';
import { describeFact } from '../../insights/describeFact.js';

/** One row of an object's history. Its size does not depend on the number of files, so that many can be cached. */
export interface HistoryRow {
  at: string;
  /** A `note` is something in the ledger that is no action, such as a snooze. */
  type: Action['type'] | 'note';
  label: string;
  detail: string;
  /** Set for a pull, a skip or a hold. */
  files?: number;
  /** Set for a pull, a skip or a hold, if every file's size is known. */
  bytes?: number;
  /** The first few of the files' names. */
  names?: string;
  /** Set for the load of a delivery. */
  rows?: number;
  /** The delivery that it is about, or the entry of one of its runs. */
  delivery?: string;
  /** Each change to a run's audit repeats the earlier verdicts. */
  isVerdict?: boolean;
}

export interface ObjectHistory {
  /** Newest first. */
  rows: HistoryRow[];
  /** False if older rows are omitted. */
  complete: boolean;
  /** The values of `?before=` for the pages beside this one. */
  older?: number;
  newer?: number;
  /** Why some rows could not be read. */
  problem?: string;
}

export function historyRowOf(action: Action): HistoryRow {
  // The page has the contacts and the runbook once, at its top.
  const row = { at: action.at, type: action.type, label: describeAction(action).label, detail: actionDetail(action) };
  if (action.type === 'load') return { ...row, rows: action.rebuilt ? undefined : action.rows };
  if (action.type !== 'pull' && action.type !== 'skip' && action.type !== 'hold') return row;
  const sizes = action.files.map(({ size }) => size ?? NaN);
  const bytes = sum(sizes);
  const names = listSome(action.files, ({ name }) => name);
  return { ...row, names, files: sizes.length, bytes: Number.isNaN(bytes) ? undefined : bytes };
}

/** A page of history begins anywhere, so no row depends on earlier entries. */
const NO_HISTORY = emptyState();

/** The rows of the ledger entry with this number, oldest first. */
export const historyRowsOf = (object: ObjectOrGroup, { facts, atMs }: Entry, number: number): HistoryRow[] =>
  facts.flatMap((fact): HistoryRow[] => {
    const lines = describeFact(fact, { object, before: NO_HISTORY, isBrief: true });
    const actions = actionsOf(object, { facts: [fact], atMs })
      .map(historyRowOf)
      .map((row) => {
        if (row.files !== undefined) return { ...row, delivery: String(number) };
        const [{ delivery, names } = {}] = row.rows === undefined ? [] : lines;
        return { ...row, delivery, names: names && listSome(names, String) };
      });
    const notes = lines.flatMap(({ type, label, message: detail, delivery }): HistoryRow[] =>
      label === undefined
        ? []
        : [{ at: isoTime(atMs), type: 'note', label, detail, delivery, isVerdict: type === 'verdict' }],
    );
    return [...actions, ...notes];
  });

/** Takes rows oldest first, and drops each verdict that says the same of its delivery as the last audit did. */
export function withoutRepeats(rows: readonly HistoryRow[]): HistoryRow[] {
  const audits = new Map<string | undefined, { at: string; said: Set<string>; saidBefore?: Set<string> }>();
  return rows.filter(({ isVerdict, delivery, at, detail }) => {
    if (!isVerdict || delivery === undefined) return true;
    let audit = audits.get(delivery);
    if (audit?.at !== at) audits.set(delivery, (audit = { at, said: new Set(), saidBefore: audit?.said }));
    audit.said.add(detail);
    return !audit.saidBefore?.has(detail);
  });
}
