import { LoadError } from '../../../core/model/loads.js';
import { inWords } from '../../../core/model/suggestion.js';
import { compilePattern, escapeLiteral } from '../../../core/util/pattern.js';
import { commonPrefix, listSome, quoteValue } from '../../../core/util/text.js';
import { columnKey } from '../../spec/readSettings.js';
import { filledIn, widthOf } from '../grid/cells.js';
import { findTop, type Grid } from '../grid/findTable.js';
import { isEvidentHeader } from '../grid/header.js';
import { fileError, suggesting } from '../messages.js';
import type { ReadContext } from '../readContext.js';
import type { LocalFile } from '../rows.js';
import type { Sheet } from './workbook.js';

export type Worksheet = Required<Sheet>;

const NOTES =
  /^\W*(read ?me|notes?|cover|info(rmation)?|instructions?|about|contents|index|legend|parameters|disclaimer)\b/i;
const MAX_COMPARED_SHEETS = 100;

const worksheets = (sheets: readonly Sheet[]) => sheets.filter((sheet): sheet is Worksheet => sheet.path !== undefined);
const visibleWorksheets = (sheets: readonly Sheet[]) => worksheets(sheets).filter(({ isVisible }) => isVisible);

export function listSheets(sheets: readonly Sheet[]): string {
  const names = sheets.map(
    ({ name, isVisible, path }) =>
      quoteValue(name) + (path === undefined ? ' (a chart)' : isVisible ? '' : ' (hidden)'),
  );
  return names.length > 20 ? listSome(names, String) : names.join(', ') || 'none';
}

/** A plain name that is missing must not match a part of another, so a pattern needs a sign of being one. */
function matcherOf(wanted: string): RegExp | undefined {
  try {
    return /[$*?[\\^|]/.test(wanted)
      ? compilePattern(wanted.startsWith('(?i)') ? wanted : `(?i)${wanted}`).regex
      : undefined;
  } catch {
    return undefined;
  }
}

/** The sheet of that name, or else the visible one at that position, or else the visible ones that match the pattern. */
export function chooseSheets(file: LocalFile, sheets: readonly Sheet[], wanted: string | undefined): Worksheet[] {
  const keyOf = (name?: string) => name?.trim().normalize().toLowerCase();
  const [all, visible, pattern] = [worksheets(sheets), visibleWorksheets(sheets), matcherOf(wanted ?? '')];
  const one =
    all.find(({ name }) => name === wanted) ??
    all.find(({ name }) => keyOf(name) === keyOf(wanted)) ??
    visible.find((_, index) => String(index + 1) === (wanted ?? '1'));
  const found = one ? [one] : visible.filter(({ name }) => pattern?.test(name));
  if (found.length > 0) return found;
  const lacks = wanted === undefined ? 'visible worksheet' : `worksheet ${quoteValue(wanted)}`;
  const cause = `It has no ${lacks}. It has ${listSheets(sheets)}.`;
  // A name with another date in it will change again.
  const stem = /^\D{3,}(?=\d)/.exec(wanted ?? '')?.[0] ?? '\0';
  const dated = { settings: { Sheet: `^${escapeLiteral(stem)}` } };
  if (visible.filter(({ name }) => name.startsWith(stem)).length === 1)
    throw suggesting(fileError(file, undefined, `${cause} For a name that changes, set ${inWords(dated)}.`), dated);
  const ways = all.map(({ name }) => ({ settings: { Sheet: name } }));
  throw suggesting(fileError(file, undefined, `${cause} Set Sheet to one of them.`), ...ways);
}

/** What the first rows of a sheet show. The higher its rank, the more it looks like the table to load. */
function outlineOf({ settings, catalog }: ReadContext, grid: Grid) {
  const name = grid.file.sheet ?? '';
  const outline = (index: number, isKnown: boolean) => {
    const [top, width] = [grid.rows[index], Math.max(0, ...grid.rows.map(widthOf))];
    const isTable = width > 2 || !grid.isWhole || (isEvidentHeader(grid.rows, index) && grid.rows.length > index + 1);
    const isProse = width === 1 && grid.rows.every(({ text }) => text.trim().includes(' '));
    const rank = !top ? 0 : isKnown ? 4 : isProse ? 1 : (isTable ? 3 : 2) - Number(NOTES.test(name));
    const header = top && settings.header ? filledIn(top).map(columnKey).sort().join() : undefined;
    return { name, rank, header, hasRows: grid.rows.length > index + Number(settings.header) };
  };
  try {
    const { index, isKnown } = findTop(grid, settings, (column) => catalog.isInTable(column));
    return outline(index, isKnown && (catalog.listed.length > 0 || grid.rows[index]?.role !== 'header'));
  } catch (error) {
    if (!(error instanceof LoadError)) throw error;
    return outline(0, false);
  }
}

/** Without `Sheet`, the first sheet is loaded. That is refused if it is a cover, or if its table goes on in another. */
export async function refuseOtherSheets(
  context: ReadContext,
  sheets: readonly Sheet[],
  gridOf: (sheet: Worksheet) => Promise<Grid>,
): Promise<void> {
  const visible = visibleWorksheets(sheets);
  if (visible.length < 2) return;
  const outlines = [];
  for (const sheet of visible.slice(0, MAX_COMPARED_SHEETS)) {
    const grid = await gridOf(sheet);
    outlines.push({ ...outlineOf(context, grid), file: grid.file });
  }
  const [first, best] = [outlines[0], outlines.toSorted((a, b) => b.rank - a.rank)[0]];
  if (!first || !best || best.rank === 0) return;
  const isCover = best.rank > first.rank && (first.rank < 3 || context.catalog.listed.length > 0);
  const main = isCover ? best : first;
  // A sheet that is named like `Export (2)` may have another column, or no header.
  const isContinued = ({ name, header }: typeof main) =>
    main.header === undefined
      ? name.startsWith(main.name)
      : header === main.header || name.replace(/ ?\(\d+\)$/, '') === main.name;
  const names = outlines
    .filter((other) => other === main || (other.hasRows && isContinued(other)))
    .map(({ name }) => name);
  if (!isCover && names.length < 2) return;
  const prefix = names.reduce(commonPrefix).replace(/[\d\s(_-]+$/, '');
  const isOwn =
    prefix !== '' &&
    outlines.every(({ name }) => names.includes(name) || !name.toLowerCase().startsWith(prefix.toLowerCase()));
  const pattern = isOwn ? `^${escapeLiteral(prefix)}` : `^(${names.map(escapeLiteral).join('|')})$`;
  const [other, own] = [
    { settings: { Sheet: names.length > 1 ? pattern : main.name } },
    { settings: { Sheet: first.name } },
  ];
  const cause = !isCover
    ? `The sheet ${quoteValue(names[1] ?? '')} looks like more of the same table.`
    : `It ${first.rank === 0 ? 'is empty' : 'does not look like the table'}, but the sheet ${quoteValue(main.name)} ${first.rank === 0 ? 'is not' : 'does'}.`;
  const hint = `To load ${names.length > 1 ? `the ${names.length} sheets as one table` : 'that sheet'}, set ${inWords(other)}.`;
  const ifOwn = first.rank > 1 ? ` To load only this one, set ${inWords(own)}.` : '';
  throw suggesting(fileError(first.file, undefined, `${cause} ${hint}${ifOwn}`), other, ...(ifOwn ? [own] : []));
}
