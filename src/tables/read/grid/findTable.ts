import type { ReadSettings } from '../../../core/model/tableSettings.js';
import { columnKey, sourceNames } from '../../spec/readSettings.js';
import { fileError, suggesting } from '../messages.js';
import type { LocalFile } from '../rows.js';
import { isBlank, widthOf, type GridRow } from './cells.js';
import { likelyHeader, refuseDataAbove, refuseDoubtfulHeader } from './header.js';
import { joinedNames, refuseStackedHeader } from './stackedHeader.js';

const SAMPLE_ROWS = 30;

export const sampleSize = ({ skipFirstRows = 0 }: ReadSettings): number => SAMPLE_ROWS + skipFirstRows;

/** The start of a CSV file or a sheet. */
export interface Grid<Row extends GridRow = GridRow> {
  file: LocalFile;
  /** The first rows that are neither empty nor left out by SkipRows. */
  rows: readonly Row[];
  /** Whether there are no others. */
  isWhole: boolean;
}

/** Where the table is in a grid. */
export interface TableLayout<Row extends GridRow = GridRow> {
  /** Empty if the file is empty. */
  names: string[];
  /** The rows of the header, as they are written. */
  header: Row[];
  /** The line number of the header, or else of the first row. */
  line: number;
  /** The first line that can be data. */
  dataLine: number;
  /** The first data rows. */
  rows: Row[];
  /** The number of rows before those, apart from the header. */
  skipped: number;
  /** Those of them that only SkipFirstRows leaves out. */
  countedOut: Row[];
}

/** The index of the header or, without one, of the first row. `isKnown` says that it is not a guess. */
export interface Top {
  index: number;
  isKnown: boolean;
}

/** Concatenated files repeat their header. In a file with a single column, that could be a value instead. */
export const repeatedHeader = ({ header, names }: Pick<TableLayout, 'header' | 'names'>): string[][] =>
  names.length > 1 && !names.includes('') ? header.map(({ cells }) => cells.slice(0, names.length)) : [];

export function isEmptyOrHeader({ cells }: GridRow, header: readonly string[][]): boolean {
  const isRepeated = (names: string[]) =>
    names.every((name, at) => cells[at] === name || (at === 0 && cells[at] === `\ufeff${name}`));
  return header.some(isRepeated) || cells.every(isBlank);
}

/** The first row with the most names of `Columns`, or else that of an Excel table, or else one with the table's names. */
function knownHeader({ rows }: Grid, { columns, headerRows = 1 }: ReadSettings, isInTable: (name: string) => boolean) {
  const names = rows.map((_, index) => joinedNames(rows.slice(index, index + headerRows)));
  const wanted = new Set(columns.flatMap(sourceNames).map(columnKey));
  const hits = names.map((cells) => new Set(cells.map(columnKey).filter((key) => wanted.has(key))).size);
  const isOfTable = (cells: string[]) => {
    const width = cells.findLastIndex((cell) => !isBlank(cell)) + 1;
    return width > 1 && cells.slice(0, width).every(isInTable);
  };
  return [
    hits.indexOf(Math.max(1, ...hits)),
    headerRows === 1 ? rows.findIndex(({ role }) => role === 'header') : -1,
    names.findIndex(isOfTable),
  ].find((index) => index >= 0);
}

export function findTop(grid: Grid, settings: ReadSettings, isInTable: (name: string) => boolean): Top {
  if (!settings.header) return { index: settings.skipFirstRows ?? 0, isKnown: false };
  const known = knownHeader(grid, settings, isInTable);
  return { index: known ?? likelyHeader(grid.file, grid.rows, settings), isKnown: known !== undefined };
}

/** Without a header, `Columns` names the file's columns in order, unless it uses positional names such as `_c2`. */
function namesByPosition({ file, rows }: Grid, first: GridRow, { columns, allowShortRows }: ReadSettings): string[] {
  const listed = columns.map(({ source }) => source);
  if (listed.length > 0 && listed.every((name, column) => columnKey(name) === columnKey(first.cells[column] ?? ''))) {
    const cause = 'This row has the names of the Columns, so it is a header. Set Header: true.';
    throw suggesting(fileError(file, first.line, cause), { settings: { Header: true } });
  }
  const widths = (allowShortRows ? rows.slice(rows.indexOf(first)) : [first]).map(({ cells }) => cells.length);
  return listed.every((name) => /^_c\d+$/i.test(name)) ? Array<string>(Math.max(...widths)).fill('') : listed;
}

/** Refuses a header that is in doubt. The rows below it are judged as they are read, by `OtherRows`. */
export function findTable<Row extends GridRow>(grid: Grid<Row>, top: Top, settings: ReadSettings): TableLayout<Row> {
  const { file, rows } = grid;
  const { index, isKnown } = top;
  const { skipFirstRows = 0, skipLastRows = 0, headerRows = 1 } = settings;
  const first = rows[index];
  if (!first) return { names: [], header: [], line: 1, dataLine: 1, rows: [], skipped: 0, countedOut: [] };
  const header = settings.header ? rows.slice(index, index + headerRows) : [];
  if (settings.header) {
    const kept = grid.isWhole ? rows.slice(0, Math.max(rows.length - skipLastRows, index + 1)) : rows;
    refuseStackedHeader(file, kept, index, settings);
    if (isKnown) refuseDataAbove(file, rows, first, settings);
    else if (settings.columns.length === 0)
      refuseDoubtfulHeader(file, { rows: kept, isWhole: grid.isWhole && skipLastRows === 0 }, first, settings);
  }
  const names = settings.header
    ? joinedNames(header).slice(0, Math.max(...header.map(widthOf)))
    : namesByPosition(grid, first, settings);
  const skipped = Math.max(index, skipFirstRows);
  const dataIndex = skipped + header.length;
  const repeated = repeatedHeader({ header, names });
  return {
    names,
    header,
    line: first.line,
    dataLine: settings.header ? (rows[dataIndex - 1]?.line ?? Infinity) + 1 : first.line,
    rows: rows.slice(dataIndex).filter((row) => !isEmptyOrHeader(row, repeated)),
    skipped,
    countedOut: rows.slice(settings.header ? index + header.length : 0, dataIndex),
  };
}
