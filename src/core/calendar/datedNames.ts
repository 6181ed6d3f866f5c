import { DAY_MS } from '../util/time.js';

// Names such as `f_12-31-2026.csv` do not sort by their dates. Written with the year first, they do.

const MAX_STRAYS = 5;
const MONTH_NAMES = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
const PARTS: Record<string, string> = {
  Y: String.raw`(?<year>(?:19|20)\d\d)`,
  y: String.raw`(?<year>\d\d)`,
  M: '(?<month>0[1-9]|1[0-2])',
  m: '(?<month>0?[1-9]|1[0-2])',
  N: '(?<![a-z])(?<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)(?![a-z])',
  D: String.raw`(?<day>0[1-9]|[12]\d|3[01])`,
  d: String.raw`(?<day>0?[1-9]|[12]\d|3[01])`,
  P: String.raw`(?<![a-z])(?:q|h|c?w|wk|week|kw)[-_ ]?(?<day>\d\d?)`,
  T: String.raw`(?=(?:\d{4}|\d{6})?(?!\d))`,
  '-': '[-_./ ]',
  '?': '[-_./, ]{0,2}',
};

/** The forms of one group compete. Those of a later group are tried only if none of them fits. */
const FORMS = [
  ['Y-m-d', 'YMDT', 'd-m-Y', 'm-d-Y', 'DMYT', 'MDYT', 'd?N?Y', 'N?d?Y', 'Y?N?d'],
  ['y-M-D', 'D-M-y', 'M-D-y', 'd?N?y', 'yMD', 'DMy', 'MDy'],
  ['Y-m', 'YM', 'N?Y', 'Y?N', 'P?Y', 'm-Y', 'MY', 'N?y'],
].map((group) =>
  group.map((form) => {
    const pattern = form.replace(/./g, (part) => PARTS[part] ?? '');
    const regex = new RegExp(
      `${/^[NP]/.test(form) ? '' : '(?<!\\d)'}${pattern}${/[TN]$/.test(form) ? '' : '(?!\\d)'}`,
      'i',
    );
    // A plain number can look like the other forms, and must not be sorted in two ways.
    return { regex, takesStrays: /.Y/.test(form) };
  }),
);

interface Named {
  name: string;
  modifiedMs: number;
}

interface Dated {
  /** With its date as `2026-12-31`. */
  name: string;
  /** Unset for a name that has no date. */
  dateMs?: number;
}

function readDate({ name, modifiedMs }: Named, form: RegExp): Dated | undefined {
  if (!/\d/.test(name)) return { name };
  const { year = '', month = '1', day = '1' } = form.exec(name)?.groups ?? {};
  const fullYear = Number(year.padStart(4, '20'));
  // Two digits could be any number, so they are a year only near the file's own.
  if (year.length < 4 && !(year && Math.abs(fullYear - new Date(modifiedMs).getUTCFullYear()) <= 1)) return undefined;
  const number = Number(month) || MONTH_NAMES.indexOf(month.slice(0, 3).toLowerCase()) + 1;
  return {
    name: name.replace(form, `${fullYear}-${number}-${day}-`),
    dateMs: Date.UTC(fullYear, number - 1, Number(day)),
  };
}

/** A few stray names may lack the date. They keep their place among the others. */
function readAll(files: readonly Named[], { regex, takesStrays }: { regex: RegExp; takesStrays: boolean }) {
  const dated: Dated[] = [];
  let strays = 0;
  for (const file of files) {
    const one = readDate(file, regex);
    if (!one && (!takesStrays || ++strays > MAX_STRAYS || 2 * strays >= files.length)) return [];
    dated.push(one ?? { name: file.name });
  }
  return [{ dated, strays }];
}

/** Zero if each file was written near its date. Otherwise, the time from the first date to the last. */
function unlikeliness(files: readonly Named[], dated: readonly Dated[]): number {
  if (files.every(({ modifiedMs }, at) => Math.abs((dated[at]?.dateMs ?? modifiedMs) - modifiedMs) < 3 * DAY_MS))
    return 0;
  const dates = dated.flatMap(({ dateMs }) => dateMs ?? []).sort((a, b) => a - b);
  return (dates.at(-1) ?? 0) - (dates[0] ?? 0);
}

/** The names with the year first, in each way in which they can be read. The likeliest way comes first. */
export function datedNames(files: readonly Named[]): string[][] {
  for (const group of FORMS) {
    const all = group.flatMap((form) => readAll(files, form));
    const readings = all.filter(({ strays }) => all.every((other) => strays <= other.strays)).map(({ dated }) => dated);
    if (readings.length > 1) readings.sort((a, b) => unlikeliness(files, a) - unlikeliness(files, b));
    if (readings.length > 0) return readings.map((dated) => dated.map(({ name }) => name));
  }
  return [];
}
