import type { Entry } from '../core/ledger/facts.js';
import { applyEntry } from '../core/ledger/fold.js';
import type { Ledger } from '../core/ledger/ledger.js';
import { emptyState, type ObjectState } from '../core/ledger/state.js';

const DONE = Promise.resolve();
const WRITTEN = Promise.resolve(true);

/** The folded state alone, for a replay or a dry run. With `base` it starts from a stored ledger, and never writes to it. */
export class MemoryLedger implements Ledger {
  state = emptyState();
  private written: Entry[] = [];

  constructor(private base?: Ledger) {}

  catchUp(): Promise<void> {
    const { base } = this;
    if (!base) return DONE;
    return base.catchUp().then(() => {
      this.state = base.state;
      this.base = undefined;
    });
  }

  append(draft: (state: ObjectState) => Entry | undefined): Promise<boolean> {
    const entry = draft(this.state);
    if (!entry) return Promise.resolve(false);
    applyEntry(this.state, entry);
    this.written.push(entry);
    return WRITTEN;
  }

  /** Only a writer that another has overtaken looks back, and this ledger has one writer. */
  async *entriesAfter(): AsyncIterable<Entry> {}

  takeWritten(): Entry[] {
    const { written } = this;
    this.written = [];
    return written;
  }
}
