import type { CommitStep, Fact, LandedFile, Run } from '../../core/ledger/facts.js';
import type { Journal } from '../../core/ledger/journal.js';
import type { PersistentLedger } from '../../core/ledger/ledger.js';
import type { ScriptSettings } from '../../core/model/settings.js';
import type { Task, TaskProgress } from '../../core/model/tasks.js';
import { keptFiles } from '../../core/policy/manifest.js';
import { nextHandOff } from '../../core/policy/tasks.js';
import { withPermit, type Semaphore } from '../../core/util/semaphore.js';
import { committedRun } from '../committedRun.js';
import type { Leases } from '../leases.js';
import { runNotebook, type Notebooks } from './notebookJob.js';

interface HandOffDeps {
  notebooks: Notebooks;
  runScript: (script: ScriptSettings, run: Run<LandedFile>) => Promise<void>;
  leases: Leases;
  /** Limits the hand-offs that run at once. */
  semaphore: Semaphore;
  signal: AbortSignal;
}

/** Hands an object's runs to its post notebook and then its post script: in order, and at least once. */
export class HandOffTask implements Task {
  readonly failure = 'handoff_failed';

  constructor(
    private readonly ledger: PersistentLedger,
    private readonly deps: HandOffDeps,
  ) {}

  async attempt(journal: Journal): Promise<TaskProgress> {
    const { leases, semaphore, signal } = this.deps;
    const next = nextHandOff(journal.object, journal.state);
    if (typeof next === 'string') return next;
    return withPermit(semaphore, journal.object.connection, 1, () =>
      leases.holding(journal, 'handoff', () => this.handOff(journal), signal),
    );
  }

  private async handOff(journal: Journal): Promise<TaskProgress> {
    const { postNotebook: notebook, postScript } = journal.object;
    const pending = nextHandOff(journal.object, journal.state);
    if (typeof pending === 'string') return pending;
    const { run } = await committedRun(this.ledger, pending);
    const finish = (step: CommitStep, ...more: Fact[]) =>
      journal.recordIf((state) =>
        state.owed.some(({ runId, steps }) => runId === run.id && steps.includes(step))
          ? [{ type: 'step_done', step, runId: run.id }, ...more]
          : undefined,
      );

    if (notebook && pending.steps.includes('notebook')) {
      if (!(await runNotebook(journal, notebook, run, this.deps))) return 'deduped';
      await finish('notebook', { type: 'job', task: 'handoff' });
    }
    if (postScript && pending.steps.includes('script')) {
      await this.deps.runScript(postScript, { ...run, files: keptFiles(run, journal.state.audits.get(run.id)) });
      await finish('script');
    }
    return 'advanced';
  }
}
