import { isBlank, type CsvRecord } from './csvRecords.js';

// What cells and rows look like. The rules that find the header and the rows that are not data share these.

/** The number of cells up to the last one that is filled. */
export const widthOf = ({ cells }: CsvRecord): number => cells.findLastIndex((cell) => !isBlank(cell)) + 1;

/** A number, a date or a time. */
export const isValue = (cell = ''): boolean => /^\s*[-+]?\d[\d\s.,:/T-]*$/.test(cell);

/** A unit or a type, such as `EUR`, `[kg]` or `int`. */
export const isUnit = (cell: string): boolean =>
  /^(\[.+\]|\(.+\)|[%$€£]|EUR|USD|GBP|CHF|kg|(big)?int(eger)?|decimal|float|double|string|n?varchar.*)$/.test(
    cell.trim(),
  );

/** Whether there is an empty row between two rows. */
export const hasGap = (row?: CsvRecord, next?: CsvRecord): boolean => !!row && !!next && next.start > row.end;

/** What people write where they have no value. */
export const isPlaceholder = (cell: string): boolean =>
  /^(null|none|nan|n\/?a|#n\/a|\\N|-|\?|unknown)?$/i.test(cell.trim());
