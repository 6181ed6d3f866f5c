import type { ReadSettings } from '../../../core/model/tableSettings.js';
import { isBlank, type GridRow } from '../grid/cells.js';
import type { Grid } from '../grid/findTable.js';
import type { LocalFile } from '../rows.js';
import { columnLetters, type SheetCell, type SheetRow } from './sheetRows.js';
import type { TableRange } from './workbook.js';

export type SheetLine = SheetRow & Pick<GridRow, 'text' | 'isSkipped' | 'followsEmptyRow'>;

export interface SheetRecord extends GridRow {
  row: SheetRow;
}

export const isFilled = (cell: SheetCell | undefined): boolean => !isBlank(cell?.text);

/** Some writers repeat the text of a merged cell in all the cells that it covers. */
export const hasOneText = ({ cells }: SheetRow): boolean =>
  new Set(cells.filter(isFilled).map((cell) => cell?.text)).size === 1;

/** Returns a function to call with each row of a sheet that is not empty. */
export function lineMaker({ skipRows }: ReadSettings): (row: SheetRow) => SheetLine {
  let [last, isAfterGap] = [0, false];
  return ({ number, cells }) => {
    const text = cells.map((cell) => cell?.text).join();
    const [isSkipped, followsEmptyRow] = [skipRows?.test(text) ?? false, isAfterGap || number > last + 1];
    [last, isAfterGap] = [number, isSkipped && followsEmptyRow];
    return { number, cells, text, isSkipped, followsEmptyRow };
  };
}

/** Whether a cell adds up the rows above it, or is in the totals row of an Excel table. */
function addsUpColumn({ cells, number }: SheetRow): boolean {
  return cells.some((cell, column) => {
    if (!cell?.formula) return false;
    if (/^SUBTOTAL\(1\d\d,[^,(]*\[[^@]*\]\)$/.test(cell.formula) && !cell.formula.includes('#This Row')) return true;
    const [, from, first, to, last] =
      /^(?:SUM\(|SUBTOTAL\(\d+,)\$?([A-Z]+)\$?(\d+):\$?([A-Z]+)\$?(\d+)\)$/.exec(cell.formula) ?? [];
    return from === to && from === columnLetters(column) && Number(first) < Number(last) && Number(last) < number;
  });
}

/** A sheet as a grid of texts, with the roles that the workbook gives to its rows. */
export class SheetGrid implements Grid<SheetRecord> {
  readonly rows: SheetRecord[];
  /** The number of empty columns to the left of the table. */
  readonly margin: number;
  private readonly roles = new Map<number | undefined, GridRow['role']>();

  constructor(
    readonly file: LocalFile,
    sample: readonly SheetLine[],
    readonly isWhole: boolean,
    { merged, tables }: { merged: ReadonlySet<number>; tables: readonly TableRange[] },
    hasHeader: boolean,
  ) {
    const start = ({ cells }: SheetRow) => cells.findIndex(isFilled);
    const titles = Math.max(
      sample.findIndex((row) => !hasOneText(row) || !merged.has(row.number)),
      0,
    );
    for (const { number } of sample.slice(0, titles)) this.roles.set(number, 'title');
    // A table beside other cells, or one of several, need not be the one that is meant.
    const [table, another] = tables;
    const header = another
      ? -1
      : sample.findIndex((row) => row.number === table?.headerRow && start(row) === table.column);
    if (header >= 0) this.roles.set(table?.headerRow, 'header').set(table?.totalsRow, 'total');
    const body = sample.slice(
      header >= 0
        ? header
        : Math.max(
            sample.findIndex((row) => !hasOneText(row)),
            titles,
          ),
    );
    this.margin = hasHeader && body.length > 0 ? Math.min(...body.map(start)) : 0;
    // As in the CSV file that Excel would save, all rows have the same number of cells.
    const width = Math.max(...sample.slice(titles).map(({ cells }) => cells.findLastIndex(isFilled) + 1)) - this.margin;
    this.rows = sample.map((row) => this.recordOf(row, width));
  }

  recordOf(row: SheetLine, width: number): SheetRecord {
    const { cells: all, number: line, text, isSkipped, followsEmptyRow } = row;
    // A title may start to the left of the table.
    const from = this.margin && Math.min(this.margin, all.findIndex(isFilled));
    const cells: string[] = [];
    for (let at = from; at < Math.max(all.length, from + width); at++) cells.push(all[at]?.text ?? '');
    const role = this.roles.get(line) ?? (addsUpColumn(row) ? 'total' : undefined);
    return { cells, line, text, isSkipped, followsEmptyRow, role, row };
  }
}
