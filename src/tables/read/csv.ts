import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { count } from '../../core/util/text.js';
import { quotePath, quoteText } from '../duck.js';
import type { TableColumn } from './catalog.js';
import { endsWithEmptyCell, layoutOf, SAMPLE_CHARACTERS, type CsvLayout } from './csvLayout.js';
import { CsvSplitter, isBlank, type CsvRecord } from './csvRecords.js';
import { lastLineOf, totalRowWarning } from './csvTotal.js';
import { fileError } from './messages.js';
import { isGzipped, startOf, textOf } from './fileText.js';
import type { ReadContext } from './readContext.js';
import type { NumberedFile } from './rows.js';
import { positionAmong, textCell, type Scan } from './scan.js';

/** Each scan has its own plan and buffers. Files with further layouts all go through the stage. */
const MAX_SCANS = 8;
/** The characters that `String.trim` removes, so that both parsers agree on which rows are empty. */
const BLANK = String.raw`[\s\v\pZ\x{feff}]*`;

interface Group {
  layout: CsvLayout;
  columns: (TableColumn | undefined)[];
  skipsHeader: boolean;
  paths: string[];
  positions: number[];
}

function raggedRowError(
  file: NumberedFile,
  { cells, line }: CsvRecord,
  layout: CsvLayout,
  { settings }: ReadContext,
): Error {
  const { length } = layout.names;
  const namedBy = settings.header || settings.columns.length === 0 ? `line ${layout.line}` : 'Columns';
  const cause =
    cells.length > length
      ? 'A cell that contains the Delimiter needs quotes, and a column needs a name.'
      : 'The row may be cut off, be a footer, or have a line break outside quotes.';
  return fileError(
    file,
    line,
    `It has ${count(cells.length, 'cell')}, and ${namedBy} has ${count(length, 'column')}. ${cause}`,
  );
}

/** DuckDB removes the backslash from `"C:\temp"`, and handles spaces and longer delimiters differently. */
const suitsDuckDb = ({ dialect }: CsvLayout): boolean =>
  !dialect.isSpaced && dialect.escape === '"' && /^[\t!-~]$/.test(dialect.delimiter);

/**
 * SQL that is true for an empty row or a repeated header. For nearly every row, a cheap test of the first cell decides.
 */
function isSkippedRow(joined: string, header: readonly string[] = []): string {
  const isEmpty = `regexp_full_match(${joined}, '${BLANK}|\\x1a')`;
  const [first, ...others] = header.map((name) => quoteText(name));
  if (!first) return `CASE WHEN c0 BETWEEN '!' AND '~' THEN false ELSE ${isEmpty} END`;
  const tests = [`c0 IN (${first}, chr(65279) || ${first})`, ...others.map((name, at) => `c${at + 1} = ${name}`)];
  return `CASE WHEN c0 BETWEEN '!' AND '~' AND c0 <> ${first} THEN false
    WHEN ${tests.join(' AND ')} THEN true ELSE ${isEmpty} END`;
}

/** Reads the CSV files of one load. If `direct` is true, DuckDB parses all files with the same layout in one scan. */
export class CsvReader {
  private readonly groups = new Map<string, Group>();

  constructor(
    private readonly context: ReadContext,
    private readonly direct: boolean,
  ) {}

  async add(file: NumberedFile): Promise<void> {
    const { settings, catalog } = this.context;
    const layout = layoutOf({ file, ...(await startOf(this.textOf(file), SAMPLE_CHARACTERS)) }, settings);
    if (layout.names.length === 0) return;
    const columns = catalog.match(layout.names, file, layout.line);

    const isPlain = settings.encoding === 'utf-8' && !isGzipped(file) && layout.line === 1;
    const isReadInPlace = isPlain && !/[\r\n]/.test(layout.names.join());
    const skipsHeader = isReadInPlace && settings.header;
    const shape = JSON.stringify([layout.dialect, layout.names, layout.endsEmpty, skipsHeader]);
    const hasRoom = this.groups.has(shape) || this.groups.size < MAX_SCANS;
    if (!this.direct || !hasRoom || !suitsDuckDb(layout)) return this.stage(file, layout, columns);

    const group = this.groups.get(shape) ?? { layout, columns, skipsHeader, paths: [], positions: [] };
    this.groups.set(shape, group);
    const path = isReadInPlace ? file.path : await this.copyRows(file, layout);
    group.paths.push(path);
    group.positions.push(file.position);
    this.context.warnings.push(...totalRowWarning(file, (await lastLineOf(path)).split(layout.dialect.delimiter)));
  }

  get scans(): Scan[] {
    return [...this.groups.values()].map(({ layout, columns, skipsHeader, paths, positions }) => {
      const { dialect, endsEmpty } = layout;
      const names = columns.map((_, index) => `c${index}`);
      const joined = `concat(${names.join()})`;
      // DuckDB ignores an extra cell if it is null. If no cell can be null, it fails, and the file goes to the stage.
      const nulls = endsEmpty ? `nullstr = ${quoteText('\n')}, allow_quoted_nulls = false,` : '';
      const cell = (name: string) => textCell(endsEmpty ? `nullif(${name}, '')` : name);
      return {
        from: `read_csv([${paths.map(quotePath).join()}], auto_detect = false, header = ${String(skipsHeader)},
          delim = ${quoteText(dialect.delimiter)}, quote = '"', escape = '"', strict_mode = true, compression = 'none',
          ${nulls} hive_partitioning = false, columns = { ${names.map((name) => `${name}: 'VARCHAR'`).join()} })`,
        cells: new Map(columns.flatMap((column, index) => (column ? [[column, cell(`c${index}`)]] : []))),
        file: positionAmong(positions),
        isBlank: isSkippedRow(joined, this.repeatedHeader(layout)),
        isRefused: dialect.multiline ? undefined : `regexp_matches(${joined}, '[\\r\\n]')`,
      };
    });
  }

  /** Concatenated files repeat their header. In a file with a single column, that could be a value instead. */
  private repeatedHeader({ names }: CsvLayout): string[] | undefined {
    return this.context.settings.header && names.length > 1 && !names.includes('') ? names : undefined;
  }

  private textOf(file: NumberedFile): AsyncIterable<string> {
    return textOf(file, this.context.settings.encoding, this.context.duck.signal);
  }

  /** Copies only the data rows to a UTF-8 scratch file. */
  private async copyRows(file: NumberedFile, { dataStart }: CsvLayout): Promise<string> {
    async function* rowsOf(text: AsyncIterable<string>) {
      let passed = 0;
      for await (const chunk of text) {
        yield chunk.slice(Math.max(dataStart - passed, 0));
        passed += chunk.length;
      }
    }
    const path = join(this.context.duck.scratch, `${randomUUID()}.csv`);
    await writeFile(path, rowsOf(this.textOf(file)));
    return path;
  }

  private async stage(file: NumberedFile, layout: CsvLayout, columns: Group['columns']): Promise<void> {
    const { stage } = this.context;
    const splitter = new CsvSplitter(file, layout.dialect);
    const header = this.repeatedHeader(layout);
    const isHeader = (cells: string[]) =>
      header?.every((name, at) => cells[at] === name || (at === 0 && cells[at] === `\ufeff${name}`));
    // If the last column may be empty, a row with an unquoted delimiter looks like a row with a trailing delimiter.
    let endsEmpty = false;
    let shifted: CsvRecord | undefined;
    let last: string[] = [];
    const take = (chunk: string, isLast: boolean) => {
      for (const record of splitter.split(chunk, isLast)) {
        const { cells, line, start } = record;
        if (start < layout.dataStart || cells.every(isBlank) || isHeader(cells)) continue;
        if (cells.length < columns.length || !cells.slice(columns.length).every(isBlank))
          throw raggedRowError(file, record, layout, this.context);
        endsEmpty ||= endsWithEmptyCell(cells, columns.length);
        if (cells.length > columns.length && cells[columns.length - 1] !== '') shifted ??= record;
        if (endsEmpty && shifted) throw raggedRowError(file, shifted, layout, this.context);
        last = cells;
        const row: (string | undefined)[] = [];
        columns.forEach((column, index) => {
          if (column && cells[index] !== '') row[column.position] = cells[index];
        });
        stage.add(file, line, row);
      }
    };
    for (const column of columns) if (column) stage.include(column);
    for await (const chunk of this.textOf(file)) {
      take(chunk, false);
      await stage.flush();
    }
    take('', true);
    this.context.warnings.push(...totalRowWarning(file, last));
  }
}
