import { LoadError } from '../../core/model/loads.js';
import type { ReadSettings } from '../../core/model/tableSettings.js';
import { count } from '../../core/util/text.js';
import { columnKey } from '../spec/readSettings.js';
import { CsvSplitter, isBlank, type CsvRecord, type Dialect } from './csvRecords.js';
import { fileError, quoteValue } from './messages.js';
import type { LocalFile } from './rows.js';

/** Where the table is in a CSV file. */
export interface CsvLayout {
  dialect: Dialect;
  /** Empty if the file is empty. */
  names: string[];
  /** The line number of the header, or else of the first row. */
  line: number;
  /** The number of characters before the first data row. */
  dataStart: number;
  /** Whether one of the first rows ends in an empty cell. An extra cell could then look like a trailing separator. */
  endsEmpty?: boolean;
}

export const SAMPLE_CHARACTERS = 1_000_000;
const SAMPLE_ROWS = 30;
const MAX_TITLE_ROWS = 20;
const DELIMITERS = [',', ';', '\t', '|', '~', '^', '\x01'];

interface Sample {
  file: LocalFile;
  start: string;
  isComplete: boolean;
}

const widthOf = ({ cells }: CsvRecord): number => cells.findLastIndex((cell) => !isBlank(cell)) + 1;
const isValue = (cell = ''): boolean => /^\s*[-+]?\d[\d\s.,:/T-]*$/.test(cell);
/** Years are common as column names. Other values are not. */
const isYear = (cell: string): boolean => /^\s*(19|20)\d\d\s*$/.test(cell);
const shapeOf = (cell = ''): string => cell.trim().replace(/^[-+]/, '').replace(/\d+/g, '0');
const hasGap = (row?: CsvRecord, next?: CsvRecord): boolean => !!row && !!next && next.start > row.end;

/** The first non-empty rows, up to the first parse error. */
function firstRows({ file, start, isComplete }: Sample, dialect: Dialect): { rows: CsvRecord[]; error?: LoadError } {
  const rows: CsvRecord[] = [];
  try {
    for (const row of new CsvSplitter(file, dialect).split(start, isComplete)) {
      const isSeparatorLine = row.line === 1 && declaredDelimiter(start) !== undefined;
      if (!isSeparatorLine && widthOf(row) > 0 && rows.push(row) === SAMPLE_ROWS) break;
    }
    return { rows };
  } catch (error) {
    if (!(error instanceof LoadError)) throw error;
    return { rows, error };
  }
}

/** The delimiter declared in Excel's `sep=` line. */
const declaredDelimiter = (start: string): string | undefined => /^("?)sep=([^"\r\n])\1\2*(\r|\n|$)/i.exec(start)?.[2];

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

function refuseOtherDelimiter(sample: Sample, dialect: Dialect, rows: readonly CsvRecord[], header?: CsvRecord): void {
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
      const fits = width <= 1 ? cells > 1 : explainsTitle || (isWider && agree(table));
      return { delimiter, fits, cells, line: all.find((row) => row.cells.length > 1)?.line };
    })
    .filter(({ fits }) => fits);
  const [best] = alternatives.sort((a, b) => b.cells - a.cells);
  const line = best?.line ?? header?.line;
  const describeDelimiter = (delimiter: string) => (delimiter === '\t' ? 'tab' : quoteValue(delimiter));
  const hint = 'If the file is being read correctly, list its Columns.';
  const found = best?.delimiter ?? (width === 1 ? proseDelimiter(sample, dialect) : undefined);
  if (found) {
    const cause = `The Delimiter is ${describeDelimiter(dialect.delimiter)}, but the cells are separated by ${describeDelimiter(found)}.`;
    throw fileError(sample.file, line, `${cause} Set Delimiter: ${describeDelimiter(found)}. ${hint}`);
  }
  if (width === 1 && rows.every(({ cells }) => cells[0]?.includes(dialect.delimiter)))
    throw fileError(sample.file, line, `Each line is quoted as a whole, so the Delimiter separates nothing. ${hint}`);
}

/** The first row that has the highest number of listed column names. */
function listedHeader(rows: readonly CsvRecord[], { columns }: ReadSettings): CsvRecord | undefined {
  const wanted = new Set(columns.map(({ source }) => columnKey(source)));
  const hits = rows.map(({ cells }) => new Set(cells.map(columnKey).filter((key) => wanted.has(key))).size);
  const maxHits = Math.max(0, ...hits);
  return maxHits > 0 ? rows[hits.indexOf(maxHits)] : undefined;
}

/** The number of rows at the top that are narrower than the table and look like a title or a comment. */
function titleLength(rows: readonly CsvRecord[]): number {
  const length = rows.findIndex((row, index) => {
    const filled = row.cells.filter((cell) => !isBlank(cell));
    const endsBlock = hasGap(row, rows[index + 1]) && !hasGap(rows[index + 1], rows[index + 2]);
    const mayBeTitle = filled.length === 1 || /^#|:\s*$/.test(filled[0] ?? '') || endsBlock;
    return !mayBeTitle || rows.slice(index + 1).every((later) => widthOf(later) <= widthOf(row));
  });
  return length > MAX_TITLE_ROWS ? 0 : length;
}

/**
 * Whether `row` looks like the real header below a title of the same width: a full row of words that is set apart or is
 * above a column of values.
 */
function isHeaderUnder(title: CsvRecord, row: CsvRecord, later: readonly CsvRecord[]): boolean {
  const cells = row.cells.slice(0, widthOf(row));
  const isWords = cells.length >= Math.max(widthOf(title), 2) && !cells.some((cell) => isBlank(cell) || isValue(cell));
  if (!isWords || later.length === 0 || new Set(cells).size < cells.length) return false;
  if (cells.every((cell, column) => columnKey(cell) === columnKey(title.cells[column] ?? ''))) return false;
  const isSetApart = hasGap(title, row) && !hasGap(row, later[0]);
  const isMarked = title.cells[0]?.startsWith('# ') || title.cells.slice(1, cells.length).some(isBlank);
  const namesValues = cells.some((_, column) => later.every((below) => isValue(below.cells[column])));
  return namesValues && (isSetApart || isMarked || later.length > 1);
}

/** A data row mistaken for the header would be lost silently, so an ambiguous header is refused. */
function refuseAmbiguousHeader(file: LocalFile, rows: readonly CsvRecord[], header: CsvRecord): void {
  const index = rows.indexOf(header);
  const [top = header, title, next] = [rows[0], rows[index - 1], rows[index + 1]];
  const hint = 'List the Columns, so that the header can be found by their names.';
  if (title) {
    const isSetApart = hasGap(title, header) || title.cells.length > 1 || top.cells[0]?.startsWith('#');
    const namesValues = header.cells.some((cell, column) => !isValue(cell) && isValue(next?.cells[column]));
    const hasValues = header.cells.some(isValue) && !hasGap(title, header);
    if (hasValues || !(namesValues || (isSetApart && next))) {
      const cause = `It has ${count(widthOf(header), 'cell')} where line ${top.line} has ${widthOf(top)}`;
      throw fileError(file, header.line, `${cause}: either that line is a title, or this one has too many. ${hint}`);
    }
  } else if (widthOf(header) === 1 && hasGap(header, next) && rows[2] && !hasGap(next, rows[2])) {
    throw fileError(file, header.line, `This may be a title or the name of the only column. ${hint}`);
  }
  if (next && isHeaderUnder(header, next, rows.slice(index + 2)))
    throw fileError(file, next.line, `This looks like the header, and line ${header.line} like a title. ${hint}`);
  const value = header.cells.find(
    (cell, at) => isValue(cell) && (at === 0 || (!isYear(cell) && shapeOf(cell) === shapeOf(next?.cells[at]))),
  );
  if (value !== undefined) {
    const cause = `The header ${value === header.cells[0] ? 'starts with' : 'has'} ${quoteValue(value)}, which looks like a value.`;
    throw fileError(
      file,
      header.line,
      `${cause} If the file has no header, set Header: false. Otherwise, list its Columns.`,
    );
  }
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

/** Whether a row has exactly `width` cells and the last one is empty. */
export const endsWithEmptyCell = (cells: readonly string[], width: number): boolean =>
  cells.length === width && cells[width - 1] === '';

export function layoutOf(sample: Sample, settings: ReadSettings): CsvLayout {
  const { file, start, isComplete } = sample;
  const { escape, multiline, columns } = settings;
  const dialect: Dialect = { delimiter: declaredDelimiter(start) ?? settings.delimiter, escape, multiline };
  const { rows, error } = firstRows(sample, dialect);
  const listed = settings.header ? listedHeader(rows, settings) : undefined;
  const first = listed ?? rows[settings.header ? titleLength(rows) : 0];

  if (!listed) {
    const [, kind] = /^\s*(?:(\[\s*\{|\{\s*"[^"\n]*"\s*:)|<\?xml|<!doctype|<html)/i.exec(start) ?? [null, null];
    if (kind !== null) throw fileError(file, 1, `It is ${kind ? 'JSON' : 'XML or HTML'}, not CSV. Check FileType.`);
    const isAsListed = !settings.header && first && first.cells.length === columns.length;
    if (!isAsListed) refuseOtherDelimiter(sample, dialect, rows, first);
  }
  if (error) throw error;
  if (!first && !isComplete) throw fileError(file, 1, `No row ends within the first ${SAMPLE_CHARACTERS} characters.`);
  if (!first) return { dialect, names: [], line: 1, dataStart: start.length };
  dialect.isSpaced = isSpaced(sample, rows.slice(rows.indexOf(first)).slice(0, 2), dialect);
  if (settings.header && columns.length === 0) refuseAmbiguousHeader(file, rows, first);
  const names = settings.header ? first.cells.slice(0, widthOf(first)) : namesByPosition(file, first, settings);
  const dataStart = settings.header ? first.end : first.start;
  const endsEmpty = rows.some((row) => row.start >= dataStart && endsWithEmptyCell(row.cells, names.length));
  return { dialect, names, line: first.line, dataStart, endsEmpty };
}
