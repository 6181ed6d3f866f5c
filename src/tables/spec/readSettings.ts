import type { ColumnSettings, ReadSettings } from '../../core/model/tableSettings.js';

export const MAX_COLUMNS = 2000;
export const MAX_SKIPPED_ROWS = 1000;

/** The names of the columns that Landfall adds. */
export const OWN_COLUMN = /^_(source_file$|loaded_at$|run_id$|rescued$|landfall_)/i;

export const DEFAULT_READ_SETTINGS: ReadSettings = {
  header: true,
  quote: '"',
  escape: '"',
  nullValues: [],
  dateFormat: 'yyyy-MM-dd',
  onNullDate: 'continue',
  onCorruptJson: 'FAILFAST',
  columns: [],
  ignoreNullKey: true,
};

/** Makes a name valid for Spark: each run of white space and `,;{}()=` becomes one `_`, or is removed at either end. */
export const cleanColumnName = (name: string): string =>
  name
    .normalize()
    .split(/[\s\p{Cc},;{}()=]+/u)
    .filter(Boolean)
    .join('_');

/** A lookup key that is the same for all spellings of a column name. */
export const columnKey = (name: string): string => cleanColumnName(name).toLowerCase();

/** The names that a column can have in a file. */
export const sourceNames = ({ source, aliases = [] }: ColumnSettings): string[] => [source, ...aliases];

export const nameInTable = ({ source, target = source }: ColumnSettings): string => cleanColumnName(target);

export const activeColumns = ({ columns }: ReadSettings): ColumnSettings[] =>
  columns.filter(({ isInactive }) => !isInactive);

/** The settings for what is in the files. If `Columns` lists only columns of the path, it selects nothing in them. */
export function withoutPathColumns(settings: ReadSettings): ReadSettings {
  const fromPath = new Set(settings.pathColumns?.groups.map(columnKey));
  return { ...settings, columns: settings.columns.filter(({ source }) => !fromPath.has(columnKey(source))) };
}

/** The table's names for the columns of the primary key. */
export const primaryKeyOf = ({ columns }: ReadSettings): string[] =>
  columns.filter(({ isPrimaryKey }) => isPrimaryKey).map(nameInTable);
