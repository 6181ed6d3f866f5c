import type { LoadError } from '../../core/model/loads.js';
import { quotePath } from '../duck.js';
import type { TableColumn } from './catalog.js';
import { fileError, MAX_ROW_BYTES, ROW_TOO_LONG, type RowFault } from './messages.js';
import type { NumberedFile } from './rows.js';
import { textCell, type Scan } from './scan.js';
import { ScratchText } from './scratchText.js';

/** Where a reader puts the rows that it has parsed. */
export type RowSink = Pick<Stage, 'include' | 'add'>;

/** DuckDB sizes its buffers by this. A character takes up to three bytes. */
export const objectBytesFor = (characters: number): number => 3 * characters + 1_000_000;

/** The cells as JSON. It throws for a row that DuckDB could not read. */
export function checkedRow(file: NumberedFile, line: number, cells: readonly (string | null | undefined)[]): string {
  const row = JSON.stringify(cells);
  if (row.length > MAX_ROW_BYTES / 3 && Buffer.byteLength(row) > MAX_ROW_BYTES)
    throw fileError(file, line, ROW_TOO_LONG);
  if (row.includes('\\ud') && cells.some((cell) => cell && /\p{Surrogate}/u.test(cell)))
    throw fileError(file, line, 'A string contains half of a surrogate pair, which is not a valid character.');
  return row;
}

/** Passes rows that Landfall parsed itself to DuckDB, through one scratch file for all source files and layouts. */
export class Stage {
  private readonly text: ScratchText;
  private readonly columns = new Set<TableColumn>();
  private rows = 0;
  private longestRow = 0;
  private hasSheet = false;
  /** By the position of the file and the reason: the error for the first such row. */
  readonly faults = new Map<string, LoadError | undefined>();

  /** `isExact`: each row keeps its text, for the table of bad rows. */
  constructor(
    scratch: string,
    readonly isExact: boolean,
  ) {
    this.text = new ScratchText(scratch, '.ndjson');
  }

  /** Declares that the rows may have this column. */
  include(column: TableColumn): void {
    this.columns.add(column);
  }

  /** `cells` is indexed by column position. */
  add(file: NumberedFile, line: number, cells: readonly (string | null | undefined)[], raw: () => string): void {
    const text = this.isExact ? `,"raw":${JSON.stringify(raw())}` : '';
    this.write(file, line, `"cells":${checkedRow(file, line, cells)}${text}`);
  }

  addBad(file: NumberedFile, line: number, raw: string, { reason, explain }: RowFault): void {
    const key = `${file.position}/${reason}`;
    if (!this.faults.has(key)) this.faults.set(key, explain?.());
    this.write(file, line, `"raw":${JSON.stringify(raw)},"fault":${JSON.stringify(reason)}`);
  }

  private write(file: NumberedFile, line: number, members: string): void {
    this.text.add(`{"file":${file.position},"line":${line + (file.lineOffset ?? 0)},${members}}\n`);
    this.longestRow = Math.max(this.longestRow, members.length);
    this.hasSheet ||= file.sheet !== undefined;
    this.rows++;
  }

  finish(): Scan {
    this.text.flush();
    // DuckDB reads unstructured JSON on one thread, and so buffers one row group. Parsing a sheet takes far longer anyway.
    const format = this.hasSheet ? 'unstructured' : 'newline_delimited';
    return {
      from: `read_json(${quotePath(this.text.path)}, format = '${format}', hive_partitioning = false,
        maximum_object_size = ${objectBytesFor(this.longestRow)},
        columns = { file: 'INTEGER', line: 'BIGINT', cells: 'VARCHAR[]', raw: 'VARCHAR', fault: 'VARCHAR' })`,
      cells: new Map([...this.columns].map((column) => [column, textCell(`cells[${column.position + 1}]`)])),
      file: 'file',
      line: 'line',
      raw: 'raw',
      fault: this.faults.size > 0 ? 'fault' : undefined,
      rows: this.rows,
    };
  }
}
