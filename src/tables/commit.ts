import { randomUUID } from 'node:crypto';
import { LoadError, TableMovedError } from '../core/model/loads.js';
import type { Logger } from '../core/model/ports.js';
import type { TableMode } from '../core/model/tableSettings.js';
import { describeError, hasStoreCode, LandfallError } from '../core/util/errors.js';
import { largest } from '../core/util/statistics.js';
import { decodePath, fileKey, tombstoneOf, type DataFile, type DeltaAction, type Metadata } from './delta/actions.js';
import type { NewFile } from './delta/dataFiles.js';
import { protocolFor, requireWritable } from './delta/features.js';
import { DeltaLog } from './delta/log.js';
import type { Layout } from './delta/scan.js';
import type { Snapshot } from './delta/snapshot.js';
import { noteCreator } from './keepColumnTypes.js';
import { transferAll, type Lakehouse } from './lakehouse.js';
import type { Once, Receipt } from './receipt.js';

/** What a commit will do, once its new files are uploaded. */
export interface Planned {
  layout: Layout;
  added: readonly DataFile[];
  removed: readonly DataFile[];
  /** For the change data feed. They have all of the commit's changes, or there are none. */
  changeFiles?: readonly DataFile[];
  /** See `replacedRows.ts`. The log does not name them. */
  replacedFiles?: readonly DataFile[];
  /** Files outside the log that are deleted once the commit is made. */
  obsoleteFiles?: readonly DataFile[];
  /** Numbers that the table keeps for Landfall, by `txn` id. The plan is valid only while their old values stand. */
  txns?: Readonly<Record<string, number>>;
  /** The data files that it depends on. It stays valid for a later table version if these are unchanged. */
  dependsOn(files: readonly DataFile[]): readonly DataFile[];
  /** Unset for a compaction, which changes no row. */
  receipt?: Receipt;
}

export type Upload = (files: readonly NewFile[]) => Promise<DataFile[]>;

interface CommitRequest<Plan extends Planned> {
  /** The table's folder in the lakehouse. */
  folder: string;
  operation: TableMode | 'optimize';
  /** Called again after a conflict. Returns undefined if there is nothing to commit. */
  plan(snapshot: Snapshot, upload: Upload): Promise<Plan | undefined>;
  once?: Once;
  logger?: Logger;
}

interface Committed<Plan> {
  /** The table afterwards. */
  snapshot: Snapshot;
  planned?: Plan;
  actions?: readonly DeltaAction[];
}

const MAX_CONFLICTS = 20;

/** A plan is valid for all table versions with the same basis. An empty table accepts any types and partitions. */
function basisOf(planned: Planned, { metadata, files, txns }: Snapshot): string {
  const numbers = Object.keys(planned.txns ?? {}).map((appId) => txns.get(appId)?.version);
  return JSON.stringify([metadata, files.length === 0, planned.dependsOn(files).map(fileKey).sort(), numbers]);
}

/** Undefined if the layout is the table's own. */
export function newMetadata(
  { metadata, fields, partitionBy, hasUnsavedProperty }: Snapshot,
  layout: Layout,
  nowMs: number,
): Metadata | undefined {
  if (
    metadata &&
    !hasUnsavedProperty &&
    JSON.stringify([fields, partitionBy]) === JSON.stringify([layout.fields, layout.partitionBy])
  )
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

function operationOf(operation: CommitRequest<Planned>['operation']) {
  if (operation === 'merge' || operation === 'optimize')
    return { operation: operation.toUpperCase(), operationParameters: {} };
  return { operation: 'WRITE', operationParameters: { mode: operation === 'append' ? 'Append' : 'Overwrite' } };
}

/** One change to one table: a single commit, or none. */
export class TableCommit<Plan extends Planned> {
  private readonly log: DeltaLog;
  private readonly id = randomUUID();
  /** Uploaded data files that no commit can refer to, so they are safe to delete. */
  private orphanFiles: string[] = [];

  constructor(
    private readonly lakehouse: Lakehouse,
    private readonly request: CommitRequest<Plan>,
  ) {
    this.log = new DeltaLog(lakehouse, request.folder);
  }

  /** `known` is a recent snapshot, which saves reading the log. */
  async run(known?: Snapshot): Promise<Committed<Plan>> {
    try {
      return await this.commitWithRetries(known);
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

  private async commitWithRetries(known?: Snapshot): Promise<Committed<Plan>> {
    const { folder, operation, once } = this.request;
    let [planned, basis]: [Plan | undefined, string] = [undefined, ''];
    for (let conflicts = 0; conflicts < MAX_CONFLICTS; conflicts++) {
      const snapshot = (conflicts === 0 && known) || (await this.log.snapshot());
      if (once && (snapshot.txns.get(once.appId)?.version ?? 0) !== once.after)
        throw new TableMovedError(`${folder} has changed, and the load must start again`);
      requireWritable(snapshot);
      if (operation !== 'optimize') await noteCreator(this.log, snapshot);
      if (!planned || basis !== basisOf(planned, snapshot)) planned = await this.prepare(snapshot);
      if (!planned) return { snapshot };
      basis = basisOf(planned, snapshot);
      const actions = this.actionsOf(snapshot, planned);
      if (!(await this.commit(snapshot.version + 1, actions, planned))) continue;
      snapshot.apply(snapshot.version + 1, actions);
      this.orphanFiles.push(...(planned.obsoleteFiles ?? []).map((file) => this.pathOf(file)));
      return { snapshot, planned, actions };
    }
    throw new LandfallError(`other writers committed to ${folder} first, ${MAX_CONFLICTS} times in a row`);
  }

  private async prepare(snapshot: Snapshot): Promise<Plan | undefined> {
    await this.deleteOrphanFiles();
    await this.lakehouse.requireConditionalCreate();
    const planned = await this.request.plan(snapshot, (files) =>
      transferAll(
        files,
        async ({ local, add }) => {
          this.orphanFiles.push(this.pathOf(add));
          await this.lakehouse.upload(local, this.pathOf(add), add.size);
          return add;
        },
        largest(files.map(({ add }) => add.size)),
      ),
    );
    if (planned?.receipt && planned.removed.length > 0 && snapshot.isSet('delta.appendOnly'))
      throw new LoadError(`${this.request.folder} has delta.appendOnly set, and this load would replace rows.`);
    return planned;
  }

  private pathOf({ path }: DataFile): string {
    return `${this.request.folder}/${decodePath(path)}`;
  }

  private actionsOf(snapshot: Snapshot, planned: Planned): DeltaAction[] {
    const { layout, added, removed, changeFiles = [], receipt } = planned;
    const { operation, once } = this.request;
    const timestamp = Date.now();
    const txns = { ...planned.txns, ...(once && { [once.appId]: once.version }) };
    const dataChange = receipt !== undefined;
    const metaData = newMetadata(snapshot, layout, timestamp);
    return [
      {
        commitInfo: { timestamp, ...operationOf(operation), engineInfo: 'Landfall', txnId: this.id, landfall: receipt },
      },
      ...(snapshot.protocol ? [] : [{ protocol: protocolFor(layout.fields) }]),
      ...(metaData ? [{ metaData }] : []),
      ...Object.entries(txns).map(([appId, version]) => ({ txn: { appId, version, lastUpdated: timestamp } })),
      ...removed.map((file) => ({ remove: tombstoneOf({ ...file, deletionTimestamp: timestamp }, dataChange) })),
      ...added.map((file) => ({ add: { ...file, dataChange } })),
      ...changeFiles.map(({ path, partitionValues, size }) => ({
        cdc: { path, partitionValues, size, dataChange: false },
      })),
    ];
  }

  /**
   * Returns whether this version is our commit. A write that seems to have failed or lost the race may still have
   * succeeded, because the store's own retry can conflict with the first attempt.
   */
  private async commit(version: number, actions: readonly DeltaAction[], planned: Planned): Promise<boolean> {
    const { added, changeFiles = [], replacedFiles = [] } = planned;
    this.lakehouse.duck.signal?.throwIfAborted();
    // Our commit may still arrive until we see another writer's commit at this version, so its files must be kept.
    const [uploaded, kept] = [
      this.orphanFiles,
      new Set([...added, ...changeFiles, ...replacedFiles].map((file) => this.pathOf(file))),
    ];
    this.orphanFiles = uploaded.filter((path) => !kept.has(path));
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
    this.orphanFiles = uploaded;
    return false;
  }

  private async deleteOrphanFiles(): Promise<void> {
    const { store } = this.lakehouse;
    const paths = this.orphanFiles.splice(0);
    try {
      await transferAll(paths, (path) => store.delete(path));
      await store.removePartials(paths);
    } catch (error) {
      const fields = { table: this.request.folder, error: describeError(error) };
      this.request.logger?.warn(fields, 'unused data files could not be deleted; VacuumDays removes them');
    }
  }
}
