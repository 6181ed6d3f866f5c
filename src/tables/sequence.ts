import { LoadError } from '../core/model/loads.js';
import { quoteCell } from '../core/util/cells.js';
import { count, printable, quoteValue } from '../core/util/text.js';
import type { Field } from './delta/types.js';
import { quoteName, type Duck } from './duck.js';
import { FILE_POSITION } from './read/rows.js';
import { matches } from './read/textSql.js';

const MAX_DIGITS = 64;

/**
 * SQL that sorts the rows of `alias` by `SequenceBy`. Columns are text by default, where 10 would come before 9, so text
 * sorts as what it spells: a number, an ISO 8601 time or a hexadecimal log position. Any other text gives null.
 */
export function sequenceIn(alias: string, { name, type }: Field): string {
  const column = `${alias}.${quoteName(name)}`;
  if (type !== 'string') return column;
  const text = `trim(${column})`;
  const padded = (digits: string) => `lpad(${digits}, ${MAX_DIGITS}, '0')`;
  return `CASE
    WHEN ${matches(text, String.raw`\d{1,${MAX_DIGITS}}(\.\d+)?`)} THEN ${padded(`split_part(${text}, '.', 1)`)} || rtrim(split_part(${text}, '.', 2), '0')
    WHEN ${matches(text, String.raw`\d{4}-\d\d-\d\d.*`)} THEN
      strftime(try_cast(${text} AS TIMESTAMPTZ), '%Y%m%d%H%M%S%f') || rtrim(regexp_extract(${text}, '\\.\\d{6}(\\d+)', 1), '0')
    WHEN ${matches(`lower(${text})`, String.raw`0x[\da-f]{1,${MAX_DIGITS}}|[\da-f]{8}:[\da-f]{8}:[\da-f]{4}`)} THEN ${padded(`regexp_replace(lower(${text}), '0x|:', '', 'g')`)}
  END`;
}

/** A row without a place in the order could neither win nor lose rightly. */
export async function requireSequence(duck: Duck, rows: string, field: Field, names: readonly string[]): Promise<void> {
  const [found] = await duck.all<{ position: number; total: number; example: string | null }>(
    `SELECT ${FILE_POSITION} AS position, count(*)::DOUBLE AS total, max(nullif(trim(${quoteName(field.name)}::VARCHAR), '')) AS example
     FROM ${rows} src WHERE ${sequenceIn('src', field)} IS NULL GROUP BY 1 ORDER BY 1 LIMIT 1`,
  );
  if (!found) return;
  const { position, total, example } = found;
  const where = `${printable(names[position] ?? 'A file')} has ${count(total, 'row')} that SequenceBy cannot order`;
  const why =
    example === null
      ? `${quoteValue(field.name)} has no value there.`
      : `${quoteValue(field.name)} has ${quoteCell(example)}, which is no plain number and no ISO 8601 time. ` +
        'Give the column a SourceDataType under Columns, with a Dateformat for a time.';
  throw new LoadError(`${where}: ${why}`, names[position]);
}
