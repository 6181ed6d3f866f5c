import { countBefore } from '../util/collections.js';
import { dayOf, isWeekend } from '../util/time.js';
import { wallClock } from '../util/wallClock.js';
import type { CronDays } from './cron.js';

export interface ScheduleRules {
  crons: readonly CronDays[];
  timeZone: string;
  /** Takes a local day, counted from 1970. */
  isHoliday: (day: number) => boolean;
  /** As they were written. */
  holidays?: readonly string[];
  onHoliday: 'skip' | 'next';
}

/** Two 29ths of February can be eight years apart. */
const HORIZON_DAYS = 8 * 366;
const MOST_KEPT = 1_000_000;

const countUpTo = (sorted: readonly number[], ms: number): number => countBefore(sorted, (each) => each <= ms);

/** The deadlines of one or more objects. They are cached by day, so a query's cost depends on days, not deadlines. */
export class Schedule {
  private readonly days = new Map<number, number[]>();
  private kept = 0;

  constructor(readonly rules: ScheduleRules) {}

  /** The first deadline strictly after `ms`, or Infinity. */
  after(ms: number): number {
    for (let day = dayOf(ms); day <= dayOf(ms) + HORIZON_DAYS; day++) {
      const deadlines = this.onUtcDay(day);
      const found = deadlines[countUpTo(deadlines, ms)];
      if (found !== undefined) return found;
    }
    return Infinity;
  }

  atOrBefore(ms: number): number | undefined {
    for (let day = dayOf(ms); day >= dayOf(ms) - HORIZON_DAYS; day--) {
      const deadlines = this.onUtcDay(day);
      const found = deadlines[countUpTo(deadlines, ms) - 1];
      if (found !== undefined) return found;
    }
    return undefined;
  }

  /** The number of deadlines from `firstMs` to `lastMs`, both included. */
  count(firstMs: number, lastMs: number): number {
    let sum = -countUpTo(this.onUtcDay(dayOf(firstMs)), firstMs - 1);
    for (let day = dayOf(firstMs); day <= dayOf(lastMs); day++) sum += countUpTo(this.onUtcDay(day), lastMs);
    return sum;
  }

  private onUtcDay(day: number): number[] {
    const known = this.days.get(day);
    if (known) return known;
    const nearby = [day - 1, day, day + 1].flatMap((localDay) => this.onLocalDay(localDay));
    const deadlines = [...new Set(nearby.filter((ms) => dayOf(ms) === day))].sort((a, b) => a - b);
    if (this.kept > MOST_KEPT) {
      this.days.clear();
      this.kept = 0;
    }
    this.kept += deadlines.length + 1;
    this.days.set(day, deadlines);
    return deadlines;
  }

  private onLocalDay(day: number): number[] {
    const { crons, timeZone } = this.rules;
    const due = crons.filter((cron) => this.isDue(cron, day));
    if (due.length === 0) return [];
    const instantsOf = wallClock(timeZone, day);
    // When the clock is set back, 02:30 comes once, but "every hour" goes on through the extra hour.
    return due.flatMap((cron) => cron.timesOfDayMs.flatMap((ms) => instantsOf(ms).slice(0, cron.everyHour ? 2 : 1)));
  }

  private isDue(cron: CronDays, day: number): boolean {
    const { isHoliday, onHoliday } = this.rules;
    if (cron.fallsOn(day)) return !isHoliday(day);
    if (onHoliday === 'skip' || isWeekend(day) || isHoliday(day)) return false;
    for (let off = day - 1; isWeekend(off) || isHoliday(off); off--) {
      if (isHoliday(off) && cron.fallsOn(off)) return true;
    }
    return false;
  }
}
