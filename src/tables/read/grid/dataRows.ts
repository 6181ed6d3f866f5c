import { LoadError } from '../../../core/model/loads.js';
import { MAX_SKIPPED_ROWS } from '../../spec/readSettings.js';
import type { TableColumn } from '../catalog.js';
import type { RowFault } from '../messages.js';
import type { ReadContext } from '../readContext.js';
import type { NumberedFile } from '../rows.js';
import type { GridRow } from './cells.js';
import { isEmptyOrHeader, repeatedHeader, type TableLayout } from './findTable.js';
import { OtherRows } from './otherRows.js';

/** Stages the rows of one CSV file or sheet, without its header and the rows that a setting leaves out. */
export class DataRows<Row extends GridRow> {
  private readonly others: OtherRows;
  private readonly header: string[][];
  /** The rows that SkipLastRows leaves out are only known at the end. Skipped rows keep their place among them. */
  private readonly heldBack: Row[] = [];
  private countedOut = 0;
  /** The fault of a row that may turn out to be part of a footer. */
  private doubtful?: { row: Row; error: LoadError };

  /** `cellsOf` gives a row's values by column, or says why the row is bad. It may also refuse the file. */
  constructor(
    private readonly context: ReadContext,
    private readonly file: NumberedFile,
    private readonly layout: TableLayout<Row>,
    private readonly columns: readonly (TableColumn | undefined)[],
    private readonly cellsOf: (row: Row) => readonly string[] | RowFault,
  ) {
    this.header = repeatedHeader(layout);
    this.others = new OtherRows(file, layout, context.settings);
  }

  /** Takes every row of the grid, in order. */
  take(row: Row): void {
    const { heldBack, layout } = this;
    const { skipLastRows = 0 } = this.context.settings;
    if (isEmptyOrHeader(row, this.header)) return;
    if (row.line < layout.dataLine) {
      if (row.isSkipped ? layout.header.length === 0 : layout.countedOut.some(({ line }) => line === row.line))
        this.leaveOut(row);
    } else if (row.isSkipped && heldBack.length > 2 * MAX_SKIPPED_ROWS) this.leaveOut(row);
    else heldBack.push(row);
    if (heldBack.at(-1) === row && !row.isSkipped) this.countedOut++;
    for (let next; (heldBack[0]?.isSkipped || this.countedOut > skipLastRows) && (next = heldBack.shift());) {
      if (next.isSkipped) this.leaveOut(next);
      else this.add(next);
    }
  }

  finish(): void {
    const { doubtful, others } = this;
    if (doubtful && !others.findings(true).found.some(({ row }) => row === doubtful.row)) throw doubtful.error;
    const refusal = others.refusal(this.heldBack.filter(({ isSkipped }) => !isSkipped));
    if (refusal) throw refusal;
    for (const column of this.columns) if (column) this.context.stage.include(column);
    for (const row of this.heldBack) this.leaveOut(row);
  }

  private add(row: Row): void {
    const { others } = this;
    this.countedOut--;
    const isDoubtful = others.take(row);
    const refusal = others.hasEnough && others.refusal();
    if (refusal) throw refusal;
    if (others.isRefused) return;
    if (this.doubtful && !isDoubtful) throw this.doubtful.error;
    try {
      this.stage(row);
    } catch (error) {
      if (!isDoubtful || !(error instanceof LoadError)) throw error;
      this.doubtful ??= { row, error };
    }
  }

  private stage(row: Row): void {
    const cells = this.cellsOf(row);
    if ('reason' in cells) {
      this.context.stage.addBad(this.file, row.line, row.text, cells);
      return;
    }
    const staged: (string | undefined)[] = [];
    this.columns.forEach((column, index) => {
      if (column && cells[index] !== '') staged[column.position] = cells[index];
    });
    this.context.stage.add(this.file, row.line, staged, () => row.text);
  }

  private leaveOut(row: Row): void {
    if (this.others.takeSkipped(row)) this.context.skippedDataRows++;
  }
}
