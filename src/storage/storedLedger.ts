import { randomUUID } from 'node:crypto';
import type { Entry } from '../core/ledger/facts.js';
import { applyEntry } from '../core/ledger/fold.js';
import type { PersistentLedger } from '../core/ledger/ledger.js';
import { emptyState, type ObjectState } from '../core/ledger/state.js';
import type { FileStore } from '../core/model/ports.js';
import type { EntryCause } from '../core/model/request.js';
import { BoundedCache } from '../core/util/boundedCache.js';
import { LandfallError, describeError } from '../core/util/errors.js';
import { readIfThere, unlessMissing } from './bytes.js';
import * as format from './ledgerFormat.js';
import { decodeSnapshot, encodeSnapshot } from './snapshotFormat.js';

/** Below this, reading the entries costs about as much as writing a snapshot. */
const LEAST_LOG_BYTES = 4096;

/** The commits that this process has just written, which their tasks read several times. An entry never changes. */
const ownCommits = new BoundedCache<Buffer>(4 * 1024 * 1024);

export const ledgerError = (cause: unknown): LandfallError =>
  new LandfallError(`Cannot use the ledger in State: ${describeError(cause)}`, { cause });

/** One object's numbered, immutable entries. Create-if-absent makes a commit atomic and fences off other writers. */
export class StoredLedger implements PersistentLedger {
  private readonly cacheKey = randomUUID();
  private folded = emptyState();
  private opened = false;
  private snapshotBytes = 0;
  private logBytes = 0;
  private attempts = 0;
  /** The tokens of the attempts at the next entry. One that reported failure may yet turn up. */
  private readonly unconfirmed = new Set<string>();
  private lastWritten?: string;
  private written: Entry[] = [];
  private queue: Promise<unknown> = Promise.resolve();

  /** Where the entries are. After a rename, that is the folder of the object's first name. */
  private folder: string;
  /** Whether the ledger of the former name was found. Known after the first read. */
  isFormer = false;

  /** If there is a ledger in `formerFolder`, that one is used. */
  constructor(
    private readonly store: FileStore,
    private readonly ownFolder: string,
    private readonly writer: string,
    private readonly formerFolder?: string,
  ) {
    this.folder = ownFolder;
  }

  /** Leaves a link in the object's own folder, so that its former name is no longer needed to find the ledger. */
  async linkToFormer(atMs: number): Promise<void> {
    if (!this.isFormer || this.folder === this.ownFolder) return;
    const own = new StoredLedger(this.store, this.ownFolder, this.writer);
    const facts = [{ type: 'moved', folder: this.folder } as const];
    await own.append(() => (own.folder === this.folder ? undefined : { atMs, cause: 'start', facts }));
  }

  get state(): ObjectState {
    return this.folded;
  }

  catchUp(): Promise<void> {
    return this.serially(() => this.readForward());
  }

  append(draft: (state: ObjectState) => Entry | undefined): Promise<boolean> {
    return this.serially(async () => {
      if (!this.opened) await this.readForward();
      for (let entry = draft(this.state); entry; entry = draft(this.state)) {
        if (!(await this.tryToWrite(entry))) continue;
        await this.snapshotIfDue();
        return true;
      }
      return false;
    });
  }

  async *entriesAfter(entry: number): AsyncIterable<Entry> {
    for (let next = entry + 1; next <= this.state.entries; next++) yield await this.entry(next);
  }

  async entry(entry: number): Promise<Entry> {
    const path = format.entryPath(this.folder, entry);
    const bytes = ownCommits.get(this.cacheKey + path) ?? (await readIfThere(this.store, path));
    return this.naming(entry, () => {
      if (!bytes) throw new LandfallError('it has been deleted', { cause: 'ledger_damaged' });
      return format.decodeEntry(bytes);
    });
  }

  takeWritten(cause?: EntryCause): Entry[] {
    const { written } = this;
    this.written = cause ? written.filter((entry) => entry.cause !== cause) : [];
    return cause ? written.filter((entry) => entry.cause === cause) : written;
  }

  private serially<T>(work: () => Promise<T>): Promise<T> {
    const done = this.queue.then(work).catch((error: unknown) => {
      throw ledgerError(error);
    });
    this.queue = done.catch(() => undefined);
    return done;
  }

  private async tryToWrite(entry: Entry): Promise<boolean> {
    const token = `${this.writer}-${++this.attempts}`;
    const number = this.state.entries + 1;
    const [path, bytes] = [format.entryPath(this.folder, number), format.encodeEntry(entry, token)];
    let failure: unknown = new LandfallError(`entry ${number} of ${this.folder} exists, but cannot be found`, {
      cause: 'ledger_inconsistent',
    });
    this.unconfirmed.add(token);
    const created = await this.store.create(path, bytes).catch((error: unknown) => {
      failure = error;
      return false;
    });
    if (created) {
      if (entry.facts.some((fact) => fact.type === 'commit' && fact.run.steps))
        ownCommits.set(this.cacheKey + path, bytes, bytes.buffer.byteLength);
      this.fold({ ...entry, token }, bytes.length);
      return true;
    }
    // The write may have succeeded anyway, which only reading it back shows.
    await this.readForward();
    if (this.state.entries < number) throw failure;
    return this.lastWritten === token;
  }

  private async readForward(): Promise<void> {
    const { formerFolder } = this;
    if (!this.opened && !this.isFormer && formerFolder && (await this.store.stat(format.entryPath(formerFolder, 1)))) {
      this.folder = formerFolder;
      this.isFormer = true;
    }
    await this.readFolder();
    const seen = new Set<string>();
    while (this.state.movedTo !== undefined) {
      seen.add(this.folder);
      this.folder = this.state.movedTo;
      this.opened = false;
      if (seen.has(this.folder))
        throw new LandfallError(`${this.folder} was moved in a circle`, { cause: 'ledger_damaged' });
      await this.readFolder();
    }
  }

  private async readFolder(): Promise<void> {
    if (!this.opened) {
      const snapshot = await decodeSnapshot(this.store.read(format.snapshotPath(this.folder))).catch(unlessMissing);
      this.folded = snapshot?.state ?? emptyState();
      this.snapshotBytes = snapshot?.size ?? 0;
      this.opened = true;
    }
    for (;;) {
      const number = this.state.entries + 1;
      const bytes = await readIfThere(this.store, format.entryPath(this.folder, number));
      if (!bytes) return;
      this.naming(number, () => this.fold(format.decodeEntry(bytes), bytes.length));
    }
  }

  private fold(entry: Entry & { token: string }, bytes: number): void {
    // An entry that is only half folded in corrupts the state, which must then be read again.
    this.opened = false;
    applyEntry(this.folded, entry);
    this.opened = true;
    this.logBytes += bytes;
    if (this.unconfirmed.has(entry.token)) {
      this.written.push(entry);
      this.lastWritten = entry.token;
    }
    this.unconfirmed.clear();
  }

  private naming<T>(entry: number, read: () => T): T {
    try {
      return read();
    } catch (error) {
      throw new LandfallError(`${format.entryPath(this.folder, entry)}: ${describeError(error)}`, { cause: error });
    }
  }

  private async snapshotIfDue(): Promise<void> {
    if (this.logBytes <= Math.max(this.snapshotBytes, LEAST_LOG_BYTES) || this.state.plan) return;
    const bytes = encodeSnapshot(this.state);
    this.snapshotBytes = bytes.length;
    this.logBytes = 0;
    // Any snapshot is valid, however old, so a failed write costs only reading.
    await this.store.put(format.snapshotPath(this.folder), bytes).catch(() => undefined);
  }
}
