import { LoadError } from '../../core/model/loads.js';
import { quoteName, quotePath, quoteText } from '../duck.js';
import type { Lakehouse } from '../lakehouse.js';
import type { Column } from '../read/rows.js';
import { DELETED } from '../sourceFiles.js';
import { decodePath, type DataFile } from './actions.js';
import { physicalField, withLogicalNames, type ColumnMapping } from './columnMapping.js';
import { deletedRows, FILE_INDEX, ROW_IN_FILE } from './deletionVectors.js';
import { duckTypeOf, type Field } from './types.js';

/** An extra INTEGER column: the position of the row's data file. */
export const DATA_FILE = '_landfall_data_file';

export interface Layout {
  fields: Field[];
  partitionBy: string[];
  columnMapping?: ColumnMapping;
}

export const isOutsideFolder = ({ path, deletionVector }: DataFile): boolean =>
  /^([a-z][\w+.-]*:)?\//i.test(path) || deletionVector?.storageType === 'p';

export const columnOf = ({ name, type }: Field): Column => ({ name, type: duckTypeOf(type) });

/**
 * A relation of these columns, matched by id or else by name, plus `DATA_FILE`. A column that is missing from a file is
 * null.
 */
export function parquetScan(
  paths: readonly string[],
  columns: readonly (Column & { id?: number })[],
  hasRowNumbers = false,
): string {
  // Use aliases, so that a column named file_index does not hide DuckDB's built-in column.
  const schema = columns.map(
    ({ name, type, id }, n) =>
      `${id ?? quoteText(name)}: {name: 'c${n}', type: ${quoteText(type)}, default_value: NULL}`,
  );
  const select = columns.map(({ name }, n) => `c${n} AS ${quoteName(name)}`);
  if (hasRowNumbers) select.push(`file_row_number AS ${ROW_IN_FILE}`);
  return `(SELECT ${select.join()}, file_index::INTEGER AS ${DATA_FILE}
    FROM read_parquet([${paths.map(quotePath).join()}], schema = MAP {${schema.join()}}, hive_partitioning = false))`;
}

/** Some of a table's data files, at local paths that DuckDB can read. */
export class DataScan {
  private constructor(
    readonly files: readonly DataFile[],
    private readonly layout: Layout,
    private readonly local: ReadonlyMap<DataFile, { path: string; index: number }>,
    private readonly deleted: string | undefined,
  ) {}

  static async of(lakehouse: Lakehouse, folder: string, layout: Layout, files: readonly DataFile[]): Promise<DataScan> {
    if (files.some(isOutsideFolder))
      throw new LoadError(
        `${folder} has data files outside its folder, as a shallow clone has. That is not supported.`,
      );
    await lakehouse.duck.fitColumns(layout.fields.length);
    const paths = await lakehouse.fetch(files.map(({ path }) => `${folder}/${decodePath(path)}`));
    const local = new Map(files.map((file, index) => [file, { path: paths[index] ?? '', index }]));
    return new DataScan(files, layout, local, await deletedRows(lakehouse, folder, files));
  }

  /** A SELECT of all rows of the files, as `sql` gives it. */
  static async rowsOf(
    lakehouse: Lakehouse,
    folder: string,
    layout: Layout,
    files: readonly DataFile[],
  ): Promise<string> {
    return (await DataScan.of(lakehouse, folder, layout, files)).sql(files);
  }

  /**
   * A SELECT of the rows that are not deleted: the table's columns, `DATA_FILE`, which is an index into `files`, and with
   * `hasRowNumbers` also `ROW_IN_FILE`.
   */
  sql(files: readonly DataFile[], hasRowNumbers = false): string {
    const { fields, partitionBy, columnMapping } = this.layout;
    const select = (value: (field: Field) => string) =>
      fields.map((field) => `CAST(${value(field)} AS ${duckTypeOf(field.type)}) AS ${quoteName(field.name)}`).join();
    const positions = hasRowNumbers ? [DATA_FILE, ROW_IN_FILE] : [DATA_FILE];
    if (files.length === 0)
      return `SELECT ${select(() => 'NULL')}, ${positions.map((name) => `0 AS ${name}`).join()} WHERE false`;

    const physical = (field: Field) => physicalField(field, columnMapping);
    const isPartition = ({ name }: Field) => name === DELETED || partitionBy.includes(name);
    const partitions = fields.filter(isPartition).map((field) => physical(field).name);
    const stored = fields.filter((field) => !isPartition(field)).map(physical);
    const known = files.map((file, n) => {
      const values = partitions
        .map((name) => file.partitionValues[name])
        .map((value) => (value ? quoteText(value) : 'NULL'));
      return `(${[n, this.local.get(file)?.index, ...values].join()})`;
    });
    const deleted = files.some(({ deletionVector }) => deletionVector) ? this.deleted : undefined;
    const scan = parquetScan(
      files.map((file) => this.local.get(file)?.path ?? ''),
      stored.map((field) => ({ ...columnOf(field), id: field.id })),
      hasRowNumbers || deleted !== undefined,
    );
    const valueOf = (field: Field) =>
      columnMapping ? withLogicalNames(quoteName(physical(field).name), field.type) : quoteName(field.name);
    return `SELECT ${select(valueOf)}, ${positions.join()} FROM ${scan}
    JOIN (VALUES ${known.join()}) known(${[DATA_FILE, FILE_INDEX, ...partitions].map(quoteName).join()}) USING (${DATA_FILE})
    ${deleted ? `ANTI JOIN ${deleted} USING (${FILE_INDEX}, ${ROW_IN_FILE})` : ''}`;
  }
}
