import { randomUUID } from 'node:crypto';
import { LoadError } from '../core/model/loads.js';
import type { Logger } from '../core/model/ports.js';
import type { WriteSettings } from '../core/model/tableSettings.js';
import { describeError, hasStoreCode, LandfallError } from '../core/util/errors.js';
import { ChangePlanner, type Change, type RowSource } from './change.js';
import { decodePath, tombstoneOf, type DeltaAction, type Metadata } from './delta/actions.js';
import { DeltaLog } from './delta/log.js';
import { PROTOCOL, type Snapshot } from './delta/snapshot.js';
import { rowMismatch, rowsDropped, schemaChanged } from './findings.js';
import { transferAll, type Lakehouse } from './lakehouse.js';
import type { Rows } from './read/rows.js';
import { earlierOutcome, outcomeOf, type Once, type Outcome, type Receipt } from './receipt.js';

export interface Review {
  of(change: Change, snapshot: Snapshot, shapes: Rows['shapes']): Promise<Partial<Receipt>>;
  /** May throw a better error. */
  ofFailure(error: LoadError, snapshot: Snapshot, shapes: Rows['shapes']): void;
}

interface TableWrite {
  /** The table's folder in the lakehouse. */
  folder: string;
  write: WriteSettings;
  rowSource: RowSource;
  once?: Once;
  /** Judges the planned change, or throws. Without it, only the findings that need no settings are reported. */
  review?: Review;
  logger?: Logger;
}

const MAX_CONFLICTS = 20;

/** A change is valid for all table versions with the same basis. An empty table accepts any types and partitions. */
function basisOf(change: Change, { metadata, files }: Snapshot): string {
  const paths = change.dependsOn(files).map(({ path }) => path);
  return JSON.stringify([metadata, files.length === 0, paths.sort()]);
}

function newMetadata(
  { metadata, fields, partitionBy }: Snapshot,
  { layout }: Change,
  nowMs: number,
): Metadata | undefined {
  if (metadata && JSON.stringify([fields, partitionBy]) === JSON.stringify([layout.fields, layout.partitionBy]))
    return undefined;
  return {
    ...(metadata ?? {
      id: randomUUID(),
      format: { provider: 'parquet', options: {} },
      configuration: {},
      createdTime: nowMs,
    }),
    schemaString: JSON.stringify({ type: 'struct', fields: layout.fields }),
    partitionColumns: layout.partitionBy,
  };
}

/** One load into one table: a single commit, or none. */
export class TableCommit {
  private readonly log: DeltaLog;
  private readonly id = randomUUID();
  /** Uploaded data files that no commit can refer to, so they are safe to delete. */
  private orphanFiles: string[] = [];

  constructor(
    private readonly lakehouse: Lakehouse,
    private readonly request: TableWrite,
  ) {
    this.log = new DeltaLog(lakehouse, request.folder);
  }

  async run(): Promise<Outcome> {
    try {
      return await this.commitWithRetries();
    } catch (error) {
      // These errors are permanent: a retry with the same data would fail the same way.
      const isPermanent =
        hasStoreCode(error, 'bad_name') ||
        /^(Invalid Input|Conversion|Binder|Not implemented) Error/.test(describeError(error));
      throw isPermanent ? new LoadError(`${this.request.folder} cannot be written: ${describeError(error)}`) : error;
    } finally {
      await this.deleteOrphanFiles();
    }
  }

  private async commitWithRetries(): Promise<Outcome> {
    const { folder, write, once } = this.request;
    let planned: { change: Change; receipt: Receipt; basis: string } | undefined;
    for (let conflicts = 0; conflicts < MAX_CONFLICTS; conflicts++) {
      const snapshot = await this.log.snapshot();
      const txn = (once && snapshot.txns.get(once.appId)?.version) ?? -Infinity;
      if (once && txn > once.after)
        return (
          (await earlierOutcome(this.log, snapshot, once)) ?? {
            mode: write.mode,
            rows: 0,
            version: snapshot.version,
            txn,
          }
        );
      snapshot.requireWritable();
      if (!planned || planned.basis !== basisOf(planned.change, snapshot)) {
        const prepared = await this.prepare(snapshot);
        planned = { ...prepared, basis: basisOf(prepared.change, snapshot) };
      }
      const actions = this.actionsOf(snapshot, planned.change, planned.receipt);
      if (!(await this.commit(snapshot.version + 1, actions))) continue;
      await this.afterCommit(snapshot, actions);
      return outcomeOf(planned.receipt, snapshot.version, once?.version ?? 0);
    }
    throw new LandfallError(`other writers committed to ${folder} first, ${MAX_CONFLICTS} times in a row`);
  }

  /** Writes the rows to the scratch folder, has them reviewed, and only then uploads them. */
  private async prepare(snapshot: Snapshot): Promise<{ change: Change; receipt: Receipt }> {
    const { folder, write, rowSource, once, review } = this.request;
    await this.deleteOrphanFiles();
    await this.lakehouse.requireConditionalCreate();
    const planner = new ChangePlanner(this.lakehouse, snapshot, write, rowSource);
    const change = await planner.plan().catch((error: unknown) => {
      if (error instanceof LoadError) review?.ofFailure(error, snapshot, planner.shapes);
      throw error;
    });
    const receipt: Receipt = {
      format: 1,
      firstFile: once?.firstFile,
      mode: write.mode,
      rows: change.counts.written,
      rowMismatch: rowMismatch(change.counts),
      rowsDropped: rowsDropped(change.counts),
      schemaChanged: schemaChanged(snapshot, change),
      ...(await review?.of(change, snapshot, planner.shapes)),
    };
    if (change.removed.length > 0 && snapshot.property('delta.appendOnly')?.toLowerCase() === 'true')
      throw new LoadError(`${folder} has delta.appendOnly set, and this load would replace rows.`);
    await transferAll(change.added, ({ local, add }) => {
      const path = `${folder}/${decodePath(add.path)}`;
      this.orphanFiles.push(path);
      return this.lakehouse.upload(local, path);
    });
    return { change, receipt };
  }

  private actionsOf(snapshot: Snapshot, change: Change, receipt: Receipt): DeltaAction[] {
    const { write, once } = this.request;
    const timestamp = Date.now();
    const metaData = newMetadata(snapshot, change, timestamp);
    const commitInfo = {
      timestamp,
      operation: write.mode === 'merge' ? 'MERGE' : 'WRITE',
      operationParameters: write.mode === 'merge' ? {} : { mode: write.mode === 'append' ? 'Append' : 'Overwrite' },
      engineInfo: 'Landfall',
      txnId: this.id,
      landfall: receipt,
    };
    return [
      { commitInfo },
      ...(snapshot.protocol ? [] : [{ protocol: PROTOCOL }]),
      ...(metaData ? [{ metaData }] : []),
      ...(once ? [{ txn: { appId: once.appId, version: once.version, lastUpdated: timestamp } }] : []),
      ...change.removed.map((file) => ({ remove: tombstoneOf({ ...file, deletionTimestamp: timestamp }, true) })),
      ...change.added.map(({ add }) => ({ add })),
    ];
  }

  /**
   * Returns whether this version is our commit. A write that seems to have failed or lost the race may still have
   * succeeded, because the store's own retry can conflict with the first attempt.
   */
  private async commit(version: number, actions: readonly DeltaAction[]): Promise<boolean> {
    this.lakehouse.duck.signal?.throwIfAborted();
    // Our commit may still arrive until we see another writer's commit at this version, so its files must be kept.
    const files = this.orphanFiles.splice(0);
    let failure: unknown = new LandfallError(
      `version ${version} of ${this.request.folder} already exists, but cannot be read`,
    );
    try {
      if (await this.log.create(version, actions)) return true;
    } catch (error) {
      failure = error;
    }
    const existing = await this.log.read(version);
    if (!existing) throw failure;
    if (existing.some(({ commitInfo }) => commitInfo?.txnId === this.id)) return true;
    this.orphanFiles = files;
    return false;
  }

  private async afterCommit(snapshot: Snapshot, actions: readonly DeltaAction[]): Promise<void> {
    const { folder: table, logger } = this.request;
    snapshot.apply(snapshot.version + 1, actions);
    await this.log.checkpointIfDue(snapshot).catch((error: unknown) => {
      logger?.warn({ table, error: describeError(error) }, 'a checkpoint was not written; the next load tries again');
    });
  }

  private async deleteOrphanFiles(): Promise<void> {
    const { store } = this.lakehouse;
    const paths = this.orphanFiles.splice(0);
    try {
      await transferAll(paths, (path) => store.delete(path));
      await store.removePartials(paths);
    } catch (error) {
      const fields = { table: this.request.folder, error: describeError(error) };
      this.request.logger?.warn(fields, 'unused data files could not be deleted; VACUUM removes them');
    }
  }
}
