import type { ColumnType, ReadSettings } from '../../core/model/tableSettings.js';
import { duckTypeOf } from '../delta/types.js';
import { quoteText } from '../duck.js';
import { isNumeric, isTemporal } from '../spec/columnTypes.js';
import { DEFAULT_READ_SETTINGS } from '../spec/readSettings.js';
import { dayIn, fromLocalTime, toTime, type TimeFormat } from './convertTime.js';
import { deltaCompatible, TIMESTAMP } from './parquetTypes.js';
import type { Cell } from './scan.js';
import { bindOnce, matches, replaced, trimmed } from './textSql.js';

// DuckDB's casts round 1.5 to 2 and accept 0x1F and 1_000, so a value's format is checked before it is cast. Each
// conversion tries the simplest format first, so that a clean file needs only one test per cell.

export type TextFormat = Pick<ReadSettings, 'decimal' | 'nullValues' | 'trueValues' | 'falseValues'> &
  TimeFormat & {
    /** SQL for the currency sign that the numbers of the column may have. */
    currency?: string;
  };

export interface Conversion {
  /** Null if the cell is empty or invalid for the type. */
  value: string;
  isEmpty: string;
  /** The cell as text. Unset if every value is valid for the type. */
  text?: string;
}

/** Accounting systems write a negative amount as `20.25-` or `(20.25)`. */
const withLeadingMinus = (text: string) =>
  replaced(`replace(${trimmed(text)}, '−', '-')`, String.raw`^\(([\d.,][^()]*)\)$|^([\d.,].*?) ?-$`, '-\\1\\2');

const SIGN = String.raw`[A-Z]{0,2}\p{Sc}`;
const SPACE = '[ \u00a0\u202f]*';

/** SQL for the currency sign in the text, such as `€` or `R$`, or null. */
export const currencyIn = (text: string): string => `nullif(regexp_extract(${text}, ${quoteText(SIGN)}), '')`;

function withoutCurrency(text: string, currency: string | undefined): string {
  if (currency === undefined) return text;
  const atEitherEnd = `^([-+−(]?)${SPACE}${SIGN}${SPACE}([^ ])|([\\d)])${SPACE}${SIGN}([-)]?)$`;
  const plain = `regexp_replace(${trimmed(text)}, ${quoteText(atEitherEnd)}, '\\1\\2\\3\\4')`;
  return `CASE WHEN ${currencyIn(text)} = ${currency} THEN ${plain} ELSE ${text} END`;
}

/** SQL for the number with a decimal point and no thousands separators, or null. */
function plainNumber(text: string, decimal: TextFormat['decimal']): string {
  const [point, other] = decimal === ',' ? [',', '\\.'] : ['\\.', ','];
  const groupSeparators = " '\u2019\u00a0\u202f";
  // Unless Decimal is set, a single comma before three digits may be a decimal comma.
  const byOther = decimal ? `(${other}\\d{3})+(${point}\\d*)?` : '(,\\d{3})+(,\\d{3}|(,\\d{3})?\\.\\d*)|,\\d{3}\\.\\d*';
  const grouped = `[1-9]\\d{0,2}(${byOther}|([${groupSeparators}]\\d{3})+(${point}\\d*)?)`;
  const shape = `[-+]?((\\d+(${point}\\d*)?|${point}\\d+)([eE][-+]?\\d{1,3})?|${grouped})`;
  const plain = (value: string) => `replace(${replaced(value, `[${other}${groupSeparators}]`)}, ',', '.')`;
  return bindOnce(withLeadingMinus(text), (value) => `CASE WHEN ${matches(value, shape)} THEN ${plain(value)} END`);
}

export const POINT_OR_THOUSANDS = String.raw`[-+(]?[1-9]\d{0,2}\.\d{3}\)? ?-?`;

/** SQL that is true for a number such as 1.500. */
export const isPointOrThousands = (text: string): string =>
  `CASE WHEN ${text} LIKE '%.___%' THEN ${matches(trimmed(text), POINT_OR_THOUSANDS)} ELSE false END`;

/** SQL that is true for a number whose point can only mark decimals. */
export const hasDecimalPoint = (text: string): string =>
  `(${matches(trimmed(text), String.raw`[-+(]?[\d, ']*\.\d+([eE][-+]?\d+)?\)? ?-?`)} AND NOT ${isPointOrThousands(text)})`;

/** Whether the type could hold 1.500 as one and a half. In any other, such a number is always refused. */
export const hasThreePlaces = (type: ColumnType | undefined): boolean =>
  type === 'float' || type === 'double' || Number(/,(\d+)/.exec(type ?? '')?.[1]) > 2;

function toNumber(text: string, type: ColumnType, decimal: TextFormat['decimal']): string {
  const cast = (value: string) => `try_cast(${value} AS ${duckTypeOf(type)})`;
  const point = decimal === ',' ? ',' : '\\.';
  const withPoint = decimal === ',' ? `replace(${text}, ',', '.')` : text;
  const number = plainNumber(text, decimal);
  if (type === 'float' || type === 'double') {
    // Fast path: if the text starts like a number and has none of these characters, DuckDB's cast equals the patterns.
    const lacks = (decimal === ',' ? ['_', '.'] : ['_']).map((character) => `NOT contains(${text}, '${character}')`);
    const isPlain = [`${text} BETWEEN '-' AND ':'`, ...lacks, `isfinite(${cast(withPoint)})`].join(' AND ');
    return `CASE WHEN ${isPlain} THEN ${cast(withPoint)}
      WHEN ${matches(trimmed(text), '(?i)nan|[-+]?inf(inity)?')} THEN ${cast(trimmed(text))}
      ELSE ${bindOnce(cast(number), (value) => `CASE WHEN isfinite(${value}) THEN ${value} END`)} END`;
  }
  const scale = Number(/,(\d+)/.exec(type)?.[1] ?? 0);
  // Unless Decimal is set, 1.500 in a column with fewer than three decimal places could also mean 1500.
  const unambiguous =
    decimal || hasThreePlaces(type) ? number : `CASE WHEN NOT ${isPointOrThousands(text)} THEN ${number} END`;
  // Excel turns a long id into 1.23457E+11, so an integer must not have an exponent.
  if (scale === 0) {
    const integer = `nullif(regexp_extract(${unambiguous}, '^([-+]?\\d+)(\\.0*)?$', 1), '')`;
    // Casting back to text detects the simplest format more cheaply than a pattern does.
    const isPlain = `CAST(${cast(text)} AS VARCHAR) = ${text}`;
    return `CASE WHEN ${isPlain} THEN ${cast(text)} WHEN ${matches(text, '-?\\d+')} THEN ${cast(text)}
      ELSE ${cast(integer)} END`;
  }
  const exact = (value: string) => {
    const places = `length(rtrim(regexp_extract(${value}, '\\.(\\d*)', 1), '0'))`;
    const exponent = `coalesce(try_cast(regexp_extract(${value}, '[eE](.*)', 1) AS INTEGER), 0)`;
    return `CASE WHEN ${places} - ${exponent} <= ${scale} THEN ${cast(value)} END`;
  };
  return `CASE WHEN ${matches(text, `-?\\d+(${point}\\d{1,${scale}})?`)} THEN ${cast(withPoint)}
    ELSE ${bindOnce(unambiguous, exact)} END`;
}

const isAmong = (text: string, values: readonly string[] = []) =>
  values.length === 0
    ? 'false'
    : `lower(${trimmed(`coalesce(${text}, '')`)}) IN (${values.map((value) => `lower(${quoteText(value.trim())})`).join()})`;

/** `cell` is the text before NullValues is applied, since a listed text may be empty. */
const toBoolean = (text: string, cell: string, { trueValues, falseValues }: TextFormat): string =>
  `CASE WHEN ${isAmong(cell, trueValues)} THEN true WHEN ${isAmong(cell, falseValues)} THEN false
    WHEN ${text} IN ('true', '1') THEN true WHEN ${text} IN ('false', '0') THEN false
    WHEN ${matches(text, '(?i)\\s*(true|t|yes|y|on|1)\\s*')} THEN true
    WHEN ${matches(text, '(?i)\\s*(false|f|no|n|off|0)\\s*')} THEN false END`;

/** Skips `test` for text that starts with a character from `!` up to (not including) `last`, as that is never empty. */
const isEmptySql = (text: string, last: string, test: string) =>
  `CASE WHEN ${text} IS NULL THEN true WHEN ${text} BETWEEN '!' AND '${last}' THEN false ELSE ${test} END`;

/** Text must match exactly: `na` can be a name where `NA` is null. */
function withNulls(text: string, type: ColumnType, { nullValues }: TextFormat): string {
  if (nullValues.length === 0) return text;
  const fold = (value: string) => (type === 'string' ? value : `lower(${value})`);
  return `CASE WHEN ${fold(trimmed(text))} NOT IN (${nullValues.map((value) => fold(quoteText(value))).join()}) THEN ${text} END`;
}

function fromText(cell: string, type: ColumnType, format: TextFormat): Conversion {
  const text = withoutCurrency(withNulls(cell, type, format), format.currency);
  const isEmpty = isEmptySql(text, ':', matches(trimmed(text), '(?i:null)|\\\\N|'));
  if (isNumeric(type)) return { value: toNumber(text, type, format.decimal), isEmpty, text };
  if (isTemporal(type)) return { value: toTime(text, type, format), isEmpty, text };
  if (type === 'boolean') return { value: toBoolean(text, cell, format), isEmpty, text };
  const isBlank = isEmptySql(text, '~', `${trimmed(text)} = ''`);
  return { value: type === 'binary' ? `encode(${text})` : text, isEmpty: isBlank };
}

function asText({ sql, type }: Cell): string {
  if (type === 'BLOB') return `decode(${sql})`;
  return /^(STRUCT|MAP)|\]$/.test(type) ? `CAST(to_json(${sql}) AS VARCHAR)` : `CAST(${sql} AS VARCHAR)`;
}

/** Converts a cell to the listed type or, if none is listed, to the closest Delta type. */
export function convert(cell: Cell, type: ColumnType | undefined, textFormat: TextFormat): Conversion {
  if (cell.type === 'VARCHAR') return fromText(cell.sql, type ?? 'string', textFormat);
  const own = deltaCompatible(cell.type);
  const wanted = type ? duckTypeOf(type) : own;
  const exactly = (value: string) => ({ value, isEmpty: `${cell.sql} IS NULL` });
  const { timeZone: zone = 'UTC' } = textFormat;
  if (own === TIMESTAMP && zone !== 'UTC') {
    if (cell.isLocalTime && wanted === own) return exactly(fromLocalTime(`CAST(${cell.sql} AS TIMESTAMP)`, textFormat));
    if (!cell.isLocalTime && type === 'date') return exactly(dayIn(`CAST(${cell.sql} AS ${own})`, textFormat));
  }
  if (wanted === own && own !== 'VARCHAR') return exactly(`CAST(${cell.sql} AS ${own})`);
  // DuckDB prints Parquet dates and times in its own format, but a number such as 20260302 is parsed with Dateformat.
  const dateFormat = own === 'DATE' || own === TIMESTAMP ? DEFAULT_READ_SETTINGS.dateFormat : textFormat.dateFormat;
  return fromText(asText(cell), type ?? 'string', { ...textFormat, decimal: '.', dateFormat });
}
