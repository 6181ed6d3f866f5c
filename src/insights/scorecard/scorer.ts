import { together } from '../../core/delivery/arrivals.js';
import { isRejected, isSettledDelivery, originalOf, type KnownDelivery } from '../../core/delivery/delivery.js';
import { emptyHistory } from '../../core/delivery/history.js';
import { hasFailed } from '../../core/delivery/lifecycle.js';
import { deadlineHistory } from '../../core/freshness/deadlines.js';
import { expectationOf } from '../../core/freshness/expectation/choose.js';
import { learnedDue } from '../../core/calendar/learning/learnedDue.js';
import type { Schedule } from '../../core/calendar/schedule.js';
import type { DeadlineOutcome, Entry } from '../../core/ledger/facts.js';
import { applyEntry } from '../../core/ledger/fold.js';
import { emptyState } from '../../core/ledger/state.js';
import { judgedBy, type ObjectSettings } from '../../core/model/settings.js';
import { countBefore } from '../../core/util/collections.js';

/** Both ends are inclusive. */
export interface Period {
  sinceMs: number;
  untilMs: number;
  /** Whether a deadline after `untilMs` counts, if its delivery has already arrived. */
  openEnded: boolean;
}

interface Tally {
  onTime: number;
  /** One for each delivery that came late. */
  latenessMs: number[];
  missed: number;
  /** Due while Landfall was not watching. These count as neither on time nor late. */
  unknown: number;
  /** The due time of the delivery that is still missing at the end of the period. */
  missingSinceMs?: number;
}

export interface Score extends Tally {
  object: ObjectSettings;
  deliveries: number;
  /** Deliveries with nothing new in them, whether skipped or pulled. */
  unchanged: number;
  /** They failed a check or their load, and were neither approved nor rejected. */
  failed: number;
  rejected: number;
}

/** A bad delivery has failed or was rejected, and meets no deadline. */
type Arrived = Record<'good' | 'bad', readonly KnownDelivery[]>;

const emptyTally = (): Tally => ({ onTime: 0, latenessMs: [], missed: 0, unknown: 0 });

/** A set that is held for a left-over part, or an empty file, has not arrived. One that was seen too late has. */
const hasArrived = (delivery: KnownDelivery): boolean =>
  isSettledDelivery(delivery) ||
  (delivery.hold?.reason === 'stale' &&
    (delivery.fileCount === 1 || delivery.hold.causes.length === delivery.fileCount));

function deadlinesBetween(schedule: Schedule, firstMs: number, lastMs: number): number {
  return firstMs <= lastMs ? schedule.count(firstMs, lastMs) : 0;
}

/**
 * Scores one object from its stored or replayed ledger entries. They must go back to the last delivery before the
 * period and, if the object has deadlines, to the last deadline before it.
 */
export class Scorer {
  private readonly state = emptyHistory();
  private readonly outcomes: DeadlineOutcome[] = [];
  /** The periods in which a report of a missing delivery was open, as a map from start to end. */
  private readonly reportedPeriods = new Map<number, number>();
  /** For a learned rhythm: what was expected after each arrival. */
  private readonly expectations: ReturnType<typeof learnedDue>[] = [];

  private snoozedUntilMs = -Infinity;

  constructor(readonly object: ObjectSettings) {}

  add(entry: Entry): void {
    applyEntry(this.state, entry);
    if (judgedBy(this.object) === 'learned') this.learn();
    for (const fact of entry.facts) {
      if (fact.type === 'snooze') this.snoozedUntilMs = fact.untilMs;
      else if (fact.type === 'snooze_cleared') this.snoozedUntilMs = entry.atMs;
      else if (fact.type === 'deadlines') this.outcomes.push(...fact.outcomes);
      else if (fact.type === 'report' && expectationOf(this.object).kinds.includes(fact.kind))
        this.reportedPeriods.set(fact.sinceMs, fact.state === 'firing' ? Infinity : entry.atMs);
    }
  }

  score(period: Period): Score {
    const { object } = this;
    const log = this.state.deliveries;
    const all = [...log.byId.values()].filter(
      ({ arrivedMs, isBackfill }) => !isBackfill && arrivedMs <= period.untilMs,
    );
    const inside = all.filter(({ arrivedMs }) => arrivedMs >= period.sinceMs);
    const isBad = (delivery: KnownDelivery) => isRejected(log, delivery) || hasFailed(originalOf(log, delivery));
    const arrived = { good: all.filter((each) => hasArrived(each) && !isBad(each)), bad: all.filter(isBad) };
    return {
      object,
      deliveries: inside.length,
      unchanged: inside.filter(({ isUnchanged }) => isUnchanged).length,
      failed: inside.filter(hasFailed).length,
      rejected: inside.filter(({ state }) => state === 'rejected').length,
      ...(object.schedule ? this.byDeadlines(object.schedule, arrived, period) : this.byGaps(arrived, period)),
    };
  }

  private byDeadlines(schedule: Schedule, { good, bad }: Arrived, { sinceMs, untilMs, openEnded }: Period): Tally {
    const tally = emptyTally();
    const endMs = openEnded ? Infinity : untilMs;
    const deadlineOf = ({ arrivedMs }: KnownDelivery) => schedule.after(arrivedMs - 1);
    const served = new Set(bad.length > 0 ? good.map(deadlineOf) : []);
    const spoiled = [...new Set(bad.map(deadlineOf))].filter((ms) => !served.has(ms) && ms >= sinceMs && ms <= endMs);
    for (const { outcome, firstMs, lastMs, count, lateMs = 0 } of deadlineHistory(this.outcomes)) {
      // Use the recorded count where possible, because the schedule may have changed since.
      const isInside = firstMs >= sinceMs && lastMs <= endMs;
      const part = () => deadlinesBetween(schedule, Math.max(firstMs, sinceMs), Math.min(lastMs, endMs));
      const counted = isInside ? count : Math.min(part(), count - 1);
      if (outcome !== 'late') tally[outcome === 'met' ? 'onTime' : outcome] += counted;
      else if (counted > 0) tally.latenessMs.push(lateMs);
      const lost = outcome === 'met' ? spoiled.filter((ms) => ms >= firstMs && ms <= lastMs) : [];
      tally.onTime -= lost.length;
      tally.missed += lost.filter((ms) => ms <= untilMs).length;
    }
    if (!this.state.deadlines) return tally;
    const { afterMs, covered, missed } = this.state.deadlines;
    const evaluatedMs = covered ? schedule.after(afterMs) : afterMs;
    tally.unknown += deadlinesBetween(schedule, Math.max(evaluatedMs + 1, sinceMs), untilMs - this.object.tickMs);
    return { ...tally, missingSinceMs: missed?.firstMs };
  }

  private learn(): void {
    const { object, state, expectations } = this;
    const { recent } = state.arrivals;
    const knownMs = expectations.at(-1)?.lastMs ?? -Infinity;
    for (const { atMs } of recent.slice(countBefore(recent, (each) => each.atMs <= knownMs)))
      expectations.push(learnedDue(object, state, atMs));
  }

  /** From when, and by when, the delivery after the one at `ms` is expected. */
  private expectedAfter(ms: number): { opensMs: number; dueMs: number } {
    const { object, expectations } = this;
    if (judgedBy(object) !== 'learned') return { opensMs: -Infinity, dueMs: ms + object.maxAgeMs };
    const index = countBefore(expectations, ({ lastMs }) => lastMs <= ms) - 1;
    return expectations[index] ?? learnedDue(object, emptyState(), ms);
  }

  /** Each arrival is due some time after the previous one, and the first after the first check. Its deliveries share its outcome. */
  private byGaps({ good, bad }: Arrived, { sinceMs, untilMs }: Period): Tally {
    const tally = emptyTally();
    const { maxAgeMs, severity, tickMs } = this.object;
    if (maxAgeMs === Infinity) return tally;
    const { watchedSinceMs } = this.state;
    let opensMs = -Infinity;
    let dueMs = watchedSinceMs === undefined ? Infinity : this.expectedAfter(watchedSinceMs).dueMs;
    for (const group of together(good)) {
      const atMs = group[0]?.arrivedMs ?? 0;
      // A correction was not due.
      if (atMs >= sinceMs && atMs >= opensMs) {
        if (atMs <= dueMs) tally.onTime += group.length;
        else if (group[0]?.isAfterGap && !this.wasReportedLate(dueMs, atMs)) tally.unknown += group.length;
        else for (const { arrivedMs } of group) tally.latenessMs.push(arrivedMs - dueMs);
      }
      ({ opensMs, dueMs } = this.expectedAfter(group.at(-1)?.arrivedMs ?? atMs));
    }
    const endsBadly = bad.some(({ arrivedMs }) => arrivedMs > (good.at(-1)?.arrivedMs ?? -Infinity));
    const isMuted = endsBadly || severity === 'none' || this.snoozedUntilMs + tickMs > untilMs;
    if (untilMs > dueMs && (isMuted || this.wasReportedLate(dueMs, untilMs + 1)))
      return { ...tally, missed: 1, missingSinceMs: dueMs };
    if (untilMs > dueMs + tickMs) tally.unknown++;
    return tally;
  }

  private wasReportedLate(fromMs: number, toMs: number): boolean {
    return [...this.reportedPeriods].some(([sinceMs, untilMs]) => sinceMs < toMs && untilMs > fromMs);
  }
}
