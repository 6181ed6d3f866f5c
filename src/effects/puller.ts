import type { Fact, LandedFile, Run } from '../core/ledger/facts.js';
import type { Journal } from '../core/ledger/journal.js';
import type { Pull } from '../core/model/decision.js';
import type { Bronze, Puller, PullFailure } from '../core/model/ports.js';
import { commitFacts, planRun, sweepDueMs } from '../core/policy/runs.js';
import { causeOf, describeError, SupersededError } from '../core/util/errors.js';
import { AuditPublisher } from './auditPublisher.js';
import { copyRun } from './copyRun.js';

function leftOut(run: Run, kept: readonly LandedFile[], begun: number): string[] {
  if (kept.length === run.files.length) return [];
  const destinations = new Set(kept.map((file) => file.destination));
  return run.files.slice(0, begun).flatMap(({ destination }) => (destinations.has(destination) ? [] : [destination]));
}

/** What this process copied for a run whose end it has not written. */
interface LoosePart {
  run: Run;
  /** An entry before the plan's. */
  plannedAfter: number;
  begun: number;
}

async function endOf(journal: Journal, { run, plannedAfter }: LoosePart) {
  for await (const { facts, atMs } of journal.ledger.entriesAfter(plannedAfter)) {
    for (const fact of facts) {
      if (fact.type === 'commit' && fact.run.id === run.id) return { commit: fact, atMs };
      if (fact.type === 'abandon' && fact.runId === run.id) return { atMs };
    }
  }
  throw new Error(`the ledger has no end for the run ${run.id}`);
}

/** Plan, copy, commit. A plan ends in exactly one `commit` or `abandon`, which any process may write. */
export class LedgerPuller implements Puller {
  private readonly loose = new Map<string, LoosePart>();
  private endedHere?: string;
  private readonly publisher: AuditPublisher;

  constructor(
    private readonly bronze: Bronze,
    private readonly randomHex: () => string,
    private readonly signal?: AbortSignal,
  ) {
    this.publisher = new AuditPublisher(bronze);
  }

  async resume(journal: Journal): Promise<void> {
    if (!journal.state.plan) return;
    const { run, entry } = journal.state.plan;
    const adopt: Fact = { type: 'adopt', runId: run.id };
    // A failure needs no report here: the check continues, and fails again if it still wants the files.
    if (await journal.recordIf((state) => (state.plan?.run.id === run.id ? [adopt] : undefined))) {
      await this.finish(journal, run, entry - 1, true);
    }
  }

  async pull(journal: Journal, pull: Pull): Promise<PullFailure | undefined> {
    const { object } = journal;
    const entry = journal.state.entries;
    const run = planRun(object, pull, {
      nowMs: journal.now(),
      entry,
      lastId: journal.state.lastRun?.id,
      randomHex: this.randomHex,
    });
    if (object.type === 'fabricfiles') {
      await journal.record(commitFacts(journal, journal.state, run, []));
      this.endedHere = run.id;
      return undefined;
    }
    await journal.record([{ type: 'plan', run }]);
    return this.finish(journal, run, entry, false);
  }

  async finalize(journal: Journal): Promise<PullFailure | undefined> {
    const isNoted = (type: Fact['type'], runId: string) =>
      journal.hasDeferred((fact) => fact.type === type && 'runId' in fact && fact.runId === runId);
    let doing = 'write the manifest';
    try {
      // With a table, the load does this.
      if (!journal.object.table) await this.publisher.publish(journal);
      for (const { run, committedMs } of journal.state.unpublished) {
        if (isNoted('published', run.id)) continue;
        await this.bronze.publish(run, committedMs);
        // Whoever committed it may have died while writing the manifest.
        if (run.id !== this.endedHere) await this.bronze.sweep([], [run.manifest]);
        journal.defer({ type: 'published', runId: run.id });
      }
      doing = 'delete the files of an abandoned run';
      for (const part of this.loose.values())
        if (part.run.id !== journal.state.plan?.run.id) await this.clearUp(journal, part);
      for (const sweep of journal.state.sweeps) {
        if (sweepDueMs(sweep) > journal.now() || isNoted('swept', sweep.runId)) continue;
        await this.bronze.sweep(sweep.strays, sweep.landed);
        journal.defer({ type: 'swept', runId: sweep.runId, final: sweep.sweptOnce });
      }
      return undefined;
    } catch (error) {
      return { message: `Cannot ${doing}: ${describeError(error)}`, cause: causeOf(error), files: [], changed: false };
    }
  }

  private async finish(
    journal: Journal,
    run: Run,
    plannedAfter: number,
    resuming: boolean,
  ): Promise<PullFailure | undefined> {
    const copied = await copyRun(journal.object, run, (file) => this.bronze.copy(file, resuming, this.signal));
    const { landed, begun, failure } = copied;
    const part = { run, plannedAfter, begun };
    this.loose.set(run.id, part);
    const ended = await journal.recordIf((state) => {
      if (state.plan?.run.id !== run.id) return undefined;
      const strays = leftOut(run, landed, state.plan.shared ? run.files.length : begun);
      if (landed.length > 0) return commitFacts(journal, state, { ...run, files: landed }, strays);
      return [{ type: 'abandon', runId: run.id, cause: failure?.message ?? '', strays }];
    });
    if (ended) {
      this.loose.delete(run.id);
      this.endedHere = run.id;
      return failure;
    }

    const { commit, atMs } = await this.clearUp(journal, part);
    if (resuming || journal.cause !== 'manual' || commit?.run.files.length !== run.files.length) {
      throw new SupersededError(`another process ended the run ${run.id}`);
    }
    // A single pass is done, whoever wrote the commit. Starting again would pull again.
    journal.includeActionsOf({ atMs, facts: [commit] });
    return undefined;
  }

  /** The process that ended the run may have swept before this one's files appeared. */
  private async clearUp(journal: Journal, part: LoosePart) {
    const end = await endOf(journal, part);
    await this.bronze.sweep(leftOut(part.run, end.commit?.run.files ?? [], part.begun), []);
    this.loose.delete(part.run.id);
    return end;
  }
}
