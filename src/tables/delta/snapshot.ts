import { sum } from '../../core/util/statistics.js';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../core/util/time.js';
import {
  fileKey,
  tombstoneOf,
  type DataFile,
  type DeltaAction,
  type Metadata,
  type Protocol,
  type Tombstone,
  type Txn,
} from './actions.js';
import type { ColumnMapping } from './columnMapping.js';
import type { Field } from './types.js';

const UNITS_MS: Partial<Record<string, number>> = {
  millisecond: 1,
  second: SECOND_MS,
  minute: MINUTE_MS,
  hour: HOUR_MS,
  day: DAY_MS,
  week: 7 * DAY_MS,
};

/** A table as of one version. */
export class Snapshot {
  /** -1 if the table does not exist yet. */
  version = -1;
  checkpointVersion = 0;
  protocol?: Protocol;
  metadata?: Metadata;
  readonly txns = new Map<string, Txn>();
  private readonly live = new Map<string, DataFile>();
  /** Whether `metadata` has a property that the log does not have yet. */
  hasUnsavedProperty = false;
  readonly tombstones = new Map<string, Tombstone>();

  /** `folder` is the table's folder in its lakehouse. */
  constructor(readonly folder: string) {}

  get files(): DataFile[] {
    return [...this.live.values()];
  }

  get fields(): Field[] {
    return this.metadata ? (JSON.parse(this.metadata.schemaString) as { fields: Field[] }).fields : [];
  }

  get partitionBy(): string[] {
    return this.metadata?.partitionColumns ?? [];
  }

  property(name: string): string | undefined {
    return this.metadata?.configuration?.[name] ?? undefined;
  }

  setProperty(name: string, value: string): void {
    if (!this.metadata) return;
    this.metadata = { ...this.metadata, configuration: { ...this.metadata.configuration, [name]: value } };
    this.hasUnsavedProperty = true;
  }

  /** Whether some ledger has loaded it. */
  get hasLandfallTxn(): boolean {
    return [...this.txns.keys()].some((appId) => appId.startsWith('landfall:'));
  }

  /** The same table, with only the other files. */
  without(files: readonly DataFile[]): Snapshot {
    const copy = new Snapshot(this.folder);
    copy.apply(this.version, this.actions(Infinity));
    for (const file of files) copy.live.delete(fileKey(file));
    return copy;
  }

  isSet(name: string): boolean {
    return this.property(name)?.toLowerCase() === 'true';
  }

  get columnMapping(): ColumnMapping | undefined {
    const mode = this.property('delta.columnMapping.mode')?.toLowerCase();
    // The property has no effect before reader version 2.
    return (mode === 'name' || mode === 'id') && this.protocol?.minReaderVersion !== 1 ? mode : undefined;
  }

  /** A property such as `interval 30 days`. One that cannot be read is Infinity, so that nothing is deleted by it. */
  durationMs(name: string, otherwiseMs: number): number {
    const text = this.property(name)?.toLowerCase();
    if (text === undefined) return otherwiseMs;
    const parts = text
      .replace(/^\s*interval/, '')
      .trim()
      .split(/(?<=[a-z])\s+/);
    const durationOf = (part: string) => {
      const [, amount, unit = ''] = /^(\d+)\s*([a-z]+?)s?$/.exec(part) ?? [];
      return Number(amount) * (UNITS_MS[unit] ?? NaN);
    };
    const totalMs = sum(parts.map(durationOf));
    return Number.isNaN(totalMs) ? Infinity : totalMs;
  }

  apply(version: number, actions: readonly DeltaAction[]): void {
    this.version = version;
    for (const { protocol, metaData, txn, remove } of actions) {
      this.protocol = protocol ?? this.protocol;
      this.metadata = metaData ?? this.metadata;
      if (metaData) this.hasUnsavedProperty = false;
      if (txn) this.txns.set(txn.appId, txn);
      if (!remove) continue;
      this.live.delete(fileKey(remove));
      this.tombstones.set(fileKey(remove), remove);
    }
    // If one commit both removes and adds a file, it stays.
    for (const { add } of actions) {
      if (!add) continue;
      this.live.set(fileKey(add), add);
      this.tombstones.delete(fileKey(add));
    }
  }

  /** The smallest list of actions that reproduces this snapshot. */
  actions(tombstonesSinceMs: number): DeltaAction[] {
    const tombstones = [...this.tombstones.values()].filter(
      (file) => (file.deletionTimestamp ?? 0) >= tombstonesSinceMs,
    );
    return [
      { protocol: this.protocol },
      { metaData: this.metadata },
      ...[...this.txns.values()].map((txn) => ({ txn })),
      ...this.files.map((file) => ({ add: { ...file, dataChange: false } })),
      ...tombstones.map((file) => ({ remove: tombstoneOf(file, false) })),
    ];
  }
}
