import { inWords } from '../../core/model/suggestion.js';
import type { ReadSettings } from '../../core/model/tableSettings.js';
import { groupBy } from '../../core/util/collections.js';
import { count } from '../../core/util/text.js';
import type { CsvLayout } from './csvLayout.js';
import { NO_QUOTES, QUOTES_ARE_TEXT, type CsvRecord } from './csvRecords.js';
import { isBlank, isValue } from './grid/cells.js';
import { fileError, suggesting, TOO_MANY_CELLS, type RowFault } from './messages.js';
import type { LocalFile } from './rows.js';

const JUDGED_LINES = 1000;
const UNQUOTED = 'A cell that contains the Delimiter needs quotes, and a column needs a name.';
const SHORT =
  'The row may be cut off, or have a line break outside quotes. If the supplier leaves out empty cells at the end of a row, set AllowShortRows: true. If it is not data, set SkipLastRows or SkipRows.';

/** Without a header, no title is passed over unasked. */
function refuseTitleAsRow(file: LocalFile, { rows, skipped }: CsvLayout): void {
  const titles = rows.findIndex(({ cells }) => cells.length > 1);
  if (!rows[0] || titles < 1 || rows.slice(titles).some(({ cells }) => cells.length === 1)) return;
  const skip = { settings: { SkipFirstRows: skipped + titles } };
  const cause = `It has 1 cell, and the rows below have more. If it is a title, set ${inWords(skip)}.`;
  throw suggesting(fileError(file, rows[0].line, cause), skip);
}

/**
 * Returns a test for a row whose cells may be in the wrong columns. An unquoted delimiter looks like a trailing one if
 * the last column is empty, so trailing delimiters are accepted only if most rows have as many.
 */
export function raggedRowTest(file: LocalFile, layout: CsvLayout, settings: ReadSettings) {
  const { length } = layout.names;
  const headerLength = layout.header[0]?.cells.length ?? length;
  const fits = ({ cells }: CsvRecord) => {
    // In "Smith, John", the space shows that the delimiter is part of a cell.
    const isSplit = cells.length > headerLength && cells.slice(1).some((cell) => /^ \p{L}/u.test(cell));
    return cells.length === length || (cells.length > length && cells.slice(length).every(isBlank) && !isSplit);
  };
  const alike = [...groupBy(layout.rows.filter(fits), ({ cells }) => cells.length)];
  const [usual] = alike.sort(([a, some], [b, others]) => others.length - some.length || a - b)[0]?.[1] ?? [];
  const namedBy = settings.header || settings.columns.length === 0 ? `line ${layout.line}` : 'Columns';

  return (row: CsvRecord): RowFault | undefined => {
    const { length: own } = row.cells;
    if (settings.allowShortRows && (own <= length || (own === headerLength && fits(row)))) return undefined;
    if (fits(row) && own === (usual?.cells.length ?? length)) return undefined;
    if (!settings.header) refuseTitleAsRow(file, layout);
    const [wanted, expected] =
      usual && fits(row)
        ? [usual.cells.length, `line ${usual.line} has ${usual.cells.length}`]
        : [length, `${namedBy} has ${count(length, 'column')}`];
    const explain = () => {
      const error = fileError(
        file,
        row.line,
        `It has ${count(own, 'cell')}, and ${expected}. ${own < length ? SHORT : UNQUOTED}`,
      );
      return own < length ? suggesting(error, { settings: { AllowShortRows: true } }) : error;
    };
    return { reason: own < wanted ? 'there are too few cells' : TOO_MANY_CELLS, explain };
  };
}

/** Whether each line of the cell would be a whole row if its quotes were text. */
function swallowsRows(cells: readonly string[], column: number, delimiter: string): boolean {
  const lines = (cells[column] ?? '')
    .split(/\r\n?|\n/, JUDGED_LINES)
    .map((line) => line.split(delimiter, cells.length + 1));
  lines[0]?.unshift(...cells.slice(0, column));
  if (lines.length === JUDGED_LINES) lines.pop();
  else lines.at(-1)?.push(...cells.slice(column + 1));
  const [first = [], ...later] = lines.filter((line) => !line.every(isBlank));
  if (later.length === 0 || [first, ...later].some((line) => line.length !== cells.length)) return false;
  // An address can have the right number of commas, but it has a space after them, and no id at the start of its lines.
  const valueColumns = first.slice(0, column).flatMap((cell, at) => (isValue(cell) ? [at] : []));
  const isProse = (line: string[]) => valueColumns.length === 0 && line.some((cell) => cell.startsWith(' '));
  return (
    !isProse(first) && later.every((line) => !isProse(line) && valueColumns.every((at) => /\d|^$/.test(line[at] ?? '')))
  );
}

/** A quote at the start of one cell and an inch mark at the end of a later one turn the rows between into one cell. */
export function refuseSwallowedRows(file: LocalFile, { cells, line }: CsvRecord, { dialect }: CsvLayout): void {
  if (dialect.multiline !== undefined) return;
  if (!cells.some((cell, column) => /[\r\n]/.test(cell) && swallowsRows(cells, column, dialect.delimiter))) return;
  const cause = 'A quoted cell continues over lines that look like rows, so its quote may not be meant as one.';
  const error = fileError(file, line, `${cause} ${QUOTES_ARE_TEXT} If it is one cell, set Multiline: true.`);
  throw suggesting(error, NO_QUOTES, { settings: { Multiline: true } });
}
