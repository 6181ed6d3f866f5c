import { historyOf, runsIn } from '../core/delivery/history.js';
import { acceptedFiles, type RunRecord } from '../core/delivery/run.js';
import { hasVerdict, type Audit } from '../core/ledger/audits.js';
import type { Ledger, PersistentLedger } from '../core/ledger/ledger.js';
import type { AcceptedRun } from '../core/model/ports.js';
import { smallest } from '../core/util/statistics.js';
import { readBack, readHistory } from '../storage/pastEntries.js';

export type CommittedRun = Pick<RunRecord, 'run' | 'entry' | 'committedMs'>;

/** The run with its files, which an object's state does not keep. */
export async function committedRun(
  ledger: Ledger,
  { entry, runId }: Pick<Audit, 'entry' | 'runId'>,
): Promise<CommittedRun> {
  for await (const { facts, atMs } of ledger.entriesAfter(entry - 1)) {
    const commit = facts.find((fact) => fact.type === 'commit');
    if (commit?.run.id === runId) return { run: commit.run, entry, committedMs: atMs };
    break;
  }
  throw new Error(`entry ${entry} of the ledger does not commit the run ${runId}`);
}

/** Catches up, and gives the latest audit of each run that has had one since this entry. */
export async function auditsAfter(ledger: Ledger, entry: number): Promise<Map<string, Audit>> {
  await ledger.catchUp();
  const audits = new Map<string, Audit>();
  for await (const { facts } of ledger.entriesAfter(entry))
    for (const fact of facts) if (fact.type === 'audit') audits.set(fact.audit.runId, fact.audit);
  return audits;
}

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
