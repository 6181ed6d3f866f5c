import { Cron, CronPattern } from 'croner';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../util/time.js';

/** A cron expression on a calendar with no time zone. Days are counted from 1970. */
export interface CronDays {
  source: string;
  timesOfDayMs: number[];
  everyHour: boolean;
  fallsOn: (day: number) => boolean;
}

const chosen = (flags: readonly number[], unitMs: number): number[] =>
  flags.flatMap((flag, index) => (flag ? [index * unitMs] : []));

/** Throws an error that says what is wrong with the expression. */
export function parseCron(source: string): CronDays {
  const options = { mode: '5-or-6-parts', utcOffset: 0 } as const;
  const { hour, minute, second } = new CronPattern(source, undefined, options);
  // Quartz, which Databricks uses, counts from Sunday as 1. Others that write a ? count from Monday.
  if (/\? \S+ (\S*,)?\d\S*$/.test(source))
    throw new RangeError('with a ?, weekday 1 can mean Sunday or Monday, so name the days, as in MON-FRI');
  const cron = new Cron(source, options);
  if (!cron.nextRun(new Date(0))) throw new RangeError('no date matches it');
  const [hours, minutes, seconds] = [chosen(hour, HOUR_MS), chosen(minute, MINUTE_MS), chosen(second, SECOND_MS)];
  const timesOfDayMs = hours.flatMap((h) => minutes.flatMap((m) => seconds.map((s) => h + m + s)));
  return {
    source,
    timesOfDayMs,
    everyHour: hours.length === 24,
    fallsOn: (day) => cron.match(new Date(day * DAY_MS + (timesOfDayMs[0] ?? 0))),
  };
}
