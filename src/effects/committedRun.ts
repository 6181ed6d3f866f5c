import type { LandedFile, PendingSteps, Run } from '../core/ledger/facts.js';
import type { Ledger } from '../core/ledger/ledger.js';

export interface CommittedRun {
  run: Run<LandedFile>;
  entry: number;
  committedMs: number;
}

export async function committedRun(
  ledger: Ledger,
  { entry, runId }: Pick<PendingSteps, 'entry' | 'runId'>,
): Promise<CommittedRun> {
  for await (const { facts, atMs } of ledger.entriesAfter(entry - 1)) {
    const commit = facts.find((fact) => fact.type === 'commit');
    if (commit?.run.id === runId) return { run: commit.run, entry, committedMs: atMs };
    break;
  }
  throw new Error(`entry ${entry} of the ledger does not commit the run ${runId}`);
}
