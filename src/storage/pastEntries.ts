import type { Entry } from '../core/ledger/facts.js';
import type { PersistentLedger } from '../core/ledger/ledger.js';
import { ledgerError } from './storedLedger.js';

const READS_AT_ONCE = 16;

/** Reads a ledger from its end, up to and including the entry that `isEnough`. Returns them oldest first. */
export async function readBack(
  ledger: PersistentLedger,
  isEnough: (entry: Entry, read: number) => boolean,
): Promise<Entry[]> {
  await ledger.catchUp();
  const entries: Entry[] = [];
  for (let last = ledger.state.entries; last > 0; last -= READS_AT_ONCE) {
    const reads = Array.from({ length: Math.min(READS_AT_ONCE, last) }, (_, back) => ledger.entry(last - back));
    // `allSettled`, since entries before the one that is enough need not be readable.
    for (const read of await Promise.allSettled(reads)) {
      if (read.status === 'rejected') throw ledgerError(read.reason);
      if (isEnough(read.value, entries.push(read.value))) return entries.reverse();
    }
  }
  return entries.reverse();
}
