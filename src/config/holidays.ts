import type Holidays from 'date-holidays';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { DAY_MS } from '../core/util/time.js';
import { parseTime } from '../core/util/timeText.js';
import { InvalidValueError, quote, scalar } from './valueTypes.js';

/** One entry of `Holidays`. Days are counted from 1970. */
export interface HolidayCalendar {
  key: string;
  has: (day: number) => boolean;
}

/** Loads the ES module by path, because the CommonJS build fails for every country with a Chinese lunar holiday. */
function loadLibrary(): typeof Holidays {
  const require = createRequire(import.meta.url);
  const root = dirname(require.resolve('date-holidays/package.json'));
  return (require(join(root, 'src/index.js')) as { default: typeof Holidays }).default;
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
  const years = new Map<number, Set<number>>();
  const daysOf = (year: number) => {
    const days =
      years.get(year) ?? new Set([year - 1, year].flatMap((each) => library.getHolidays(each).flatMap(wholeDays)));
    years.set(year, days);
    return days;
  };
  return { key: code, has: (day) => daysOf(new Date(day * DAY_MS).getUTCFullYear()).has(day) };
}

const countries = new Map<string, HolidayCalendar>();

export const holiday = scalar('date or country code', (value): HolidayCalendar => {
  if (/^[a-z]{2}([-_][a-z0-9]+)?$/i.test(value)) {
    const code = value.toUpperCase().replace('_', '-');
    const calendar = countries.get(code) ?? countryCalendar(code);
    countries.set(code, calendar);
    return calendar;
  }
  const date = (parseTime(value, 'UTC') ?? NaN) / DAY_MS;
  if (Number.isInteger(date)) return { key: String(date), has: (day) => day === date };
  throw new InvalidValueError(
    `${quote(value)} is neither a date with the year first nor a country code. Write a list such as [2026-12-24, NL, DE-BY].`,
  );
});
