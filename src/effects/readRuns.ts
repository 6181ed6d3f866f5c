import pLimit from 'p-limit';
import type { PersistentLedger } from '../core/ledger/ledger.js';
import { RunHistory, type RunRecord } from '../core/ledger/runHistory.js';

const READS_AT_ONCE = 16;
const BATCH = 512;

/** The runs that were committed from this entry on, as of the ledger's last read. */
export async function readRuns(ledger: PersistentLedger, fromEntry = 1): Promise<RunRecord[]> {
  const history = new RunHistory();
  const last = ledger.state.entries;
  for (let start = fromEntry; start <= last; start += BATCH) {
    const numbers = Array.from({ length: Math.min(BATCH, last - start + 1) }, (_, index) => start + index);
    const entries = await pLimit(READS_AT_ONCE).map(numbers, (number) => ledger.entry(number));
    entries.forEach((entry, index) => history.add(entry, start + index));
  }
  return history.records;
}
