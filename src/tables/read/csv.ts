import { randomUUID } from 'node:crypto';
import { open, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { MAX_COLUMNS } from '../spec/readSettings.js';
import { layoutOf, type CsvLayout } from './csvLayout.js';
import { CsvSplitter, type Dialect } from './csvRecords.js';
import { refuseRagged, refuseSwallowedRows } from './csvRowChecks.js';
import { SAMPLE_CHARACTERS, SAMPLE_ROWS, firstRows } from './csvSample.js';
import { csvScan, suitsDuckDb, type CsvGroup } from './csvScan.js';
import { DataRows } from './dataRows.js';
import { countLineBreaks, endsWithLineBreak, startOf, textOf } from './fileText.js';
import type { ReadContext } from './readContext.js';
import type { NumberedFile } from './rows.js';
import type { Scan } from './scan.js';

/** Each scan has its own plan and buffers. Files with further layouts all go through the stage. */
const MAX_SCANS = 8;
const PROBE_BYTES = 16_384;
const PROBE_EVERY_BYTES = 512 * 1024;

/**
 * The end of the file, unless samples of it show what DuckDB cannot be given. It needs gigabytes to refuse a row of
 * millions of cells, and it takes megabytes of empty lines for the end of the file.
 */
async function tailIfRegular(path: string, { delimiter }: Dialect): Promise<string | undefined> {
  const handle = await open(path);
  async function probe(position: number): Promise<string> {
    const { buffer, bytesRead } = await handle.read({ buffer: Buffer.alloc(PROBE_BYTES), position });
    return buffer.toString('utf8', 0, bytesRead);
  }
  try {
    const last = Math.max((await handle.stat()).size - PROBE_BYTES, 0);
    for (let position = PROBE_EVERY_BYTES; position < last; position += PROBE_EVERY_BYTES) {
      const text = await probe(position);
      if (!/[^\r\n]/.test(text) || text.split(delimiter).length > MAX_COLUMNS * (countLineBreaks(text) + 1))
        return undefined;
    }
    return await probe(last);
  } finally {
    await handle.close();
  }
}

/** Reads the CSV files of one load. If `direct` is true, DuckDB parses all files with the same layout in one scan. */
export class CsvReader {
  private readonly groups = new Map<string, CsvGroup>();

  constructor(
    private readonly context: ReadContext,
    private readonly direct: boolean,
  ) {}

  async add(file: NumberedFile): Promise<void> {
    const { settings, catalog } = this.context;
    const { skipRows, skipFirstRows = 0, skipLastRows } = settings;
    let encoding = 'utf-8';
    const text = textOf(this.context, file, { onEncoding: (found) => (encoding = found) });
    const sample = { file, size: SAMPLE_ROWS + skipFirstRows, ...(await startOf(text, SAMPLE_CHARACTERS)) };
    const layout = layoutOf(sample, settings, (name) => catalog.isInTable(name));
    if (layout.names.length === 0) return;
    const columns = catalog.match(layout.names, file, layout.line);
    const data = new DataRows(this.context, file, layout, columns, (record) => {
      refuseRagged(file, record, layout, settings);
      refuseSwallowedRows(file, record, layout);
      return record.cells;
    });
    // A program that avoids the comma as a separator may use it for decimals.
    if (layout.dialect.delimiter !== ',') this.context.mayGroupWithPoints.add(file.position);

    const { header, names, rows, dialect } = layout;
    const cells = rows[0]?.cells.length ?? names.length;
    const isPlain = encoding === 'utf-8' && !file.isGzipped && layout.line === 1 && layout.skipped === 0;
    const isReadInPlace = isPlain && !/[\r\n]/.test(names.join()) && (header?.length ?? cells) === cells;
    const skipsHeader = isReadInPlace && settings.header;
    const lineEnd = sample.start.includes('\n') ? '\n' : '\r';
    const shape = JSON.stringify([dialect, names, cells, skipsHeader, lineEnd]);
    const hasRoom = this.groups.has(shape) || this.groups.size < MAX_SCANS;
    const stage = () => this.stage(file, layout, data);
    if (!this.direct || !hasRoom || !suitsDuckDb(layout) || skipRows || skipLastRows) return stage();

    const path = isReadInPlace ? file.path : await this.copyRows(file, layout);
    const tail = await tailIfRegular(path, dialect);
    if (tail === undefined) return stage();
    const lastLine = tail.split(/[\r\n]/).findLast((line) => /[\p{L}\p{N}]/u.test(line)) ?? '';
    const [last] = firstRows({ file, start: lastLine, isComplete: true, size: 1 }, dialect).rows;
    if (last && rows.length > 0 && data.notData.needsTotals(last.cells)) return stage();
    for (const row of rows) refuseRagged(file, row, layout, settings);
    catalog.shapeOf(file).endsWithLineBreak = endsWithLineBreak(sample.isComplete ? sample.start : tail);

    const refusesTotals = skipLastRows === undefined;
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
    await writeFile(path, rowsOf(textOf(this.context, file)));
    return path;
  }

  private async stage(file: NumberedFile, { dialect }: CsvLayout, data: DataRows): Promise<void> {
    const { stage, catalog } = this.context;
    const splitter = new CsvSplitter(file, dialect);
    let tail = '';
    for await (const chunk of textOf(this.context, file)) {
      for (const record of splitter.split(chunk, false)) data.take(record);
      tail = (tail + chunk).slice(-100);
      await stage.flush();
    }
    for (const record of splitter.split('', true)) data.take(record);
    data.finish();
    catalog.shapeOf(file).endsWithLineBreak = endsWithLineBreak(tail);
  }
}
