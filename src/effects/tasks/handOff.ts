import type { CommitStep, Fact, PendingSteps } from '../../core/ledger/facts.js';
import type { Journal } from '../../core/ledger/journal.js';
import type { PersistentLedger } from '../../core/ledger/ledger.js';
import {
  isGroup,
  type FabricItem,
  type ObjectOrGroup,
  type Place,
  type ScriptSettings,
} from '../../core/model/settings.js';
import type { Task, TaskProgress } from '../../core/model/tasks.js';
import { nextHandOff } from '../../core/policy/tasks.js';
import { withPermit, type Semaphore } from '../../core/util/semaphore.js';
import type { SqlEndpoints } from '../fabric/sqlEndpoints.js';
import type { Leases } from '../leases.js';
import { runJob, type Jobs } from './fabricJob.js';
import { postInputOf } from './postInput.js';

interface HandOffDeps {
  ledgerOf: (object: ObjectOrGroup) => PersistentLedger;
  bronze: Place;
  jobs: Jobs;
  sqlEndpoints: Pick<SqlEndpoints, 'refresh'>;
  runScript: (script: ScriptSettings, task: object) => Promise<void>;
  leases: Leases;
  /** Limits the hand-offs that run at once. */
  semaphore: Semaphore;
  signal: AbortSignal;
}

/** Takes the runs of an object or a group through the steps that follow their loads: in order, and at least once. */
export class HandOffTask implements Task {
  readonly failure = 'handoff_failed';

  constructor(private readonly deps: HandOffDeps) {}

  async attempt(journal: Journal<ObjectOrGroup>): Promise<TaskProgress> {
    const { leases, semaphore, signal } = this.deps;
    const next = nextHandOff(journal.object, journal.state);
    if (typeof next === 'string') return next;
    return withPermit(semaphore, journal.object.connection, 1, () =>
      leases.holding(journal, 'handoff', () => this.handOff(journal), signal),
    );
  }

  private async handOff(journal: Journal<ObjectOrGroup>): Promise<TaskProgress> {
    const { object } = journal;
    const { sqlEndpoint, postNotebook, postPipeline, postScript } = object;
    const pending = nextHandOff(object, journal.state);
    if (typeof pending === 'string') return pending;
    const task = await postInputOf(object, this.deps.ledgerOf(object), pending, this.deps.bronze);
    const parameters: Record<string, string> = task.manifests
      ? { ManifestPaths: JSON.stringify(task.manifests) }
      : { ManifestPath: task.manifest };
    const run = { id: pending.runId, parameters };
    const finish = (step: CommitStep, ...more: Fact[]) =>
      journal.recordIf((state) =>
        state.owed.some(({ runId, steps }) => runId === run.id && steps.includes(step))
          ? [{ type: 'step_done', step, runId: run.id }, ...more]
          : undefined,
      );

    if (sqlEndpoint && pending.steps.includes('refresh')) await this.refresh(journal, sqlEndpoint);
    for (const [step, item] of [
      ['notebook', postNotebook],
      ['pipeline', postPipeline],
    ] as const) {
      if (!item || !pending.steps.includes(step)) continue;
      if (!(await runJob(journal, item, run, this.deps))) return 'deduped';
      await finish(step, { type: 'job', task: 'handoff' });
    }
    if (postScript && pending.steps.includes('script')) {
      await this.deps.runScript(postScript, task);
      await finish('script');
    }
    return 'advanced';
  }

  /** One refresh serves every run that is loaded by now. */
  private async refresh(journal: Journal<ObjectOrGroup>, lakehouse: FabricItem): Promise<void> {
    const awaitsRefresh = ({ steps }: PendingSteps) => steps.includes('refresh') && !steps.includes('load');
    const served = new Set(journal.state.owed.filter(awaitsRefresh).map(({ runId }) => runId));
    const tables = (isGroup(journal.object) ? journal.object.members : [journal.object]).flatMap(
      (each) => this.deps.ledgerOf(each).state.loads.last?.table ?? [],
    );
    if (tables.length > 0) await this.deps.sqlEndpoints.refresh(lakehouse, ...tables);
    await journal.recordIf((state) => {
      const done = state.owed.filter((pending) => served.has(pending.runId) && awaitsRefresh(pending));
      return done.length > 0 ? done.map(({ runId }) => ({ type: 'step_done', step: 'refresh', runId })) : undefined;
    });
  }
}
