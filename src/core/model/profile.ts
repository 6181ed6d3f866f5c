import type { FileBadRows } from './badRows.js';
import type { Suggestion } from './suggestion.js';
import type { ValueProfile } from './valueProfile.js';

/** What reading a file showed, before any value was converted. */
export interface FileShape {
  /** The table's names for the loaded columns that the file has. */
  columns: string[];
  /** The file's own names for all its columns, and those of them that `Columns` leaves out without saying so. */
  names?: string[];
  unlisted?: string[];
  /** The listed columns that a CSV file, a sheet or a Parquet file lacks, each with all its names. */
  lacks?: { name: string; sourceNames: readonly string[] }[];
  /** What the reader has found out by itself. */
  detected?: { delimiter?: string; sheet?: string; rowTag?: string; titleRows?: number };
  /** Those of the loaded columns that come from its path. */
  fromPath?: string[];
  /** JSON and XML: the columns that every record has. */
  inEveryRecord?: string[];
  /** JSON and XML: no record has a value. */
  isAllNull?: boolean;
  /** Set only for a format in which a file that was cut off can still be valid. */
  endsWithLineBreak?: boolean;
  /** Its last row looks cut off. */
  hasOddEnd?: boolean;
  /** It has no bytes to speak of, which its format does not allow. */
  blankFormat?: string;
  /** XML: the elements and attributes outside the rows that hold something, each with its value unless that is a number. */
  envelope?: string[];
  /** XML: it has no row element. */
  lacksRowElement?: boolean;
  /** Zip: a member with no content, beside others that have some. */
  emptyMember?: string;
}

/** The values of one column in one file that its date pattern does not match. */
export interface DateMisfits {
  column: string;
  pattern: string;
  example: string;
  /** Where in the file that is, such as `line 7`. */
  where?: string;
  fits: number;
  misfits: number;
  /** The misfits that match with day and month swapped. */
  swappedFits: number;
  /** The values that match only as the pattern is written. */
  swappedMisfits: number;
  /** The patterns that fit better. Where there are several, the values do not show which is right. */
  suggestions?: Suggestion[];
}

/** The local times of one column in one file that occur twice or never, because the clock changes. */
export interface UnclearTimes {
  /** The position of the landed file. */
  file: number;
  column: string;
  zone: string;
  example: string;
  where?: string;
  values: number;
}

export interface FileProfile extends FileShape {
  name: string;
  /** Of its unpacked content. Both are set where the `Duplicate` check needs them. */
  md5?: string;
  size?: number;
  /** Equal for the same rows in any order. Set where the `Duplicate` check needs it. */
  rowsDigest?: string;
  /** These two are of its delivery, and are set for the first file of that. */
  values?: ValueProfile;
  /** All its rows delete their keys, so it needs no other column. */
  onlyDeletes?: boolean;
  /** Says which primary key is repeated, with its cells marked. */
  repeatedKey?: string;
  /** Without those that were dropped. */
  rows: number;
  /** Those of them that are dropped for a repeated key. */
  repeatedKeys?: number;
  /** The table's rows that it replaces as a correction. */
  replaces: number;
  dates: DateMisfits[];
  /** Set if any file of the load has bad rows. */
  badRows?: FileBadRows;
  /** The rows that it shares with those it replaces. Counted only where the `Correction` check needs it. */
  shares?: number;
  /** A file in the table whose name sorts later, and which has a different row for one of the same keys. */
  contradicts?: string;
  /** It starts with all the content of the last file of its name. */
  extendsLast?: boolean;
}

/** The table before a load. */
export interface TableProfile {
  /** Without those that Landfall adds. */
  columns: string[];
  hasRows: boolean;
  /** From the statistics of the last load's data. It stands in for the last delivery if none is on record. */
  lastLoad?: { rows: number; filledColumns: string[]; fullColumns: string[] };
}

/** What a load would do, which the delivery checks judge before it is committed. */
export interface LoadProfile {
  table: TableProfile;
  files: FileProfile[];
  /** The records in all files, including dropped ones. */
  records: number;
  /** The columns that `Columns` selects, if it leaves the others out. */
  listed?: string[];
}
