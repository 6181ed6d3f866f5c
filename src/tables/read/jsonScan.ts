import { quoteName, quotePath, quoteText } from '../duck.js';
import type { TableColumn } from './catalog.js';
import { isPlainName } from './plainRecords.js';
import type { NumberedFile } from './rows.js';
import { positionAmong, textCell, type Scan } from './scan.js';
import { ScratchText } from './scratchText.js';
import { checkedRow, objectBytesFor, type RowSink } from './stage.js';

/**
 * The JSON files of one load, as scratch copies in JSON Lines that DuckDB reads in one scan. A copy has the plain records
 * as they are, and each other record as a line of text values.
 */
export class JsonScan implements RowSink {
  /** Each column's name in the copies: the first spelling seen, so that plain records have it already. */
  private readonly names: string[] = [];
  private readonly columns = new Set<TableColumn>();
  private readonly files: { copy: ScratchText; position: number }[] = [];
  private rows = 0;
  private longestRow = 0;

  constructor(private readonly scratch: string) {}

  /** The rows that follow are this file's. */
  begin({ position }: NumberedFile): void {
    this.files.push({ copy: new ScratchText(this.scratch, '.ndjson'), position });
  }

  /** Whether the copies have the column under this name. */
  takes(name: string, { position }: TableColumn): boolean {
    if (isPlainName(name)) this.names[position] ??= name;
    return this.names[position] === name;
  }

  include(column: TableColumn): void {
    this.columns.add(column);
  }

  add(file: NumberedFile, line: number, cells: readonly (string | null | undefined)[]): void {
    checkedRow(file, line, cells);
    const members = cells.flatMap(
      (cell, position) => `${JSON.stringify(this.nameAt(position))}:${JSON.stringify(cell)}`,
    );
    this.addLines(`{${members.join()}}\n`, 1);
  }

  addLines(text: string, rows: number): void {
    this.files.at(-1)?.copy.add(text);
    this.rows += rows;
    this.longestRow = Math.max(this.longestRow, text.length);
  }

  end(): void {
    this.files.at(-1)?.copy.flush();
  }

  get scans(): Scan[] {
    if (this.rows === 0) return [];
    const columns = [...this.columns].map((column) => ({ column, name: this.nameAt(column.position) }));
    // A field must not hide `file_index`, so the columns are renamed.
    const types = columns.map(({ name }) => `${quoteText(name)}: 'VARCHAR'`);
    const aliases = columns.map((_, at) => quoteName(`c${at}`));
    const scan = {
      from: `read_json([${this.files.map(({ copy }) => quotePath(copy.path)).join()}], format = 'newline_delimited', records = true,
        hive_partitioning = false, maximum_object_size = ${objectBytesFor(this.longestRow)},
        columns = { ${types.join()} }) AS lines(${aliases.join()})`,
      cells: new Map(columns.map(({ column }, at) => [column, textCell(`c${at}`)])),
      file: positionAmong(this.files.map(({ position }) => position)),
      rows: this.rows,
    };
    return [scan];
  }

  private nameAt(position: number): string {
    return (this.names[position] ??= `_landfall_${position}`);
  }
}
