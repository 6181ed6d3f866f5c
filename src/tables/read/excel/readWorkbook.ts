import { randomUUID } from 'node:crypto';
import { appendFile } from 'node:fs/promises';
import { join } from 'node:path';
import { sum } from '../../../core/util/statistics.js';
import { quoteValue } from '../../../core/util/text.js';
import { SAMPLE_ROWS } from '../csvSample.js';
import type { Expansion } from '../expansion.js';
import { fileError } from '../messages.js';
import type { ReadContext } from '../readContext.js';
import type { NumberedFile } from '../rows.js';
import { withZip } from '../zipArchive.js';
import { SharedStrings } from './sharedStrings.js';
import { matchesIn, mergedRows, SheetParser, type CellLookups, type SheetRow } from './sheetRows.js';
import { hasOneText, SheetTable } from './sheetTable.js';
import { Workbook } from './workbook.js';
import type { XmlPart } from './xmlPart.js';

const TEXT_PER_WRITE = 256 * 1024;

/** The number of rows at the top that are one cell, merged over several columns. */
async function mergedTitles(sheet: XmlPart, sample: readonly SheetRow[]): Promise<number> {
  const candidates = sample.findIndex((row) => !hasOneText(row));
  if (candidates === 0) return 0;
  const merged = await mergedRows(sheet, sample.at(-1)?.number ?? 0);
  return Math.max(
    sample.findIndex((row) => !hasOneText(row) || !merged.has(row.number)),
    0,
  );
}

/** Refuses a sheet that repeats long texts too often, before they fill the scratch folder. */
async function refuseRepeatedTexts(sheet: XmlPart, strings: SharedStrings, expansion: Expansion): Promise<void> {
  if (expansion.allows((strings.longestBytes * sheet.size) / '<c t="s"><v>0</v></c>'.length)) return;
  let bytes = 0;
  for await (const found of matchesIn(sheet, /\st=["']s["'][^<>]{0,100}>\s{0,50}<(?:\w{1,9}:)?v>(\d{1,9})</g))
    expansion.expect((bytes += sum(found.map(([, index]) => strings.bytesAt(Number(index))))));
}

/** Returns whether the sheet has any row. */
async function readSheet(
  context: ReadContext,
  file: NumberedFile,
  sheet: XmlPart,
  lookups: CellLookups,
  needsCalculation: boolean,
  textPath: string,
) {
  const { skipRows, skipFirstRows = 0 } = context.settings;
  const sampleSize = SAMPLE_ROWS + skipFirstRows;
  let table: SheetTable | undefined;
  let [waiting, hasRows, text] = [[] as SheetRow[], false, ''];
  async function flush(isLast = false): Promise<void> {
    if (isLast || text.length > TEXT_PER_WRITE) await appendFile(textPath, text).then(() => (text = ''));
    if (!table && waiting.length >= (isLast ? 1 : sampleSize)) {
      const sample = waiting.splice(0, sampleSize);
      table = new SheetTable(context, file, sample, await mergedTitles(sheet, sample));
    }
    if (!table) return;
    for (const row of waiting) {
      table.take(row);
      await context.stage.flush();
    }
    waiting = [];
  }
  function take(row: SheetRow): void {
    hasRows = true;
    const line = Array.from(row.cells, (cell) => cell?.text ?? '').join();
    text += `${line}\n`;
    if (!skipRows?.test(line)) waiting.push(row);
  }
  await sheet.parse(new SheetParser(file, lookups, take, flush));
  await flush(true);
  table?.finish(needsCalculation);
  return hasRows;
}

/** An empty first sheet would load as a delivery without rows, while the rows are on another. */
async function refuseDataElsewhere(file: NumberedFile, workbook: Workbook, lookups: CellLookups): Promise<void> {
  for (const { name, isVisible, path } of workbook.sheets) {
    const refuse = () => {
      throw fileError(
        file,
        undefined,
        `It is empty, but the sheet ${quoteValue(name)} is not. Set Sheet to the one to load.`,
      );
    };
    if (isVisible && path !== undefined)
      await workbook.part(path).parse(new SheetParser({ ...file, sheet: name }, lookups, refuse));
  }
}

/** Stages the rows of one sheet. */
export function readWorkbook(context: ReadContext, file: NumberedFile): Promise<void> {
  const { duck, settings } = context;
  return withZip(file, async (members) => {
    const workbook = await Workbook.open(file, members, duck.signal);
    const { name, path } = workbook.choose(settings.sheet);
    const inSheet = { ...file, sheet: name };
    const textPath = join(duck.scratch, randomUUID());
    context.sheets.set(file.position, { name, textPath });
    const strings = new SharedStrings(file, join(duck.scratch, randomUUID()));
    try {
      const stringsPart = workbook.relatedPart('sharedStrings');
      if (stringsPart) await strings.read(stringsPart);
      const expansion = context.expansions[file.position];
      if (expansion) await refuseRepeatedTexts(workbook.part(path, inSheet), strings, expansion);
      const lookups = { strings, formats: await workbook.cellFormats(), is1904: workbook.is1904, expansion };
      const hasRows = await readSheet(
        context,
        inSheet,
        workbook.part(path, inSheet),
        lookups,
        workbook.needsCalculation,
        textPath,
      );
      if (!hasRows && settings.sheet === undefined) await refuseDataElsewhere(inSheet, workbook, lookups);
    } finally {
      strings.close();
    }
  });
}
