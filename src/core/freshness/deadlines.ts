import type { DeadlineOutcome, DeadlineProgress, Deadlines, Entry, Fact } from '../ledger/facts.js';
import type { ObjectState } from '../ledger/state.js';
import type { CheckInput } from '../model/checkInput.js';
import type { ObjectSettings } from '../model/settings.js';
import { arrivalsAfter } from './arrivals.js';
import type { Schedule } from './schedule.js';

/** A delivery that came after missed deadlines. */
export interface LateDelivery {
  missed: Deadlines;
  atMs: number;
}

export interface DeadlineEvaluation {
  facts: Fact[];
  /** The deadlines that have been missed since the last delivery. */
  missed?: Deadlines;
  /** The first in this check, which is the one that ends an open report. */
  lateDelivery?: LateDelivery;
}

function firstUnmetMs(schedule: Schedule, { afterMs, covered }: DeadlineProgress): number {
  const nextMs = schedule.after(afterMs);
  return covered && nextMs < Infinity ? schedule.after(nextMs) : nextMs;
}

/** The first deadline that has neither a delivery nor a verdict. It can be in the past until a check judges it. */
export const unjudgedDeadlineMs = ({ schedule }: ObjectSettings, { deadlines }: ObjectState): number =>
  schedule && deadlines ? firstUnmetMs(schedule, deadlines) : Infinity;

/** The next deadline after `nowMs`, and whether its delivery has come already. */
export function nextDeadline(
  object: ObjectSettings,
  state: ObjectState,
  nowMs: number,
): { atMs: number; met: boolean } | undefined {
  const atMs = object.schedule?.after(nowMs) ?? Infinity;
  if (atMs === Infinity) return undefined;
  return { atMs, met: state.deadlines !== undefined && unjudgedDeadlineMs(object, state) > atMs };
}

/** The outcome of each deadline, oldest first. The last can be in the future, since an early delivery meets it. */
export function deadlineHistory(entries: Iterable<Entry>): DeadlineOutcome[] {
  const byFirst = new Map<number, DeadlineOutcome>();
  for (const { facts } of entries) {
    const outcomes = facts.flatMap((fact) => (fact.type === 'deadlines' ? fact.outcomes : []));
    for (const outcome of outcomes) byFirst.set(outcome.firstMs, outcome);
  }
  return [...byFirst.values()];
}

const only = (ms: number): Deadlines => ({ firstMs: ms, lastMs: ms, count: 1 });

/** Walks through deadlines and deliveries in the order of their times. */
class DeadlineTracker {
  readonly outcomes: DeadlineOutcome[] = [];
  lateDelivery?: LateDelivery;

  constructor(
    private readonly object: ObjectSettings,
    private readonly schedule: Schedule,
    readonly progress: DeadlineProgress,
  ) {}

  /** Closes the deadlines up to `untilMs`. */
  pass(untilMs: number, outcome: 'missed' | 'unknown'): void {
    const { schedule, progress } = this;
    const firstMs = firstUnmetMs(schedule, progress);
    if (schedule.after(progress.afterMs) > untilMs) return;
    const lastMs = schedule.atOrBefore(untilMs) ?? firstMs;
    progress.afterMs = lastMs;
    progress.covered = false;
    if (firstMs > untilMs) return;
    const count = schedule.count(firstMs, lastMs);
    const { missed } = progress;
    progress.missed = { firstMs: missed?.firstMs ?? firstMs, lastMs, count: (missed?.count ?? 0) + count };
    // The last is kept separate, since it may still turn out to be late.
    if (count > 1)
      this.outcomes.push({ outcome, firstMs, lastMs: schedule.atOrBefore(lastMs - 1) ?? firstMs, count: count - 1 });
    this.outcomes.push({ outcome, ...only(lastMs) });
  }

  deliver(atMs: number): void {
    const { object, schedule, progress } = this;
    if (atMs <= progress.afterMs) return;
    // A snapshot may have overwritten the deliveries for deadlines at which no check ran.
    this.pass(atMs - 1, object.mode === 'snapshot' ? 'unknown' : 'missed');
    const { missed } = progress;
    const nextMs = schedule.after(atMs - 1);
    const halfwayMs = missed ? (missed.lastMs + nextMs) / 2 : -Infinity;
    if (missed) this.lateDelivery ??= { missed, atMs };
    progress.missed = undefined;
    if (missed && atMs <= halfwayMs) {
      this.outcomes.push({ outcome: 'late', ...only(missed.lastMs), lateMs: atMs - missed.lastMs });
      // Files that follow immediately are part of the late delivery, and not the next one.
      progress.afterMs = Math.min(atMs + object.windowMaxMs, Math.floor(halfwayMs));
      return;
    }
    if (!progress.covered && nextMs < Infinity) this.meet(nextMs);
    progress.afterMs = atMs - 1;
    progress.covered = true;
  }

  private meet(deadlineMs: number): void {
    const last = this.outcomes.at(-1);
    if (last?.outcome === 'met') Object.assign(last, { lastMs: deadlineMs, count: last.count + 1 });
    else this.outcomes.push({ outcome: 'met', ...only(deadlineMs) });
  }
}

/** Deadlines from before the first check are not judged, but a delivery since the last of them counts. */
function beginning(schedule: Schedule, readStartedMs: number): DeadlineProgress {
  const afterMs = schedule.atOrBefore(readStartedMs) ?? 0;
  return { afterMs, covered: false, newestMs: afterMs };
}

/** Matches a check's deliveries to the deadlines. The check has seen everything before `readStartedMs`. */
export function evaluateDeadlines(input: CheckInput, readStartedMs: number): DeadlineEvaluation {
  const { object, state, listed, nowMs } = input;
  const { schedule } = object;
  const before = state.deadlines;
  if (!schedule) return { facts: before ? [{ type: 'deadlines', outcomes: [] }] : [] };
  // Only a listing can tell that nothing came.
  if (!listed && (!before || firstUnmetMs(schedule, before) <= nowMs)) return { facts: [], missed: before?.missed };

  const progress = before ? { ...before } : beginning(schedule, readStartedMs);
  const tracker = new DeadlineTracker(object, schedule, progress);
  const arrivals = arrivalsAfter(input, progress.newestMs);
  for (const { atMs } of arrivals) tracker.deliver(Math.ceil(Math.min(atMs, nowMs)));
  // A renamed file keeps its time, which can be before a deadline at which it was not there.
  if (arrivals.length > 0 && progress.missed) tracker.deliver(Math.max(nowMs, progress.afterMs + 1));
  progress.newestMs = arrivals.at(-1)?.newestMs ?? progress.newestMs;
  tracker.pass(readStartedMs, 'missed');

  const { outcomes, lateDelivery } = tracker;
  const hasChanged = !before || arrivals.length + outcomes.length > 0;
  return {
    facts: hasChanged ? [{ type: 'deadlines', outcomes, progress }] : [],
    missed: progress.missed,
    lateDelivery,
  };
}
