import { historyOf, runsIn } from '../core/delivery/history.js';
import { acceptedFiles, type RunRecord } from '../core/delivery/run.js';
import { hasVerdict } from '../core/ledger/audits.js';
import type { PersistentLedger } from '../core/ledger/ledger.js';
import type { AcceptedRun } from '../core/model/ports.js';
import { smallest } from '../core/util/statistics.js';
import { readBack, readHistory } from '../storage/pastEntries.js';

/** The runs that were committed from this entry on, as of the ledger's last read. */
export const readRuns = async (ledger: PersistentLedger, fromEntry = 1): Promise<RunRecord[]> =>
  runsIn(await readHistory(ledger, fromEntry));

/**
 * The runs that were committed after a time, and the older ones that were approved after `approvedMs`. It reads the
 * ledger from its end, and no further than that.
 */
export async function acceptedRunsAfter(
  ledger: PersistentLedger,
  ms: number,
  approvedMs: number,
): Promise<AcceptedRun[]> {
  const entries = await readBack(ledger, ({ atMs }) => atMs <= ms);
  const approved = new Set(
    entries
      .flatMap(({ atMs, facts }) => (atMs > approvedMs ? facts : []))
      .flatMap((fact) => (fact.type === 'audit' && hasVerdict(fact.audit, 'approved') ? fact.audit.entry : [])),
  );
  const first = ledger.state.entries - entries.length + 1;
  const oldest = smallest([...approved]);
  const records = oldest < first ? await readRuns(ledger, oldest) : runsIn(historyOf(entries, ledger.state.entries));
  return records
    .filter(
      (record) => (record.committedMs > ms || approved.has(record.entry)) && acceptedFiles(record, true).length > 0,
    )
    .map(({ run: { id, manifest }, committedMs }) => ({ id, manifest, committedMs }));
}
