export interface LocalFile {
  /** Used in messages, and to detect the file type from its extension. */
  name: string;
  path: string;
}

export interface NumberedFile extends LocalFile {
  /** The zero-based index among the files of the load. */
  position: number;
}

export interface Column {
  name: string;
  /** The DuckDB name of the type. It always has a Delta equivalent. */
  type: string;
}

/** An extra INTEGER column: the zero-based position of the row's file. */
export const FILE_POSITION = '_landfall_file';

/** The rows of some files, as one relation. */
export interface Rows {
  /** A SELECT of `columns` and `FILE_POSITION`. */
  sql: string;
  /** Empty if no file has a column. There are then no rows. */
  columns: Column[];
  /** For each file, the names of the columns that it contains. */
  fileColumns: string[][];
}

export interface ReadCounts {
  /** The number of records in the files, including dropped ones. */
  read: number;
  droppedForNullKey: number;
  droppedAsCorrupt: number;
  /** Describes the dates that became null because they did not match the pattern. */
  nullDates?: string;
  /** Warnings about data that was loaded unchanged but may not be what the user intended. */
  warnings?: string[];
}
