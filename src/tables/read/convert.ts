import type { ColumnType, ReadSettings } from '../../core/model/tableSettings.js';
import { duckTypeOf } from '../delta/types.js';
import { quoteText } from '../duck.js';
import { isNumeric, isTemporal } from '../spec/columnTypes.js';
import { compileDatePattern } from '../spec/datePattern.js';
import { DEFAULT_READ_SETTINGS } from '../spec/readSettings.js';
import { deltaCompatible, TIMESTAMP } from './parquetTypes.js';
import type { Cell } from './scan.js';

// DuckDB's casts round 1.5 to 2 and accept 0x1F and 1_000, so a value's format is checked before it is cast. Each
// conversion tries the simplest format first, so that a clean file needs only one test per cell.

type TextFormat = Pick<ReadSettings, 'decimal' | 'dateFormat'>;

export interface Conversion {
  /** Null if the cell is empty or invalid for the type. */
  value: string;
  isEmpty: string;
  /** The cell as text. Unset if every value is valid for the type. */
  text?: string;
}

const matches = (text: string, pattern: string) => `regexp_full_match(${text}, ${quoteText(pattern)})`;
const replaced = (text: string, pattern: string, by = '') =>
  `regexp_replace(${text}, ${quoteText(pattern)}, ${quoteText(by)}, 'g')`;
const trimmed = (text: string) => `trim(${text}, ${quoteText(' \t\r\n\u00a0\u202f')})`;
/** Binds the value to a name, so that DuckDB does not compute it again at each use. */
const bindOnce = (value: string, use: (name: string) => string) =>
  `list_transform([${value}], lambda v: ${use('v')})[1]`;

/** SQL for the number with a decimal point and no thousands separators, or null. */
function plainNumber(text: string, decimal: TextFormat['decimal']): string {
  const [point, other] = decimal === ',' ? [',', '\\.'] : ['\\.', ','];
  const groupSeparators = " '\u2019\u00a0\u202f";
  // Unless Decimal is set, a single comma before three digits may be a decimal comma.
  const byOther = decimal ? `(${other}\\d{3})+(${point}\\d*)?` : '(,\\d{3})+(,\\d{3}|(,\\d{3})?\\.\\d*)|,\\d{3}\\.\\d*';
  const grouped = `[1-9]\\d{0,2}(${byOther}|([${groupSeparators}]\\d{3})+(${point}\\d*)?)`;
  const shape = `[-+]?((\\d+(${point}\\d*)?|${point}\\d+)([eE][-+]?\\d{1,3})?|${grouped})`;
  const plain = `replace(${replaced(trimmed(text), `[${other}${groupSeparators}]`)}, ',', '.')`;
  return `CASE WHEN ${matches(trimmed(text), shape)} THEN ${plain} END`;
}

export const POINT_OR_THOUSANDS = String.raw`[-+]?[1-9]\d{0,2}\.\d\d0`;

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
    decimal || scale > 2 ? number : `CASE WHEN NOT ${matches(trimmed(text), POINT_OR_THOUSANDS)} THEN ${number} END`;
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

const toBoolean = (text: string): string =>
  `CASE WHEN ${text} IN ('true', '1') THEN true WHEN ${text} IN ('false', '0') THEN false
    WHEN ${matches(text, '(?i)\\s*(true|t|yes|y|on|1)\\s*')} THEN true
    WHEN ${matches(text, '(?i)\\s*(false|f|no|n|off|0)\\s*')} THEN false END`;

/** A zone is accepted only after a time, or the end of 02-03-2026 would look like an offset. */
const ZONED = String.raw`^(.*(?::\d\d|\d{6})(?:\.\d+)?(?: ?[AaPp][Mm])?) ?(?:Z|UTC|GMT|([-+])(0\d|1[0-8])(?::?([0-5]\d))?)$`;

const PAST_MICROSECONDS = String.raw`(:\d\d[.,]\d{6})\d+`;

/** Fast path for the most common ISO formats. LIKE detects them at a third of the cost of a regular expression. */
function isoCases(text: string, type: 'date' | 'timestamp', dateFormat: string): string {
  const [isIso, gap] = /^yyyy-MM-dd(?:( |'T')HH:mm:ss)?$/.exec(dateFormat) ?? [];
  if (!isIso) return '';
  const times = gap ? [gap === ' ' ? ' __:__:__' : 'T__:__:__'] : [' __:__:__', 'T__:__:__', 'T__:__:__Z'];
  const endings = type === 'date' && !gap ? [''] : times;
  const cast = `CASE WHEN ${text} >= '0' THEN try_cast(${text} AS TIMESTAMP) END`;
  return endings.map((ending) => `WHEN ${text} LIKE '____-__-__${ending}' THEN ${cast}`).join(' ');
}

function toTime(text: string, type: 'date' | 'timestamp', dateFormat: string): string {
  const { choices, hasZone, hasShortYear } = compileDatePattern(dateFormat);
  const parse = (value: string, some = choices) =>
    some
      .map(({ shape, format }) => `WHEN ${matches(value, shape)} THEN try_strptime(${value}, ${quoteText(format)})`)
      .join(' ');
  const zone = `regexp_extract(${trimmed(text)}, ${quoteText(ZONED)}, ['local', 'sign', 'hours', 'minutes'])`;
  const amount = (parts: string, unit: string) => `coalesce(try_cast(${parts}.sign || ${parts}.${unit} AS INTEGER), 0)`;
  // A date is the day as written, so its zone is ignored.
  const offset = (parts: string) => `to_minutes(60 * ${amount(parts, 'hours')} + ${amount(parts, 'minutes')})`;
  const shift = hasZone && type === 'timestamp' ? ` - ${bindOnce(zone, offset)}` : '';
  const local = replaced(hasZone ? replaced(trimmed(text), ZONED, '\\1') : trimmed(text), PAST_MICROSECONDS, '\\1');
  const general = bindOnce(local, (value) => `CASE ${parse(value)} END`) + shift;
  const other = `coalesce(CASE ${parse(text, choices.slice(0, 2))} END, ${general})`;
  const parsed = `CASE WHEN ${text} IS NULL THEN NULL ${isoCases(text, type, dateFormat)} ELSE ${other} END`;
  // In Spark, yy is a year from 2000 to 2099. DuckDB starts at 1969.
  const time = hasShortYear
    ? bindOnce(parsed, (value) => `CASE WHEN year(${value}) < 2000 THEN ${value} + INTERVAL 100 YEAR ELSE ${value} END`)
    : parsed;
  return type === 'date' ? `CAST(${time} AS DATE)` : `make_timestamptz(epoch_us(${time}))`;
}

/** Skips `test` for text that starts with a character from `!` up to (not including) `last`, as that is never empty. */
const isEmptySql = (text: string, last: string, test: string) =>
  `CASE WHEN ${text} IS NULL THEN true WHEN ${text} BETWEEN '!' AND '${last}' THEN false ELSE ${test} END`;

function fromText(text: string, type: ColumnType, { decimal, dateFormat }: TextFormat): Conversion {
  const isEmpty = isEmptySql(text, ':', matches(trimmed(text), '(?i:null)|\\\\N|'));
  if (isNumeric(type)) return { value: toNumber(text, type, decimal), isEmpty, text };
  if (isTemporal(type)) return { value: toTime(text, type, dateFormat), isEmpty, text };
  if (type === 'boolean') return { value: toBoolean(text), isEmpty, text };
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
  if (wanted === own && own !== 'VARCHAR')
    return { value: `CAST(${cell.sql} AS ${own})`, isEmpty: `${cell.sql} IS NULL` };
  // DuckDB prints Parquet dates and times in its own format, but a number such as 20260302 is parsed with Dateformat.
  const dateFormat = own === 'DATE' || own === TIMESTAMP ? DEFAULT_READ_SETTINGS.dateFormat : textFormat.dateFormat;
  return fromText(asText(cell), type ?? 'string', { decimal: '.', dateFormat });
}
