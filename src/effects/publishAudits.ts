import type { Audit } from '../core/ledger/audits.js';
import type { Journal } from '../core/ledger/journal.js';
import type { Ledger } from '../core/ledger/ledger.js';
import type { Bronze } from '../core/model/ports.js';
import { committedRun } from './committedRun.js';

async function newerAudit(ledger: Ledger, { runId }: Audit, afterEntry: number): Promise<Audit | undefined> {
  await ledger.catchUp();
  let newest: Audit | undefined;
  for await (const { facts } of ledger.entriesAfter(afterEntry))
    for (const fact of facts) if (fact.type === 'audit' && fact.audit.runId === runId) newest = fact.audit;
  return newest;
}

export type Manifests = Pick<Bronze, 'publish' | 'sweep'>;

/** Rewrites each manifest that does not show its run's latest verdict. `isFirst`: an earlier process may have died at it. */
export async function publishAudits(journal: Journal, bronze: Manifests, isFirst: boolean): Promise<void> {
  const { ledger } = journal;
  for (let audit: Audit | undefined; (audit = [...ledger.state.audits.values()].find((each) => !each.isPublished));) {
    let known = ledger.state.entries;
    const { run, committedMs } = await committedRun(ledger, audit);
    // A slow write can land on top of another process's newer verdict.
    for (let next: Audit | undefined = audit; next;) {
      audit = next;
      await bronze.publish(run, committedMs, audit);
      const from = known;
      known = ledger.state.entries;
      next = await newerAudit(ledger, audit, from);
      if (next?.revision === audit.revision) break;
    }
    if (isFirst) await bronze.sweep([], [run.manifest]);
    const { runId, revision } = audit;
    await journal.recordIf(({ audits }) =>
      audits.get(runId)?.isPublished === false ? [{ type: 'audit_published', runId, revision }] : undefined,
    );
  }
}
