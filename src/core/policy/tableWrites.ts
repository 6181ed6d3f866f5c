import type { RunRecord } from '../delivery/run.js';
import type { Audit, TablePosition, TableWrite } from '../ledger/audits.js';
import type { KeptBadRows } from '../model/badRows.js';
import type { ObjectSettings } from '../model/settings.js';
import type { LoadSettings, ReadSettings, TableSettings } from '../model/tableSettings.js';
import { boundedRegExp } from '../util/boundedRegExp.js';

// What the ledger and the manifests record of each commit to a table, so that it can be undone.

/** In the table's folder. VACUUM leaves a folder alone if its name starts with an underscore. */
export const REPLACED_ROWS_FOLDER = '_landfall_replaced';

export function loadSettingsOf({ mode, type }: ObjectSettings, table: TableSettings): LoadSettings {
  const { partitionBy, mergeCondition, upsertKeys, snapshotKeys, keepsOnePerKey, appendsSameName } = table;
  // A whole set is a correction of the one before it. A script may give its output the same name in every run.
  const isNewRows = type === 'script' || (appendsSameName && (mode === 'incremental' || !table.isSameNameImplied));
  return {
    mode: table.mode,
    partitionBy,
    mergeCondition,
    upsertKeys,
    snapshotKeys,
    primaryKey: table.primaryKey,
    keepsOnePerKey,
    sequenceBy: table.sequenceBy,
    deleteWhen: table.deleteWhen,
    correctsKeylessRows: !isNewRows,
    appendsSameName,
    keepsSourceOrder: table.keepsSourceOrder,
  };
}

/** As JSON, which has no regular expressions. */
export const storedSettings = (settings: ReadSettings): unknown =>
  JSON.parse(
    JSON.stringify({ ...settings, tools: undefined }, (_, value: unknown) =>
      value instanceof RegExp ? { $regex: value.source, flags: value.flags } : value,
    ),
  );

const readSettingsIn = (stored: unknown): ReadSettings =>
  JSON.parse(JSON.stringify(stored), (_, value: { $regex?: string; flags?: string } | null) =>
    value?.$regex === undefined ? value : boundedRegExp(value.$regex, value.flags ?? ''),
  ) as ReadSettings;

/** Oldest first. A release before `_run_id` recorded only where its last load left the table, and no settings. */
export const writesOf = ({ load }: Audit): readonly TableWrite[] =>
  load?.writes ?? (load ? [{ kind: 'load', txn: load.txn, version: load.version }] : []);

export const coversFile = ({ names }: TableWrite, name: string): boolean => names?.includes(name) ?? true;

export function withWrite(audit: Audit, position: TablePosition, write: Omit<TableWrite, 'txn' | 'version'>): Audit {
  const { txn, version } = position;
  return { ...audit, load: { ...audit.load, ...position, writes: [...writesOf(audit), { ...write, txn, version }] } };
}

export function withAudits(records: readonly RunRecord[], audits: readonly Audit[]): RunRecord[] {
  const byRun = new Map(audits.map((audit) => [audit.runId, audit]));
  return records.map((record) => ({ ...record, audit: byRun.get(record.run.id) ?? record.audit }));
}

/** The commits to one object's table. */
export class TableWrites {
  /** Oldest first. */
  readonly all: readonly (TableWrite & { runId: string })[];
  private readonly rebuilds: readonly TableWrite[];

  constructor(records: readonly RunRecord[]) {
    this.all = records
      .flatMap(({ run, audit }) => writesOf(audit).map((write) => ({ ...write, runId: run.id })))
      .sort((a, b) => a.txn - b.txn);
    this.rebuilds = this.all.filter(({ kind }) => kind === 'rebuild');
  }

  /** The commits that may have written a file's rows: its own last load, and each rebuild since. */
  of({ audit }: RunRecord, name: string): TableWrite[] {
    const own = writesOf(audit).findLast((write) => write.kind === 'load' && coversFile(write, name));
    return [...(own ? [own] : []), ...this.rebuilds.filter(({ txn }) => txn > (own?.txn ?? 0))];
  }

  hasRunId(record: RunRecord, name: string): boolean {
    return this.of(record, name).at(-1)?.write !== undefined;
  }

  get isRebuilt(): boolean {
    return this.rebuilds.length > 0;
  }

  /** Where nothing is recorded for a file, the oldest settings on record are the nearest to those of its time. */
  settingsOf(record: RunRecord, name: string): { read?: ReadSettings; write?: LoadSettings } {
    const latestFirst = this.of(record, name).reverse();
    const find = <Key extends 'read' | 'write'>(key: Key) =>
      (latestFirst.find((each) => each[key]) ?? this.all.find((each) => each[key]))?.[key];
    const read = find('read');
    return { read: read === undefined ? undefined : readSettingsIn(read), write: find('write') };
  }

  /** The columns that a merged file had, if that is known. */
  columnsOf(record: RunRecord, name: string): readonly string[] | undefined {
    const last = this.of(record, name).at(-1);
    return last?.otherColumns?.find(([, runIds]) => runIds.includes(record.run.id))?.[0] ?? last?.columns;
  }

  /** Where the file's last load has kept its bad rows, if it had any. */
  badRowsOf(record: RunRecord, name: string): KeptBadRows | undefined {
    const last = this.of(record, name).at(-1);
    return last?.badRows?.find((each) => each.runId === record.run.id && each.name === name);
  }

  /** A rebuild writes every row anew, and so ends the use of what earlier commits have kept. */
  get sinceRebuild(): TableWrites['all'] {
    const sinceTxn = this.rebuilds.at(-1)?.txn ?? 0;
    return this.all.filter(({ txn }) => txn >= sinceTxn);
  }

  rejectedFilesOf({ run }: RunRecord, name: string): readonly string[] {
    const isOwn = (write: TableWrites['all'][number]) =>
      write.runId === run.id && write.kind !== 'rebuild' && coversFile(write, name);
    return this.sinceRebuild.findLast(isOwn)?.rejectedFiles ?? [];
  }

  /** The files of replaced rows that are in use, each with the commit that wrote it. */
  get replacedFiles(): { path: string; write: TableWrite }[] {
    const obsolete = new Set(this.all.flatMap(({ obsoleteFiles = [] }) => obsoleteFiles));
    return this.sinceRebuild
      .flatMap((write) => (write.replacedFiles ?? []).map((path) => ({ path, write })))
      .filter(({ path }) => !obsolete.has(path));
  }
}
