import { emptyHistory } from '../core/delivery/history.js';
import type { Entry, NoticeFact } from '../core/ledger/facts.js';
import { applyEntry } from '../core/ledger/fold.js';
import { reportKey } from '../core/ledger/notificationLog.js';
import type { MutableState, ObjectState } from '../core/ledger/state.js';
import { describeFact, type FactContext, type FactLine } from './describeFact.js';

export type TimedLine = FactLine & { atMs: number; entry: number };

/** Says whether a line is about what a timeline shows. `history` already has the line's entry. */
export type LineFilter = (line: TimedLine, history: ObjectState) => boolean;

/** Folds consecutive ledger entries into a history, and keeps the lines that pass a filter. */
export class LedgerTimeline {
  readonly lines: TimedLine[] = [];
  private readonly state: MutableState;
  private readonly reports = new Set<string | undefined>();

  constructor(
    private readonly context: Omit<FactContext, 'before' | 'cause'>,
    first: number,
    private readonly filter: LineFilter,
  ) {
    this.state = emptyHistory(first);
  }

  get history(): ObjectState {
    return this.state;
  }

  add(entry: Entry): void {
    const { state } = this;
    const context = { ...this.context, cause: entry.cause, before: state };
    const lines: FactLine[] = [];
    applyEntry(state, entry, (fact) => lines.push(...describeFact(fact, context)));
    // An earlier release recorded no run with a report, but wrote it in one entry with the verdict or the load.
    const run = lines.findLast(({ type }) => type === 'verdict' || type === 'load')?.run;
    for (const line of lines) if (line.type === 'report') line.run ??= run;
    for (const line of lines) {
      const timed = { atMs: entry.atMs, ...line, entry: state.entries };
      // The end of a report, and its notifications, belong where its beginning does.
      if (!this.reports.has(line.report) && !this.filter(timed, state)) continue;
      if (line.report !== undefined) this.reports.add(line.report);
      this.lines.push(timed);
    }
  }

  /** Whether it has a line of this run. */
  showsRun(runId: string): boolean {
    return this.lines.some(({ run }) => run === runId);
  }

  showsReport(report: Pick<NoticeFact, 'kind' | 'sinceMs'>): boolean {
    return this.reports.has(reportKey(report));
  }
}

/** The lines about the files of one name. */
export function aboutFile(name: string): LineFilter {
  const runs = new Set<string | undefined>();
  return ({ names, run }) => {
    if (!names) return run !== undefined && runs.has(run);
    if (names.includes(name)) runs.add(run);
    return names.includes(name);
  };
}

/** The lines about one delivery. */
export const aboutDelivery =
  (id: string): LineFilter =>
  ({ entry, run, delivery: about, names }, { deliveries: log }) => {
    const delivery = log.byId.get(id);
    if (!delivery || (names && !delivery.files.some(({ name }) => names.includes(name)) && about !== id)) return false;
    if (about === id || delivery.runs.some((each) => each.id === run)) return true;
    if (about !== undefined) return delivery.entries.includes(Number(about));
    const isHeld = delivery.state === 'held' && names !== undefined;
    return run === undefined && (isHeld || delivery.entries.includes(entry));
  };
