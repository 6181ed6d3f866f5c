import pLimit from 'p-limit';
import { hasVerdict } from '../core/ledger/audits.js';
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

/**
 * The runs that were committed at or after a time, and the older ones that were approved after `approvedMs`. It reads
 * the ledger from its end, and no further than that.
 */
export async function readRunsSince(
  ledger: PersistentLedger,
  sinceMs: number,
  approvedMs = Infinity,
): Promise<RunRecord[]> {
  const entries = await readBack(ledger, ({ atMs }) => atMs < sinceMs);
  const first = ledger.state.entries - entries.length + 1;
  const approved = new Set(
    entries
      .flatMap(({ atMs, facts }) => (atMs > approvedMs ? facts : []))
      .flatMap((fact) => (fact.type === 'audit' && hasVerdict(fact.audit, 'approved') ? fact.audit.entry : [])),
  );
  const history = new RunHistory();
  for (const number of approved) if (number < first) history.add(await ledger.entry(number), number);
  entries.forEach((entry, index) => history.add(entry, first + index));
  return history.records.filter(({ committedMs, entry }) => committedMs >= sinceMs || approved.has(entry));
}

export const acceptedRunsAfter = async (
  ledger: PersistentLedger,
  ms: number,
  approvedMs: number,
): Promise<AcceptedRun[]> =>
  (await readRunsSince(ledger, ms + 1, approvedMs))
    .filter((record) => acceptedFiles(record, true).length > 0)
    .map(({ run: { id, manifest }, committedMs }) => ({ id, manifest, committedMs }));
