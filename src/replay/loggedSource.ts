import type { ObservedFile } from '../core/events/observations.js';
import { nameFor } from '../core/events/router.js';
import { isSettled } from '../core/ledger/state.js';
import { newestOf, type FileVersion } from '../core/model/files.js';
import type { Source } from '../core/model/ports.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { currentDump } from '../core/policy/latest.js';
import { finalName } from '../core/policy/select.js';
import { baseName } from '../core/util/paths.js';
import type { MemoryLedger } from '../storage/memoryLedger.js';
import type { BlobRecords } from './blobRecords.js';
import { recordOf, type Blob, type BlobWatcher, type Folder } from './blobTree.js';

/**
 * One object's files, reconstructed from a log.
 *
 * A growing folder would make every listing longer than the last, and a replay quadratic. So a file that is settled and
 * not the newest, on which no decision depends, is evicted from the listing and the state until it is touched.
 * So is every settled file of an object that archives, since a live run would have moved it away.
 */
export class LoggedSource implements Source, BlobWatcher {
  private readonly listed = new Map<string, { file: ObservedFile; records: BlobRecords }>();
  private readonly evicted = new Map<string, BlobRecords>();
  private newestEvictedMs = -Infinity;

  constructor(
    private readonly object: ObjectSettings,
    private readonly ledger: Pick<MemoryLedger, 'state' | 'evict' | 'restore'>,
    private readonly folder: Folder,
  ) {}

  changing({ name: base, address, records }: Blob, file: ObservedFile | undefined): void {
    const name = this.object.subfolders ? nameFor(this.object, address.path) : base;
    this.restore(name);
    if (file) this.listed.set(name, { file: file.name === name ? file : { ...file, name }, records });
    else this.listed.delete(name);
  }

  list(): Promise<FileVersion[]> {
    if (this.evicted.size > 0 && !this.object.archive && !this.object.takesLatest) this.keepNewestListed();
    return Promise.resolve(this.listedFiles());
  }

  lookUp(names: readonly string[]): Promise<FileVersion[]> {
    return Promise.resolve(names.flatMap((name) => this.listed.get(name)?.file ?? []));
  }

  hash(file: FileVersion): Promise<string | undefined> {
    return Promise.resolve(this.md5Of(file));
  }

  md5Of({ name, md5 }: FileVersion): string | undefined {
    return this.listed.get(name)?.file.bytesMd5 ?? md5;
  }

  nearby(sinceMs: number): Promise<FileVersion[]> {
    const recent: FileVersion[] = [];
    for (const [name, blob] of this.folder.unwatched) {
      const { file } = recordOf(blob);
      if (file && file.modifiedMs >= sinceMs) recent.push({ ...file, name });
    }
    return Promise.resolve(recent);
  }

  listedFiles(): FileVersion[] {
    return [...this.listed.values()].map(({ file }) => file);
  }

  names(): string[] {
    return [...this.listed.keys(), ...this.evicted.keys()];
  }

  /** Call between checks. */
  evictSettled(): void {
    const { mode, archive, takesLatest } = this.object;
    if (!archive && ((mode !== 'incremental' && !takesLatest) || this.listed.size < 2)) return;
    const current = new Set(takesLatest && !archive ? currentDump(this.ledger.state).map(({ name }) => name) : []);
    const settled = this.settledFiles();
    const newestMs = archive ? undefined : newestOf(settled)?.modifiedMs;
    for (const file of settled) {
      const records = this.listed.get(file.name)?.records;
      if (!records || file.modifiedMs === newestMs || current.has(file.name)) continue;
      this.evicted.set(file.name, records);
      this.newestEvictedMs = Math.max(this.newestEvictedMs, file.modifiedMs);
      this.listed.delete(file.name);
      this.ledger.evict(file, mode);
    }
  }

  /** The settled files that are not in flight, and cannot be unless an event touches them or their temporary name. */
  private settledFiles(): FileVersion[] {
    const { object } = this;
    const { state } = this.ledger;
    const files = this.listedFiles();
    const renaming = files.filter(({ name }) => object.exclude.test(name)).map(({ name }) => finalName(object, name));
    const busy = new Set(renaming);
    return files.filter(
      (file) => isSettled(state, file) && !busy.has(file.name) && state.uploads.get(file.name)?.stage !== 'open',
    );
  }

  private restore(name: string): void {
    const records = this.evicted.get(name);
    const known = records?.get(baseName(name)).file;
    if (!records || !known) return;
    const file = { ...known, name };
    this.evicted.delete(name);
    this.listed.set(name, { file, records });
    this.ledger.restore(file, this.object.mode);
  }

  /** Freshness is judged on the newest file that has arrived, which after a deletion may be an evicted one. */
  private keepNewestListed(): void {
    if (this.settledFiles().some((file) => file.modifiedMs > this.newestEvictedMs)) return;
    for (const name of this.evicted.keys()) this.restore(name);
    this.newestEvictedMs = -Infinity;
  }
}
