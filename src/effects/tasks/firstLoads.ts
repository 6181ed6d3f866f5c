import type { Audit } from '../../core/ledger/audits.js';
import type { Fact, PendingSteps } from '../../core/ledger/facts.js';
import type { PersistentLedger } from '../../core/ledger/ledger.js';
import type { ObjectState } from '../../core/ledger/state.js';
import type { ObjectSettings } from '../../core/model/settings.js';
import { nextPending } from '../../core/policy/tasks.js';

const hasNeverLoaded = (state: ObjectState) => state.loads.txn === 0 && !nextPending(state, ['load']);

/** If nothing was ever loaded, queues the pulls from before `LoadTable` was set. */
export async function queueFirstLoads(
  { table }: ObjectSettings,
  ledger: PersistentLedger,
  nowMs: number,
): Promise<void> {
  await ledger.catchUp();
  if (!hasNeverLoaded(ledger.state) || ledger.state.trail.commit.length === 0) return;
  const [runs, audits] = [new Map<string, PendingSteps>(), new Map<string, Audit>()];
  let entry = table?.mode === 'overwrite' ? (ledger.state.trail.commit[0] ?? 1) - 1 : 0;
  for await (const { facts } of ledger.entriesAfter(entry)) {
    entry++;
    for (const fact of facts) {
      if (fact.type === 'commit') runs.set(fact.run.id, { entry, runId: fact.run.id, steps: ['load'] });
      if (fact.type === 'audit') audits.set(fact.audit.runId, fact.audit);
    }
  }
  const accepted = [...runs.values()].filter(({ runId }) => audits.get(runId)?.remaining.length !== 0);
  const pending = table?.mode === 'overwrite' ? accepted.slice(-1) : accepted;
  // The state drops an audit when its run has nothing pending, and the load needs its verdicts.
  const facts = (state: ObjectState): Fact[] => [
    { type: 'owed', owed: pending },
    ...pending
      .flatMap(({ runId }) => (state.audits.has(runId) ? [] : (audits.get(runId) ?? [])))
      .map((audit): Fact => ({ type: 'audit', audit })),
  ];
  await ledger.append((state) =>
    hasNeverLoaded(state) && pending.length > 0 ? { atMs: nowMs, cause: 'manual', facts: facts(state) } : undefined,
  );
}
