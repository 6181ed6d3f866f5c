import { rm } from 'node:fs/promises';
import { sum } from '../core/util/statistics.js';
import type { DataFile } from './delta/actions.js';
import type { NewFile } from './delta/dataFiles.js';
import type { Field } from './delta/types.js';
import type { Draft } from './draft.js';
import { quoteName } from './duck.js';
import { scanReplacedRows, writeReplacedRows } from './replacedRows.js';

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
