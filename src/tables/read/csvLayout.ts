import type { ReadSettings } from '../../core/model/tableSettings.js';
import { columnKey } from '../spec/readSettings.js';
import { widthOf } from './csvCells.js';
import { checkDelimiter, delimiterByName } from './csvDelimiter.js';
import { knownHeader, likelyHeader, listedHeader, refuseAmbiguousHeader, refuseDataAbove } from './csvHeader.js';
import { isBlank, type CsvRecord, type Dialect } from './csvRecords.js';
import { declaredDelimiter, firstRows, SAMPLE_CHARACTERS, type Sample } from './csvSample.js';
import { fileError, withColumns } from './messages.js';
import type { LocalFile } from './rows.js';

/** Where the table is in a CSV file. */
export interface CsvLayout {
  dialect: Dialect;
  /** Empty if the file is empty. */
  names: string[];
  /** The header as it is written, if there is one. */
  header?: readonly string[];
  /** The line number of the header, or else of the first row. */
  line: number;
  /** The number of characters before the first data row. */
  dataStart: number;
  /** The first data rows. */
  rows: CsvRecord[];
  /** The number of rows before those, apart from the header. */
  skipped: number;
  /** Those of them that only SkipFirstRows leaves out. */
  countedOut: CsvRecord[];
}

/** Without a header, `Columns` names the file's columns in order, unless it uses positional names such as `_c2`. */
function namesByPosition(file: LocalFile, first: CsvRecord, { columns }: ReadSettings): string[] {
  const listed = columns.map(({ source }) => source);
  if (listed.length > 0 && listed.every((name, column) => columnKey(name) === columnKey(first.cells[column] ?? '')))
    throw fileError(file, first.line, 'This row has the names of the Columns, so it is a header. Set Header: true.');
  return listed.every((name) => /^_c\d+$/i.test(name)) ? first.cells.map(() => '') : listed;
}

/** Whether the first two rows both have a space after each delimiter, as in `id, name`. */
function isSpaced({ start }: Sample, rows: readonly CsvRecord[], { delimiter }: Dialect): boolean {
  const spacedIn = (row: CsvRecord) => start.slice(row.start, row.end).split(`${delimiter} `).length;
  return rows.length === 2 && rows.every((row) => widthOf(row) > 1 && spacedIn(row) >= row.cells.length);
}

/** Concatenated files repeat their header. In a file with a single column, that could be a value instead. */
export const repeatedHeader = ({ header, names }: Pick<CsvLayout, 'header' | 'names'>): string[] | undefined =>
  header && names.length > 1 && !names.includes('') ? names : undefined;

export function isEmptyOrHeader(cells: readonly string[], header: readonly string[] | undefined): boolean {
  if (header?.every((name, at) => cells[at] === name || (at === 0 && cells[at] === `\ufeff${name}`))) return true;
  return cells.every(isBlank);
}

export function layoutOf(sample: Sample, settings: ReadSettings, isInTable: (name: string) => boolean): CsvLayout {
  const { file, start, isComplete } = sample;
  const { quote, multiline, skipRows, skipFirstRows = 0, columns } = settings;
  const delimiter = declaredDelimiter(start) ?? settings.delimiter ?? delimiterByName(file.name);
  const escape = settings.escape === '"' ? quote : settings.escape;
  const dialect: Dialect = { delimiter, quote, escape, multiline, skipRows };
  const { rows, error } = firstRows(sample, dialect);
  const listed = settings.header ? (listedHeader(rows, settings) ?? knownHeader(rows, isInTable)) : undefined;
  const first = listed ?? (settings.header ? likelyHeader(file, rows, settings) : rows[skipFirstRows]);

  if (!listed) {
    const [, kind] = /^\s*(?:(\[\s*\{|\{\s*"[^"\n]*"\s*:)|<\?xml|<!doctype|<html|<[\w:]+(?: xmlns|><))/i.exec(
      start,
    ) ?? [null, null];
    if (kind !== null)
      throw withColumns(fileError(file, 1, `It is ${kind ? 'JSON' : 'XML or HTML'}, not CSV. Check FileType.`), []);
    const isAsListed = !settings.header && first && first.cells.length === columns.length;
    const given = declaredDelimiter(start) === undefined ? settings : { ...settings, delimiter };
    const detected = isAsListed ? undefined : checkDelimiter(sample, { dialect, rows, header: first }, given);
    if (detected) return layoutOf(sample, { ...settings, delimiter: detected }, isInTable);
  }
  if (error) throw error;
  if (!first && !isComplete) throw fileError(file, 1, `No row ends within the first ${SAMPLE_CHARACTERS} characters.`);
  if (!first) return { dialect, names: [], line: 1, dataStart: start.length, rows: [], skipped: 0, countedOut: [] };

  const index = rows.indexOf(first);
  dialect.isSpaced = isSpaced(sample, rows.slice(index, index + 2), dialect);
  if (listed) refuseDataAbove(file, rows, listed, settings);
  else if (settings.header && columns.length === 0) refuseAmbiguousHeader(file, rows, first, settings);
  const header = settings.header ? first.cells : undefined;
  const names = header ? header.slice(0, widthOf(first)) : namesByPosition(file, first, settings);
  const skipped = Math.max(index, skipFirstRows);
  const dataIndex = header ? skipped + 1 : skipped;
  if (dataIndex > rows.length && !isComplete)
    throw fileError(file, 1, `The rows that SkipFirstRows counts take more than ${SAMPLE_CHARACTERS} characters.`);
  const dataStart = header ? (rows[dataIndex - 1]?.end ?? start.length) : first.start;
  const data = rows.slice(dataIndex).filter(({ cells }) => !isEmptyOrHeader(cells, repeatedHeader({ header, names })));
  return {
    dialect,
    names,
    header,
    line: first.line,
    dataStart,
    rows: data,
    skipped,
    countedOut: rows.slice(header ? index + 1 : 0, dataIndex),
  };
}
