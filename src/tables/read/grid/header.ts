import { inWords, type Suggestion } from '../../../core/model/suggestion.js';
import type { ReadSettings } from '../../../core/model/tableSettings.js';
import { quoteCell } from '../../../core/util/cells.js';
import { count } from '../../../core/util/text.js';
import { columnKey } from '../../spec/readSettings.js';
import { fileError, suggesting, unitOf, withColumns } from '../messages.js';
import type { LocalFile } from '../rows.js';
import {
  filledIn,
  hasNames,
  isAddress,
  isBlank,
  isComment,
  isPlaceholder,
  isSetApart,
  isText,
  isValue,
  isYear,
  widthOf,
  type GridRow,
} from './cells.js';
import { isFooterText } from './labels.js';

// Which of the first rows is the header, where no known names show it. A row of data that is taken for a title or for
// the header would be lost in silence, so only what cannot be a table is passed over. Any doubt is a refusal.

/** When it is right, and what to set. */
type Way = [string, Suggestion['settings']];

const MAX_TITLE_ROWS = 20;
/** Words that end the name of a column far more often than a value. They decide where no column has values. */
const COLUMN_WORD =
  /(^|[^a-z])(id|no|nr|number|code|sku|key|name|description|type|field|column|status|category|date|e?mail|phone|address|city|country|region|department|amount|price|qty|quantity|value)\W*$/i;

const LABEL_WORD = /^(date|currency|period|account|supplier|created|generated)\W*$/i;

export const shareOfColumnWords = (row: GridRow): number =>
  row.cells.filter((cell) => COLUMN_WORD.test(cell.slice(-40))).length / widthOf(row);

/** A mail address or an account number, which would end up in the ledger as the name of a column. */
const isPersonal = (cell: string): boolean =>
  /^\s*([^\s@]+@[^\s@]+\.[a-z]{2,}|[A-Z]{2}\d\d ?[A-Z\d]{4}( ?[A-Z\d]){7,26})\s*$/.test(cell.slice(0, 300));

const shapeOf = (cell = ''): string => cell.trim().replace(/^[-+]/, '').replace(/\d+/g, '0');

/** The rows under the one at `index`, down to the next that is set apart. */
function blockUnder(rows: readonly GridRow[], index: number): GridRow[] {
  const below = rows.slice(index + 1);
  const end = below.findIndex((row, at) => at > 0 && isSetApart(row, below[at - 1]));
  return end < 0 ? below : below.slice(0, end);
}

/** Whether the row has a word above a column of values. `isLoose` also takes a column of codes, or one with gaps. */
function namesValues({ cells }: GridRow, below: readonly GridRow[], isLoose = false): boolean {
  return cells.some((name, column) => {
    const all = below.slice(0, 10).map((row) => row.cells[column] ?? '');
    const judged = isLoose ? all.filter((cell) => !isPlaceholder(cell)) : all;
    const isUnlike = (cell: string) => isValue(cell) || (isLoose && /\d/.test(cell) && !/\d/.test(name));
    return isText(name) && judged.length > 0 && judged.every(isUnlike);
  });
}

/** Whether anything but its place shows that the row at `index` is a header. */
export function isEvidentHeader(rows: readonly GridRow[], index: number): boolean {
  const row = rows[index];
  return !!row && (shareOfColumnWords(row) >= 0.5 || namesValues(row, blockUnder(rows, index), true));
}

/** Whether it is a sentence with commas in it, above a row that has no space after its separators. */
const isSentence = (row: GridRow, next?: GridRow): boolean =>
  widthOf(row) > 1 &&
  filledIn(row).every((cell, at) => at === 0 || /^ \S/.test(cell)) &&
  !next?.cells[1]?.startsWith(' ');

/** A header can have a space after its commas too. A title that is as wide has several words, and no column's name. */
const isWordedAsTitle = (row: GridRow, next: GridRow): boolean =>
  widthOf(row) !== widthOf(next) ||
  (/\S \S/.test(row.cells.join('\n')) && shareOfColumnWords(row) === 0 && shareOfColumnWords(next) > 0);

/** Whether the row at `index` looks more like the header than the one at `topIndex` above it. */
function isBetterHeader(rows: readonly GridRow[], index: number, topIndex: number): boolean {
  const [top, row, below] = [rows[topIndex], rows[index], blockUnder(rows, index)];
  if (
    !top ||
    !row ||
    below.length === 0 ||
    !hasNames(row) ||
    isFooterText(row.cells[0]) ||
    new Set(filledIn(row).map(columnKey)).size < 2
  )
    return false;
  if (filledIn(row).every((cell, column) => columnKey(cell) === columnKey(top.cells[column] ?? ''))) return false;
  const [share, topShare] = [shareOfColumnWords(row), shareOfColumnWords(top)];
  const isTopEvident = isEvidentHeader(rows, topIndex);
  if (isSetApart(row, below[0])) {
    const startsAnew = namesValues(row, below, true) || namesValues(row, rows.slice(topIndex + 1, index));
    const isUnderLabels = rows.slice(topIndex + 1, index).some(({ cells }) => LABEL_WORD.test(cells[0] ?? ''));
    return startsAnew || isUnderLabels || widthOf(row) > widthOf(top) || share > topShare || !isTopEvident;
  }
  if (widthOf(below[0] ?? row) > widthOf(row)) return false;
  if (share === 1 && topShare === 0) return true;
  if (index > topIndex + 1) return share > topShare && namesValues(row, below, true);
  if (isSentence(top, row) && (share > topShare || (!isTopEvident && /\S \S/.test(top.cells.join('\n'))))) return true;
  const isMarked = top.cells[0]?.startsWith('# ') || top.cells.slice(1, widthOf(row)).some(isBlank);
  return namesValues(row, below) && (isMarked || below.length > 1 || isSentence(top, row));
}

/** The index of the widest row, up to `last`, that looks more like the header than the one at `topIndex`. */
function betterHeader(rows: readonly GridRow[], topIndex: number, last: number): number | undefined {
  const better = rows
    .slice(0, last + 1)
    .filter((_, index) => index > topIndex && isBetterHeader(rows, index, topIndex));
  const widest = better.toSorted((a, b) => widthOf(a) - widthOf(b)).at(-1);
  return widest && rows.indexOf(widest);
}

/** The number of rows at the top that are merged, or that are one line of text with separators in it. */
function markedTitles(rows: readonly GridRow[]): number {
  const [first, next] = rows;
  if (first && next && isSentence(first, next) && isBetterHeader(rows, 1, 0))
    return widthOf(first) > widthOf(next) || (isEvidentHeader(rows, 1) && isWordedAsTitle(first, next)) ? 1 : 0;
  const isWider = first && next && first.cells.length > next.cells.length && !isEvidentHeader(rows, 0);
  if (isWider && isBetterHeader(rows, 1, 0) && isEvidentHeader(rows, 1)) return 1;
  return Math.max(
    rows.findIndex(({ role }) => role !== 'title'),
    0,
  );
}

/** The number of rows at the top that are marked as titles, or are narrower than the table and look like one. */
function titleLength(rows: readonly GridRow[]): number {
  const marked = markedTitles(rows);
  const length = rows.findIndex((row, index) => {
    const mayBeTitle = filledIn(row).length === 1 || isComment(row) || isSetApart(rows[index + 1], rows[index + 2]);
    return index >= marked && (!mayBeTitle || rows.slice(index + 1).every((later) => widthOf(later) <= widthOf(row)));
  });
  // Labels such as `Supplier:,Acme` are as wide as a table of two columns.
  const labels = rows.findIndex(({ cells }) => !/:\s*$/.test(cells[0] ?? '') || /:\s*$/.test(cells[1] ?? ''));
  const longest = labels > 0 && isSetApart(rows[labels], rows[labels + 1]) ? Math.max(length, labels) : length;
  return longest > MAX_TITLE_ROWS ? 0 : longest;
}

/** The index of the header. SkipFirstRows can count rows above the header and below it. */
export function likelyHeader(file: LocalFile, rows: readonly GridRow[], settings: ReadSettings): number {
  const { skipFirstRows = 0, headerRows = 1 } = settings;
  // The upper row of such a header looks like a title.
  if (headerRows > 1) return skipFirstRows;
  const titles = titleLength(rows);
  const [upper, lower] = [rows[titles], rows[skipFirstRows]];
  if (skipFirstRows <= titles || !upper || !lower) return titles;
  if (isSetApart(lower, rows[skipFirstRows + 1])) return skipFirstRows;
  const hasColumnWords = shareOfColumnWords(upper) === 1 && shareOfColumnWords(lower) === 0;
  const better = betterHeader(rows, titles, skipFirstRows);
  if (better !== undefined && (better < skipFirstRows || !hasColumnWords)) return better;
  if (hasColumnWords || !hasNames(lower) || widthOf(lower) < widthOf(rows[skipFirstRows + 1] ?? upper)) return titles;
  if (!hasNames(upper) || upper.cells.length !== lower.cells.length) return skipFirstRows;
  const cause = `With SkipFirstRows: ${skipFirstRows}, the header could be this ${unitOf(file)} or ${unitOf(file)} ${upper.line}.`;
  const ways = [lower, upper].map((row) => ({
    settings: { Columns: filledIn(row).map((name) => name.trim()) },
    quotesCells: 'Columns',
  }));
  throw suggesting(fileError(file, lower.line, `${cause} List the Columns, or use SkipRows instead.`), ...ways);
}

/** Whether the rows above the header cannot be the real header and data with empty cells at their ends. */
function isCertainTitle(titles: readonly GridRow[], header: GridRow, below: readonly GridRow[]): boolean {
  if (header.cells.some(isAddress)) return false;
  if (header.followsEmptyRow && below.length > 0) return true;
  if (header.cells.some(isValue)) return false;
  if (titles[0]?.cells[0]?.startsWith('#') || titles.every(isComment)) return true;
  const isPadded = titles.every(({ cells }) => cells.length >= widthOf(header));
  const titleWidth = Math.max(...titles.map(widthOf));
  const isFarWider = widthOf(header) > titleWidth + 1 && below.every((row) => widthOf(row) > titleWidth);
  return namesValues(header, below.slice(0, 1))
    ? !isPadded || titles.length === 1 || isFarWider
    : isPadded && isFarWider && below.length > 0;
}

/** `isWhole` says that the file has no other rows. */
export function refuseDoubtfulHeader(
  file: LocalFile,
  { rows, isWhole }: { rows: readonly GridRow[]; isWhole: boolean },
  header: GridRow,
  { skipFirstRows, headerRows = 1 }: ReadSettings,
): void {
  const [index, unit, marked] = [rows.indexOf(header), unitOf(file), markedTitles(rows)];
  const [top = header, next] = [rows[marked], rows[index + 1]];
  function refuse(row: GridRow, cause: string, ways: Way[]): never {
    const hints = ways.map(([when, settings]) => `If ${when}, set ${inWords({ settings })}.`).join(' ');
    const message = `${cause} ${hints} List the Columns if the number of ${unit}s above the header varies.`;
    throw suggesting(fileError(file, row.line, message), ...ways.map(([, settings]) => ({ settings })));
  }
  const startsAt = (at: number): Way => ['the table starts here', { SkipFirstRows: at }];
  const value = header.cells.find((cell, at) =>
    isValue(cell) ? at === 0 || (!isYear(cell) && shapeOf(cell) === shapeOf(next?.cells[at])) : isPersonal(cell),
  );
  // Without a header, no title is passed over unasked.
  const noHeader = { ...(index > (skipFirstRows ?? 0) && { SkipFirstRows: index }), Header: false };
  const isCounted = index <= Math.max(skipFirstRows ?? 0, marked);
  if (!isCounted && !isCertainTitle(rows.slice(marked, index), header, rows.slice(index + 1))) {
    const cause = `It has ${count(widthOf(header), 'cell')} where ${unit} ${top.line} has ${widthOf(top)}`;
    const way: Way = value === undefined ? startsAt(index) : ['the data starts here', noHeader];
    refuse(header, `${cause}: either that ${unit} is a title, or this one has too many.`, [way]);
  }
  if (skipFirstRows === undefined && headerRows === 1 && next) {
    const isNamesOrTitle = index === 0 && widthOf(header) === 1 && rows[2] && isSetApart(next, rows[2]);
    const at = betterHeader(rows, index, rows.length) ?? (isNamesOrTitle ? 1 : -1);
    const [better, ways] = [rows[at], [startsAt(at)]];
    if (better?.followsEmptyRow && isWhole && at > index + 1 && isEvidentHeader(rows, index)) {
      const isSmaller = widthOf(better) <= widthOf(header) && rows.length - at < at - index;
      ways.splice(isSmaller ? 0 : 1, 0, [`the table ends above this ${unit}`, { SkipLastRows: rows.length - at }]);
    } else if (!better?.followsEmptyRow || !namesValues(better, blockUnder(rows, at)))
      ways.push([`this ${unit} is data`, { SkipFirstRows: 0 }]);
    if (better) refuse(better, `This looks like the header, and ${unit} ${header.line} like a title.`, ways);
  }
  if (value === undefined) return;
  const cause = `The header ${value === header.cells[0] ? 'starts with' : 'has'} ${quoteCell(value)}, which looks like a value.`;
  const hint = `If the file has no header, set ${inWords({ settings: noHeader })}. Otherwise, list its Columns.`;
  const error = withColumns(fileError(file, header.line, `${cause} ${hint}`), header.cells);
  throw suggesting(error, { settings: noHeader }, { settings: { Columns: filledIn(header) }, quotesCells: 'Columns' });
}

/** A header that was found by its names may be a repeated one, in a file that lacks the first. */
export function refuseDataAbove(
  file: LocalFile,
  rows: readonly GridRow[],
  header: GridRow,
  { skipFirstRows = 0 }: ReadSettings,
): void {
  const index = rows.indexOf(header);
  const kindsOf = (row: GridRow) => row.cells.slice(0, widthOf(row)).map(isValue).join();
  const next = rows[index + 1];
  if (!next?.cells.some(isValue) || header.followsEmptyRow) return;
  const data = rows.slice(skipFirstRows, index).find((row) => !isComment(row) && kindsOf(row) === kindsOf(next));
  if (!data) return;
  const skip = { settings: { SkipFirstRows: index } };
  const cause = `This looks like data, but it is above the header on ${unitOf(file)} ${header.line}.`;
  throw suggesting(fileError(file, data.line, `${cause} If it is a title, set ${inWords(skip)}.`), skip);
}
