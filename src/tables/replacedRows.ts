import { rm } from 'node:fs/promises';
import { REPLACED_ROWS_FOLDER } from '../core/policy/tableWrites.js';
import { sum } from '../core/util/statistics.js';
import type { DataFile } from './delta/actions.js';
import { writeDataFiles, type NewFile } from './delta/dataFiles.js';
import { parquetScan, columnOf, type Layout } from './delta/scan.js';
import { newField, type Field } from './delta/types.js';
import type { Draft } from './draft.js';
import { quoteName } from './duck.js';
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

const MAX_PENDING_FILES = 200;
const MAX_PENDING_BYTES = 64e6;

/** Joins the replaced rows of a rebuild's many loads into few files. */
export class ReplacedRowsWriter {
  private pending: DataFile[] = [];
  private readonly written: DataFile[] = [];

  /** The `identity` column is left empty, because a draft's numbers are provisional. */
  constructor(
    private readonly draft: Draft,
    private readonly identity?: Field,
  ) {}

  async add(files: readonly NewFile[]): Promise<void> {
    const { lakehouse, old } = this.draft;
    this.pending.push(...(await lakehouse.keepLocal(old.folder, files)));
    const bytes = sum(this.pending.map(({ size }) => size));
    if (this.pending.length >= MAX_PENDING_FILES || bytes >= MAX_PENDING_BYTES) await this.finish();
  }

  /** Returns all the files that it has uploaded. */
  async finish(): Promise<DataFile[]> {
    const { lakehouse, old, layout, upload } = this.draft;
    const paths = this.pending.splice(0).map(({ path }) => path);
    if (paths.length === 0) return this.written;
    const rows = await scanReplacedRows(lakehouse, old.folder, layout, paths);
    const unnumbered = this.identity ? `REPLACE (NULL::BIGINT AS ${quoteName(this.identity.name)})` : '';
    this.written.push(
      ...(await upload(await writeReplacedRows(lakehouse, layout, `SELECT * ${unnumbered} FROM ${rows}`))),
    );
    await Promise.all((await lakehouse.fetch(paths.map((path) => `${old.folder}/${path}`))).map((local) => rm(local)));
    return this.written;
  }
}
