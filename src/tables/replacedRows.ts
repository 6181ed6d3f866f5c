import { REPLACED_ROWS_FOLDER } from '../core/policy/tableWrites.js';
import { writeDataFiles, type NewFile } from './delta/dataFiles.js';
import { parquetScan, columnOf, type Layout } from './delta/scan.js';
import { newField } from './delta/types.js';
import type { Lakehouse } from './lakehouse.js';

// The rows that a load has replaced are kept beside the table, so that rejecting the load can put them back. The table's
// own old versions would not do, because VACUUM removes them.

/** The run and the file whose row has taken this row's place. */
export const BY_RUN = '_replaced_by_run';
export const BY_FILE = '_replaced_by_file';
/** False for a row that never was in the table, because a later file had its key already. */
export const WAS_LIVE = '_was_live';

const layoutOf = ({ fields }: Layout): Layout => ({
  fields: [
    ...fields.map(({ name, type }) => newField(name, type)),
    newField(BY_RUN, 'string'),
    newField(BY_FILE, 'string'),
    newField(WAS_LIVE, 'boolean'),
  ],
  partitionBy: [],
});

/** `sql` has the table's columns, and the three above. */
export const writeReplacedRows = (lakehouse: Lakehouse, layout: Layout, sql: string): Promise<NewFile[]> =>
  writeDataFiles(lakehouse, layoutOf(layout), sql, { folder: REPLACED_ROWS_FOLDER });

/** A relation of the rows in these files of the table's folder, with `DATA_FILE` and `ROW_IN_FILE`. */
export async function scanReplacedRows(
  lakehouse: Lakehouse,
  folder: string,
  layout: Layout,
  paths: readonly string[],
): Promise<string> {
  const local = await lakehouse.fetch(paths.map((path) => `${folder}/${path}`));
  return parquetScan(local, layoutOf(layout).fields.map(columnOf), true);
}
