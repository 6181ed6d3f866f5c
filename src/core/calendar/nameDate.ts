import { HOUR_MS } from '../util/time.js';

const YEAR = String.raw`(?<year>20\d\d)`;
const MONTH = '(?<month>0[1-9]|1[0-2])';
const DAY = String.raw`(?<day>0[1-9]|[12]\d|3[01])`;
const TIME = String.raw`(?:(?:[T_ -]|/(?:[a-z]+=)?(?=\d\d/))?(?<hour>[01]\d|2[0-3])(?<rest>(?:[-:_]?[0-5]\d){1,2})?)?`;

/** A wrong reading, such as a month for a day, does no harm: it is not steady, so it is never relied on. */
const FORMS = [
  `${YEAR}[-_.]?${MONTH}[-_.]?${DAY}${TIME}`,
  `${YEAR}/(?:[a-z]+=)?${MONTH}/(?:[a-z]+=)?${DAY}${TIME}`,
  `${DAY}[-_.]?${MONTH}[-_.]?${YEAR}`,
  `${MONTH}[-_.]?${DAY}[-_.]?${YEAR}`,
  `${YEAR}[-_.]?${MONTH}`,
].map((form) => new RegExp(String.raw`(?<!\d)${form}(?!\d)`));

const WITH_MONTH_NAME =
  /(?<!\d)\d\d?[-_. ]?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-_. ]?20\d\d|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-_. ]?\d\d?[-_., ]+20\d\d/i;

/** Whether the name has a year, a month and a day. */
export const hasFullDate = (name: string): boolean =>
  FORMS.some((form) => form.exec(name)?.groups?.day !== undefined) || WITH_MONTH_NAME.test(name);

/** The date in a file's name, with its hour if `withHour`. A time with minutes is that of the upload, and says nothing. */
export function dateInName(name: string, withHour: boolean): number | undefined {
  if (!name.includes('20')) return undefined;
  for (const form of FORMS) {
    const { year, month, day = '1', hour, rest = '' } = form.exec(name)?.groups ?? {};
    if (year === undefined) continue;
    if (/[1-9]/.test(rest) || (withHour && hour === undefined)) return undefined;
    return Date.UTC(Number(year), Number(month) - 1, Number(day)) + (withHour ? Number(hour) * HOUR_MS : 0);
  }
  return undefined;
}
