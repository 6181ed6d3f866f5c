import type { LandedFile } from '../../core/ledger/facts.js';
import type { PersistentLedger } from '../../core/ledger/ledger.js';
import { acceptedFiles } from '../../core/ledger/runHistory.js';
import type { CommittedRun } from '../committedRun.js';
import { readRuns } from '../readRuns.js';

/** The files that arrived after `first`, and are in the table already. */
export async function laterFiles(
  ledger: PersistentLedger,
  { run, entry }: CommittedRun,
  first: LandedFile,
): Promise<LandedFile[]> {
  if (ledger.state.loads.newestEntry < entry) return [];
  const records = await readRuns(ledger, entry);
  const earlier = new Set(run.files.slice(0, run.files.indexOf(first) + 1).map(({ destination }) => destination));
  return records
    .slice(records.findIndex((record) => record.entry === entry))
    .flatMap((record) =>
      acceptedFiles(record).filter(({ destination }) => record.entry !== entry || !earlier.has(destination)),
    );
}
