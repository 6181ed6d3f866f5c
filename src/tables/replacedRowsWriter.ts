import { rm } from 'node:fs/promises';
import { sum } from '../core/util/statistics.js';
import type { DataFile } from './delta/actions.js';
import type { NewFile } from './delta/dataFiles.js';
import type { Field } from './delta/types.js';
import type { Draft } from './draft.js';
import { quoteName } from './duck.js';
import { transferAll } from './lakehouse.js';
import { findColumn } from './layout.js';
import { scanReplacedRows, writeReplacedRows } from './replacedRows.js';
import { LOADED_AT } from './sourceFiles.js';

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

  /** No landed file has another program's rows, so those that a load has replaced are kept from the old files. */
  async carryOver(paths: readonly string[]): Promise<void> {
    const { lakehouse, old, upload } = this.draft;
    const stats = await transferAll(paths, (path) => lakehouse.store.stat(`${old.folder}/${path}`), 0);
    const present = paths.filter((_, n) => stats[n]);
    if (present.length === 0 || !findColumn(old.fields, LOADED_AT)) return;
    const foreign = `FROM ${await scanReplacedRows(lakehouse, old.folder, old, present)} WHERE ${LOADED_AT} IS NULL`;
    this.written.push(...(await upload(await writeReplacedRows(lakehouse, old, foreign))));
  }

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
