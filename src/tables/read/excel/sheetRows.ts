import { DAY_MS } from '../../../core/util/time.js';
import type { Expansion } from '../expansion.js';
import { isBlank } from '../grid/cells.js';
import { fileError, MAX_ROW_BYTES, ROW_TOO_LONG } from '../messages.js';
import type { LocalFile } from '../rows.js';
import type { Attributes } from '../xmlParser.js';
import { clockText, codeText, numberText, timeText, type CellFormat } from './cellFormats.js';
import { RichText, TEXT_TOO_LONG, unescapeText } from './richText.js';
import { damagedError, type PartEvents, type XmlPart } from './xmlPart.js';

const MAX_SHEET_COLUMNS = 16_384;

/** A cell as nearly all are written: with a value or one run of text, and no formula. */
const PLAIN_CELL =
  /<c r="([A-Z]{1,3})\d+"(?: s="(\d+)")?(?: t="(\w+)")?(?: s="(\d+)")?(?:\/>|>(?:<v>([^<&]*)<\/v>|<is><t>([^<&]+)<\/t><\/is>)<\/c>)/y;

export interface SheetCell {
  /** As it goes into a column of text. */
  text: string;
  /** As the file has it, if the cell holds a number that is not a date or a time. */
  number?: string;
  isDate?: boolean;
  /** Empty in a cell that shares the formula of another. */
  formula?: string;
  /** It has a formula that was never calculated. */
  lacksResult?: boolean;
}

export interface SheetRow {
  number: number;
  /** By column. An empty cell is a hole. */
  cells: (SheetCell | undefined)[];
}

/** What the rest of the workbook says about the cells. */
export interface CellLookups {
  strings: { at(index: number): string | undefined };
  formats: readonly CellFormat[];
  is1904: boolean;
  expansion?: Expansion;
}

export function columnLetters(column: number): string {
  return (column < 26 ? '' : columnLetters(Math.floor(column / 26) - 1)) + String.fromCharCode(65 + (column % 26));
}

/** The zero-based column of a reference such as `AB12`. */
export function columnOf(reference: string): number {
  let column = 0;
  for (let at = 0; reference.charCodeAt(at) > 64; at++) column = column * 26 + (reference.charCodeAt(at) & 31);
  return column - 1;
}

/** Strict workbooks write dates and times in ISO 8601. Excel has no time zones, and ignores a Z. */
function isoCell(written: string, format: CellFormat): SheetCell {
  const [isIso, day, hours = 0, minutes = 0, seconds = 0] =
    /^(?:(\d{4}-\d\d-\d\d)|P(?=T))?T?(?:(\d+)[:H](\d+)[:M]?([\d.]+)?S?)?Z?$/.exec(written) ?? [];
  const ms = Math.round(((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000);
  if (isIso && day === undefined) return { text: clockText(ms) };
  const date = new Date(Date.parse(day ?? '') + ms);
  if (Number.isNaN(date.getTime())) return { text: written, isDate: true };
  if ((format?.kind === 'time' || format?.kind === 'duration') && date.getUTCFullYear() < 1900)
    return { text: clockText(ms) };
  const time = ms % DAY_MS === 0 && format?.kind !== 'datetime' ? '' : ` ${clockText(ms % DAY_MS)}`;
  return { text: date.toISOString().slice(0, 10) + time, isDate: true };
}

function numberCell(written: string, format: CellFormat, is1904: boolean): SheetCell {
  const value = Number(written);
  if (!Number.isFinite(value)) return { text: written };
  if (format?.kind === 'code') return { text: codeText(value, format.code) ?? numberText(written), number: written };
  const time = format && timeText(value, format.kind, is1904);
  return time ? { text: time, isDate: time[4] === '-' } : { text: numberText(written), number: written };
}

/** Turns the XML of a sheet into its rows that are not empty. The sheet's `dimension` is often wrong, and is not used. */
export class SheetParser implements PartEvents {
  private row: SheetRow = { number: 0, cells: [] };
  private rowSize = 0;
  private column = -1;
  private cell?: { attributes: Attributes; value?: string; formula?: string };
  private readonly inline = new RichText(() => fileError(this.file, this.row.number, TEXT_TOO_LONG));

  constructor(
    private readonly file: LocalFile,
    private readonly lookups: CellLookups,
    private readonly take: (row: SheetRow) => void,
    readonly hasEnough?: () => boolean,
  ) {}

  open(name: string, attributes: Attributes, parent: string | undefined): void {
    if (name === 'c' && parent === 'row') {
      this.moveTo(attributes.r ? columnOf(attributes.r) : this.column + 1);
      this.cell = { attributes };
    } else if (name === 'row' && parent === 'sheetData') {
      const number = attributes.r === undefined ? this.row.number + 1 : Number(attributes.r);
      if (!(Number.isInteger(number) && number > this.row.number)) throw this.damaged('the next row is out of order');
      [this.row, this.column, this.rowSize] = [{ number, cells: [] }, -1, 0];
    } else if (this.cell && name === 'v') this.cell.value = '';
    else if (this.cell && name === 'f') this.cell.formula = '';
    else this.inline.open(name, parent);
  }

  /** The events of a cell's three elements would take most of a load's time. */
  takeChildren(text: string, start: number, parent: string | undefined): number {
    if (parent !== 'row') return start;
    let end = (PLAIN_CELL.lastIndex = start);
    for (let found; (found = PLAIN_CELL.exec(text)); end = PLAIN_CELL.lastIndex) {
      const { 1: letters = '', 2: style = found[4], 3: type, 5: value, 6: inline = '' } = found;
      this.moveTo(columnOf(letters));
      this.grow((value ?? inline).length);
      const cell = this.valueOf(type, style, value, unescapeText(inline));
      if (cell?.text) this.row.cells[this.column] = cell;
    }
    return end;
  }

  text(text: string, element: string | undefined): void {
    const { cell } = this;
    if (!cell) return;
    this.grow(text.length);
    if (element === 'v') cell.value = (cell.value ?? '') + text;
    else if (element === 'f') cell.formula = (cell.formula ?? '') + text;
    else this.inline.add(text, element);
  }

  close(name: string): void {
    const { cell, row } = this;
    if (name === 'c' && cell) {
      const found = this.valueOf(cell.attributes.t, cell.attributes.s, cell.value, this.inline.take());
      const { formula } = cell;
      if (found && formula !== undefined) found.formula = formula;
      if (found?.text) row.cells[this.column] = found;
      else if (!found && formula !== undefined)
        row.cells[this.column] = { text: `=${formula}`, formula, lacksResult: true };
      this.cell = undefined;
    } else if (name === 'row') {
      // The empty cells before a value are not in the file.
      this.lookups.expansion?.add(row.cells.length);
      if (row.cells.some((each) => each && !isBlank(each.text))) this.take(row);
    }
  }

  private moveTo(column: number): void {
    if (column < 0 || column >= MAX_SHEET_COLUMNS) throw this.damaged('a cell is outside the sheet');
    this.column = column;
  }

  private valueOf(
    type: string | undefined,
    style: string | undefined,
    value: string | undefined,
    inline: string,
  ): SheetCell | undefined {
    const { strings, formats, is1904 } = this.lookups;
    if (inline !== '') return { text: inline };
    if (type === 'str' || type === 'inlineStr') return value === undefined ? undefined : { text: unescapeText(value) };
    const written = value?.trim();
    if (!written) return undefined;
    if (type === 'b') return { text: written === '0' || written === 'false' ? 'FALSE' : 'TRUE' };
    if (type === 'e') return { text: written };
    const format = formats[Number(style ?? 0)];
    if (type !== 's') return type === 'd' ? isoCell(written, format) : numberCell(written, format, is1904);
    const text = strings.at(Number(written));
    if (text === undefined)
      throw this.damaged(`the cell in column ${columnLetters(this.column)} refers to a text that is missing`);
    this.grow(text.length);
    return { text };
  }

  private damaged(cause: string): Error {
    return damagedError(this.file, cause, this.row.number);
  }

  private grow(characters: number): void {
    if ((this.rowSize += characters) > MAX_ROW_BYTES) throw fileError(this.file, this.row.number, ROW_TOO_LONG);
    this.lookups.expansion?.add(characters);
  }
}

/** A search finds things in a sheet many times faster than a second parse would. A match has at most 200 characters. */
export async function* matchesIn(sheet: XmlPart, pattern: RegExp): AsyncGenerator<RegExpExecArray[]> {
  let tail = '';
  for await (const chunk of sheet.text()) {
    const text = tail + chunk;
    yield [...text.matchAll(pattern)].filter((match) => match.index + match[0].length > tail.length);
    tail = text.slice(-200);
  }
}

/** The rows, up to `lastRow`, in which a cell that is merged over several columns starts. */
export async function mergedRows(sheet: XmlPart, lastRow: number): Promise<Set<number>> {
  const rows = new Set<number>();
  for await (const found of matchesIn(sheet, /mergeCell\s+ref=["']([A-Z]{1,3})(\d{1,7}):([A-Z]{1,3})\d/g))
    for (const [, from, row, to] of found) if (from !== to && Number(row) <= lastRow) rows.add(Number(row));
  return rows;
}
