import type { NamePattern } from '../util/pattern.js';
import type { BadRowLimit } from './badRows.js';
import type { ReadTools } from './readTools.js';

export type TableMode = 'overwrite' | 'append' | 'merge' | 'snapshot';

/** How new rows join those that a table has. Column names are as the user wrote them. */
export interface WriteSettings {
  mode: TableMode;
  /** Unset, the table stays partitioned as it is. */
  partitionBy?: readonly string[];
  mergeCondition?: string;
  /** Those that the data has are the key of a merge. Unset, the primary key is. */
  upsertKeys?: readonly string[];
  snapshotKeys?: readonly string[];
  primaryKey?: readonly string[];
  /** Of the rows of one delivery that have the same key, keep the last. */
  keepsOnePerKey?: boolean;
  /** In a merge, a file replaces the rows without a key that an earlier file of its name gave. */
  correctsKeylessRows?: boolean;
  /** In a merge, the column whose highest value wins for each key. */
  sequenceBy?: string;
  /** In a merge, the SQL condition for a row that deletes its key. */
  deleteWhen?: string;
  /** A column that numbers the rows. A row keeps its number when a merge updates it. */
  identityColumn?: string;
}

/** Where an object's rows go, and how. */
export interface TableSettings extends WriteSettings {
  /** Its folder under `Tables/`. The loader gets the real one, which may be in a schema. */
  name: string;
  /** `TableSchema`. Empty for none, and unset where the lakehouse decides. */
  schema?: string;
  /** The derived name with the characters that Fabric does not take, under which the table may exist. */
  rawName?: string;
  read: ReadSettings;
  /** `Mode` is not set, so it follows `PullMode`. */
  isModeImplied?: boolean;
  /** An incremental file with a known name is a new delivery, and not a correction. */
  appendsSameName?: boolean;
  /** `OnSameName` is not set, so the checks look for signs that the default is wrong. */
  isSameNameImplied?: boolean;
  /** `SourceOrder` is set, so it also orders the files of different pulls. */
  keepsSourceOrder?: boolean;
  /** The key of its history table, if that is kept. */
  historyKey?: readonly string[];
  /** `KeepHistory` is false, so a history table that is left behind is not reported. */
  isHistoryOff?: boolean;
  memoryMB?: number;
  /** Infinity or unset when replaced data files are kept. */
  vacuumMs?: number;
}

/** The settings that decide which rows a file replaces. The ledger stores them: add to them, never change them. */
export type LoadSettings = WriteSettings & Pick<TableSettings, 'appendsSameName' | 'keepsSourceOrder'>;

export const FILE_TYPES = ['csv', 'json', 'xml', 'parquet', 'xlsx', 'zip'] as const;
export type FileFormat = (typeof FILE_TYPES)[number];

/** Named as Delta names them. */
export type ColumnType =
  | 'string'
  | 'boolean'
  | 'byte'
  | 'short'
  | 'integer'
  | 'long'
  | 'float'
  | 'double'
  | `decimal(${number},${number})`
  | 'date'
  | 'timestamp'
  | 'binary';

export interface ColumnSettings {
  /** As the file names it. */
  source: string;
  /** Its other names in files. */
  aliases?: readonly string[];
  /** Its name in the table. Unset: `source`. */
  target?: string;
  /** Unset: text, or in Parquet the type that the file has. */
  type?: ColumnType;
  isPrimaryKey: boolean;
  /** An inactive column is not loaded, but it has a position in a file without a header. */
  isInactive?: boolean;
  /** A row that breaks one of these is bad. A bound is a number with a point, or a date or time in ISO 8601. */
  isRequired?: boolean;
  min?: string;
  max?: string;
  allowedValues?: readonly string[];
  /** These override the file's settings of the same names. */
  dateFormat?: string;
  nullValues?: readonly string[];
  trueValues?: readonly string[];
  falseValues?: readonly string[];
}

/** How a landed file becomes rows. The ledger stores these too. */
export interface ReadSettings {
  /** Set for a load, and not stored: an old delivery is read with today's keys. */
  tools?: ReadTools;
  /** The name of the script whose output is read in place of the file. */
  convertScript?: string;
  /** Unset: by each file's extension. */
  fileType?: FileFormat;
  /** A name, a position or a pattern. Unset: the first visible sheet of a workbook. */
  sheet?: string;
  /** Unset: all the data files in a zip file. */
  memberFilter?: NamePattern;
  /** A pattern for a file's name, with the names of its groups, which become columns. */
  pathColumns?: NamePattern & { groups: readonly string[] };
  /** Unset: by each file's extension and header. */
  delimiter?: string;
  header: boolean;
  /** Unset: one. */
  headerRows?: number;
  allowShortRows?: boolean;
  /** Unset: a quoted cell may have line breaks, unless its lines look like rows. */
  multiline?: boolean;
  /** Empty if cells are never quoted. */
  quote: string;
  escape: string;
  skipRows?: RegExp;
  /** `skipRows` as it is written, for advice that adds to it. */
  skipRowsSource?: string;
  /** 0 says that the first or last row is data, whatever it looks like. */
  skipFirstRows?: number;
  skipLastRows?: number;
  nullValues: readonly string[];
  /** Beside the usual words. An empty text stands for an empty cell. */
  trueValues?: readonly string[];
  falseValues?: readonly string[];
  /** Unset: a point, but `1,234` could then be either. */
  decimal?: '.' | ',';
  /** A byte order mark overrides it. Unset: by an XML declaration, or else UTF-8. */
  encoding?: string;
  /** A pattern in Spark's syntax, `epoch_seconds` or `epoch_millis`. */
  dateFormat: string;
  /** The zone of a time that has none. Unset: UTC, and a time that is read as a date gives the day as written. */
  timeZone?: string;
  onNullDate: 'continue' | 'stop' | 'silent';
  jsonPath?: string;
  onCorruptJson: 'FAILFAST' | 'DROPMALFORMED' | 'PERMISSIVE';
  /** The name of the XML element that is one row. */
  rowTag?: string;
  /** Empty: all that the files have. */
  columns: readonly ColumnSettings[];
  /** The columns that `columns` does not list are loaded too. */
  keepsOtherColumns?: boolean;
  ignoreNullKey: boolean;
  maxBadRows?: BadRowLimit;
}
