import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { LoadError } from '../../../core/model/loads.js';
import { among } from '../../../core/policy/baseline.js';
import { sum } from '../../../core/util/statistics.js';
import { quoteValue } from '../../../core/util/text.js';
import type { Expansion } from '../expansion.js';
import { sampleSize } from '../grid/findTable.js';
import { fileError } from '../messages.js';
import type { ReadContext } from '../readContext.js';
import { LINES_PER_SHEET, type NumberedFile } from '../rows.js';
import { ScratchText } from '../scratchText.js';
import { withZip } from '../zipArchive.js';
import { chooseSheets, listSheets, refuseOtherSheets, type Worksheet } from './chooseSheets.js';
import { SharedStrings } from './sharedStrings.js';
import { hasOneText, lineMaker, SheetGrid, type SheetLine } from './sheetGrid.js';
import { matchesIn, mergedRows, SheetParser, type CellLookups, type SheetRow } from './sheetRows.js';
import { SheetTable } from './sheetTable.js';
import { Workbook } from './workbook.js';
import type { XmlPart } from './xmlPart.js';

const MAX_GLANCED_BYTES = 1000;

/** Refuses a sheet that repeats long texts too often, before they fill the scratch folder. */
async function refuseRepeatedTexts(sheet: XmlPart, strings: SharedStrings, expansion: Expansion): Promise<void> {
  if (expansion.allows((strings.longestBytes * sheet.size) / '<c t="s"><v>0</v></c>'.length)) return;
  let bytes = 0;
  for await (const found of matchesIn(sheet, /\st=["']s["'][^<>]{0,100}>\s{0,50}<(?:\w{1,9}:)?v>(\d{1,9})</g))
    expansion.expect((bytes += sum(found.map(([, index]) => strings.bytesAt(Number(index))))));
}

/** Reads the sheets of one workbook. */
class SheetReader {
  constructor(
    private readonly context: ReadContext,
    private readonly file: NumberedFile,
    private readonly workbook: Workbook,
    private readonly lookups: CellLookups & { strings: SharedStrings },
  ) {}

  /** Reads only the first rows. Merged cells are listed after the last, so `isGlance` does without them. */
  async gridOf({ name, path }: Worksheet, isGlance = false): Promise<SheetGrid> {
    const { settings } = this.context;
    const [file, size] = [{ ...this.file, sheet: name }, sampleSize(settings)];
    const [part, lineOf, lines] = [this.workbook.part(path, file), lineMaker(settings), [] as SheetLine[]];
    const take = (row: SheetRow) => {
      const line = lineOf(row);
      if (!line.isSkipped && lines.length < size) lines.push(line);
    };
    // Nothing has counted the long texts of a sheet that is not loaded.
    const { strings, expansion } = this.lookups;
    const short = {
      at: (index: number) => (strings.bytesAt(index) > MAX_GLANCED_BYTES ? 'a long text' : strings.at(index)),
    };
    const lookups = {
      ...this.lookups,
      strings: isGlance ? short : strings,
      expansion: isGlance ? expansion : undefined,
    };
    await part.parse(new SheetParser(file, lookups, take, () => lines.length === size));
    const mayHaveTitle = !isGlance && lines[0] && hasOneText(lines[0]);
    const merged = mayHaveTitle ? await mergedRows(part, lines.at(-1)?.number ?? 0) : new Set<number>();
    const marks = { merged, tables: await this.workbook.tablesOn(path) };
    return new SheetGrid(file, lines, lines.length < size, marks, settings.header);
  }

  /** Stages the rows, and adds their text to `text`. */
  async read(sheet: Worksheet, index: number, text: ScratchText): Promise<void> {
    const { context, workbook } = this;
    const file = { ...this.file, sheet: sheet.name, lineOffset: index * LINES_PER_SHEET };
    const table = new SheetTable(context, file, await this.gridOf(sheet));
    const lineOf = lineMaker(context.settings);
    function take(row: SheetRow): void {
      const line = lineOf(row);
      text.add(`${line.text}\n`);
      table.take(line);
    }
    await workbook.part(sheet.path, file).parse(new SheetParser(file, this.lookups, take));
    table.finish(workbook.needsCalculation);
  }

  /** The sheets are one table, so one may have more columns than another, but not different ones. */
  async readAll(sheets: readonly Worksheet[], text: ScratchText): Promise<void> {
    const shape = this.context.catalog.shapeOf(this.file);
    let widest = { name: '', columns: shape.columns };
    for (const [index, sheet] of sheets.entries()) {
      await this.read(sheet, index, text);
      const own = { name: sheet.name, columns: shape.columns };
      const [narrow, wide] = own.columns.length > widest.columns.length ? [widest, own] : [own, widest];
      if (!narrow.columns.every(among(wide.columns))) {
        const cause = `The sheets ${quoteValue(widest.name)} and ${quoteValue(own.name)} have different columns.`;
        throw fileError(this.file, undefined, `${cause} Set Sheet to a pattern for the sheets of this table only.`);
      }
      shape.columns = (widest = wide).columns;
    }
  }
}

/** Stages the rows of the sheets that `Sheet` chooses. */
export function readWorkbook(context: ReadContext, file: NumberedFile): Promise<void> {
  const { duck, settings } = context;
  return withZip(file, async (members) => {
    const workbook = await Workbook.open(file, members, duck.signal);
    const sheets = chooseSheets(file, workbook.sheets, settings.sheet);
    const text = new ScratchText(duck.scratch);
    context.sheets.set(file.position, { names: sheets.map(({ name }) => name), textPath: text.path });
    const strings = new SharedStrings(file, join(duck.scratch, randomUUID()));
    try {
      const stringsPart = workbook.relatedPart('sharedStrings');
      if (stringsPart) await strings.read(stringsPart);
      const expansion = context.expansions[file.position];
      for (const { name, path } of sheets)
        if (expansion) await refuseRepeatedTexts(workbook.part(path, { ...file, sheet: name }), strings, expansion);
      const lookups = { strings, formats: await workbook.cellFormats(), is1904: workbook.is1904, expansion };
      const reader = new SheetReader(context, file, workbook, lookups);
      if (settings.sheet === undefined)
        await refuseOtherSheets(context, workbook.sheets, (sheet) => reader.gridOf(sheet, true));
      await reader.readAll(sheets, text);
      text.flush();
    } catch (error) {
      if (!(error instanceof LoadError) || workbook.sheets.length < 2) throw error;
      throw error.with({ marked: `${error.marked} The workbook has the sheets ${listSheets(workbook.sheets)}.` });
    } finally {
      strings.close();
    }
  });
}
