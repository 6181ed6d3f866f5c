export const FILE_TYPES = ['csv', 'json', 'xml', 'parquet'] as const;
export type FileType = (typeof FILE_TYPES)[number];

export const MAX_COLUMNS = 2000;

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
  /** In Spark's letters. */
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

export const DEFAULT_READ_SETTINGS: ReadSettings = {
  delimiter: ',',
  header: true,
  multiline: true,
  escape: '"',
  encoding: 'utf-8',
  dateFormat: 'yyyy-MM-dd',
  onNullDate: 'continue',
  onCorruptJson: 'FAILFAST',
  columns: [],
  ignoreNullKey: true,
};

/** A name that Spark takes: each run of white space and of `,;{}()=` becomes one `_`, or nothing at either end. */
export const cleanColumnName = (name: string): string =>
  name
    .normalize()
    .split(/[\s\p{Cc},;{}()=]+/u)
    .filter(Boolean)
    .join('_');

/** Equal for two spellings of one column. */
export const columnKey = (name: string): string => cleanColumnName(name).toLowerCase();

/** The table's names for the columns of the primary key. */
export const primaryKeyOf = ({ columns }: ReadSettings): string[] =>
  columns.filter(({ isPrimaryKey }) => isPrimaryKey).map(({ source }) => cleanColumnName(source));
