import type { LandedFile, PendingSteps, Run } from '../../core/ledger/facts.js';
import type { PersistentLedger } from '../../core/ledger/ledger.js';

export async function pendingRun(ledger: PersistentLedger, { entry, runId }: PendingSteps): Promise<Run<LandedFile>> {
  const { facts } = await ledger.entry(entry);
  const commit = facts.find((fact) => fact.type === 'commit');
  if (commit?.run.id !== runId) throw new Error(`entry ${entry} of the ledger does not commit the run ${runId}`);
  return commit.run;
}
