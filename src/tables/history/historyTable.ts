import { LoadError } from '../../core/model/loads.js';
import type { Logger } from '../../core/model/ports.js';
import type { TableSettings } from '../../core/model/tableSettings.js';
import { rowsIn } from '../../core/policy/baseline.js';
import { nextStamp, STAMP_COLUMN } from '../../core/policy/historyStamp.js';
import { historyFolderOf } from '../../core/policy/tableFolder.js';
import { LandfallError } from '../../core/util/errors.js';
import { stableHash } from '../../core/util/text.js';
import { isTable } from '../../storage/locateTable.js';
import { TableCommit, type Planned, type Upload } from '../commit.js';
import { fileKey, type DataFile } from '../delta/actions.js';
import { writeDataFiles } from '../delta/dataFiles.js';
import { requireWritable } from '../delta/features.js';
import { DeltaLog } from '../delta/log.js';
import { DataScan, type Layout } from '../delta/scan.js';
import type { Snapshot } from '../delta/snapshot.js';
import { rowsInLog } from '../delta/statistics.js';
import { isSameType } from '../delta/types.js';
import { isDelivered } from '../identity.js';
import { noteCreator } from '../keepColumnTypes.js';
import type { Lakehouse } from '../lakehouse.js';
import { findColumn } from '../layout.js';
import { upkeepAfterCommit } from '../upkeep/maintain.js';
import {
  historyColumns,
  historyLayout,
  narrowerColumns,
  requireFit,
  requireSameSpelling,
  retypedKeys,
} from './historyLayout.js';
import { HistoryStep, type FileChanges } from './historyStep.js';

// A step is the difference between the table and the history's latest state, so making it twice adds nothing. Each commit
// notes, as `txn`s, what the history is then level with. The next step can thus compare two versions of the table instead.

const NOTES = 'landfall:history';
type Note = 'version' | 'fingerprint' | 'stamp';

/** Changes if the table's rows or columns do, or the key, or if another program adds to the history or deletes from it. */
function fingerprintOf(
  table: Snapshot,
  files: readonly DataFile[],
  key: readonly string[],
  historyRows: number,
): number {
  const columns = table.fields.map((field) => [field.name, field.type, isDelivered(field)]);
  return stableHash(JSON.stringify([columns, table.partitionBy, files.map(fileKey).sort(), key, historyRows]));
}

/** The history table of `KeepHistory`, as EasyFabric keeps it. */
export class HistoryTable {
  private readonly log: DeltaLog;
  private readonly tableLog: DeltaLog;

  constructor(
    private readonly lakehouse: Lakehouse,
    private readonly settings: TableSettings,
    private readonly logger?: Logger,
  ) {
    this.log = new DeltaLog(lakehouse, `Tables/${historyFolderOf(settings.name)}`);
    this.tableLog = new DeltaLog(lakehouse, `Tables/${settings.name}`);
  }

  /** Call it before the table's commit. It throws if the history could not follow that. */
  async check({ layout, added }: Planned): Promise<void> {
    if (!this.settings.historyKey) return;
    const { lakehouse, log } = this;
    const history = await log.snapshot();
    await this.requireOwn(history);
    await noteCreator(log, history);
    const columns = historyColumns(historyLayout(history, layout), layout);
    if (history.metadata && !history.txns.has(this.idOf('version')))
      for (const column of retypedKeys(columns, this.settings.historyKey))
        await requireSameSpelling(lakehouse.duck, column, await this.rowsOf(history, history, history.files));
    if (narrowerColumns(columns).length === 0) return;
    await requireFit(lakehouse.duck, columns, await this.rowsOf(this.tableLog, layout, added));
  }

  /** Adds the step that brings the history level with the table. */
  async follow(): Promise<void> {
    const { lakehouse, log, settings, logger } = this;
    if (!settings.historyKey) return;
    const plan = (history: Snapshot, upload: Upload) => this.plan(history, upload);
    const commit = new TableCommit(lakehouse, { folder: log.folder, operation: 'append', plan, logger });
    const { snapshot, planned } = await commit.run().catch((error: unknown) => {
      // The delivery is loaded, so it must not be marked as one that failed.
      throw error instanceof LoadError
        ? new LandfallError(`${log.folder} cannot follow the table. ${error.message}`)
        : error;
    });
    if (planned) await upkeepAfterCommit(lakehouse, snapshot, settings, logger);
  }

  private async rowsOf({ folder }: { folder: string }, layout: Layout, files: readonly DataFile[]): Promise<string> {
    return `(${await DataScan.rowsOf(this.lakehouse, folder, layout, files)})`;
  }

  private idOf(note: Note): string {
    return `${NOTES}.${note}:${this.settings.name}`;
  }

  private async requireOwn(history: Snapshot): Promise<void> {
    requireWritable(history);
    const advice = 'set another TableName, or KeepHistory: false.';
    if (history.metadata && findColumn(history.fields, STAMP_COLUMN)?.type !== 'long')
      throw new LoadError(
        `Landfall needs ${history.folder} for the history, and that table has no bigint column ${STAMP_COLUMN}. Rename it, or ${advice}`,
      );
    // Tables of one name in two schemas would each delete the other's keys.
    const prefix = `${NOTES}.version:`;
    const names = [...history.txns.keys()].flatMap((id) => (id.startsWith(prefix) ? id.slice(prefix.length) : []));
    for (const name of names)
      if (name !== this.settings.name && (await isTable(this.lakehouse.store, `Tables/${name}`)))
        throw new LoadError(
          `${history.folder} is the history of Tables/${name}. If that table has moved here, delete the old one. Otherwise ${advice}`,
        );
  }

  private async plan(history: Snapshot, upload: Upload): Promise<Planned | undefined> {
    const { lakehouse } = this;
    await this.requireOwn(history);
    // Read after the history, so that it is never older than the version that the history is level with.
    const table = await this.tableLog.snapshot();
    const key = [...new Set(this.settings.historyKey?.flatMap((name) => findColumn(table.fields, name)?.name ?? []))];
    if (key.length === 0) return undefined;
    const noted = (note: Note) => history.txns.get(this.idOf(note))?.version;
    const historyRows = rowsInLog(history.files);

    let changes = await this.changesSince(table, noted('version'));
    const earlier = [...table.files.filter((file) => !changes?.added.includes(file)), ...(changes?.removed ?? [])];
    if (noted('fingerprint') !== fingerprintOf(table, earlier, key, historyRows)) changes = undefined;
    if (changes && noted('version') === table.version) return undefined;

    const layout = historyLayout(history, table);
    const isWidened = history.fields.some(({ type }, n) => !isSameType(type, layout.fields[n]?.type ?? type));
    if (isWidened) changes = undefined;
    const files = changes ? [] : history.files;
    const old = await this.rowsOf(history, layout, files);
    const [scanned] = await lakehouse.duck.all<{ last: number | null }>(
      `SELECT max(abs(${STAMP_COLUMN}))::DOUBLE AS last FROM ${old}`,
    );
    const last = Math.max(scanned?.last ?? 0, noted('stamp') ?? 0);
    const stamp = nextStamp(Date.now(), last);
    const step = new HistoryStep(lakehouse, table, historyColumns(layout, table), key, stamp);
    const added = await writeDataFiles(
      lakehouse,
      layout,
      await (changes ? step.fromFiles(changes) : step.fromHistory(old)),
    );
    const rewritten = isWidened ? await writeDataFiles(lakehouse, layout, `FROM ${old}`) : [];
    return {
      layout,
      added: await upload([...rewritten, ...added]),
      removed: isWidened ? history.files : [],
      dependsOn: (all) => all,
      receipt: { format: 1, mode: 'append', rows: rowsIn(added) },
      txns: {
        [this.idOf('version')]: table.version,
        [this.idOf('fingerprint')]: fingerprintOf(table, table.files, key, historyRows + rowsIn(added)),
        [this.idOf('stamp')]: added.length > 0 ? stamp : last,
      },
    };
  }

  /** Undefined if the log or the folder no longer has that version. */
  private async changesSince(table: Snapshot, version: number | undefined): Promise<FileChanges | undefined> {
    if (version === undefined || version > table.version) return undefined;
    const [removed, added] = [new Map<string, DataFile>(), new Set<string>()];
    for (let next = version + 1; next <= table.version; next++) {
      const actions = await this.tableLog.read(next);
      if (!actions) return undefined;
      for (const { remove } of actions) {
        if (!remove || added.delete(fileKey(remove))) continue;
        const partitionValues = remove.partitionValues ?? {};
        if (Object.keys(partitionValues).length < table.partitionBy.length) return undefined;
        removed.set(fileKey(remove), { ...remove, partitionValues, size: 0, modificationTime: 0 });
      }
      for (const { add } of actions) if (add && !removed.delete(fileKey(add))) added.add(fileKey(add));
    }
    const files = [...removed.values()];
    const isReadable = await DataScan.of(this.lakehouse, table.folder, table, files).then(
      () => true,
      (error: unknown) => (error instanceof LoadError ? false : Promise.reject(error as Error)),
    );
    return isReadable ? { removed: files, added: table.files.filter((file) => added.has(fileKey(file))) } : undefined;
  }
}
