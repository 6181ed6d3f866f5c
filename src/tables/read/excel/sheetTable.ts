import type { LoadError } from '../../../core/model/loads.js';
import type { Suggestion } from '../../../core/model/suggestion.js';
import { quoteCell } from '../../../core/util/cells.js';
import { isNumeric, isTemporal } from '../../spec/columnTypes.js';
import { compileDatePattern } from '../../spec/datePattern.js';
import { textTypeOf, type TableColumn } from '../catalog.js';
import { EXPANDED_YEAR } from '../convertTime.js';
import { widthOf } from '../grid/cells.js';
import { DataRows } from '../grid/dataRows.js';
import { findTable, findTop, type TableLayout } from '../grid/findTable.js';
import { fileError, suggesting, TOO_MANY_CELLS, type RowFault } from '../messages.js';
import type { ReadContext } from '../readContext.js';
import { numberAsText } from '../records.js';
import type { NumberedFile } from '../rows.js';
import { numberText } from './cellFormats.js';
import { isFilled, type SheetGrid, type SheetLine, type SheetRecord } from './sheetGrid.js';
import { columnLetters, type SheetCell } from './sheetRows.js';

const CALCULATE = 'Ask the supplier for values, or open the workbook in Excel and save it.';

/** A formula such as 100.1 - 100 gives 0.0999999999999943. That is 0.10, and not a number with more places. */
function withoutNoise(written: string, places: number): string {
  const value = Number(written);
  const rounded = value.toFixed(places);
  return Math.abs(value) < 1e15 && Math.abs(value - Number(rounded)) < 10 ** -(places + 6) ? rounded : written;
}

/** Finds the table in a sheet, and stages its rows. */
export class SheetTable {
  private readonly layout: TableLayout<SheetRecord>;
  private readonly columns: (TableColumn | undefined)[] = [];
  private readonly writers: ((cell: SheetCell) => string)[] = [];
  private readonly rows?: DataRows<SheetRecord>;
  private firstFormula?: { row: number; column: number };
  private hasResult = false;

  constructor(
    private readonly context: ReadContext,
    private readonly file: NumberedFile,
    private readonly grid: SheetGrid,
  ) {
    const { catalog, settings } = context;
    const layout = (this.layout = findTable(
      grid,
      findTop(grid, settings, (name) => catalog.isInTable(name)),
      settings,
    ));
    if (layout.names.length === 0) return;
    for (const row of layout.header) this.refuseUncalculated(row);
    this.columns = catalog.match(layout.names, file, layout.line);
    this.writers = this.columns.map((column) => (column ? this.writerFor(column) : ({ text }) => text));
    catalog.shapeOf(file).detected = { sheet: file.sheet, titleRows: layout.skipped };
    context.mayGroupWithPoints.add(file.position);
    this.rows = new DataRows(context, file, layout, this.columns, (record) => this.cellsOf(record));
  }

  take(row: SheetLine): void {
    const { names, header } = this.layout;
    const record = this.grid.recordOf(row, names.length);
    // A cell cannot slip into another column, so a note beside the listed columns does no harm.
    if (header.length > 0 && this.context.catalog.selects) record.cells.length = names.length;
    this.rows?.take(record);
  }

  finish(needsCalculation: boolean): void {
    this.rows?.finish();
    if (!needsCalculation || !this.firstFormula || this.hasResult) return;
    const { row, column } = this.firstFormula;
    const cause = `The formula in ${columnLetters(column)}${row} has the result 0, as all others do, and the workbook says that they were never calculated.`;
    throw fileError(this.file, row, `${cause} ${CALCULATE}`);
  }

  private cellsOf(record: SheetRecord): string[] | RowFault {
    const { row, line } = record;
    const {
      columns,
      grid: { margin },
    } = this;
    const left = margin > 0 ? row.cells.findIndex(isFilled) : 0;
    const right = widthOf(record) > columns.length ? row.cells.findLastIndex(isFilled) : undefined;
    const outside = left < margin ? left : right;
    if (outside !== undefined)
      return { reason: TOO_MANY_CELLS, explain: () => this.outsideError(record, outside, outside === right) };
    return this.writers.map((write, index) => {
      const cell = row.cells[margin + index];
      if (!cell || !columns[index]) return '';
      if (cell.formula === undefined) return write(cell);
      if (cell.lacksResult) throw this.uncalculated(line, margin + index);
      this.firstFormula ??= { row: line, column: margin + index };
      this.hasResult ||=
        cell.number === undefined ? !/^(1900-01-00|1904-01-01|00:00:00)/.test(cell.text) : Number(cell.number) !== 0;
      return write(cell);
    });
  }

  private outsideError({ row, line }: SheetRecord, column: number, isRight: boolean): LoadError {
    const cause = `The cell ${columnLetters(column)}${line} has ${quoteCell(row.cells[column]?.text ?? '')}, but its column has no name.`;
    const error = fileError(this.file, line, `${cause} If the row is not data, set SkipLastRows or SkipRows.`);
    if (!isRight || this.layout.header.length === 0) return error;
    const [how, settings]: [string, Suggestion['settings']] = this.context.settings.keepsOtherColumns
      ? ['list the Columns, and set OtherColumns: drop', { OtherColumns: 'drop' }]
      : ['list the Columns', { Columns: this.columns.flatMap((each) => each?.name ?? []) }];
    return suggesting(error.with({ marked: `${error.marked} To ignore the cell, ${how}.` }), { settings });
  }

  private refuseUncalculated(header: SheetRecord): void {
    const column = header.row.cells.findIndex((cell) => cell?.lacksResult);
    if (column >= 0) throw this.uncalculated(header.line, column);
  }

  private uncalculated(row: number, column: number): Error {
    const cause = `The formula in ${columnLetters(column)}${row} has no result, because the workbook was saved without calculating it.`;
    return fileError(this.file, row, `${cause} ${CALCULATE}`);
  }

  /** Writes a number or a date so that it is read back as the same value, whatever `Decimal` and `Dateformat` say. */
  private writerFor(column: TableColumn): (cell: SheetCell) => string {
    const { decimal, dateFormat } = this.context.settings;
    const type = textTypeOf(column);
    if (isTemporal(type) && compileDatePattern(column.dateFormat ?? dateFormat).isYearDayMonth)
      return ({ text, isDate }) => (isDate ? EXPANDED_YEAR + text : text);
    if (!isNumeric(type)) return ({ text }) => text;
    const places = Number(/,(\d+)/.exec(type ?? '')?.[1] ?? 0);
    const plain = (number: string, isResult: boolean) =>
      type === 'double' || type === 'float'
        ? String(Number(number))
        : numberText(isResult ? withoutNoise(number, places) : number);
    return ({ text, number, formula }) =>
      number === undefined ? text : numberAsText(plain(number, formula !== undefined), decimal);
  }
}
