import { Schedule } from '../core/freshness/schedule.js';
import type { ObjectValues } from './objectKeys.js';

/** Objects with the same rules share one schedule, and therefore its cache of computed days. */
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

/** The schedule that starts a script or `PreBronzeNotebook`. Holidays affect only deadlines. */
export const runScheduleOf = (values: ObjectValues): Schedule | undefined =>
  scheduleOf({ ...values, ExpectedBy: values.Schedule, Holidays: [], OnHoliday: 'skip' });
