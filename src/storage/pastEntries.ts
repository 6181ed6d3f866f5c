import pLimit from 'p-limit';
import { emptyHistory } from '../core/delivery/history.js';
import type { Entry } from '../core/ledger/facts.js';
import { applyEntry } from '../core/ledger/fold.js';
import type { PersistentLedger } from '../core/ledger/ledger.js';
import type { ObjectState } from '../core/ledger/state.js';
import { ledgerError } from './storedLedger.js';

const READS_AT_ONCE = 16;
const BATCH = 512;

/** Reads the entries from `first` on, many at a time, as of the ledger's last read. */
export async function* readForward(ledger: PersistentLedger, first: number): AsyncGenerator<Entry> {
  const last = ledger.state.entries;
  for (let start = first; start <= last; start += BATCH) {
    const numbers = Array.from({ length: Math.min(BATCH, last - start + 1) }, (_, index) => start + index);
    yield* await pLimit(READS_AT_ONCE).map(numbers, (number) => ledger.entry(number));
  }
}

/** Every delivery and run from this entry on, as of the ledger's last read. */
export async function readHistory(ledger: PersistentLedger, first = 1): Promise<ObjectState> {
  const history = emptyHistory(first);
  for await (const entry of readForward(ledger, first)) applyEntry(history, entry);
  return history;
}

/** Reads a ledger from its end, or back `from` an entry, up to and including the entry that `isEnough`. Returns them oldest first. */
export async function readBack(
  ledger: PersistentLedger,
  isEnough: (entry: Entry, read: number) => boolean,
  from?: number,
): Promise<Entry[]> {
  if (from === undefined) await ledger.catchUp();
  const entries: Entry[] = [];
  for (let last = from ?? ledger.state.entries; last > 0; last -= READS_AT_ONCE) {
    const reads = Array.from({ length: Math.min(READS_AT_ONCE, last) }, (_, back) => ledger.entry(last - back));
    // `allSettled`, since entries before the one that is enough need not be readable.
    for (const read of await Promise.allSettled(reads)) {
      if (read.status === 'rejected') throw ledgerError(read.reason);
      if (isEnough(read.value, entries.push(read.value))) return entries.reverse();
    }
  }
  return entries.reverse();
}
