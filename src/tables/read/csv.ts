import { randomUUID } from 'node:crypto';
import { chmod, copyFile, stat, truncate, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { endOf, TAIL_CHARACTERS } from './csvEnd.js';
import { layoutOf, type CsvLayout } from './csvLayout.js';
import { mayHaveOtherRows, tailIfRegular, trailerIn } from './csvProbe.js';
import { CsvSplitter, type CsvRecord } from './csvRecords.js';
import { raggedRowTest, refuseSwallowedRows } from './csvRowChecks.js';
import { SAMPLE_CHARACTERS } from './csvSample.js';
import { csvScan, suitsDuckDb, type CsvGroup } from './csvScan.js';
import { bytesOf } from './fileBytes.js';
import { CTRL_Z, startOf, textOf } from './fileText.js';
import { DataRows } from './grid/dataRows.js';
import { sampleSize } from './grid/findTable.js';
import type { ReadContext } from './readContext.js';
import type { NumberedFile } from './rows.js';
import type { Scan } from './scan.js';

/** Each scan has its own plan and buffers. Files with further layouts all go through the stage. */
const MAX_SCANS = 8;

/** Reads the CSV files of one load. If `direct` is true, DuckDB parses all files with the same layout in one scan. */
export class CsvReader {
  private readonly groups = new Map<string, CsvGroup>();

  constructor(
    private readonly context: ReadContext,
    private readonly direct: boolean,
  ) {}

  async add(file: NumberedFile): Promise<void> {
    const { settings, catalog } = this.context;
    const { skipRows, skipLastRows } = settings;
    let encoding = 'utf-8';
    const text = textOf(this.context, file, { onEncoding: (found) => (encoding = found) });
    const sample = { file, size: sampleSize(settings), ...(await startOf(text, SAMPLE_CHARACTERS)) };
    const layout = layoutOf(sample, settings, (name) => catalog.isInTable(name));
    if (layout.names.length === 0) return;
    const columns = catalog.match(layout.names, file, layout.line);
    catalog.shapeOf(file).detected = { delimiter: layout.dialect.delimiter, titleRows: layout.skipped };
    // A program that avoids the comma as a separator may use it for decimals.
    if (layout.dialect.delimiter !== ',') this.context.mayGroupWithPoints.add(file.position);

    const { header, names, rows, dialect } = layout;
    const cells = rows[0]?.cells.length ?? names.length;
    const isPlain = encoding === 'utf-8' && layout.line === 1 && layout.skipped === 0;
    const isReadWhole = isPlain && !/[\r\n]/.test(names.join()) && (header[0]?.cells.length ?? cells) === cells;
    const skipsHeader = isReadWhole && settings.header;
    const lineEnd = sample.start.includes('\n') ? '\n' : '\r';
    const shape = JSON.stringify([dialect, names, cells, skipsHeader, lineEnd]);
    const hasRoom = this.groups.has(shape) || this.groups.size < MAX_SCANS;
    const stage = () => this.stage(file, layout, columns);
    const countsOutSample = Boolean(skipLastRows) && layout.isWhole;
    if (!this.direct || !hasRoom || !suitsDuckDb(layout) || skipRows || countsOutSample) return stage();

    const chunks = isReadWhole ? file.isGzipped && bytesOf(file, this.context.duck.signal) : this.rowsOf(file, layout);
    let path = chunks ? this.scratchPath() : file.path;
    if (chunks) await writeFile(path, chunks);
    const end = await tailIfRegular(path, dialect);
    const trailer = skipLastRows && end !== undefined ? trailerIn(end, file, layout, settings) : '';
    // A character that stands for invalid bytes has another length, and the slower parser refuses those.
    if (end === undefined || trailer === undefined || trailer.includes('\ufffd')) return stage();
    const tail = end.slice(0, end.length - trailer.length);
    // DuckDB would keep a Ctrl-Z that follows the last value.
    if (
      /[^\r\n]$/.test(tail.slice(0, Math.max(tail.indexOf(CTRL_Z), 0))) ||
      mayHaveOtherRows(file, layout, tail, settings) ||
      rows.some(raggedRowTest(file, layout, settings))
    )
      return stage();
    Object.assign(
      catalog.shapeOf(file),
      endOf(file, layout, sample.isComplete ? sample.start.slice(-TAIL_CHARACTERS) : end),
    );
    if (trailer !== '') path = await this.withoutEnd(path, Buffer.byteLength(trailer), path === file.path);

    const refusesTotals = skipLastRows !== 0;
    const group = this.groups.get(shape) ?? {
      layout,
      columns,
      skipsHeader,
      lineEnd,
      refusesTotals,
      paths: [],
      positions: [],
    };
    this.groups.set(shape, group);
    group.paths.push(path);
    group.positions.push(file.position);
  }

  get scans(): Scan[] {
    return [...this.groups.values()].map(csvScan);
  }

  /** Whether the files are all in one scan, which reads them in order. Staged files are. */
  sharesScan(files: readonly NumberedFile[]): boolean {
    const positions = new Set(files.map(({ position }) => position));
    const counts = [...this.groups.values()].map(
      (group) => group.positions.filter((each) => positions.has(each)).length,
    );
    return counts.every((count) => count === 0 || count === files.length);
  }

  private scratchPath(): string {
    return join(this.context.duck.scratch, `${randomUUID()}.csv`);
  }

  /** DuckDB reads a file to its end. A scratch copy is cut where it is. */
  private async withoutEnd(path: string, bytes: number, needsCopy: boolean): Promise<string> {
    const cut = needsCopy ? this.scratchPath() : path;
    if (needsCopy) await copyFile(path, cut).then(() => chmod(cut, 0o600));
    await truncate(cut, (await stat(cut)).size - bytes);
    return cut;
  }

  /** The text from the first row of data on. */
  private async *rowsOf(file: NumberedFile, { header, countedOut, rows }: CsvLayout): AsyncGenerator<string> {
    const dataStart = rows[0]?.start ?? (countedOut.at(-1) ?? header.at(-1))?.end ?? 0;
    let passed = 0;
    for await (const chunk of textOf(this.context, file)) {
      yield chunk.slice(Math.max(dataStart - passed, 0));
      passed += chunk.length;
    }
  }

  private async stage(file: NumberedFile, layout: CsvLayout, columns: CsvGroup['columns']): Promise<void> {
    const { catalog, settings } = this.context;
    const faultOf = raggedRowTest(file, layout, settings);
    const data = new DataRows(this.context, file, layout, columns, (record: CsvRecord) => {
      refuseSwallowedRows(file, record, layout);
      return faultOf(record) ?? record.cells;
    });
    const splitter = new CsvSplitter(file, layout.dialect);
    let tail = '';
    for await (const chunk of textOf(this.context, file)) {
      for (const record of splitter.split(chunk, false)) data.take(record);
      tail = (tail + chunk).slice(-TAIL_CHARACTERS);
    }
    for (const record of splitter.split('', true)) data.take(record);
    data.finish();
    Object.assign(catalog.shapeOf(file), endOf(file, layout, tail));
  }
}
