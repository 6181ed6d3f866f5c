import type * as Zones from 'countries-and-timezones';
import type Holidays from 'date-holidays';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { Holidays as ObjectHolidays } from '../core/model/settings.js';
import { memoize } from '../core/util/collections.js';
import { DAY_MS, isoTime } from '../core/util/time.js';
import { parseTime } from '../core/util/timeText.js';
import { InvalidValueError, quote, scalar } from './valueTypes.js';

/** One entry of `Holidays`. Days are counted from 1970. */
export interface HolidayCalendar {
  /** As it can be written. */
  key: string;
  has: (day: number) => boolean;
}

const load = createRequire(import.meta.url);

/** Loads the ES module by path, because the CommonJS build fails for every country with a Chinese lunar holiday. */
function loadLibrary(): typeof Holidays {
  const root = dirname(load.resolve('date-holidays/package.json'));
  return (load(join(root, 'src/index.js')) as { default: typeof Holidays }).default;
}

/** A holiday can last several days. A half-day holiday counts as a working day. */
function wholeDays({ date, start, end }: ReturnType<Holidays['getHolidays']>[number]): number[] {
  // An offset in `date` means that the holiday begins on the evening before.
  const first = Math.max(Date.parse(date.slice(0, 10)) / DAY_MS, Math.ceil(start.getTime() / DAY_MS));
  const length = Math.min(
    Math.floor((end.getTime() - start.getTime()) / DAY_MS),
    Math.ceil(end.getTime() / DAY_MS) - first,
  );
  return Array.from({ length }, (_, index) => first + index);
}

function countryCalendar(code: string): HolidayCalendar {
  const Library = loadLibrary();
  const [country = '', state] = code.split('-');
  if (!(country in new Library().getCountries()))
    throw new InvalidValueError(
      `No holidays are known for the country ${quote(country)}. Use an ISO code, such as NL or GB, or list the dates.`,
    );
  const states = Object.keys({ ...new Library().getStates(country) });
  const known = states.find((each) => each.toUpperCase() === state);
  if (state !== undefined && known === undefined) {
    throw new InvalidValueError(
      `${quote(code)} is not known. Use ${[country, ...states.map((each) => `${country}-${each}`)].join(', ')}.`,
    );
  }
  const library = new Library({ country, state: known }, { types: ['public'], timezone: 'UTC' });
  const daysOf = memoize(
    (year: number) => new Set([year - 1, year].flatMap((each) => library.getHolidays(each).flatMap(wholeDays))),
  );
  return { key: code, has: memoize((day: number) => daysOf(new Date(day * DAY_MS).getUTCFullYear()).has(day)) };
}

const calendarOf = memoize(countryCalendar);

/** Where a country's own list lacks holidays that most of a zone's businesses keep. */
const REGIONS: Partial<Record<string, string>> = {
  'Europe/London': 'GB-ENG',
  'Europe/Zurich': 'CH-ZH',
  'America/Toronto': 'CA-ON',
  'America/Vancouver': 'CA-BC',
  'Australia/Sydney': 'AU-NSW',
  'Australia/Melbourne': 'AU-VIC',
  'Australia/Brisbane': 'AU-QLD',
  'Australia/Adelaide': 'AU-SA',
  'Australia/Perth': 'AU-WA',
};

/** The calendars of the zone's region and country, if the library has them. */
const calendarsIn = memoize((timeZone: string): HolidayCalendar[] => {
  if (timeZone === 'UTC') return [];
  const zones = (load('countries-and-timezones') as typeof Zones).getAllTimezones({ deprecated: true });
  const zone = Object.values(zones).find(({ name }) => name.toLowerCase() === timeZone.toLowerCase());
  const [country] = zone?.countries ?? [];
  if (!zone || country === undefined || !(country in new (loadLibrary())().getCountries())) return [];
  return [REGIONS[zone.name] ?? [], country].flat().map(calendarOf);
});

/** The library takes half a second to load, so that waits until a rhythm is learned. */
export class ObjectCalendar implements ObjectHolidays {
  constructor(
    private readonly listed: readonly HolidayCalendar[],
    private readonly timeZone: string,
  ) {}

  isListed(day: number): boolean {
    return this.listed.some((calendar) => calendar.has(day));
  }

  isPublic(day: number): boolean {
    return calendarsIn(this.timeZone).some((calendar) => calendar.has(day));
  }

  isOftenOff(day: number): boolean {
    if (this.country() === undefined) return false;
    const date = isoTime(day * DAY_MS);
    // These two share New Year, Easter and Christmas, and in some years a Monday in May by chance.
    const isFeast = calendarOf('DE').has(day) && calendarOf('GB-ENG').has(day) && !date.includes('-05-');
    return isFeast || this.isPublic(day) || /-12-(24|31)T/.test(date);
  }

  country(): string | undefined {
    return calendarsIn(this.timeZone)[0]?.key;
  }
}

export function parseHoliday(value: string): HolidayCalendar {
  if (/^[a-z]{2}([-_][a-z0-9]+)?$/i.test(value)) return calendarOf(value.toUpperCase().replace('_', '-'));
  const date = (parseTime(value, 'UTC') ?? NaN) / DAY_MS;
  if (Number.isInteger(date)) return { key: isoTime(date * DAY_MS).slice(0, 10), has: (day) => day === date };
  throw new InvalidValueError(
    `${quote(value)} is neither a date with the year first nor a country code. Write a list such as [2026-12-24, NL, DE-BY].`,
  );
}

export const holiday = scalar('date or country code', parseHoliday);
