import type { ReadSettings } from '../../core/model/tableSettings.js';
import { quoteValue } from '../../core/util/text.js';
import { activeColumns, columnKey } from '../spec/readSettings.js';
import { isPlaceholder, isUnit, isValue } from './csvCells.js';
import type { TableLayout } from './csvLayout.js';
import { isBlank, type CsvRecord } from './csvRecords.js';
import { fileError, unitOf } from './messages.js';
import type { LocalFile } from './rows.js';

// A total doubles every sum over the table, and units or a trailer add a row that never was. Such rows are refused and
// never dropped, because only a person can be sure. The patterns suit both JavaScript and DuckDB.

const TOTAL = 'totals?|totaal|totale|totaux|sum|summe|gesamt|trailer';
const TRAILER = 'trailer|trlr?|footer|eof|end|t|count|rows|records';
/** These labels are never the name of a company or a code. */
const CERTAIN = [
  `(grand|sub)[ -]?(${TOTAL})|gesamtergebnis|zwischensumme|eindtotaal|end of (file|report|data)`,
  '(total |number of )(rows|records)|(row|record)[ _]?count',
  String.raw`\(?\d+ (rows?|records?)(\(s\))?( [a-z]+)?\)?\.?`,
].join('|');

export const MAX_LABEL_LENGTH = 40;

const labelPattern = (words: string) => String.raw`[\s*#]*(${words})[\s*:=]*(\s\d+)?`;
/** Matches the first cell of a row that may be a total, wherever the row is. */
export const TOTAL_LABEL = labelPattern(`(${TOTAL})([ :(].*)?|${CERTAIN}`);

const matcher = (words: string) => new RegExp(`^${labelPattern(words)}$`, 'i');
const [IS_TOTAL, IS_TRAILER, IS_CERTAIN] = [matcher(TOTAL), matcher(TRAILER), matcher(CERTAIN)];

/** Such as `Total EUR`, which can also be the name of a company. */
const STARTS_AS_TOTAL = new RegExp(`^${TOTAL_LABEL}$`, 'i');

/** The decimal separator is the last one, unless three digits follow it. Rows are only compared with each other. */
const amountOf = (cell = ''): number =>
  cell.length > MAX_LABEL_LENGTH
    ? NaN
    : Number(cell.replace(/[\s'$€£]|[.,](?=\d{3}(\D|$))/g, '').replace(',', '.') || NaN);

/** Adds up the rows, to recognise their total or count. */
export class RunningTotals {
  private rows = 0;
  private readonly sums: number[] = [];

  add(cells: readonly string[]): void {
    this.rows++;
    cells.forEach((cell, column) => (this.sums[column] = (this.sums[column] ?? 0) + (amountOf(cell) || 0)));
  }

  /** The total of a single row proves nothing, and a sum of rounded amounts can be a little off. */
  hasSum(cells: readonly string[]): boolean {
    const roundingOf = (sum: number) => (Number.isInteger(sum) ? 0 : 0.005 * (this.rows + 1));
    const isSum = (amount: number, sum = 0) =>
      sum !== 0 && Math.abs(amount - sum) <= Math.max(Math.abs(sum) * 1e-9, roundingOf(sum));
    return this.rows > 1 && cells.some((cell, column) => isSum(amountOf(cell), this.sums[column]));
  }

  /** A count may include the header and the trailer. */
  hasCount(cells: readonly string[]): boolean {
    return cells.some((cell) => [0, 1, 2].includes(amountOf(cell) - this.rows));
  }
}

/** Finds the rows of one file that are not data, by comparing them with its first rows. */
export class NotDataFinder {
  private readonly keyPositions: number[];

  constructor(
    private readonly file: LocalFile,
    private readonly layout: TableLayout,
    private readonly settings: ReadSettings,
  ) {
    const keys = activeColumns(settings).filter(({ isPrimaryKey }) => isPrimaryKey && settings.ignoreNullKey);
    this.keyPositions = keys.map(({ source }) => layout.names.map(columnKey).indexOf(columnKey(source)));
  }

  refuseUnderHeader(): void {
    const { header, rows, skipped } = this.layout;
    const [row] = rows;
    if (!header || !row || this.settings.skipFirstRows === 0 || this.lacksKey(row.cells)) return;
    const filled = row.cells.filter((cell) => !isBlank(cell));
    const isUnderline = filled.every((cell) => /^[-=_+\s]+$/.test(cell)) && /[-=_]{2}/.test(filled.join());
    const isAboveValues = (cell: string, column: number) => !/\d/.test(cell) && this.holdsValues(column, row);
    const isUnits =
      row.cells.length > 1 &&
      row.cells.some((cell, column) => !this.isPlaceholder(cell) && isAboveValues(cell, column)) &&
      row.cells.every((cell, column) => isBlank(cell) || isUnit(cell) || isAboveValues(cell, column));
    if (isUnderline || isUnits)
      throw this.error(
        row,
        isUnderline ? 'an underline' : 'units or types',
        `SkipFirstRows: ${skipped + 1}`,
        'SkipFirstRows',
      );
  }

  /** Whether the last row may be a total or a trailer, which only the totals of the rows above can settle. */
  needsTotals(cells: readonly string[]): boolean {
    const label = this.labelOf(cells);
    if (label === undefined) return false;
    return IS_TOTAL.test(label) || IS_TRAILER.test(label) || IS_CERTAIN.test(label) || this.isOutOfPlace(cells);
  }

  /** Whether it has values in the same columns as the first data row, starting with the first column. */
  looksLikeData({ cells }: CsvRecord): boolean {
    const other = this.layout.rows[0]?.cells ?? [];
    return (
      isValue(cells[0]) &&
      cells.length === other.length &&
      cells.every((cell, at) => isValue(cell) === isValue(other[at]))
    );
  }

  refuseSubtotal(row: CsvRecord, above: RunningTotals): void {
    this.refuseMarked(row);
    const [first = ''] = row.cells;
    if (first.length >= MAX_LABEL_LENGTH || !STARTS_AS_TOTAL.test(first) || !this.labelOf(row.cells)) return;
    if (IS_CERTAIN.test(first) || this.isOutOfPlace(row.cells, row) || above.hasSum(row.cells))
      throw this.error(row, 'a total or a count', undefined, 'SkipLastRows');
  }

  refuseLast(row: CsvRecord, above: RunningTotals): void {
    const { cells } = row;
    const skips = `SkipLastRows: ${(this.settings.skipLastRows ?? 0) + 1}`;
    this.refuseMarked(row, skips);
    const label = this.labelOf(cells);
    if (label === undefined) return;
    const isOutOfPlace = this.isOutOfPlace(cells, row);
    const isTotal = IS_TOTAL.test(label) && (isOutOfPlace || label.includes(':') || above.hasSum(cells));
    const isCounting = /^trailer/i.test(label.trim()) && above.hasCount(cells);
    const isTrailer = IS_TRAILER.test(label) && (isOutOfPlace || isCounting || this.dropsText(cells, row));
    if (IS_CERTAIN.test(label) || isTotal || isTrailer || (isOutOfPlace && above.hasSum(cells)))
      throw this.error(row, 'a total or a trailer', skips, 'SkipLastRows');
  }

  private refuseMarked(row: CsvRecord, setting?: string): void {
    if (row.looksLike !== undefined && this.settings.skipLastRows !== 0 && !this.lacksKey(row.cells))
      throw this.error(row, row.looksLike, setting, 'SkipLastRows');
  }

  /** The row's only text, or '' if it has only values. Undefined if the row is known to be data, or is dropped anyway. */
  private labelOf(cells: readonly string[]): string | undefined {
    if (this.settings.skipLastRows === 0 || this.lacksKey(cells)) return undefined;
    const texts = cells.filter(
      (cell) => !isBlank(cell) && !isValue(cell) && !isUnit(cell) && Number.isNaN(amountOf(cell)),
    );
    const [label = cells.find((cell) => IS_CERTAIN.test(cell)) ?? '', another] = texts;
    // Further right, the same word is an ordinary value.
    const isFirst = label === '' || label === cells.find((cell) => !isBlank(cell));
    return another === undefined && isFirst ? label : undefined;
  }

  /** Whether the first cell is a word where the other rows have values, or is empty where they are all filled. */
  private isOutOfPlace([first = '']: readonly string[], row?: CsvRecord): boolean {
    if (!isBlank(first)) return !/\d/.test(first) && this.holdsValues(0, row, first);
    const others = this.othersIn(0, row);
    // Without `row`, the row itself may be among the others.
    return others.length > 1 && others.filter(isBlank).length <= (row ? 0 : 1);
  }

  /** Whether the row has a number or nothing where every other row has text. */
  private dropsText(cells: readonly string[], row: CsvRecord): boolean {
    return cells.some((cell, column) => {
      const others = this.othersIn(column, row);
      return (isBlank(cell) || isValue(cell)) && others.length > 1 && others.every((other) => /\p{L}/u.test(other));
    });
  }

  private holdsValues(column: number, except?: CsvRecord, label?: string): boolean {
    const filled = this.othersIn(column, except).filter((cell) => !this.isPlaceholder(cell) && cell !== label);
    return filled.length > 0 && filled.every(isValue);
  }

  private othersIn(column: number, except?: CsvRecord): string[] {
    const isBefore = (line: number) => except === this.layout.rows[0] || line < (except?.line ?? Infinity);
    const others = this.layout.rows.filter(({ line }) => line !== except?.line && isBefore(line));
    return others.map(({ cells }) => cells[column] ?? '');
  }

  private isPlaceholder(cell: string): boolean {
    return isPlaceholder(cell) || this.settings.nullValues.includes(cell.trim());
  }

  private lacksKey(cells: readonly string[]): boolean {
    return this.keyPositions.some((position) => position >= 0 && isBlank(cells[position] ?? ''));
  }

  private error({ cells, line }: CsvRecord, what: string, setting: string | undefined, key: string): Error {
    const cause = `${quoteValue(cells.join(this.layout.dialect?.delimiter))} looks like ${what}, not like data.`;
    const ways = `To leave it out, set ${setting ? `${setting}, or ` : ''}SkipRows to a pattern for its ${unitOf(this.file)}.`;
    return fileError(this.file, line, `${cause} ${ways} If it is data, set ${key}: 0.`);
  }
}
