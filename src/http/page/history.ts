import type { Entry, Fact } from '../../core/ledger/facts.js';
import { actionsOf, type Action } from '../../core/model/actions.js';
import type { ObjectSettings } from '../../core/model/settings.js';
import { sum } from '../../core/util/statistics.js';
import { listSome } from '../../core/util/text.js';
import { isoTime } from '../../core/util/time.js';
import { isDeliveryFact } from '../../insights/deliveryHistory.js';
import { describeAction } from '../../insights/describeAction.js';
import { objectEntries, runEntries, VERDICTS } from '../../insights/explain/factTimeline.js';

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
  /** The entry of the delivery that it is about. */
  delivery?: number;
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
  const row: HistoryRow = { at: action.at, type: action.type, ...describeAction(action) };
  // The page has the contacts and the runbook once, at its top.
  if (action.type === 'report') return { ...row, detail: `${action.kind}: ${action.message}` };
  if (action.type === 'load') return { ...row, rows: action.rebuilt ? undefined : action.rows };
  if (action.type !== 'pull' && action.type !== 'skip' && action.type !== 'hold') return row;
  const sizes = action.files.map(({ size }) => size ?? NaN);
  const bytes = sum(sizes);
  const names = listSome(action.files, ({ name }) => name);
  return { ...row, names, files: sizes.length, bytes: Number.isNaN(bytes) ? undefined : bytes };
}

const NOTE_LABELS: Partial<Record<Fact['type'], string>> = {
  snooze: 'snooze',
  snooze_cleared: 'snooze',
  muted: 'muted',
  operation: 'operator',
  operation_failed: 'operator',
  group_withdrawn: 'withdrawn',
  anomaly_approved: 'approved',
  renamed: 'renamed',
};

function notesOn(object: ObjectSettings, fact: Fact): Omit<HistoryRow, 'at' | 'type'>[] {
  if (fact.type === 'audit') {
    const { verdicts, entry: delivery } = fact.audit;
    return verdicts
      .filter(({ verdict }) => verdict !== 'quarantined' && verdict !== 'failed')
      .map(({ verdict, names }) => ({
        label: verdict,
        detail: `${VERDICTS[verdict]}: ${listSome(names, String)}`,
        delivery,
        isVerdict: true,
      }));
  }
  if (fact.type === 'step_done' && fact.step !== 'load')
    return runEntries(fact, undefined).map(({ message }) => ({ label: 'hand-off', detail: message }));
  const label = NOTE_LABELS[fact.type];
  const delivery = fact.type === 'operation' ? fact.entry : undefined;
  return label === undefined
    ? []
    : objectEntries(object, fact).map(({ message }) => ({ label, detail: message, delivery }));
}

function deliveryOf(fact: Fact, number: number): Pick<HistoryRow, 'delivery' | 'names'> {
  if (fact.type !== 'load') return isDeliveryFact(fact) ? { delivery: number } : {};
  return fact.rebuilt ? {} : { delivery: fact.entry, names: fact.names && listSome(fact.names, String) };
}

/** The rows of the ledger entry with this number, oldest first. */
export const historyRowsOf = (object: ObjectSettings, { facts, atMs }: Entry, number: number): HistoryRow[] =>
  facts.flatMap((fact): HistoryRow[] => [
    ...actionsOf(object, { facts: [fact], atMs }).map((action) => ({
      ...historyRowOf(action),
      ...deliveryOf(fact, number),
    })),
    ...notesOn(object, fact).map((note): HistoryRow => ({ ...note, at: isoTime(atMs), type: 'note' })),
  ]);

/** Takes rows oldest first, and drops each verdict that says the same of its delivery as the last audit did. */
export function withoutRepeats(rows: readonly HistoryRow[]): HistoryRow[] {
  const audits = new Map<number | undefined, { at: string; said: Set<string>; saidBefore?: Set<string> }>();
  return rows.filter(({ isVerdict, delivery, at, detail }) => {
    if (!isVerdict) return true;
    let audit = audits.get(delivery);
    if (audit?.at !== at) audits.set(delivery, (audit = { at, said: new Set(), saidBefore: audit?.said }));
    audit.said.add(detail);
    return !audit.saidBefore?.has(detail);
  });
}
