import type { BadRowsChange, KeptBadRows } from '../core/model/badRows.js';
import { LoadError, TableMovedError } from '../core/model/loads.js';
import type { Logger } from '../core/model/ports.js';
import type { TableSettings } from '../core/model/tableSettings.js';
import { REPLACED_ROWS_FOLDER } from '../core/policy/tableWrites.js';
import { groupBy } from '../core/util/collections.js';
import { LandfallError } from '../core/util/errors.js';
import { sum } from '../core/util/statistics.js';
import { isTable } from '../storage/locateTable.js';
import { TableCommit, type Planned, type Upload } from './commit.js';
import type { DataFile } from './delta/actions.js';
import { writeDataFiles } from './delta/dataFiles.js';
import { requireWritable } from './delta/features.js';
import { DeltaLog } from './delta/log.js';
import { DataScan } from './delta/scan.js';
import type { Snapshot } from './delta/snapshot.js';
import { newField } from './delta/types.js';
import { countRows, parquetAt, quoteName, quoteText } from './duck.js';
import { transferAll, type Lakehouse } from './lakehouse.js';
import { findColumn } from './layout.js';
import { FILE_POSITION, type ReadCounts } from './read/rows.js';
import { ofPosition } from './read/scan.js';
import { filesWithSources, RUN_ID, SOURCE_FILE, type Sources } from './sourceFiles.js';
import { upkeepAfterCommit } from './upkeep/maintain.js';

// Two tables cannot share a commit. So a load keeps its bad rows in a file beside its replaced rows, and its commit says
// what the table of bad rows must do. The ledger records the load only after that, and until then any process can do it.

const FIELDS = [
  newField(RUN_ID, 'string'),
  newField(SOURCE_FILE, 'string'),
  newField('line', 'long'),
  newField('column', 'string'),
  newField('reason', 'string'),
  newField('raw', 'string'),
];

export const badRowsTableOf = (table: string): string => `${table}_bad_rows`;

const isTableOfBadRows = ({ fields }: Snapshot) => FIELDS.every(({ name }) => findColumn(fields, name));

/** Uploads the bad rows of one read. `files` must be among the commit's `replacedFiles`. */
export async function keepBadRows(
  lakehouse: Lakehouse,
  upload: Upload,
  { badRows }: ReadCounts,
  { names, runIds }: Sources,
): Promise<{ kept: KeptBadRows[]; files: DataFile[] }> {
  if (!badRows) return { kept: [], files: [] };
  const ofFile = (texts: readonly string[]) => ofPosition(texts.map(quoteText), FILE_POSITION);
  const sql = `SELECT *, ${runIds ? ofFile(runIds) : 'NULL::VARCHAR'} AS ${RUN_ID}, ${ofFile(names)} AS ${SOURCE_FILE} FROM ${badRows.sql}`;
  const layout = { fields: FIELDS, partitionBy: [] };
  const files = await upload(await writeDataFiles(lakehouse, layout, sql, { folder: REPLACED_ROWS_FOLDER }));
  const paths = files.map(({ path }) => path);
  const kept = badRows.files.flatMap(({ name, counted, dropped }, position) =>
    counted + dropped > 0 ? { runId: runIds?.[position] ?? '', name, counted, paths } : [],
  );
  return { kept, files };
}

/** SQL that is true for the rows of these files. */
function isOfFiles(files: readonly { runId?: string; name: string }[]): string {
  const list = (texts: string[]) => `[${texts.map(quoteText).join()}]::VARCHAR[]`;
  const names = files.flatMap(({ runId, name }) => (runId === undefined ? name : []));
  const origins = files.flatMap(({ runId, name }) => (runId ? `${runId}/${name}` : []));
  return `coalesce(list_contains(${list(names)}, ${SOURCE_FILE}) OR list_contains(${list(origins)}, ${RUN_ID} || '/' || ${SOURCE_FILE}), false)`;
}

/** The table `{table}_bad_rows`, which exists from the first bad row on. */
export class BadRowsTable {
  private readonly log: DeltaLog;

  constructor(
    private readonly lakehouse: Lakehouse,
    private readonly table: TableSettings,
    private readonly logger?: Logger,
  ) {
    this.log = new DeltaLog(lakehouse, `Tables/${badRowsTableOf(table.name)}`);
  }

  /** Never rejects, so it can be awaited late or not at all. */
  mayExist(): Promise<boolean> {
    return isTable(this.lakehouse.store, this.log.folder).catch(() => true);
  }

  /** Undefined if there is none, or if another table has its name. */
  async snapshot(): Promise<Snapshot | undefined> {
    const snapshot = (await isTable(this.lakehouse.store, this.log.folder)) ? await this.log.snapshot() : undefined;
    return snapshot && isTableOfBadRows(snapshot) ? snapshot : undefined;
  }

  /** Call it before the commit of the good rows. Returns the change unless it is needless, and throws if it cannot be made. */
  async check(change: BadRowsChange): Promise<BadRowsChange | undefined> {
    if (change.added.length === 0) {
      const snapshot = change.removed.length > 0 ? await this.snapshot() : undefined;
      if (!snapshot || this.candidates(snapshot, change).length === 0) return undefined;
    }
    const snapshot = await this.log.snapshot();
    if (snapshot.metadata && !isTableOfBadRows(snapshot))
      throw new LoadError(
        `Landfall needs ${this.log.folder} for the bad rows, and that is another table. Rename it, or set another TableName.`,
      );
    requireWritable(snapshot);
    return change;
  }

  /** Makes the change once. `once` is the `txn` of the commit of the good rows. */
  async follow(change: BadRowsChange | undefined, once?: { appId: string; version: number }): Promise<void> {
    if (!change) return;
    const { lakehouse, log, logger } = this;
    const known = await log.snapshot();
    const after = (once && known.txns.get(once.appId)?.version) ?? 0;
    if (once && after >= once.version) return;
    const plan = (snapshot: Snapshot, upload: Upload) => this.plan(snapshot, upload, change);
    try {
      const commit = new TableCommit(lakehouse, {
        folder: log.folder,
        operation: 'merge',
        plan,
        once: once && { ...once, after },
        logger,
      });
      const { snapshot, planned } = await commit.run(known);
      if (planned) await upkeepAfterCommit(lakehouse, snapshot, this.table, logger);
    } catch (error) {
      if (error instanceof TableMovedError) return this.follow(change, once);
      // The delivery is loaded, so it must not be marked as one that failed.
      throw error instanceof LoadError ? new LandfallError(error.message) : error;
    }
  }

  private candidates({ files }: Snapshot, { removed, added }: BadRowsChange): readonly DataFile[] {
    return removed === 'all'
      ? files
      : filesWithSources(
          files,
          [...removed, ...added].map(({ name }) => name),
        );
  }

  private async plan(snapshot: Snapshot, upload: Upload, change: BadRowsChange): Promise<Planned | undefined> {
    const { lakehouse } = this;
    const layout = snapshot.metadata ? snapshot : { fields: FIELDS, partitionBy: [] };
    const columns = layout.fields.map(({ name }) => quoteName(name)).join();
    let removed = this.candidates(snapshot, change);
    const parts = await this.addedRows(change);
    const old = await DataScan.of(lakehouse, snapshot.folder, layout, change.removed === 'all' ? [] : removed);
    const goes = change.removed === 'all' ? 'true' : isOfFiles([...change.removed, ...change.added]);
    const isUntouched =
      change.removed !== 'all' && (await countRows(lakehouse.duck, `(${old.sql(old.files)}) WHERE ${goes}`)) === 0;
    if (isUntouched) removed = [];
    if (parts.length + removed.length === 0) return undefined;
    const staying = `SELECT ${columns} FROM (${old.sql(isUntouched ? [] : old.files)}) WHERE NOT ${goes}`;
    const added = await writeDataFiles(lakehouse, layout, [staying, ...parts].join(' UNION ALL BY NAME '));
    const receipt = { format: 1, mode: 'merge', rows: sum(added.map(({ rows }) => rows)) } as const;
    return { layout, added: await upload(added), removed, dependsOn: (all) => all, receipt };
  }

  /** A SELECT for each load whose rows come. `KeepLandedDays` may have deleted those of an old one. */
  private async addedRows({ added }: BadRowsChange): Promise<string[]> {
    const { lakehouse, table } = this;
    const selects = await transferAll([...groupBy(added, ({ paths }) => paths.join()).values()], async (files) => {
      const paths = (files[0]?.paths ?? []).map((path) => `Tables/${table.name}/${path}`);
      for (const path of paths) if (!(await lakehouse.store.stat(path))) return [];
      const wanted = files.map(({ runId, name }) => ({ runId: runId || undefined, name }));
      return `SELECT * FROM ${parquetAt(...(await lakehouse.fetch(paths)))} WHERE ${isOfFiles(wanted)}`;
    });
    return selects.flat();
  }
}
