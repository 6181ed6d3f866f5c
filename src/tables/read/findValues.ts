import type { DateMisfits } from '../../core/model/profile.js';
import type { Suggestion } from '../../core/model/suggestion.js';
import { isTemporal } from '../spec/columnTypes.js';
import { withDayAndMonthSwapped } from '../spec/datePattern.js';
import { likelyDateFormats } from '../spec/likelyDateFormats.js';
import { textTypeOf } from './catalog.js';
import { convert, hasDecimalPoint, isPointOrThousands } from './convert.js';
import { placeSql } from './places.js';
import type { ReadContext } from './readContext.js';
import type { Scan } from './scan.js';
import { isMisfit, type TypedCell, type TypedScans } from './typedScans.js';

// Each of these scans the files again, after a load's own scan has stopped at a value.

export interface FoundValue {
  cell: TypedCell;
  file: number;
  text: string;
}

/** SQL for two fields: the first `text` for which `test` is true as `example`, and `where` it is. */
export function firstExample(context: ReadContext, scan: Scan, text: string, test: string): string {
  const first = (value: string) => `arg_min(${value}, ${scan.line ?? text}) FILTER (${test})`;
  return `example: ${first(text)}, "where": ${first(placeSql(context, scan))}`;
}

/** Aggregates some columns of each scan, for each file. `fieldsOf` gives the SQL of a struct's fields. */
export async function* perFile<Fields>(
  { duck }: ReadContext,
  typed: TypedScans,
  fieldsOf: (cell: TypedCell, scan: Scan) => string | undefined,
  rowsOf = (scan: Scan) => typed.wholeRows(scan),
): AsyncGenerator<{ file: number; cell: TypedCell } & Fields> {
  for (const scan of typed.scans) {
    const cells = typed.cellsOf(scan).filter((cell) => fieldsOf(cell, scan) !== undefined);
    if (cells.length === 0) continue;
    const structs = cells.map((cell) => `{ ${fieldsOf(cell, scan) ?? ''} }`);
    const rows = await duck.all<{ position: number; found: Fields[] }>(
      `SELECT ${scan.file} AS position, [${structs.join()}] AS found ${rowsOf(scan)} GROUP BY 1 ORDER BY 1`,
    );
    for (const { position, found } of rows)
      for (const [index, cell] of cells.entries()) yield { file: position, cell, ...(found[index] as Fields) };
  }
}

/** A number such as 1.500, in a file in which no other value of its column shows what the point means. */
export async function unsettledPoint(
  context: ReadContext,
  typed: TypedScans,
): Promise<(FoundValue & { where: string }) | undefined> {
  const fields = ({ mayGroupWithPoints, text = '' }: TypedCell, scan: Scan) =>
    mayGroupWithPoints && text
      ? `${firstExample(context, scan, text, isPointOrThousands(text))}, isSettled: bool_or(${hasDecimalPoint(text)})`
      : undefined;
  for await (const found of perFile<{ example: string | null; where: string; isSettled: boolean }>(
    context,
    typed,
    fields,
  )) {
    const { example: text, isSettled, file } = found;
    if (text !== null && !isSettled && context.mayGroupWithPoints.has(file)) return { ...found, text };
  }
  return undefined;
}

/** The patterns with the example's shape that fit the most values of the column, if that is more than its own does. */
export async function betterDateFormats(
  context: ReadContext,
  typed: TypedScans,
  { column }: TypedCell,
  example: string,
): Promise<Suggestion[]> {
  const patterns = likelyDateFormats(example);
  const counts = patterns.map(() => 0);
  const fields = ({ cell, type, format, value, ...other }: TypedCell) => {
    if (other.column !== column || patterns.length === 0) return undefined;
    const values = patterns.map((dateFormat) => convert(cell, type, { ...format, dateFormat }).value);
    return `gains: [${values.map((each) => `(count(${each}) - count(${value}))::DOUBLE`).join()}]`;
  };
  for await (const { gains } of perFile<{ gains: number[] }>(context, typed, fields))
    gains.forEach((gain, index) => (counts[index] = (counts[index] ?? 0) + gain));
  // The object's pattern would change the other columns of dates too.
  const isShared = context.catalog.columns.filter((each) => isTemporal(textTypeOf(each))).length > 1;
  const isOwn =
    column.type !== undefined && (isShared || column.dateFormat !== undefined || column.pathGroup !== undefined);
  return patterns
    .filter((_, index) => counts[index] === Math.max(1, ...counts))
    .map((Dateformat) => ({ settings: { Dateformat }, ...(isOwn && { column: column.sourceNames[0] }) }));
}

function dateFields(context: ReadContext, typed: TypedCell, scan: Scan): string | undefined {
  const { cell, type, format, text, value, isStrict } = typed;
  if (isStrict || !text || !isTemporal(type)) return undefined;
  const dateFormat = withDayAndMonthSwapped(format.dateFormat);
  const swapped = dateFormat ? convert(cell, type, { ...format, dateFormat }).value : 'NULL';
  return `${firstExample(context, scan, text, isMisfit(typed))}, fits: count(${value})::DOUBLE,
    misfits: (count(*) FILTER (${isMisfit(typed)}))::DOUBLE,
    swappedFits: (count(${swapped}) FILTER (${isMisfit(typed)}))::DOUBLE,
    swappedMisfits: (count(${value}) FILTER ((${swapped}) IS NULL))::DOUBLE`;
}

/** Adds up the members of a zip file that have misfits. The others would hide a member in which no date fits. */
function added(earlier: DateMisfits | undefined, later: DateMisfits): DateMisfits {
  const total = { ...(earlier ?? later) };
  for (const count of ['fits', 'misfits', 'swappedFits', 'swappedMisfits'] as const)
    total[count] = (earlier?.[count] ?? 0) + later[count];
  return total;
}

/** The dates that become null, by the position of the landed file. */
export async function dateMisfits(context: ReadContext, typed: TypedScans): Promise<Map<number, DateMisfits[]>> {
  const byFile = new Map<number, Map<string, DateMisfits>>();
  const better = new Map<string, Suggestion[]>();
  for await (const { file, cell, ...counts } of perFile<Omit<DateMisfits, 'column' | 'pattern'>>(
    context,
    typed,
    (cell, scan) => dateFields(context, cell, scan),
    (scan) => `${typed.wholeRows(scan)} AND NOT ${typed.isBad(scan)}`,
  )) {
    const { name } = cell.column;
    if (counts.misfits > 0 && !better.has(name))
      better.set(name, await betterDateFormats(context, typed, cell, counts.example));
    const found = { column: name, pattern: cell.format.dateFormat, ...counts, suggestions: better.get(name) };
    const landed = context.parts[file]?.landed ?? file;
    const columns = byFile.get(landed) ?? new Map<string, DateMisfits>();
    if (found.misfits > 0) byFile.set(landed, columns.set(found.column, added(columns.get(found.column), found)));
  }
  return new Map([...byFile].map(([landed, columns]) => [landed, [...columns.values()]]));
}
