// What cells and rows look like, in a CSV file or a sheet alike.

export interface GridRow {
  cells: string[];
  /** The line on which it starts, or its number in a sheet. */
  line: number;
  /** As SkipRows sees it. */
  text: string;
  /** SkipRows leaves it out. */
  isSkipped?: boolean;
  followsEmptyRow?: boolean;
  /** What a sheet itself says it is: by a merged cell, the range of an Excel table, or a formula. */
  role?: 'title' | 'header' | 'total';
}

/** Old Windows programs end a file with Ctrl-Z. */
export const isBlank = (cell = ''): boolean => cell.trim() === '' || cell === '\x1a';

export const filledIn = ({ cells }: GridRow): string[] => cells.filter((cell) => !isBlank(cell));

/** The number of cells up to the last one that is filled. */
export const widthOf = ({ cells }: GridRow): number => cells.findLastIndex((cell) => !isBlank(cell)) + 1;

/** Whether an empty row sets it apart. That means nothing in a file that has one before every row. */
export const isSetApart = (row?: GridRow, neighbour?: GridRow): boolean =>
  row?.followsEmptyRow === true && !neighbour?.followsEmptyRow;

/** A number, an amount, a date or a time. */
export const isValue = (cell = ''): boolean => /^\s*[-+−(\p{Sc}]{0,3} ?\d[\d\s.,:/T-]*[%)\p{Sc}]{0,2}$/u.test(cell);

/** Years are common as column names. Other values are not. */
export const isYear = (cell = ''): boolean => /^\s*(19|20)\d\d\s*$/.test(cell);

/** A unit or a type, such as `EUR`, `[kg]` or `int`. */
export const isUnit = (cell: string): boolean =>
  /^(\[.+\]|\(.+\)|[%$€£]|EUR|USD|GBP|CHF|kg|(big)?int(eger)?|decimal|float|double|string|n?varchar.*)$/.test(
    cell.trim(),
  );

/** What people write where they have no value. */
export const isPlaceholder = (cell = ''): boolean =>
  /^(null|none|nan|n\/?a|#n\/a|\\N|-|\?|unknown)?$/i.test(cell.trim());

export const isText = (cell = ''): boolean =>
  /\p{L}/u.test(cell) && !isValue(cell) && !isPlaceholder(cell) && !isUnit(cell);

export const isAddress = (cell: string): boolean => /\w@\w|:\/\//.test(cell);

export const isComment = (row: GridRow): boolean => /^#|:\s*$/.test(filledIn(row)[0] ?? '');

export function isUnderline(row: GridRow): boolean {
  const filled = filledIn(row);
  return filled.every((cell) => /^[-=_+\s]+$/.test(cell)) && /[-=_]{2}/.test(filled.join());
}

/** Whether its cells could be the names of columns. */
export function hasNames(row: GridRow): boolean {
  const cells = row.cells.slice(0, widthOf(row));
  return cells.some(isText) && cells.every((cell) => isYear(cell) || (isText(cell) && !isAddress(cell)));
}
