import { DateTime } from 'luxon';
import { Random } from './random.js';
import { DAY, HOUR, MINUTE, START, type Supplier } from './suppliers.js';
import type { Year } from './year.js';

// What real suppliers do that is no fault. None of them promises a time, so they are replayed with default settings only.

const ZONE = 'America/New_York';
const MONDAY_HOLIDAYS = ['01-19', '02-16', '05-25', '09-07', '10-12'];
const DAYS_OFF = [...MONDAY_HOLIDAYS, '01-01', '04-03', '06-19', '07-03', '11-26', '12-24', '12-25'];
const CHANGE_DAY = 120;

interface Habit {
  /** The hours after the start of a day at which it delivers. */
  hoursOn(date: DateTime, day: number, random: Random): number[];
  sizeOf?(random: Random): number;
  /** Reports in its year. */
  atMost: number;
}

const isAmong = (dates: string[], date: DateTime) => dates.includes(date.toFormat('MM-dd'));
const when = (delivers: boolean, hour = 9) => (delivers ? [hour] : []);
const EVERY_HOUR = Array.from({ length: 24 }, (_, hour) => hour);

export const HABITS: Record<string, Habit> = {
  'is an hour or two late now and then': {
    hoursOn: (_, __, random) => [9 + (random.chance(0.05) ? random.between(1, 2.5) : 0)],
    atMost: 0,
  },
  'runs an hourly job that slips at night': {
    hoursOn: (_, day, random) =>
      EVERY_HOUR.flatMap((hour) =>
        hour === 2 && random.chance(day / 400) ? [] : hour + random.between(0, hour < 4 ? 0.6 : 0.2),
      ),
    atMost: 20,
  },
  'moves from daily to weekly': { hoursOn: ({ weekday }, day) => when(day < CHANGE_DAY || weekday === 5), atMost: 2 },
  'moves from daily to monthly': { hoursOn: (date, day) => when(day < CHANGE_DAY || date.day === 1), atMost: 2 },
  'skips one day in five': { hoursOn: (_, __, random) => when(random.chance(0.8)), atMost: 6 },
  'delivers only when something has changed': { hoursOn: (_, __, random) => when(random.chance(0.5)), atMost: 6 },
  'comes a day later in a week with a holiday': {
    hoursOn: (date) => when(date.weekday === (isAmong(MONDAY_HOLIDAYS, date.startOf('week')) ? 4 : 3)),
    atMost: 0,
  },
  'closes on Good Friday': { hoursOn: (date) => when(date.weekday <= 5 && !isAmong(DAYS_OFF, date)), atMost: 0 },
  'delivers monthly': { hoursOn: (date) => when(date.day === 2), atMost: 0 },
  'sends a live list whose size swings': {
    hoursOn: (_, __, random) => EVERY_HOUR.flatMap((hour) => when(random.chance(0.5), hour + random.next())),
    sizeOf: (random) => 760 * Math.ceil(Math.exp(1.3 * random.normal())),
    atMost: 6,
  },
};

export function habitYear(
  name: string,
  habit: Habit,
  seed: number,
  days: number,
): Pick<Year, 'writes'> & { supplier: Pick<Supplier, 'name' | 'zone'> } {
  const random = new Random(seed);
  const first = DateTime.fromMillis(START, { zone: 'UTC' }).setZone(ZONE, { keepLocalTime: true });
  const times = Array.from({ length: days }, (_, day) => {
    const date = first.plus({ days: day });
    return habit
      .hoursOn(date, day, random)
      .map((hours) => Math.round(+date + hours * HOUR + random.between(0, 5) * MINUTE));
  }).flat();
  const writes = times.map((atMs) => ({
    atMs,
    name: 'data.csv',
    size: habit.sizeOf?.(random) ?? 50_000,
    content: String(atMs),
    period: atMs,
  }));
  return { supplier: { name, zone: ZONE }, writes: writes.filter(({ atMs }) => atMs < START + days * DAY) };
}

export const habitSettings = ({ name, zone }: Pick<Supplier, 'name' | 'zone'>) => ({
  Connection: 'c',
  DataPlatformObjectName: name,
  SourceFolder: name,
  SourceTable: 'data.csv',
  TimeZone: zone,
});
