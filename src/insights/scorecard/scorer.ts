import { deadlineHistory } from '../../core/freshness/deadlines.js';
import type { Schedule } from '../../core/freshness/schedule.js';
import type { DeadlineProgress, Entry } from '../../core/ledger/facts.js';
import type { ObjectSettings } from '../../core/model/settings.js';
import { Deliveries, type Delivery } from './deliveries.js';

/** Both ends count. */
export interface Stretch {
  sinceMs: number;
  untilMs: number;
  /** Whether a deadline after `untilMs` counts, if its delivery has come already. */
  openEnded: boolean;
}

interface Verdicts {
  onTime: number;
  /** One for each delivery that came late. */
  latenessMs: number[];
  missed: number;
  /** Nobody looked. */
  unknown: number;
  /** When the delivery was due that has not come by the end of the stretch. */
  missingSinceMs?: number;
}

export interface Score extends Verdicts {
  object: ObjectSettings;
  deliveries: number;
  unchanged: number;
}

const noVerdicts = (): Verdicts => ({ onTime: 0, latenessMs: [], missed: 0, unknown: 0 });

function deadlinesBetween(schedule: Schedule, firstMs: number, lastMs: number): number {
  return firstMs <= lastMs ? schedule.count(firstMs, lastMs) : 0;
}

/**
 * Scores one object from its ledger entries, stored or replayed. They must reach back to the last delivery before the
 * stretch, and with deadlines to the last of those before it.
 */
export class Scorer {
  private readonly deliveries: Deliveries;
  private readonly evaluations: Entry[] = [];
  /** When checks found the supplier quiet, by the start of each spell. */
  private readonly quietUntil = new Map<number, number>();
  private progress?: DeadlineProgress;
  private watchedMs?: number;
  private snoozedUntilMs = -Infinity;

  constructor(readonly object: ObjectSettings) {
    this.deliveries = new Deliveries(object);
  }

  note(entry: Entry): void {
    this.deliveries.note(entry);
    for (const fact of entry.facts) {
      if (fact.type === 'watched') this.watchedMs ??= entry.atMs;
      else if (fact.type === 'snooze') this.snoozedUntilMs = fact.untilMs;
      else if (fact.type === 'snooze_cleared') this.snoozedUntilMs = entry.atMs;
      else if (fact.type === 'deadlines') {
        this.progress = fact.progress;
        if (fact.outcomes.length > 0) this.evaluations.push({ atMs: entry.atMs, facts: [fact] });
      } else if (fact.type === 'report' && (fact.kind === 'stale' || fact.kind === 'silent')) {
        this.quietUntil.set(fact.sinceMs, fact.state === 'firing' ? Infinity : entry.atMs);
      }
    }
  }

  score(stretch: Stretch): Score {
    const { object } = this;
    const all = this.deliveries.all().filter(({ atMs }) => atMs <= stretch.untilMs);
    const inside = all.filter(({ atMs }) => atMs >= stretch.sinceMs);
    return {
      object,
      deliveries: inside.length,
      unchanged: inside.filter((delivery) => delivery.unchanged).length,
      ...(object.schedule ? this.byDeadlines(object.schedule, stretch) : this.byAge(all, stretch)),
    };
  }

  private byDeadlines(schedule: Schedule, { sinceMs, untilMs, openEnded }: Stretch): Verdicts {
    const verdicts = noVerdicts();
    const endMs = openEnded ? Infinity : untilMs;
    for (const { outcome, firstMs, lastMs, count, lateMs = 0 } of deadlineHistory(this.evaluations)) {
      // The recorded count stands wherever it can, since the schedule may have been another then.
      const isInside = firstMs >= sinceMs && lastMs <= endMs;
      const part = () => deadlinesBetween(schedule, Math.max(firstMs, sinceMs), Math.min(lastMs, endMs));
      const counted = isInside ? count : Math.min(part(), count - 1);
      if (outcome !== 'late') verdicts[outcome === 'met' ? 'onTime' : outcome] += counted;
      else if (counted > 0) verdicts.latenessMs.push(lateMs);
    }
    if (!this.progress) return verdicts;
    const { afterMs, covered, missed } = this.progress;
    const judgedMs = covered ? schedule.after(afterMs) : afterMs;
    verdicts.unknown += deadlinesBetween(schedule, Math.max(judgedMs + 1, sinceMs), untilMs - this.object.tickMs);
    return { ...verdicts, missingSinceMs: missed?.firstMs };
  }

  /** Each delivery is due within the age limit of the one before, and the first within that of the first look. */
  private byAge(deliveries: readonly Delivery[], { sinceMs, untilMs }: Stretch): Verdicts {
    const verdicts = noVerdicts();
    const { maxAgeMs, severity, tickMs } = this.object;
    if (maxAgeMs === Infinity) return verdicts;
    let dueMs = (this.watchedMs ?? Infinity) + maxAgeMs;
    for (const { atMs, afterGap } of deliveries) {
      if (atMs >= sinceMs) {
        if (atMs <= dueMs) verdicts.onTime++;
        else if (afterGap && !this.wasSeenQuiet(dueMs, atMs)) verdicts.unknown++;
        else verdicts.latenessMs.push(atMs - dueMs);
      }
      dueMs = atMs + maxAgeMs;
    }
    const isMuted = severity === 'none' || this.snoozedUntilMs + tickMs > untilMs;
    if (untilMs > dueMs && (isMuted || this.wasSeenQuiet(dueMs, untilMs + 1)))
      return { ...verdicts, missed: 1, missingSinceMs: dueMs };
    if (untilMs > dueMs + tickMs) verdicts.unknown++;
    return verdicts;
  }

  private wasSeenQuiet(fromMs: number, toMs: number): boolean {
    return [...this.quietUntil].some(([sinceMs, untilMs]) => sinceMs < toMs && untilMs > fromMs);
  }
}
