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
}

/** Where an object's rows go, and how. */
export interface TableSettings extends WriteSettings {
  /** Its folder under `Tables/`. */
  name: string;
  read: ReadSettings;
}

export const FILE_TYPES = ['csv', 'json', 'xml', 'parquet'] as const;
export type FileType = (typeof FILE_TYPES)[number];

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
  /** Unset: text, or in Parquet the type that the file has. */
  type?: ColumnType;
  isPrimaryKey: boolean;
}

/** How a landed file becomes rows. */
export interface ReadSettings {
  /** Unset: by each file's extension. */
  fileType?: FileType;
  delimiter: string;
  header: boolean;
  multiline: boolean;
  escape: string;
  /** Unset: a point, but `1,234` could then be either. */
  decimal?: '.' | ',';
  encoding: string;
  /** A pattern in Spark's syntax. */
  dateFormat: string;
  onNullDate: 'continue' | 'stop' | 'silent';
  jsonPath?: string;
  onCorruptJson: 'FAILFAST' | 'DROPMALFORMED' | 'PERMISSIVE';
  /** The name of the XML element that is one row. */
  rowTag?: string;
  /** Empty: all that the files have. */
  columns: readonly ColumnSettings[];
  ignoreNullKey: boolean;
}
