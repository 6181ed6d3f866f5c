import type { Entry } from '../core/ledger/facts.js';
import { applyEntry } from '../core/ledger/fold.js';
import type { Ledger } from '../core/ledger/ledger.js';
import { emptyState, type MutableState, type ObjectState } from '../core/ledger/state.js';
import type { FileVersion } from '../core/model/files.js';
import type { ObjectSettings } from '../core/model/settings.js';

const DONE = Promise.resolve();
const WRITTEN = Promise.resolve(true);

/** The folded state alone, for a replay or a dry run. With `base` it starts from a stored ledger, and never writes to it. */
export class MemoryLedger implements Ledger {
  onEntry?: (entry: Entry) => void;
  private folded = emptyState();
  /** What was last pulled under an evicted name, where that is not the evicted file itself. */
  private readonly pulledInstead = new Map<string, FileVersion | undefined>();
  private written: Entry[] = [];

  constructor(private base?: Ledger) {}

  get state(): ObjectState {
    return this.folded;
  }

  catchUp(): Promise<void> {
    const { base } = this;
    if (!base) return DONE;
    return base.catchUp().then(() => {
      this.folded = structuredClone(base.state) as MutableState;
      this.base = undefined;
    });
  }

  append(draft: (state: ObjectState) => Entry | undefined): Promise<boolean> {
    const entry = draft(this.state);
    if (!entry) return Promise.resolve(false);
    applyEntry(this.folded, entry);
    this.written.push(entry);
    this.onEntry?.(entry);
    return WRITTEN;
  }

  /** Only a writer that another has overtaken reads old entries, and this ledger has one writer. */
  async *entriesAfter(): AsyncIterable<Entry> {}

  takeWritten(): Entry[] {
    const { written } = this;
    this.written = [];
    return written;
  }

  /** Drops a settled file from the state until `restore`, so that a replay's state does not grow with its folder. */
  evict(file: FileVersion, mode: ObjectSettings['mode']): void {
    const { settled, pulled } = this.folded;
    settled.delete(file.name);
    // A snapshot's last pull is what the next is compared with, wherever its files have gone.
    if (mode !== 'incremental') return;
    const last = pulled.get(file.name);
    if (last?.etag !== file.etag || last.md5 !== file.md5) this.pulledInstead.set(file.name, last);
    pulled.delete(file.name);
  }

  restore(file: FileVersion, mode: ObjectSettings['mode']): void {
    const last = this.pulledInstead.has(file.name) ? this.pulledInstead.get(file.name) : file;
    this.pulledInstead.delete(file.name);
    this.folded.settled.set(file.name, file);
    if (last && mode === 'incremental') this.folded.pulled.set(file.name, last);
  }
}
