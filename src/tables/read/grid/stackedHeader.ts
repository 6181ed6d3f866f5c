import { inWords } from '../../../core/model/suggestion.js';
import type { ReadSettings } from '../../../core/model/tableSettings.js';
import { fileError, suggesting, unitOf } from '../messages.js';
import type { LocalFile } from '../rows.js';
import { filledIn, hasNames, isBlank, isText, isUnit, isValue, widthOf, type GridRow } from './cells.js';
import { shareOfColumnWords } from './header.js';
import { UsualCells } from './usualCells.js';

// A header of several rows, in which a name such as `Travel` spans the columns `Air` and `Rail`.

/** For each column, its names from the top down. */
export function joinedNames([top, ...lower]: readonly GridRow[]): string[] {
  if (!top || lower.length === 0) return top?.cells ?? [];
  const below = joinedNames(lower);
  let spanning = '';
  return Array.from({ length: Math.max(top.cells.length, below.length) }, (_, column) => {
    const [own = '', under = ''] = [top.cells[column]?.trim(), below[column]?.trim()];
    const name = own || (under && spanning);
    spanning = under && name;
    return name === under ? name : `${name} ${under}`.trim();
  });
}

/** Whether `lower` gives names to the columns that one name of `upper` spans. */
function continuesHeader(upper: GridRow, lower: GridRow, below: UsualCells): boolean {
  const isSpanned = (column: number) =>
    column > upper.cells.findIndex((cell) => !isBlank(cell)) &&
    (isBlank(upper.cells[column]) || upper.cells[column] === upper.cells[column - 1]);
  const isNamed = (column: number) => !isBlank(lower.cells[column]);
  if (!lower.cells.some((_, column) => isSpanned(column) && isNamed(column) && isNamed(column - 1))) return false;
  const isLeftOpen = (name: string, column: number) =>
    !isBlank(name) && (name === lower.cells[column] || below.isMissing(lower.cells[column], column));
  const isAboveValues = (cell: string, column: number) =>
    isSpanned(column) && (isText(cell) || isUnit(cell)) && below.allHave('values', column);
  if (lower.cells.some(isValue)) return isLeftOpen(upper.cells[0] ?? '', 0);
  const hasColumnWords = hasNames(lower) && shareOfColumnWords(lower) >= 0.5;
  return hasColumnWords || upper.cells.some(isLeftOpen) || lower.cells.some(isAboveValues);
}

/** The row under the header would be loaded as data. */
export function refuseStackedHeader(
  file: LocalFile,
  rows: readonly GridRow[],
  index: number,
  { headerRows = 1, skipFirstRows = Infinity, nullValues }: ReadSettings,
): void {
  const [upper, lower, ...rest] = rows.slice(index + headerRows - 1);
  const isSettled = skipFirstRows === 0 || (skipFirstRows > index && skipFirstRows < Infinity);
  if (!upper || !lower || rest.length === 0 || isSettled || lower.followsEmptyRow) return;
  if (filledIn(upper).length < 2 && widthOf(upper) < widthOf(lower)) return;
  if (!continuesHeader(upper, lower, new UsualCells(nullValues, rest))) return;
  const join = { settings: { HeaderRows: headerRows + 1, ...(index > 0 && { SkipFirstRows: index }) } };
  const cause = `This looks like the header too, with names under those of ${unitOf(file)} ${upper.line}.`;
  const mayBeData = widthOf(lower) <= widthOf(upper);
  const hint = `To join them, set ${inWords(join)}.${mayBeData ? ' If it is data, set SkipFirstRows: 0.' : ''}`;
  throw suggesting(
    fileError(file, lower.line, `${cause} ${hint}`),
    join,
    ...(mayBeData ? [{ settings: { SkipFirstRows: 0 } }] : []),
  );
}
