import type { ReadSettings } from '../../core/model/tableSettings.js';
import { quoteValue } from '../../core/util/text.js';
import { innerName } from '../spec/fileNames.js';
import type { CsvRecord, Dialect } from './csvRecords.js';
import { firstRows, type Sample } from './csvSample.js';
import { isValue, widthOf } from './grid/cells.js';
import { fileError, suggesting } from './messages.js';

/** These are detected if Delimiter is not set. */
const PLAIN_DELIMITERS = [',', ';', '\t', '|'];
const DELIMITERS = [...PLAIN_DELIMITERS, '~', '^', '\x01'];
const HINT = 'If the file is being read correctly, list its Columns.';

export function delimiterByName(name: string): string {
  return /\.tsv$/i.test(innerName(name)) ? '\t' : /\.psv$/i.test(innerName(name)) ? '|' : ',';
}

/** The number of cells that more than half of the rows have, or 0. */
function usualWidth(rows: readonly CsvRecord[]): number {
  const widths = rows.map(({ cells }) => cells.length);
  const middle = widths.toSorted((a, b) => a - b)[widths.length >> 1] ?? 0;
  return widths.filter((width) => width === middle).length > widths.length / 2 ? middle : 0;
}

/** Spaces and colons also occur in text and times, so they count only if they give a header above rows of values. */
function proseDelimiter(sample: Sample, dialect: Dialect): string | undefined {
  return [' ', ':'].find((delimiter) => {
    const [names = [], ...rows] = firstRows(sample, { ...dialect, delimiter }).rows.map(({ cells }) => cells);
    const isTable = rows.every((cells) => cells.length === names.length && cells.some(isValue));
    return names.length > 1 && rows.length > 0 && isTable && !names.some(isValue);
  });
}

/** The delimiter that explains the rows better than the dialect's, and the first row that it splits. */
function betterDelimiter(sample: Sample, dialect: Dialect, rows: readonly CsvRecord[], header?: CsvRecord) {
  const width = header ? widthOf(header) : 0;
  const agree = (some: readonly CsvRecord[]) => some.every(({ cells }) => cells.length === some[0]?.cells.length);
  const alternatives = DELIMITERS.filter((other) => sample.start.includes(other) && !dialect.delimiter.includes(other))
    .map((delimiter) => {
      const all = firstRows(sample, { ...dialect, delimiter }).rows;
      const table = all.filter(({ line }) => line >= (header?.line ?? 0));
      const first = table[0]?.cells.length ?? 0;
      const cells = Math.max(first, usualWidth(table));
      // If a file has both, the comma is part of the cell values, as in decimals and text.
      const isWider = first > width || (first === width && dialect.delimiter === ',');
      const explainsTitle = header !== rows[0] && cells > 1 && agree(all);
      // A title can have commas, above a table that has another separator.
      const isUnderTitle =
        first === 1 && table[1] && hasOnly(table[1], delimiter) && agree(table.slice(1)) && !agree(rows);
      const fits = width <= 1 ? cells > 1 : explainsTitle || isUnderTitle || (isWider && agree(table));
      return { delimiter, fits, cells, row: all.find((row) => row.cells.length > 1) };
    })
    .filter(({ fits }) => fits);
  return alternatives.sort((a, b) => b.cells - a.cells)[0];
}

/** Whether the row has this separator and, outside quotes, no other. */
function hasOnly(row: CsvRecord, delimiter: string): boolean {
  const unquoted = row.text.replace(/"[^"]*"/g, '');
  return PLAIN_DELIMITERS.filter((each) => unquoted.includes(each)).join('') === delimiter;
}

/**
 * Returns another delimiter if the header plainly has one and Delimiter is not set. Any other sign of a wrong delimiter
 * is an error. `header` is the row that the dialect's own delimiter gives as the first of the table.
 */
export function checkDelimiter(
  sample: Sample,
  { dialect, rows, header }: { dialect: Dialect; rows: readonly CsvRecord[]; header?: CsvRecord },
  settings: ReadSettings,
): string | undefined {
  const width = header ? widthOf(header) : 0;
  const better = betterDelimiter(sample, dialect, rows, header);
  const mayDetect = settings.delimiter === undefined && settings.header;
  if (mayDetect && better?.row && hasOnly(better.row, better.delimiter)) return better.delimiter;

  const line = better?.row?.line ?? header?.line;
  const describe = (delimiter: string) => (delimiter === '\t' ? 'tab' : quoteValue(delimiter));
  const found = better?.delimiter ?? (width === 1 ? proseDelimiter(sample, dialect) : undefined);
  if (found) {
    const cause = `The Delimiter is ${describe(dialect.delimiter)}, but the cells are separated by ${describe(found)}.`;
    const error = fileError(sample.file, line, `${cause} Set Delimiter: ${describe(found)}. ${HINT}`);
    throw suggesting(error, { settings: { Delimiter: found } });
  }
  if (width === 1 && rows.every(({ cells }) => cells[0]?.includes(dialect.delimiter)))
    throw fileError(sample.file, line, `Each line is quoted as a whole, so the Delimiter separates nothing. ${HINT}`);
  return undefined;
}
