import type { PendingSteps } from '../../core/ledger/facts.js';
import type { KeptLedger } from '../../core/ledger/ledger.js';
import type { ObjectState } from '../../core/ledger/state.js';
import type { ObjectSettings } from '../../core/model/settings.js';
import { nextPending } from '../../core/policy/tasks.js';

const isUnbegun = (state: ObjectState) => !state.hasLoaded && !nextPending(state, ['load']);

/** Where nothing was ever loaded, puts the pulls from before `LoadTable` was set in line for it. */
export async function queueFirstLoads({ table }: ObjectSettings, ledger: KeptLedger, nowMs: number): Promise<void> {
  await ledger.catchUp();
  const latest = ledger.state.trail.commit.at(-1);
  if (!isUnbegun(ledger.state) || latest === undefined) return;
  const owed: PendingSteps[] = [];
  let entry = table?.mode === 'overwrite' ? latest - 1 : 0;
  for await (const { facts } of ledger.entriesAfter(entry)) {
    entry++;
    for (const fact of facts) if (fact.type === 'commit') owed.push({ entry, runId: fact.run.id, steps: ['load'] });
  }
  await ledger.append((state) =>
    isUnbegun(state) ? { atMs: nowMs, cause: 'manual', facts: [{ type: 'owed', owed }] } : undefined,
  );
}
