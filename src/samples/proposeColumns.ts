import { groupBy } from '../core/util/collections.js';
import { count } from '../core/util/text.js';
import { deltaTypeOf, digitsOf, typeName } from '../tables/delta/types.js';
import type { Column } from '../tables/read/rows.js';
import { likelyDateFormats } from '../tables/spec/likelyDateFormats.js';
import { DEFAULT_READ_SETTINGS } from '../tables/spec/readSettings.js';
import type { ObjectProposal, Proposal } from './proposal.js';
import type { ColumnValues, Fit, SampleRows } from './sampleRows.js';

// A type for each column. A wrong type loses data and text never does, so any doubt is settled for text or gets a comment.

const ISO = DEFAULT_READ_SETTINGS.dateFormat;
/** Any number that is not better off as a double fits this. */
const WIDEST = 'decimal(38,10)';
const MAX_ID_DIGITS = 15;
const CODE_WORD =
  /(^|_)(zip|post(al)?_?code|plz|(tele)?phone|tel|mobile|fax|ean|gtin|upc|isbn|sku|vat|ssn|account|code|version|period)(_?(no|nr|number|code))?$/;
const AMOUNT_WORD = /(^|_)(amount|price|cost|revenue|balance|salary|fee|tax|discount|rate|weight)(_|$)/;
const TIME_WORD = /date|datum|day|time|created|updated|modified|(^|_)(at|on|ts|dt)$/;

type Decimal = '.' | ',';
type Formats<Format> = { format: Format; fit: Fit }[];

/** The formats in which all the values of a column fit, and the most that fit in any format. */
interface Readings {
  column: Column;
  values: ColumnValues;
  numbers: Formats<Decimal>;
  dates: Formats<string>;
  best: number;
}

const wordsOf = ({ name }: Column) => name.replace(/(?<=[a-z])(?=[A-Z])|[^\p{L}\p{N}]+/gu, '_').toLowerCase();

async function readingsOf(rows: SampleRows, column: Column): Promise<Readings> {
  const values = await rows.valuesOf(column);
  const { examples, hasMark, currency, filled } = values;
  const isDigits = examples.every((text) => /^\d+([.,]\d+)?$/.test(text));
  const patterns = isDigits && !TIME_WORD.test(wordsOf(column)) ? [] : [ISO, ...examples.flatMap(likelyDateFormats)];
  const dates: Formats<string> = [];
  for (const dateFormat of examples.length > 0 ? new Set(patterns) : []) {
    const fit = await rows.fitOf(column, 'timestamp', { dateFormat });
    // A number or a version is a date only if the date is a likely one.
    const isLikely = fit.firstYear > 1970 && fit.lastYear < 2100;
    if (isLikely || (!isDigits && dateFormat.includes('yyyy') && dateFormat.includes('d')))
      dates.push({ format: dateFormat, fit });
  }
  const numbers: Formats<Decimal> = [];
  const marks: Decimal[] = examples.some((text) => !/\p{L}{4}/u.test(text)) ? (hasMark ? ['.', ','] : ['.']) : [];
  for (const decimal of marks) {
    const format = { decimal, currency: currency === null ? undefined : `'${currency}'` };
    const fit = await rows.fitOf(column, WIDEST, format);
    // In a code such as 12E3, the letter is no exponent.
    const asDouble = hasMark &&
      (fit.fits < filled || values.hasExponent) && {
        ...(await rows.fitOf(column, 'double', format)),
        places: Infinity,
      };
    if (asDouble || !values.hasExponent) numbers.push({ format: decimal, fit: asDouble || fit });
  }
  const isWhole = ({ fit }: { fit: Fit }) => fit.fits === filled;
  const best = Math.max(0, ...[...numbers, ...dates].map(({ fit }) => fit.fits));
  return { column, values, numbers: numbers.filter(isWhole), dates: dates.filter(isWhole), best };
}

/** One for each set of values that the formats give. */
const distinct = <Format>(formats: Formats<Format>): Formats<Format> =>
  [...groupBy(formats, ({ fit }) => fit.digest).values()].flatMap((same) => same.slice(0, 1));

/** The format that most columns can only be read with. */
function settledBy<Format>(columns: readonly Formats<Format>[]): Format | undefined {
  const settled = groupBy(columns.filter(({ length }) => length === 1).flat(), ({ format }) => format);
  return [...settled].sort(([, a], [, b]) => b.length - a.length)[0]?.[0];
}

const entry = ({ name }: Column, SourceDataType: string | undefined, comment?: string, more = {}): Proposal => ({
  settings: { SourceColumn: name, ...(SourceDataType && { SourceDataType }), ...more },
  comments: { SourceDataType: comment },
});

function decimalType(whole: number, places: number): string {
  return `decimal(${whole + places <= 14 ? 18 : 38},${places})`;
}

function asNumber({ column, values, numbers }: Readings, { format, fit }: Formats<Decimal>[number]): Proposal {
  const { whole, places, writtenPlaces } = fit;
  const isInteger = places === 0 && !writtenPlaces;
  if (values.hasLeadingZero || values.hasPlus)
    return entry(
      column,
      'string',
      `It stays text, because a value starts with ${values.hasPlus ? 'a plus sign' : 'a zero'}.`,
    );
  if (CODE_WORD.test(wordsOf(column)) || (isInteger && whole > MAX_ID_DIGITS))
    return entry(
      column,
      'string',
      'It has numbers, but looks like a code, which could start with a zero. So it stays text.',
    );
  const doubt =
    distinct(numbers).length > 1
      ? `Its numbers are ambiguous: 1${format}234 is read as about 1, and 1${format === '.' ? ',' : '.'}234 as 1234. Check Decimal, or make it a string.`
      : undefined;
  if (places === Infinity) return entry(column, 'double', doubt);
  if (isInteger && values.currency === null && !AMOUNT_WORD.test(wordsOf(column)))
    return entry(column, 'bigint', doubt);
  // Where the places vary, a later value may have more.
  return entry(
    column,
    decimalType(whole, writtenPlaces && writtenPlaces > 1 ? writtenPlaces : Math.max(places + 2, 4)),
    doubt,
  );
}

function asDate({ column, dates }: Readings, usual: string | undefined, hasZone: boolean): Proposal {
  const choices = distinct(dates);
  const order = (pattern = '') => pattern.replace(/[^dMy]/g, '').replace(/(.)\1+/g, '$1');
  const [{ format, fit } = { format: ISO }, ...others] = choices.toSorted(
    (a, b) => +(order(b.format) === order(usual)) - +(order(a.format) === order(usual)),
  );
  const comments = [
    others.length > 0 &&
      `The dates are ambiguous: they also fit ${others.map((each) => each.format).join(' and ')}. Ask the supplier.`,
    /^(epoch|[yMdHms]+$)/.test(format) && 'Its numbers are read as dates because of its name.',
    /(?<!y)yy(?!y)/.test(format) &&
      'Its years have two digits, and may be read as up to 20 years ahead. That is wrong for old dates, such as of birth.',
    fit?.hasTime && !fit.hasZone && !hasZone && 'Its times are read as UTC. If they are local, set TimestampZone.',
  ];
  return entry(column, fit?.hasTime ? 'timestamp' : 'date', comments.filter(Boolean).join(' '), { Dateformat: format });
}

function asText({ column, values: { filled }, numbers, best }: Readings): Proposal {
  if (filled === 0) return entry(column, 'string', 'The samples have no value for it, so it stays text.');
  if (numbers.length > 0)
    return entry(
      column,
      'string',
      'It stays text, because its numbers have another decimal sign than the other columns.',
    );
  const isMostly = best > filled / 2;
  return entry(
    column,
    'string',
    isMostly
      ? `It stays text, because ${count(filled - best, 'value')} of ${filled} would not fit a number or a date like the others.`
      : undefined,
  );
}

/** A Parquet file has its types, which only get room to grow. */
function withOwnType(column: Column): Proposal {
  const type = deltaTypeOf(column.type);
  const [whole = 0, places = 0] = digitsOf(type) ?? [];
  if (typeof type !== 'string' || type === 'timestamp_ntz') return entry(column, undefined);
  if (type.startsWith('decimal')) return entry(column, decimalType(whole, places));
  return entry(column, whole > 0 ? 'bigint' : type === 'float' ? 'double' : typeName(type));
}

interface Hints {
  /** The file's separator, if it is CSV. */
  delimiter?: string;
  /** Whether the files have types of their own. */
  isTyped: boolean;
  hasZone: boolean;
}

export async function proposeColumns(
  rows: SampleRows,
  { delimiter, isTyped, hasZone }: Hints,
): Promise<ObjectProposal> {
  if (isTyped) return { settings: {}, comments: {}, columns: rows.columns.map(withOwnType) };
  const all: Readings[] = [];
  for (const column of rows.columns) all.push(await readingsOf(rows, column));
  const withMarks = all.filter(
    ({ values, dates, numbers }) =>
      values.hasMark && !values.hasLeadingZero && dates.length === 0 && numbers.length > 0,
  );
  const decimal = settledBy(withMarks.map(({ numbers }) => numbers)) ?? (delimiter === ';' ? ',' : '.');
  const usualOrder = settledBy(all.map(({ dates }) => distinct(dates).filter(({ format }) => !format.startsWith('y'))));

  const columns = all.map((readings): Proposal => {
    const { column, values, numbers, dates } = readings;
    const number = numbers.find(({ format }) => format === decimal || !values.hasMark);
    const typed = values.isBoolean
      ? entry(column, 'boolean')
      : dates.length > 0
        ? asDate(readings, usualOrder, hasZone)
        : number
          ? asNumber(readings, number)
          : asText(readings);
    if (typed.settings.SourceDataType === 'string' || values.placeholders.length === 0) return typed;
    const comments = {
      ...typed.comments,
      NullValues: 'The texts under NullValues are taken to mean that there is no value.',
    };
    return { settings: { ...typed.settings, NullValues: values.placeholders }, comments };
  });
  // One pattern for all dates is the object's.
  const [Dateformat, another] = new Set(columns.flatMap(({ settings }) => settings.Dateformat ?? []));
  if (another === undefined) for (const { settings } of columns) delete settings.Dateformat;
  return {
    settings: {
      Decimal: withMarks.length > 0 ? decimal : undefined,
      Dateformat: another === undefined ? Dateformat : undefined,
    },
    comments: {},
    columns,
  };
}
