import type { ReadSettings } from '../../core/model/tableSettings.js';

export const MAX_COLUMNS = 2000;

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
