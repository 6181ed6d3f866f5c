import { open } from 'node:fs/promises';
import type { ReadSettings } from '../../core/model/tableSettings.js';
import { MAX_COLUMNS } from '../spec/readSettings.js';
import type { CsvLayout } from './csvLayout.js';
import type { CsvRecord, Dialect } from './csvRecords.js';
import { firstRows } from './csvSample.js';
import { countLineBreaks } from './fileText.js';
import { isEmptyOrHeader, repeatedHeader } from './grid/findTable.js';
import { isFooterText } from './grid/labels.js';
import { OtherRows } from './grid/otherRows.js';
import { maySumUp } from './grid/totals.js';
import type { LocalFile } from './rows.js';

// Samples of a CSV file, which show whether DuckDB can read it without Landfall seeing each row.

const PROBE_BYTES = 16_384;
const PROBE_EVERY_BYTES = 512 * 1024;
const LAST_LINES = 30;

/**
 * The end of the file, unless samples of it show what DuckDB cannot be given. It needs gigabytes to refuse a row of
 * millions of cells, and it takes megabytes of empty lines for the end of the file.
 */
export async function tailIfRegular(path: string, { delimiter }: Dialect): Promise<string | undefined> {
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

/**
 * The end of a file's `tail` that SkipLastRows leaves out. Undefined unless each of those rows is a line of its own, and
 * plainly no data.
 */
export function trailerIn(
  tail: string,
  file: LocalFile,
  layout: CsvLayout,
  settings: ReadSettings,
): string | undefined {
  const [header, others] = [repeatedHeader(layout), new OtherRows(file, layout, settings)];
  const { dialect } = layout;
  for (const row of layout.rows) others.take(row);
  let trailer = '';
  let left = settings.skipLastRows ?? 0;
  // The first line may be the end of a longer one.
  for (const start of tail
    .split(/(?<=\n)/)
    .slice(1)
    .reverse()) {
    const { rows, error } = firstRows({ file, start, isComplete: true, size: LAST_LINES }, dialect);
    const [row, another] = rows.filter((each) => !isEmptyOrHeader(each, header));
    const endsQuotedCell = dialect.quote !== '' && start.split(dialect.quote).length % 2 === 0;
    if (error || another || endsQuotedCell || (row && others.takeSkipped({ ...row, line: Infinity }))) return undefined;
    trailer = start + trailer;
    if (row && --left === 0) return trailer;
  }
  return undefined;
}

/** Whether the first or the last rows show signs of totals or a footer. A file with subtotals also ends in one. */
export function mayHaveOtherRows(file: LocalFile, layout: CsvLayout, tail: string, settings: ReadSettings): boolean {
  const others = new OtherRows(file, layout, settings);
  if (layout.countedOut.some((row) => others.takeSkipped(row))) return true;
  for (const row of layout.rows) others.take(row);
  if (others.findings(layout.isWhole).found.length > 0) return true;
  if (layout.isWhole || settings.skipLastRows === 0) return false;
  const lines = tail
    .trimEnd()
    .split(tail.includes('\n') ? '\n' : '\r')
    .slice(1)
    .slice(-LAST_LINES);
  const parse = (text: string) => firstRows({ file, start: text, isComplete: true, size: LAST_LINES }, layout.dialect);
  // The lines may start inside a quoted cell.
  const parsed = parse(lines.join('\n'));
  const header = repeatedHeader(layout);
  const all = (parsed.error ? parse(lines.at(-1) ?? '') : parsed).rows.filter((row) => !isEmptyOrHeader(row, header));
  const rows = all.slice(all.findIndex(({ cells }) => cells.length === layout.rows[0]?.cells.length));
  const standsOut = rows.filter((row) => others.judge.standsOut(row));
  const isMarked = ({ followsEmptyRow, cells }: CsvRecord) => followsEmptyRow === true || isFooterText(cells[0]);
  if (standsOut.length === 0 && !rows.some(isMarked)) return false;
  const plain = [...layout.rows, ...rows].filter((row) => !standsOut.includes(row)).map(({ cells }) => cells);
  if (standsOut.some((row) => rows.indexOf(row) >= rows.length - 3 && maySumUp(row.cells, plain))) return true;
  for (const row of rows) others.take({ ...row, line: Infinity });
  return others.findings(true).found.length > 0;
}
