import { Schedule } from '../core/calendar/schedule.js';
import { getOrMake } from '../core/util/collections.js';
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
  const holidays = Holidays.map(({ key }) => key);
  const key = JSON.stringify([ExpectedBy.map(({ source }) => source), holidays, OnHoliday, TimeZone]);
  const isHoliday = (day: number) => Holidays.some((calendar) => calendar.has(day));
  const rules = { crons: ExpectedBy, timeZone: TimeZone, isHoliday, holidays, onHoliday: OnHoliday };
  return getOrMake(schedules, key, () => new Schedule(rules));
}

/** The schedule that starts a script or `PreBronzeNotebook`. Holidays affect only deadlines. */
export const runScheduleOf = (values: ObjectValues): Schedule | undefined =>
  scheduleOf({ ...values, ExpectedBy: values.Schedule, Holidays: [], OnHoliday: 'skip' });

const WEEKDAYS = ['SUN', 'MON', 'TUE', 'WED', 'THU', 'FRI', 'SAT'];

/** People write `1-7 * 1` for the first Monday, but cron takes a day that matches either field. */
export function eitherDayWarning(source: string): string | undefined {
  const fields = source.split(' ');
  const [days = '*', month = '', weekday = '*'] = fields.length < 5 ? [] : fields.slice(-3);
  if ([days, weekday].some((field) => field === '*' || field === '?') || weekday.startsWith('+')) return undefined;
  const name = /^\d$/.test(weekday)
    ? WEEKDAYS[Number(weekday) % 7]
    : WEEKDAYS.find((each) => each === weekday.toUpperCase());
  const nth = ['1-7', '8-14', '15-21', '22-28'].indexOf(days) + 1;
  const fix =
    name && nth > 0
      ? `For only that one day of the month, write '${[...fields.slice(0, -3), '*', month, `${name}#${nth}`].join(' ')}'.`
      : 'For the first Monday of the month, write MON#1 as the weekday and * as the day. If you mean both, list two expressions.';
  return `'${source}' means the days ${days} of the month or the weekday ${weekday}, and not "and". ${fix}`;
}
