import type { LoadError } from '../../../core/model/loads.js';
import { inWords, type Suggestion } from '../../../core/model/suggestion.js';
import type { ReadSettings } from '../../../core/model/tableSettings.js';
import { compilePattern } from '../../../core/util/pattern.js';
import { quoteCell } from '../../../core/util/cells.js';
import { count } from '../../../core/util/text.js';
import { activeColumns, columnKey, MAX_SKIPPED_ROWS, sourceNames } from '../../spec/readSettings.js';
import { fileError, suggesting } from '../messages.js';
import type { LocalFile } from '../rows.js';
import {
  isBlank,
  isComment,
  isPlaceholder,
  isText,
  isUnderline,
  isUnit,
  isValue,
  isYear,
  type GridRow,
} from './cells.js';
import type { TableLayout } from './findTable.js';
import { isFooterText, isHeaderRecord, isTotalWord, isTrailerWord, mayLabelTotal } from './labels.js';
import { RowJudge, SECOND_TABLE, TOTAL, type Verdict } from './rowJudge.js';
import { hasOnlyLabels, skipPattern } from './skipPattern.js';
import { RunningTotals } from './totals.js';
import { UsualCells } from './usualCells.js';

// A total doubles every sum over the table, and units or a trailer add a row that never was. Such rows are refused and
// never dropped, because only a person can be sure. One refusal has the settings for all of them.

/** Of the rows of data against which a suggested pattern is tried. */
const MAX_KEPT_CHARACTERS = 300_000;
/** The rest of a file that is refused anyway would add little to the advice. */
const MAX_ROWS_AFTER_REFUSAL = 50_000;
const MAX_ROWS_UNDER_HEADER = 3;

type Finding = Verdict & { row: GridRow };

/** What a row above the data looks like, if not like the rows `below` it. */
function asPartOfHeader(row: GridRow, below: UsualCells, hasHeader: boolean): string | undefined {
  const { cells } = row;
  if (row.role === 'title') return 'a title';
  if (isUnderline(row)) return 'an underline';
  if (!hasHeader) return isHeaderRecord(cells[0]) && below.isNewRecordType(cells) ? 'a header record' : undefined;
  const lacksFirst = below.isMissing(cells[0], 0);
  const isAboveValues = (cell: string, column: number) =>
    below.isStrayWord(cell, column) ||
    (lacksFirst && (isText(cell) || isYear(cell)) && below.allHave('values', column));
  const isUnits = cells.every((cell, column) => isPlaceholder(cell) || isUnit(cell) || isAboveValues(cell, column));
  const hasUnit = cells.some((cell, column) => isUnit(cell) && isAboveValues(cell, column)) && !cells.some(isValue);
  return cells.length > 1 && (hasUnit || (isUnits && cells.some(isAboveValues)))
    ? 'units, or more of the header'
    : undefined;
}

function addsUp(total: GridRow, rows: readonly GridRow[]): boolean {
  const totals = new RunningTotals();
  for (const { cells } of rows) totals.add(cells);
  const sum = totals.sumIn(total.cells);
  return sum !== undefined && sum.isGrand && sum.terms > 1;
}

/** Finds the rows below the header that are not data. */
export class OtherRows {
  readonly judge: RowJudge;
  private readonly keyPositions: number[];
  private readonly underHeader: Finding[];
  private readonly certain: Finding[] = [];
  /** The rows since the last one that is plainly data. */
  private trailing: Finding[] = [];
  private readonly firstRows: GridRow[] = [];
  private sample?: UsualCells;
  private characters = 0;
  private rowsAfterRefusal = 0;

  constructor(
    private readonly file: LocalFile,
    private readonly layout: TableLayout & { dialect?: { delimiter: string } },
    private readonly settings: ReadSettings,
  ) {
    const keys = activeColumns(settings).filter(({ isPrimaryKey }) => isPrimaryKey && settings.ignoreNullKey);
    this.keyPositions = keys.map((key) =>
      layout.names.findIndex((name) => sourceNames(key).map(columnKey).includes(columnKey(name))),
    );
    this.judge = new RowJudge(layout.names.length, settings.nullValues);
    this.underHeader = this.findUnderHeader();
  }

  /** Whether the file will be refused, whatever follows. */
  get isRefused(): boolean {
    return this.underHeader.length + this.certain.length > 0;
  }

  /** Whether it has read enough of a file that will be refused. */
  get hasEnough(): boolean {
    return this.rowsAfterRefusal > MAX_ROWS_AFTER_REFUSAL;
  }

  /** Takes each row that would be loaded. Returns whether it may turn out not to be data. */
  take(row: GridRow): boolean {
    if (this.isRefused) this.rowsAfterRefusal++;
    if (row.line <= (this.underHeader.at(-1)?.row.line ?? 0)) return true;
    if ((this.characters += row.text.length) < MAX_KEPT_CHARACTERS) this.firstRows.push(row);
    const isData = this.settings.skipLastRows === 0 || this.lacksKey(row);
    const verdict = isData ? undefined : this.judge.judge(row);
    if (verdict?.holds === 'anywhere' && this.certain.length < MAX_SKIPPED_ROWS) this.certain.push({ ...verdict, row });
    if (verdict) this.trailing.push({ ...verdict, row });
    else if (this.trailing.length > 0) this.trailing = [];
    if (this.trailing.length > MAX_SKIPPED_ROWS) this.trailing.splice(1, 1);
    return verdict !== undefined;
  }

  /** Takes each row that a setting leaves out. Returns whether it would have passed for data. */
  takeSkipped(row: GridRow): boolean {
    const { rows, names } = this.layout;
    const sample = (this.sample ??= new UsualCells(
      this.settings.nullValues,
      rows.slice(0, Math.max(rows.length - (this.settings.skipLastRows ?? 0), 1)),
    ));
    const hasWidth = [names.length, rows[0]?.cells.length].includes(row.cells.length);
    if (
      !hasWidth ||
      isComment(row) ||
      (isTotalWord(row.cells[0]) && addsUp(row, rows)) ||
      asPartOfHeader(row, sample, this.layout.header.length > 0) ||
      this.judge.judge(row)
    )
      return false;
    if (row.cells.some((cell, column) => sample.isStrayWord(cell, column))) return false;
    // Without values, nothing tells a footer from data. A pattern, though, is not meant for whole rows of text.
    const isWhole = !row.cells.some((cell, column) => sample.isMissing(cell, column));
    return (
      row.cells.some((cell, column) => isValue(cell) && sample.allHave('values', column)) ||
      (!!row.isSkipped && isWhole)
    );
  }

  /** The rows that are not data, in order, and how many of them end the file. */
  findings(isAtEnd: boolean): { found: Finding[]; last: Finding[] } {
    const { confirmed } = this.judge;
    const isData = ({ holds, row }: Finding) => holds === 'ifConfirmed' && !confirmed.has(row);
    const trailing = isAtEnd ? this.trailing.slice(this.trailing.findLastIndex(isData) + 1) : [];
    const shown = trailing.findIndex(({ holds }) => holds !== 'inFooter');
    // A footer starts at the empty row above the line that shows it to be one.
    const gap = trailing.findLastIndex(({ row }, at) => at <= shown && row.followsEmptyRow);
    const start = gap >= 0 && isFooterText(trailing[shown]?.row.cells[0]) ? gap : shown;
    const last = shown < 0 ? [] : trailing.slice(start);
    const totals = [...confirmed].map((row): Finding => ({ row, what: TOTAL, holds: 'anywhere' }));
    const byRow = new Map([...this.underHeader, ...this.certain, ...totals, ...last].map((each) => [each.row, each]));
    return { found: [...byRow.values()].sort((a, b) => a.row.line - b.row.line), last };
  }

  /** `countedOut` are the rows that SkipLastRows leaves out. They are unknown before the end. */
  refusal(countedOut?: readonly GridRow[]): LoadError | undefined {
    const { found, last } = this.findings(countedOut !== undefined);
    const [first] = found;
    if (!first) return undefined;
    const ways = this.waysOut(found, last, countedOut ?? []);
    const { row, what } = first;
    const shown = quoteCell(row.cells.join(this.layout.dialect?.delimiter));
    const isShort = row.cells.length < this.layout.names.length && !this.settings.allowShortRows;
    const subject = isShort ? `It has ${count(row.cells.length, 'cell')}, and ${shown}` : shown;
    const more =
      found.length > 1 ? ` There ${found.length > 2 ? 'are' : 'is'} ${count(found.length - 1, 'more such row')}.` : '';
    const them = more ? 'them' : 'it';
    const how = ways.map(inWords).join(', or ') || `SkipRows to a pattern for ${them}`;
    const [isAbove, isBelow] = [this.underHeader.length > 0, found.length > this.underHeader.length];
    const keep = { settings: { ...(isAbove && { SkipFirstRows: 0 }), ...(isBelow && { SkipLastRows: 0 }) } };
    // A count of 0 would also load the rows that the present count leaves out.
    const mayKeep = !isShort && !(isAbove && this.settings.skipFirstRows) && !(isBelow && this.settings.skipLastRows);
    const above = what === SECOND_TABLE ? this.firstRows.indexOf(row) : -1;
    const start = { settings: { SkipFirstRows: this.layout.skipped + this.layout.header.length + above } };
    const mayStart = above >= 0 && start.settings.SkipFirstRows <= MAX_SKIPPED_ROWS;
    const ifMeant = mayStart ? ` If the table starts here, set ${inWords(start)}.` : '';
    const message = `${subject} looks like ${what}, not like data.${more} To leave ${them} out, set ${how}.${ifMeant}`;
    const error = fileError(this.file, row.line, mayKeep ? `${message} If it is data, set ${inWords(keep)}.` : message);
    return suggesting(error, ...ways, ...(mayStart ? [start] : []), ...(mayKeep ? [keep] : []));
  }

  /** Counts for the rows at either end and a pattern for those between, and then one pattern for all. */
  private waysOut(found: readonly Finding[], last: readonly Finding[], countedOut: readonly GridRow[]): Suggestion[] {
    const { layout, settings, underHeader } = this;
    const unwanted = new Set(found.map(({ row }) => row));
    const kept = [...layout.header, ...this.firstRows.filter((row) => !unwanted.has(row))];
    const withPattern = (rows: readonly GridRow[], first: Suggestion['settings']): Suggestion[] => {
      const pattern = skipPattern(rows, kept, layout.dialect?.delimiter ?? ',');
      if (pattern === undefined || last.length + countedOut.length >= MAX_SKIPPED_ROWS) return [];
      // SkipRows applies first, so a count must not include the rows that it takes.
      const regex = pattern === '' ? undefined : compilePattern(pattern).regex;
      const left = [...last.map(({ row }) => row), ...countedOut].filter(({ text }) => !regex?.test(text)).length;
      const both = settings.skipRowsSource === undefined ? pattern : `${settings.skipRowsSource}|${pattern}`;
      const counted = left !== (settings.skipLastRows ?? 0) && { SkipLastRows: left || null };
      const quotesCells = hasOnlyLabels(pattern) ? undefined : 'SkipRows';
      return [{ settings: { ...first, ...(regex && { SkipRows: both }), ...counted }, quotesCells }];
    };
    const atEnds = new Set([...underHeader, ...last].map(({ row }) => row));
    const between = [...unwanted].filter((row) => !atEnds.has(row));
    const first = underHeader.length > 0 ? { SkipFirstRows: layout.skipped + underHeader.length } : undefined;
    const areFew = between.length === 0 && unwanted.size <= 2;
    return [...withPattern(between, first ?? {}), ...(areFew ? withPattern([...unwanted], {}) : [])];
  }

  private findUnderHeader(): Finding[] {
    const { rows, header } = this.layout;
    const { skipFirstRows, skipLastRows = 0, nullValues } = this.settings;
    const [top, ...others] = rows;
    if (top && skipFirstRows !== 0 && isTotalWord(top.cells[0]) && addsUp(top, others))
      return [{ row: top, what: TOTAL, holds: 'anywhere' }];
    if (header.length > 0 && rows[0]?.cells.some((cell) => isValue(cell) && !isYear(cell))) return [];
    for (
      let length = Math.min(MAX_ROWS_UNDER_HEADER, rows.length - skipLastRows);
      length > 0 && skipFirstRows !== 0;
      length--
    ) {
      const below = new UsualCells(
        nullValues,
        rows.slice(length, length + 10).filter(({ cells: [first] }) => !isTrailerWord(first) && !mayLabelTotal(first)),
      );
      const found = rows.slice(0, length).flatMap((row): Finding[] => {
        const what = this.lacksKey(row) ? undefined : asPartOfHeader(row, below, header.length > 0);
        return what === undefined ? [] : [{ row, what, holds: 'anywhere' }];
      });
      if (found.length === length) return found;
    }
    return [];
  }

  /** IgnoreNullKey drops such a row anyway. */
  private lacksKey({ cells }: GridRow): boolean {
    return this.keyPositions.some((position) => position >= 0 && isBlank(cells[position]));
  }
}
