import type { PendingSteps } from '../../core/ledger/facts.js';
import type { PersistentLedger } from '../../core/ledger/ledger.js';
import type { ObjectState } from '../../core/ledger/state.js';
import type { ObjectSettings } from '../../core/model/settings.js';
import { nextPending } from '../../core/policy/tasks.js';

const hasNeverLoaded = (state: ObjectState) => !state.hasLoaded && !nextPending(state, ['load']);

/** If nothing was ever loaded, queues the pulls from before `LoadTable` was set. */
export async function queueFirstLoads(
  { table }: ObjectSettings,
  ledger: PersistentLedger,
  nowMs: number,
): Promise<void> {
  await ledger.catchUp();
  const latest = ledger.state.trail.commit.at(-1);
  if (!hasNeverLoaded(ledger.state) || latest === undefined) return;
  const pending: PendingSteps[] = [];
  let entry = table?.mode === 'overwrite' ? latest - 1 : 0;
  for await (const { facts } of ledger.entriesAfter(entry)) {
    entry++;
    for (const fact of facts) if (fact.type === 'commit') pending.push({ entry, runId: fact.run.id, steps: ['load'] });
  }
  await ledger.append((state) =>
    hasNeverLoaded(state) ? { atMs: nowMs, cause: 'manual', facts: [{ type: 'owed', owed: pending }] } : undefined,
  );
}
