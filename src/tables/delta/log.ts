import { writeFile } from 'node:fs/promises';
import { dirname } from 'node:path/posix';
import pLimit from 'p-limit';
import { LoadError } from '../../core/model/loads.js';
import { groupBy } from '../../core/util/collections.js';
import { LandfallError } from '../../core/util/errors.js';
import { baseName } from '../../core/util/paths.js';
import { compareText } from '../../core/util/text.js';
import { DAY_MS } from '../../core/util/time.js';
import { readIfThere } from '../../storage/bytes.js';
import { quoteName, quotePath, quoteText } from '../duck.js';
import type { Lakehouse } from '../lakehouse.js';
import {
  ACTION,
  asLines,
  CHECKPOINT_COLUMNS,
  decodePath,
  SIDECAR_COLUMN,
  type DataFile,
  type DeltaAction,
} from './actions.js';
import { keepLastCommit, takeLastCommit } from './lastCommits.js';
import { isOutsideFolder, parquetScan } from './scan.js';
import { Snapshot } from './snapshot.js';

const COMMIT = /^(\d{20})\.json$/;
/** One part, one of several parts, or a V2 checkpoint with a UUID. */
const CHECKPOINT = /^(\d{20})\.checkpoint(?:(?:\.\d{10}\.(\d{10}))?\.parquet|\.[\da-f-]{36}\.(?:json|parquet))$/i;
const CHECKPOINT_INTERVAL = 10;
const TOMBSTONE_MS = 7 * DAY_MS;
const LOG_RETENTION_MS = 30 * DAY_MS;
const MAX_CONCURRENT_READS = 8;
/** The store can only list by prefix, so versions are listed in blocks that differ in the last two digits. */
const BLOCK = 100;

const padded = (version: number) => String(version).padStart(20, '0');
const commitName = (version: number) => `${padded(version)}.json`;
const checkpointName = (version: number) => `${padded(version)}.checkpoint.parquet`;

/** Returns the newest checkpoint that has all its parts. */
function newestCheckpoint(names: readonly string[]): { version: number; parts: string[] } | undefined {
  const found = new Map<string, string[]>();
  for (const name of names.toSorted().reverse()) {
    const [, version, size = '1'] = CHECKPOINT.exec(name) ?? [];
    if (version === undefined) continue;
    const parts = [name, ...(found.get(version + size) ?? [])];
    if (parts.length === Number(size)) return { version: Number(version), parts };
    found.set(version + size, parts);
  }
  return undefined;
}

/** One table's `_delta_log`. */
export class DeltaLog {
  constructor(
    private readonly lakehouse: Lakehouse,
    readonly folder: string,
  ) {}

  async snapshot(): Promise<Snapshot> {
    // It stays only if the log is still whole and ends there, so that no load goes on building on a damaged one.
    const last = takeLastCommit(this.folder);
    const recent = await this.namesSinceLastCheckpoint();
    const snapshot = await this.snapshotOf(newestCheckpoint(recent) ? recent : await this.names(''));
    if (last?.snapshot.version === snapshot.version) keepLastCommit(last);
    return snapshot;
  }

  /** An earlier version. Undefined if the log no longer reaches back to it, or one of its data files is gone. */
  async readableSnapshot(version: number): Promise<Snapshot | undefined> {
    const names = (await this.names('')).filter((name) => parseInt(name, 10) <= version);
    if (version >= 0 && !newestCheckpoint(names) && !names.includes(commitName(0))) return undefined;
    const snapshot = await this.snapshotOf(names);
    return snapshot.version === version && (await this.missingFiles(snapshot)).length === 0 ? snapshot : undefined;
  }

  /** The data files of this version that the store does not have. */
  async missingFiles({ files }: Snapshot): Promise<DataFile[]> {
    const byFolder = groupBy(
      files.filter((file) => !isOutsideFolder(file)),
      ({ path }) => dirname(`${this.folder}/${decodePath(path)}`),
    );
    const missing = await pLimit(MAX_CONCURRENT_READS).map(byFolder, async ([folder, own]) => {
      const found = new Set((await this.lakehouse.store.list(folder)).files.map(({ name }) => name));
      return own.filter(({ path }) => !found.has(baseName(decodePath(path))));
    });
    return missing.flat();
  }

  private async snapshotOf(names: readonly string[]): Promise<Snapshot> {
    const snapshot = new Snapshot(this.folder);
    const checkpoint = newestCheckpoint(names);
    if (checkpoint) {
      snapshot.apply(checkpoint.version, await this.readCheckpoint(checkpoint.parts));
      snapshot.checkpointVersion = checkpoint.version;
    }
    const newest = names.reduce((max, name) => Math.max(max, Number(COMMIT.exec(name)?.[1] ?? -1)), -1);
    while (snapshot.version < newest) {
      const length = Math.min(newest - snapshot.version, BLOCK);
      const versions = Array.from({ length }, (_, n) => snapshot.version + 1 + n);
      for (const actions of await pLimit(MAX_CONCURRENT_READS).map(versions, (version) => this.read(version))) {
        if (!actions) throw this.gap(snapshot.version + 1, names);
        snapshot.apply(snapshot.version + 1, actions);
      }
    }
    if (snapshot.version >= 0 && !(snapshot.protocol && snapshot.metadata))
      throw new LoadError(`The log of ${this.folder} is damaged: it has no protocol or no schema.`);
    return snapshot;
  }

  /** Returns undefined if the commit does not exist or was removed. */
  read(version: number): Promise<DeltaAction[] | undefined> {
    return this.readJson(commitName(version));
  }

  /** Returns false if the version already exists. */
  create(version: number, actions: readonly DeltaAction[]): Promise<boolean> {
    return this.lakehouse.store.create(this.path(commitName(version)), asLines(actions));
  }

  isCheckpointDue(snapshot: Snapshot): boolean {
    const interval = Number(snapshot.property('delta.checkpointInterval')) || CHECKPOINT_INTERVAL;
    return snapshot.version - snapshot.checkpointVersion >= interval;
  }

  /** Expiry lists the whole log, so after a load it runs only with the first checkpoint of a day. */
  async isExpiryDue(previousCheckpoint: number): Promise<boolean> {
    const previous = await this.lakehouse.store.stat(this.path(checkpointName(previousCheckpoint)));
    return Math.floor((previous?.modifiedMs ?? 0) / DAY_MS) !== Math.floor(Date.now() / DAY_MS);
  }

  /** Deletes what no version within `delta.logRetentionDuration` needs. Returns the number of files. */
  async expire(snapshot: Snapshot, dryRun: boolean): Promise<number> {
    if (snapshot.property('delta.enableExpiredLogCleanup')?.toLowerCase() === 'false') return 0;
    const { store } = this.lakehouse;
    const expiredMs = Date.now() - snapshot.durationMs('delta.logRetentionDuration', LOG_RETENTION_MS);
    const files = (await store.list(`${this.folder}/_delta_log`)).files
      .filter(({ name }) => /^\d{20}\./.test(name))
      .sort((a, b) => compareText(a.name, b.name));
    const firstKept = files.find(({ name, modifiedMs }) => COMMIT.test(name) && modifiedMs > expiredMs);
    const keptVersion = firstKept ? parseInt(firstKept.name, 10) : Infinity;
    const base = newestCheckpoint(files.flatMap(({ name }) => (parseInt(name, 10) <= keptVersion ? name : [])));
    const expired = files.filter(({ name }) => parseInt(name, 10) < (base?.version ?? 0));
    // Oldest first, so that an interruption leaves no gap.
    if (!dryRun) for (const { name } of expired) await store.delete(this.path(name));
    return expired.length;
  }

  /** `vacuumMs`: how long vacuuming needs to know when a file was removed. */
  async checkpoint(snapshot: Snapshot, vacuumMs = Infinity): Promise<void> {
    const { version } = snapshot;
    const retentionMs = snapshot.durationMs('delta.deletedFileRetentionDuration', TOMBSTONE_MS);
    const actions = snapshot.actions(Date.now() - Math.max(retentionMs, vacuumMs < Infinity ? vacuumMs : 0));
    const { lakehouse } = this;
    const [lines, parquet] = [lakehouse.scratchPath(), lakehouse.scratchPath()];
    await writeFile(lines, asLines(actions));
    const columns = CHECKPOINT_COLUMNS.map(({ name, type }) => `${quoteName(name)}: ${quoteText(type)}`).join();
    await lakehouse.duck.run(
      `COPY (FROM read_ndjson(${quotePath(lines)}, columns = {${columns}}, hive_partitioning = false))
       TO ${quoteText(parquet)} (FORMAT parquet)`,
    );
    await lakehouse.upload(parquet, this.path(checkpointName(version)));
    await lakehouse.store.put(
      this.path('_last_checkpoint'),
      Buffer.from(JSON.stringify({ version, size: actions.length })),
    );
    snapshot.checkpointVersion = version;
  }

  private path(name: string): string {
    return `${this.folder}/_delta_log/${name}`;
  }

  private async names(prefix: string): Promise<string[]> {
    const { files } = await this.lakehouse.store.list(`${this.folder}/_delta_log`, prefix);
    return files.map(({ name }) => name);
  }

  /** `_last_checkpoint` is only a hint: it may be missing, out of date, or partly written. */
  private async namesSinceLastCheckpoint(): Promise<string[]> {
    const hint = await readIfThere(this.lakehouse.store, this.path('_last_checkpoint'));
    const [, version] = /"version"\s*:\s*(\d{1,15})/.exec(hint?.toString() ?? '') ?? [];
    const names: string[] = [];
    if (version === undefined) return names;
    for (let start = Number(version); ; start += BLOCK) {
      const block = await this.names(padded(start).slice(0, -Math.log10(BLOCK)));
      if (block.length === 0) return names;
      names.push(...block);
    }
  }

  private async readJson(name: string): Promise<DeltaAction[] | undefined> {
    const bytes = await readIfThere(this.lakehouse.store, this.path(name));
    return bytes && this.parse(name, bytes.toString().trim().split(/\n\s*/));
  }

  private async readCheckpoint(parts: readonly string[]): Promise<DeltaAction[]> {
    const [first = ''] = parts;
    const actions = first.endsWith('.json') ? await this.readJson(first) : await this.readParquet(parts);
    if (!actions) throw this.changed();
    const sidecars = actions.flatMap(({ sidecar }) =>
      sidecar ? `_sidecars/${baseName(decodePath(sidecar.path))}` : [],
    );
    return sidecars.length > 0 ? actions.concat(await this.readParquet(sidecars)) : actions;
  }

  private async readParquet(parts: readonly string[]): Promise<DeltaAction[]> {
    const paths = await this.lakehouse.fetch(parts.map((name) => this.path(name)));
    const rows = await this.lakehouse.duck.all<{ line: string }>(
      `SELECT to_json(action)::VARCHAR AS line FROM ${parquetScan(paths, [...CHECKPOINT_COLUMNS, SIDECAR_COLUMN])} action`,
    );
    return this.parse(
      parts.join(', '),
      rows.map(({ line }) => line),
    );
  }

  private parse(name: string, lines: readonly string[]): DeltaAction[] {
    return lines.map((line, index) => {
      try {
        return ACTION.parse(JSON.parse(line));
      } catch {
        throw new LoadError(
          `The log of ${this.folder} is damaged: entry ${index + 1} of ${name} is not a Delta action.`,
        );
      }
    });
  }

  private changed(): LandfallError {
    return new LandfallError(`the log of ${this.folder} changed while it was read`);
  }

  private gap(version: number, names: readonly string[]): LandfallError {
    if (names.includes(commitName(version))) return this.changed();
    return new LoadError(
      `The log of ${this.folder} is damaged: version ${version} is missing, and no checkpoint covers it.`,
    );
  }
}
