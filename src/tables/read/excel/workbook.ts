import { posix } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { quoteValue } from '../../../core/util/text.js';
import { fileError } from '../messages.js';
import type { LocalFile } from '../rows.js';
import type { Attributes } from '../xmlParser.js';
import type { ZipMember } from '../zipArchive.js';
import { cellFormatOf, type CellFormat } from './cellFormats.js';
import { unescapeText } from './richText.js';
import { columnOf } from './sheetRows.js';
import { damagedError, XmlPart } from './xmlPart.js';

/** Excel allows 65,490 cell formats, and no list in a real workbook is longer than that. */
const MAX_LISTED = 1_000_000;

export interface Sheet {
  name: string;
  isVisible: boolean;
  /** Unset for a chart or a macro sheet, which has no cells. */
  path?: string;
}

interface Relationship {
  id?: string;
  /** The last word of its type, which is the same in transitional and strict workbooks. */
  type: string;
  path: string;
}

export interface TableRange {
  column: number;
  headerRow: number;
  totalsRow?: number;
}

const relationshipsPath = (path: string) => posix.join(posix.dirname(path), '_rels', `${posix.basename(path)}.rels`);

const isTrue = (flag: string | undefined) => flag === '1' || flag === 'true';

/** The parts of a workbook, and what it says about its sheets. */
export class Workbook {
  sheets: Sheet[] = [];
  /** Whether day 0 is 1 January 1904, as in old Macs. */
  is1904 = false;
  /** Whether the writer asks Excel to calculate all formulas, as a library that cannot do so does. */
  needsCalculation = false;
  private related: Relationship[] = [];
  private readonly members: ReadonlyMap<string, ZipMember>;

  private constructor(
    private readonly file: LocalFile,
    members: readonly ZipMember[],
    private readonly signal: AbortSignal | undefined,
  ) {
    this.members = new Map(members.map((member) => [member.name.toLowerCase(), member]));
  }

  static async open(file: LocalFile, members: readonly ZipMember[], signal?: AbortSignal): Promise<Workbook> {
    const workbook = new Workbook(file, members, signal);
    await workbook.readSheets();
    return workbook;
  }

  part(path: string, file = this.file): XmlPart {
    const member = this.members.get(path.toLowerCase());
    if (!member) throw damagedError(file, `it lacks ${path}`);
    return new XmlPart(member, file, this.signal);
  }

  /** Some writers name a part that they had no need to write. */
  relatedPart(type: 'sharedStrings' | 'styles'): XmlPart | undefined {
    const path = this.related.find((each) => each.type === type)?.path;
    return path !== undefined && this.members.has(path.toLowerCase()) ? this.part(path) : undefined;
  }

  /** The ranges of a sheet's Excel tables. */
  async tablesOn(sheetPath: string): Promise<TableRange[]> {
    const related = this.members.has(relationshipsPath(sheetPath).toLowerCase())
      ? await this.relationshipsOf(sheetPath)
      : [];
    const ranges: TableRange[] = [];
    for (const { type, path } of related) {
      if (type !== 'table') continue;
      const table = (await this.elementsOf(this.part(path), ['/table']))[0]?.[1] ?? {};
      const [, left, top, bottom] = /^([A-Z]+)(\d+):[A-Z]+(\d+)$/.exec(table.ref ?? '') ?? [];
      if (left === undefined || table.headerRowCount === '0') continue;
      const totalsRow = Number(table.totalsRowCount) > 0 ? Number(bottom) : undefined;
      ranges.push({ column: columnOf(left), headerRow: Number(top), totalsRow });
    }
    return ranges;
  }

  /** By the index that a cell has as its style. */
  async cellFormats(): Promise<CellFormat[]> {
    const styles = this.relatedPart('styles');
    const found = styles ? await this.elementsOf(styles, ['numFmts/numFmt', 'cellXfs/xf']) : [];
    const codes = new Map(
      found.flatMap(([name, { numFmtId, formatCode }]) => (name === 'numFmt' ? [[Number(numFmtId), formatCode]] : [])),
    );
    const ids = found.flatMap(([name, { numFmtId = 0 }]) => (name === 'xf' ? Number(numFmtId) : []));
    const formats = new Map<number, CellFormat>();
    for (const id of new Set(ids)) {
      formats.set(id, cellFormatOf(id, codes.get(id)));
      await setImmediate();
    }
    return ids.map((id) => formats.get(id));
  }

  private async readSheets(): Promise<void> {
    const { path } = (await this.relationshipsOf('')).find(({ type }) => type === 'officeDocument') ?? {};
    if (path === undefined) throw damagedError(this.file, 'it names no main part');
    this.related = await this.relationshipsOf(path);
    const byId = new Map(this.related.map((each) => [each.id, each]));
    const wanted = ['workbook/workbookPr', 'workbook/calcPr', 'sheets/sheet'];
    for (const [element, attributes] of await this.elementsOf(this.part(path), wanted)) {
      this.is1904 ||= isTrue(attributes.date1904);
      this.needsCalculation ||= isTrue(attributes.fullCalcOnLoad);
      if (element !== 'sheet') continue;
      const name = unescapeText(attributes.name ?? '');
      const target = byId.get(Object.entries(attributes).find(([key]) => key.endsWith(':id'))?.[1]);
      const isVisible = !/hidden/i.test(attributes.state ?? '');
      if (!target && isVisible) throw damagedError(this.file, `it lacks the sheet ${quoteValue(name)}`);
      this.sheets.push({ name, isVisible, path: target?.type === 'worksheet' ? target.path : undefined });
    }
  }

  private async relationshipsOf(path: string): Promise<Relationship[]> {
    const folder = posix.dirname(path);
    const part = this.part(relationshipsPath(path));
    return (await this.elementsOf(part, ['Relationships/Relationship'])).map(([, { Id, Type = '', Target = '' }]) => ({
      id: Id,
      type: posix.basename(Type),
      path: posix.resolve('/', folder, Target.replaceAll('\\', '/')).slice(1),
    }));
  }

  /** `wanted` has entries of the form `parent/name`. */
  private async elementsOf(part: XmlPart, wanted: readonly string[]): Promise<[string, Attributes][]> {
    const found: [string, Attributes][] = [];
    await part.parse({
      open: (name, attributes, parent = '') => {
        if (wanted.includes(`${parent}/${name}`) && found.push([name, attributes]) > MAX_LISTED)
          throw fileError(
            this.file,
            undefined,
            `It has more than ${MAX_LISTED} sheets or formats, which is the limit.`,
          );
      },
    });
    return found;
  }
}
