import { LoadError } from '../../core/model/loads.js';
import { quoteName, quotePath, quoteText } from '../duck.js';
import type { Lakehouse } from '../lakehouse.js';
import type { Column } from '../read/rows.js';
import { decodePath, type DataFile } from './actions.js';
import { duckTypeOf, type Field } from './types.js';

/** An extra INTEGER column: the position of the row's data file. */
export const DATA_FILE = '_landfall_data_file';

export interface Layout {
  fields: Field[];
  partitionBy: string[];
}

export const isOutsideFolder = ({ path }: DataFile): boolean => /^([a-z][\w+.-]*:)?\//i.test(path);

export const columnOf = ({ name, type }: Field): Column => ({ name, type: duckTypeOf(type) });

/** A relation of these columns, matched by name, plus `DATA_FILE`. A column that is missing from a file is null. */
export function parquetScan(paths: readonly string[], columns: readonly Column[]): string {
  // Use aliases, so that a column named file_index does not hide DuckDB's built-in column.
  const schema = columns.map(
    ({ name, type }, n) => `${quoteText(name)}: {name: 'c${n}', type: ${quoteText(type)}, default_value: NULL}`,
  );
  return `(SELECT ${columns.map(({ name }, n) => `c${n} AS ${quoteName(name)}`).join()}, file_index::INTEGER AS ${DATA_FILE}
    FROM read_parquet([${paths.map(quotePath).join()}], schema = MAP {${schema.join()}}, hive_partitioning = false))`;
}

/** Some of a table's data files, at local paths that DuckDB can read. */
export class DataScan {
  private constructor(
    private readonly layout: Layout,
    private readonly local: ReadonlyMap<DataFile, string>,
  ) {}

  static async of(lakehouse: Lakehouse, folder: string, layout: Layout, files: readonly DataFile[]): Promise<DataScan> {
    if (files.some(isOutsideFolder))
      throw new LoadError(
        `${folder} has data files outside its folder, as a shallow clone has. That is not supported.`,
      );
    const paths = await lakehouse.fetch(files.map(({ path }) => `${folder}/${decodePath(path)}`));
    return new DataScan(layout, new Map(files.map((file, n) => [file, paths[n] ?? ''])));
  }

  /** A SELECT of the table's columns and `DATA_FILE`, which is an index into `files`. */
  sql(files: readonly DataFile[]): string {
    const { fields, partitionBy } = this.layout;
    const columns = fields.map(columnOf);
    const select = (value: (name: string) => string) =>
      columns.map(({ name, type }) => `CAST(${value(name)} AS ${type}) AS ${quoteName(name)}`).join();
    if (files.length === 0) return `SELECT ${select(() => 'NULL')}, 0 AS ${DATA_FILE} WHERE false`;

    const paths = files.map((file) => this.local.get(file) ?? '');
    const stored = columns.filter(({ name }) => !partitionBy.includes(name));
    const known = files.map(({ partitionValues }, n) => {
      const values = partitionBy
        .map((name) => partitionValues[name])
        .map((value) => (value ? quoteText(value) : 'NULL'));
      return `(${[n, ...values].join()})`;
    });
    return `SELECT ${select(quoteName)}, ${DATA_FILE}
      FROM ${parquetScan(paths, stored)}
      JOIN (VALUES ${known.join()}) known(${[DATA_FILE, ...partitionBy].map(quoteName).join()}) USING (${DATA_FILE})`;
  }
}
