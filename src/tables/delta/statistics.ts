import { sum } from '../../core/util/statistics.js';
import type { DataFile } from './actions.js';
import { isDecimal, isFloating, isInteger, type Field } from './types.js';

/** DuckDB's statistics for a column that it wrote: `min`, `max`, `null_count` and `has_nan`, if known. */
export type ColumnStats = Partial<Record<string, string>>;

/** The same number as in Spark. */
const COLUMNS_WITH_BOUNDS = 32;
const TEXT_LENGTH = 32;
const NAME_LENGTH = 1024;
const LAST_CHARACTER = '\u{10ffff}';
const LAST_MS = Date.parse('9999-12-31T23:59:59.999Z');

/** Returns a short string that sorts at or after `text`. */
function upperBound(text: string, length: number): string {
  const characters = Array.from(text);
  if (characters.length <= length) return text;
  const last = characters.slice(0, length).findLastIndex((character) => character < '\ud7ff');
  if (last < 0) return LAST_CHARACTER;
  return characters.slice(0, last).join('') + String.fromCharCode((characters[last]?.charCodeAt(0) ?? 0) + 1);
}

/** The log stores milliseconds, so a minimum is rounded down and a maximum up. */
function timeBound(text: string, isMax: boolean): string | undefined {
  const [, date, time, fraction = ''] = /^(\d{4}-\d\d-\d\d) ([\d:]{8})(?:\.(\d+))?(?:\+00)?$/.exec(text) ?? [];
  if (date === undefined || time === undefined) return undefined;
  const micros = Number(fraction.padEnd(6, '0'));
  const ms = Date.parse(`${date}T${time}Z`) + (isMax ? Math.ceil : Math.floor)(micros / 1000);
  return new Date(Math.min(ms, LAST_MS)).toISOString();
}

/** Returns JSON. A number stays text, because a long or a decimal can have more digits than a JavaScript number. */
function boundOf({ type }: Field, text: string, isMax: boolean, length: number): string | undefined {
  const quoted = (bound: string | undefined) => (bound === undefined ? undefined : JSON.stringify(bound));
  if (type === 'string') return quoted(isMax ? upperBound(text, length) : Array.from(text).slice(0, length).join(''));
  if (type === 'timestamp') return quoted(timeBound(text, isMax));
  if (type === 'timestamp_ntz') return quoted(timeBound(text, isMax)?.replace('Z', ''));
  if (type === 'date') return /^\d{4}-\d\d-\d\d$/.test(text) ? quoted(text) : undefined;
  if (type === 'boolean') return String(text === '1' || text === 'true');
  const isNumber = isInteger(type) || isDecimal(type) || isFloating(type);
  return isNumber && /^-?\d*\.?\d+(e[-+]?\d+)?$/.test(text) ? text.replace(/^(-?)\./, '$10.') : undefined;
}

function bothBounds(field: Field, columnStats: ColumnStats, length: number): string[] {
  // DuckDB returns no bounds for some long strings.
  const { min, max } = field.type === 'string' ? { min: '', max: LAST_CHARACTER, ...columnStats } : columnStats;
  // Engines disagree on where NaN sorts.
  if (min === undefined || max === undefined || columnStats.has_nan === 'true') return [];
  return [boundOf(field, min, false, length), boundOf(field, max, true, length)].filter((bound) => bound !== undefined);
}

/** Builds a data file's `stats`. The `exact` columns are always included, and their bounds are not shortened. */
export function statisticsOf(rows: number, columns: readonly [Field, ColumnStats][], exact: readonly string[]): string {
  const [lows, highs, nulls]: [string[], string[], string[]] = [[], [], []];
  let isBounded = true;
  for (const [position, [field, columnStats]] of columns.entries()) {
    if (typeof field.type !== 'string' || (position >= COLUMNS_WITH_BOUNDS && !exact.includes(field.name))) continue;
    const key = JSON.stringify(field.name);
    if (columnStats.null_count !== undefined) nulls.push(`${key}:${columnStats.null_count}`);
    if (field.type === 'binary' || Number(columnStats.null_count) === rows) continue;
    const [low, high] = bothBounds(field, columnStats, exact.includes(field.name) ? NAME_LENGTH : TEXT_LENGTH);
    if (low === undefined || high === undefined) isBounded = false;
    else {
      lows.push(`${key}:${low}`);
      highs.push(`${key}:${high}`);
    }
  }
  // Write all bounds or none: if only some columns have bounds, deltalake skips the file when it filters on the others.
  const bounds = isBounded ? `"minValues":{${lows.join()}},"maxValues":{${highs.join()}},` : '';
  return `{"numRecords":${rows},${bounds}"nullCount":{${nulls.join()}}}`;
}

type Bounds = Partial<Record<'minValues' | 'maxValues', Partial<Record<string, unknown>> | null>>;

function boundsOf({ stats, partitionValues }: DataFile, column: string): unknown[] {
  if (Object.hasOwn(partitionValues, column)) return [partitionValues[column], partitionValues[column]];
  try {
    const { minValues, maxValues } = JSON.parse(stats ?? '') as Bounds;
    return [minValues?.[column], maxValues?.[column]];
  } catch {
    return [];
  }
}

/** Returns a test for whether the file may contain a column value in a range. It is false only if that is certain. */
export function rangeTest(file: DataFile, { name, type }: Field): (low: string, high: string) => boolean {
  const [min, max] = boundsOf(file, name);
  const isKnown = (bound: unknown) => typeof bound === 'number' || (typeof bound === 'string' && bound !== '');
  if (!isKnown(min) || !isKnown(max)) return () => true;
  // Rounding a long to a double can make two values equal, but never swaps them.
  if (isInteger(type)) return (low, high) => !(Number(high) < Number(min) || Number(low) > Number(max));
  if (type !== 'string' && type !== 'date') return () => true;
  const [minBytes, maxBytes] = [Buffer.from(String(min)), Buffer.from(String(max))];
  return (low, high) => {
    if (type === 'date' && ![low, high, min, max].every((date) => /^\d{4}-\d\d-\d\d$/.test(String(date)))) return true;
    // Another writer may have truncated a long maximum without rounding it up.
    const start = String(max).length < TEXT_LENGTH ? Buffer.from(low) : Buffer.from(low).subarray(0, maxBytes.length);
    return Buffer.from(high).compare(minBytes) >= 0 && start.compare(maxBytes) <= 0;
  };
}

/** The file's rows, and the nulls in each column that its statistics cover. The nulls may include deleted rows. */
export function nullCountsOf({ stats, deletionVector }: DataFile): { rows: number; nulls: Map<string, number> } {
  try {
    const { numRecords, nullCount } = JSON.parse(stats ?? '') as {
      numRecords: number;
      nullCount?: Record<string, number>;
    };
    return { rows: numRecords - (deletionVector?.cardinality ?? 0), nulls: new Map(Object.entries(nullCount ?? {})) };
  } catch {
    return { rows: 0, nulls: new Map() };
  }
}

/** The rows in the files, according to their statistics. */
export const rowsInLog = (files: readonly DataFile[]): number => sum(files.map((file) => nullCountsOf(file).rows));
