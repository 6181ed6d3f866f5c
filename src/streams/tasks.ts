import * as rx from 'rxjs';
import { failureFacts } from '../core/freshness/reports.js';
import { Journal } from '../core/ledger/journal.js';
import type { Ledger } from '../core/ledger/ledger.js';
import { LoadError } from '../core/model/loads.js';
import { listingCheck, type Trigger } from '../core/model/request.js';
import type { CheckResult } from '../core/model/result.js';
import type { ObjectSettings } from '../core/model/settings.js';
import type { Task, TaskProgress, Tasks } from '../core/model/tasks.js';
import { DEDUPED_TO_REPORT, TAKEN_DELAY_MS, taskDelayMs } from '../core/policy/tasks.js';
import { describeError, LandfallError } from '../core/util/errors.js';
import { repeatWithBackoff } from '../operators/generic/repeatWithBackoff.js';
import type { CheckDeps } from './check.js';

export type TaskDeps = Pick<CheckDeps, 'now' | 'isStopping' | 'onAction' | 'logger'>;

export interface TaskContext {
  object: ObjectSettings;
  ledger: Ledger;
  tasks?: Tasks;
}

interface TaskOutcome {
  progress?: TaskProgress;
  failure?: string;
  /** When to make the next attempt, where it needs no check to prompt it. */
  againMs?: number;
}

/** Makes the attempts at one chore, and keeps its report true. */
export class Attempts {
  private readonly journal: Journal;
  private failures = 0;
  private logged?: string;

  constructor(
    private readonly task: Task,
    { object, ledger }: TaskContext,
    private readonly deps: TaskDeps,
  ) {
    this.journal = new Journal(object, ledger, 'chore', deps.now, deps.onAction);
  }

  /** Never rejects. */
  readonly next = async (): Promise<TaskOutcome> => {
    if (this.deps.isStopping()) return {};
    const outcome = await this.succeed().catch((error: unknown) => this.fail(error));
    this.journal.announce();
    return outcome;
  };

  private async succeed(): Promise<TaskOutcome> {
    const progress = await this.task.attempt(this.journal);
    if (progress === 'deduped' && this.failures + 1 >= DEDUPED_TO_REPORT) {
      throw new LandfallError('Fabric keeps declining to start the notebook, since it is running already (Deduped).');
    }
    if (progress === 'deduped') return { progress, againMs: taskDelayMs(this.task, ++this.failures) };
    if (progress === 'taken') return { progress, againMs: TAKEN_DELAY_MS };
    if (progress !== 'waiting') await this.report(undefined);
    this.failures = 0;
    this.logged = undefined;
    return { progress, againMs: progress === 'advanced' ? 0 : undefined };
  }

  private async fail(error: unknown): Promise<TaskOutcome> {
    const { logger, isStopping } = this.deps;
    const failure = describeError(error);
    if (isStopping()) return { failure: 'interrupted' };
    const fields = { object: this.journal.object.id, attempt: ++this.failures };
    if (failure !== this.logged) logger.warn(fields, failure);
    this.logged = failure;
    const isSaid = await this.report(failure).then(
      () => true,
      (cause: unknown) => {
        logger.error(fields, describeError(cause));
        return false;
      },
    );
    return {
      failure,
      againMs: error instanceof LoadError && isSaid ? undefined : taskDelayMs(this.task, this.failures),
    };
  }

  private async report(message: string | undefined): Promise<void> {
    const { journal } = this;
    const { object } = journal;
    const kind = this.task.failure;
    await journal.recordIf((state) => failureFacts({ object, state, nowMs: journal.now() }, kind, message));
  }
}

function tasksOf(
  context: TaskContext,
  deps: TaskDeps,
  scheduler: rx.SchedulerLike,
): rx.OperatorFunction<unknown, Trigger> {
  const { preStep, load, handOff, archive } = context.tasks ?? {};
  const tend = (task: Task | undefined, prompts: rx.Observable<unknown>) =>
    task ? prompts.pipe(repeatWithBackoff(new Attempts(task, context, deps).next, scheduler)) : rx.EMPTY;
  return rx.connect((checks) =>
    rx.merge(
      tend(preStep, checks).pipe(
        rx.filter(({ progress }) => progress === 'clear'),
        rx.map(() => listingCheck(context.object, 'pre_step')),
      ),
      tend(load, checks).pipe(
        rx.mergeWith(checks),
        (prompts) => (handOff ? tend(handOff, prompts) : prompts),
        rx.ignoreElements(),
      ),
      tend(archive, checks).pipe(rx.ignoreElements()),
    ),
  );
}

/** After each check, takes up what the ledger says is left. Emits the check that a pre step calls for. */
export const tasks = (
  contexts: ReadonlyMap<ObjectSettings, TaskContext>,
  deps: TaskDeps,
  schedulerOf: (object: ObjectSettings) => rx.SchedulerLike,
): rx.OperatorFunction<CheckResult, Trigger> =>
  rx.pipe(
    rx.map(({ object }) => contexts.get(object)),
    rx.filter((context) => context !== undefined),
    rx.groupBy((context) => context),
    rx.mergeMap((checks) => checks.pipe(tasksOf(checks.key, deps, schedulerOf(checks.key.object)))),
  );
