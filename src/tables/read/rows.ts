import type { FileBadRows } from '../../core/model/badRows.js';
import type { DateMisfits, FileShape, UnclearTimes } from '../../core/model/profile.js';
import type { Field } from '../delta/types.js';

export interface LocalFile {
  /** That of the landed file. It may have slashes and be too long for a disk, so it is never part of a path. */
  name: string;
  path: string;
  /** Its path in the landed file, if that is a zip file. */
  member?: string;
  /** The sheet that is read, if it is a workbook. */
  sheet?: string;
  isGzipped?: boolean;
  /** A `ConvertScript` wrote it. */
  isConverted?: boolean;
}

/** The name whose extension shows the file's type. */
export const ownName = ({ name, member }: LocalFile): string => member ?? name;

export interface NumberedFile extends LocalFile {
  /** The zero-based index among the files that the load reads, where each member of a zip file is one. */
  position: number;
  /** Added to the numbers of its rows, to tell the sheets of a workbook apart. */
  lineOffset?: number;
}

/** More than any sheet has. */
export const LINES_PER_SHEET = 1e9;

export interface Column {
  name: string;
  /** The DuckDB name of the type. It always has a Delta equivalent. */
  type: string;
}

/** An extra INTEGER column: the zero-based position of the row's landed file. */
export const FILE_POSITION = '_landfall_file';

/** An extra VARCHAR column, on request: where the row is in its landed file, such as `line 7`. */
export const PLACE = '_landfall_place';

/** What the readers need to know of the table that the rows are for. */
export interface ReadTarget {
  fields: readonly Field[];
  /** The columns that decide which rows are replaced, or where a row is stored. */
  keys: readonly string[];
  /** The condition for a row that deletes its key, to which the rules of `Columns` do not apply. */
  deleteWhen?: string;
  /** The rows must have `PLACE`, which takes longer. */
  needsPlaces?: boolean;
}

/** A JSON object with the text of each date in the row that became null. */
export const RESCUED = '_rescued';

/** The rows of some files, as one relation. */
export interface Rows {
  /** A SELECT of `columns` and `FILE_POSITION`. */
  sql: string;
  /** Empty if no file has a column. There are then no rows. */
  columns: Column[];
  /** By the file's position. */
  shapes: FileShape[];
  /** By the file's position: the files that have its content, once it is unpacked. */
  contents?: LocalFile[][];
}

export interface ReadCounts {
  /** The number of records in the files, including bad ones. */
  read: number;
  /** `files` is by position. `sql` is a relation of `FILE_POSITION`, `line`, `column`, `reason` and `raw`. */
  badRows?: { files: FileBadRows[]; sql: string };
  /** Rows that look like data, but were skipped by their position. They do not count as read. */
  skippedDataRows?: number;
  /** The dates that became null, by the file's position. */
  dates?: ReadonlyMap<number, DateMisfits[]>;
  unclearTimes?: readonly UnclearTimes[];
}
