import pLimit from 'p-limit';
import type { PersistentLedger } from '../core/ledger/ledger.js';
import { acceptedFiles, RunHistory, type RunRecord } from '../core/ledger/runHistory.js';
import type { AcceptedRun } from '../core/model/ports.js';
import { readBack } from '../storage/pastEntries.js';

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

/** The runs that were committed at or after a time. It reads the ledger from its end, and no further than that. */
export async function readRunsSince(ledger: PersistentLedger, sinceMs: number): Promise<RunRecord[]> {
  const entries = await readBack(ledger, ({ atMs }) => atMs < sinceMs);
  const history = new RunHistory();
  entries.forEach((entry, index) => history.add(entry, ledger.state.entries - entries.length + index + 1));
  return history.records.filter(({ committedMs }) => committedMs >= sinceMs);
}

export const acceptedRunsAfter = async (ledger: PersistentLedger, ms: number): Promise<AcceptedRun[]> =>
  (await readRunsSince(ledger, ms + 1))
    .filter((record) => acceptedFiles(record, true).length > 0)
    .map(({ run: { id, manifest }, committedMs }) => ({ id, manifest, committedMs }));
