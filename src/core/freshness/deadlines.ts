import { Periods } from '../calendar/periods.js';
import type { Schedule } from '../calendar/schedule.js';
import { arrivalAt, endsInResend, upToLastGood } from '../delivery/arrivals.js';
import type { DeadlineOutcome, DeadlineProgress, Deadlines, Fact, UsualArrival } from '../ledger/facts.js';
import type { ObjectState } from '../ledger/state.js';
import type { CheckInput } from '../model/checkInput.js';
import type { ObjectSettings } from '../model/settings.js';
import { countBefore } from '../util/collections.js';
import { completedAfter, type Completed } from './inSource.js';

/** A delivery that came after missed deadlines. */
export interface LateDelivery {
  missed: Deadlines;
  atMs: number;
}

/** What a check has made of the deadlines. */
export interface DeadlineEvaluation {
  facts?: Fact[];
  progress?: DeadlineProgress;
  /** The first in this check, which is the one that ends an open report. */
  lateDelivery?: LateDelivery;
}

function firstUnmetMs(schedule: Schedule, { afterMs, covered }: DeadlineProgress): number {
  const nextMs = schedule.after(afterMs);
  return covered && nextMs < Infinity ? schedule.after(nextMs) : nextMs;
}

/** As the ledger has it, or as it was before a delivery that has since been rejected, or approved again. */
export function progressOf({ deadlines, arrivals }: ObjectState): DeadlineProgress | undefined {
  const { last } = deadlines ?? {};
  const isOut = last && arrivalAt(arrivals, last.arrivedMs)?.standing === 0;
  if (!last || isOut === (last.isRejected ?? false)) return deadlines;
  const isMadeGood = isOut && (upToLastGood(arrivals).at(-1)?.atMs ?? 0) > last.arrivedMs;
  return isMadeGood ? deadlines : { ...last.before, last: { ...last, isRejected: isOut } };
}

/** The first deadline that has neither a delivery nor a verdict. It can be in the past until a check judges it. */
export const unjudgedDeadlineMs = ({ schedule }: ObjectSettings, progress: DeadlineProgress | undefined): number =>
  schedule && progress ? firstUnmetMs(schedule, progress) : Infinity;

/** The outcome of each deadline, oldest first. The last can be in the future, since an early delivery meets it. */
export function deadlineHistory(recorded: Iterable<DeadlineOutcome>): DeadlineOutcome[] {
  const outcomes: DeadlineOutcome[] = [];
  for (const outcome of recorded) {
    const [before, next] = [
      countBefore(outcomes, ({ firstMs }) => firstMs < outcome.firstMs),
      countBefore(outcomes, ({ firstMs }) => firstMs <= outcome.lastMs),
    ];
    outcomes.splice(before, next - before, outcome);
    const earlier = outcomes[before - 1];
    if (earlier?.lastMs === outcome.firstMs)
      outcomes[before - 1] = { ...earlier, lastMs: earlier.lastMs - 1, count: earlier.count - 1 };
  }
  return outcomes;
}

const only = (ms: number): Deadlines => ({ firstMs: ms, lastMs: ms, count: 1 });

const EARLIER_COMPARED = 60;

/** Walks through deadlines and deliveries in the order of their times. */
class DeadlineTracker {
  readonly outcomes: DeadlineOutcome[] = [];
  lateDelivery?: LateDelivery;
  /** Those that the ledger has, and then the new ones. */
  readonly usual: UsualArrival[];
  private readonly periods: Periods;

  constructor(
    private readonly input: CheckInput,
    private readonly schedule: Schedule,
    readonly progress: DeadlineProgress,
  ) {
    this.usual = [...input.state.usualArrivals];
    this.periods = new Periods(input.object, schedule, this.usual);
  }

  /** Takes the last delivery before each earlier deadline as usual, since those deadlines were never judged. */
  learnFrom(earlier: readonly Completed[]): void {
    const byDeadline = new Map<number, UsualArrival>();
    for (const { atMs, name } of earlier.slice(-EARLIER_COMPARED)) {
      const dueMs = this.schedule.after(atMs - 1);
      if (dueMs <= this.progress.afterMs) byDeadline.set(dueMs, { atMs, dateMs: this.periods.dateOf(name, atMs) });
    }
    this.usual.push(...byDeadline.values());
  }

  /** Closes the deadlines up to `untilMs`. */
  pass(untilMs: number, outcome: 'missed' | 'unknown'): void {
    const { schedule, progress } = this;
    const firstMs = firstUnmetMs(schedule, progress);
    if (schedule.after(progress.afterMs) > untilMs) return;
    const lastMs = schedule.atOrBefore(untilMs) ?? firstMs;
    const { candidate, covered } = progress;
    if (candidate)
      this.usual.push({ atMs: candidate.atMs, dateMs: candidate.dateMs, isUncounted: !covered || undefined });
    Object.assign(progress, { afterMs: lastMs, covered: false, candidate: undefined, uncountedMs: undefined });
    if (firstMs > untilMs) return;
    const count = schedule.count(firstMs, lastMs);
    if (!covered && count === 1) progress.uncountedMs = candidate?.atMs;
    const { missed } = progress;
    progress.missed = { firstMs: missed?.firstMs ?? firstMs, lastMs, count: (missed?.count ?? 0) + count };
    // The last is kept separate, since it may still turn out to be late.
    if (count > 1)
      this.outcomes.push({ outcome, firstMs, lastMs: schedule.atOrBefore(lastMs - 1) ?? firstMs, count: count - 1 });
    this.outcomes.push({ outcome, ...only(lastMs) });
  }

  deliver({ atMs: givenMs, newestMs, name }: Completed): void {
    const { input, schedule, progress, periods } = this;
    const atMs = Math.ceil(Math.min(givenMs, input.nowMs));
    if (atMs <= progress.afterMs) {
      // It is older than a deadline at which it was not there yet, or not complete.
      if (progress.missed) this.endMiss(progress.missed, Math.max(input.nowMs, progress.afterMs + 1), true);
      return;
    }
    // A snapshot may have overwritten the deliveries for deadlines at which no check ran.
    this.pass(atMs - 1, input.object.mode === 'snapshot' ? 'unknown' : 'missed');
    const { missed, candidate, covered, uncountedMs } = progress;
    const before = { ...progress, newestMs: newestMs - 1, last: undefined };
    const last = input.state.arrivals.recent.at(-1);
    const arrival = { atMs, dateMs: periods.dateOf(name, atMs), isRepeat: last?.atMs === newestMs && !!last.same };
    const isFirstEver = !missed && !candidate && this.usual.length === 0 && input.object.deliveryWindowMs === undefined;
    const isResend = arrival.isRepeat && endsInResend(input.state.arrivals.recent);
    const nextMs = schedule.after(atMs - 1);
    if (covered && candidate && !isResend && periods.isForOneAfter(atMs, candidate)) {
      this.pass(nextMs, 'missed');
      this.meet(schedule.after(nextMs));
      Object.assign(progress, { covered: true, last: { arrivedMs: newestMs, before } });
      return;
    }
    if (isFirstEver || periods.isForNext(arrival, missed !== undefined, isResend)) {
      if (missed) this.endMiss(missed, atMs, false);
      if (!covered && nextMs < Infinity) this.meet(nextMs);
      if (!covered || (candidate?.isRepeat && !arrival.isRepeat)) progress.candidate = arrival;
      progress.covered = true;
    } else if (missed && !periods.isBefore(arrival.dateMs, missed.firstMs)) {
      this.endMiss(missed, atMs, true);
      // If another delivery went uncounted before it, the supplier may have become earlier and not later.
      if (uncountedMs !== undefined || this.usual.length === 0) progress.candidate = arrival;
    } else if (!covered) progress.candidate = arrival;
    progress.afterMs = atMs - 1;
    if (progress.covered !== covered || progress.missed !== missed) progress.last = { arrivedMs: newestMs, before };
  }

  private endMiss(missed: Deadlines, atMs: number, isLate: boolean): void {
    this.lateDelivery ??= { missed, atMs };
    Object.assign(this.progress, { missed: undefined, uncountedMs: undefined });
    if (isLate) this.outcomes.push({ outcome: 'late', ...only(missed.lastMs), lateMs: atMs - missed.lastMs });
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
export function evaluateDeadlines(input: CheckInput, schedule: Schedule, readStartedMs: number): DeadlineEvaluation {
  const { state, listed, nowMs } = input;
  const before = progressOf(state);
  // Only a listing can tell that nothing came.
  if (!listed && (!before || firstUnmetMs(schedule, before) <= nowMs)) return { facts: [], progress: before };

  const progress = before ? { ...before } : beginning(schedule, readStartedMs);
  const tracker = new DeadlineTracker(input, schedule, progress);
  const isRewound = before !== state.deadlines;
  if (isRewound && progress.missed) tracker.outcomes.push({ outcome: 'missed', ...only(progress.missed.lastMs) });
  if (state.usualArrivals.length === 0 && !before?.candidate) {
    const logged = state.arrivals.recent.map(({ atMs }) => ({ atMs, newestMs: atMs }));
    const earlier = [...logged, ...completedAfter(input, -Infinity)].filter(
      ({ newestMs }) => newestMs <= progress.newestMs,
    );
    tracker.learnFrom(earlier.sort((a, b) => a.atMs - b.atMs));
  }
  const arrivals = completedAfter(input, progress.newestMs);
  for (const arrival of arrivals) tracker.deliver(arrival);
  progress.newestMs = arrivals.at(-1)?.newestMs ?? progress.newestMs;
  tracker.pass(readStartedMs, 'missed');

  const { outcomes, lateDelivery } = tracker;
  const usual = tracker.usual.slice(state.usualArrivals.length);
  const hasChanged = !before || isRewound || arrivals.length + outcomes.length > 0;
  const fact: Fact = { type: 'deadlines', outcomes, progress, usual: usual.length > 0 ? usual : undefined };
  return { facts: hasChanged ? [fact] : [], progress, lateDelivery };
}
