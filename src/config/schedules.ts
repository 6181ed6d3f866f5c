import { parseCron, type CronDays } from '../core/freshness/cron.js';
import { Schedule } from '../core/freshness/schedule.js';
import type { ObjectValues } from './objectKeys.js';
import { Invalid, quote, scalar } from './valueTypes.js';

const crons = new Map<string, CronDays>();

export const cron = scalar('cron expression', (value) => {
  const source = value.replace(/\s+/g, ' ');
  try {
    const parsed = crons.get(source) ?? parseCron(source);
    crons.set(source, parsed);
    return parsed;
  } catch (error) {
    const why = (error as Error).message.replace(/^CronPattern: |\.$/g, '');
    throw new Invalid(
      `${quote(value)} is not a usable cron expression: ${why}. For 06:00 on weekdays, write '0 6 * * 1-5', in quotes.`,
    );
  }
});

/** Objects with the same rules share a schedule, and so the days that it has worked out. */
const schedules = new Map<string, Schedule>();

export function scheduleOf({
  ExpectedBy = [],
  Holidays = [],
  OnHoliday,
  TimeZone,
}: ObjectValues): Schedule | undefined {
  if (ExpectedBy.length === 0) return undefined;
  const key = JSON.stringify([
    ExpectedBy.map(({ source }) => source),
    Holidays.map(({ key }) => key),
    OnHoliday,
    TimeZone,
  ]);
  const isHoliday = (day: number) => Holidays.some((calendar) => calendar.has(day));
  const schedule =
    schedules.get(key) ?? new Schedule({ crons: ExpectedBy, timeZone: TimeZone, isHoliday, onHoliday: OnHoliday });
  schedules.set(key, schedule);
  return schedule;
}

/** When a script or a pre step starts. A holiday moves deadlines only. */
export const runScheduleOf = (values: ObjectValues): Schedule | undefined =>
  scheduleOf({ ...values, ExpectedBy: values.Schedule, Holidays: [], OnHoliday: 'skip' });
