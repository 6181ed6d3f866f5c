import type { Audit } from '../core/ledger/audits.js';
import type { Journal } from '../core/ledger/journal.js';
import type { Ledger } from '../core/ledger/ledger.js';
import type { Bronze } from '../core/model/ports.js';
import { auditsAfter, committedRun } from './readRuns.js';

export type Manifests = Pick<Bronze, 'publish' | 'sweep'>;

/** A run's audit, as it was when the ledger had this many entries. */
interface KnownAudit {
  audit: Audit;
  entries: number;
}

function nextUnpublished({ state: { audits, unpublishedAudits, entries } }: Ledger): KnownAudit | undefined {
  const audit = [...audits.values()].find(({ runId }) => unpublishedAudits.has(runId));
  return audit && { audit, entries };
}

/** Rewrites each manifest that does not show its run's latest verdict. */
export class AuditPublisher {
  /** Kept after a failure, since the ledger cannot say that this process has put an older verdict back. */
  private pending?: KnownAudit;

  /** `needsSweep`: an earlier process may have died at the first manifests, and left temporary files. */
  constructor(
    private readonly bronze: Manifests,
    private needsSweep = true,
  ) {}

  async publish(journal: Journal): Promise<void> {
    const { ledger } = journal;
    let hasPublished = false;
    while ((this.pending ??= nextUnpublished(ledger))) {
      const known = this.pending;
      const { run, committedMs } = await committedRun(ledger, known.audit);
      const latestAudit = async () => (await auditsAfter(ledger, known.entries)).get(known.audit.runId) ?? known.audit;
      for (let audit = await latestAudit(); ;) {
        const { runId, revision } = audit;
        await this.bronze.publish(run, committedMs, audit);
        if (this.needsSweep) await this.bronze.sweep([], [run.manifest]);
        // A slow write can land on top of another process's newer verdict. An entry that is written shows there is none.
        const isRecorded = await journal.recordIf(({ unpublishedAudits }) =>
          unpublishedAudits.get(runId) === revision ? [{ type: 'audit_published', runId, revision }] : undefined,
        );
        if (!isRecorded) audit = await latestAudit();
        if (audit.revision === revision) break;
      }
      this.pending = undefined;
      hasPublished = true;
    }
    if (hasPublished) this.needsSweep = false;
  }
}
