import { failureFacts } from '../core/policy/reports/reports.js';
import type { Failure } from '../core/ledger/facts.js';
import { Journal } from '../core/ledger/journal.js';
import { LoadError } from '../core/model/loads.js';
import type { CheckDeps, TaskContext } from '../core/model/objectContext.js';
import { TASK_CAUSE } from '../core/model/request.js';
import type { ObjectOrGroup } from '../core/model/settings.js';
import { CapacityFullError, type Task, type TaskOutcome } from '../core/model/tasks.js';
import {
  continuesInPass,
  DECLINED,
  isDeclined,
  TAKEN_DELAY_MS,
  taskDelayMs,
  WATCHING_DELAY_MS,
  workOf,
} from '../core/policy/tasks.js';
import { backoffMs } from '../core/util/backoff.js';
import { causeOf, describeError } from '../core/util/errors.js';

type Attempt = Pick<TaskOutcome, 'progress' | 'error' | 'isOutage' | 'againMs'>;

/** Makes the attempts at one task, and keeps its report up to date. */
export class TaskRunner {
  private readonly journal: Journal<ObjectOrGroup>;
  private readonly deps: CheckDeps;
  /** Attempts in a row that failed, or that Fabric declined. */
  private failures = 0;
  private declined = 0;
  private lastLogged?: string;

  constructor(
    private readonly task: Task,
    { object, ports, deps }: TaskContext,
    private readonly singlePass = false,
  ) {
    this.deps = deps;
    this.journal = new Journal(object, ports.ledger, TASK_CAUSE, deps.now);
  }

  /** Never rejects. */
  async attempt(): Promise<TaskOutcome> {
    const { task } = this;
    if (this.deps.isStopping()) return { task, error: 'interrupted', actions: [] };
    const startedMs = this.deps.now();
    const attempt = await this.work().catch((error: unknown) => this.fail(error, startedMs));
    const isLast = this.singlePass && !continuesInPass(task, attempt.progress, this.declined);
    return { task, ...attempt, againMs: isLast ? undefined : attempt.againMs, actions: this.journal.takeActions() };
  }

  private async work(): Promise<Attempt> {
    const progress = await this.task.attempt(this.journal).catch((error: unknown) => {
      if (error instanceof CapacityFullError) return 'capacity_full' as const;
      throw error;
    });
    if (isDeclined(progress)) {
      const { triesToReport, longestMs, why } = DECLINED[progress];
      this.declined++;
      if (++this.failures >= triesToReport)
        await this.report({ message: `Fabric keeps declining to start the job, since ${why}.`, cause: progress });
      else
        this.deps.logger.info(
          { object: this.journal.object.id },
          `Fabric did not start the job, since ${why}. It is tried again.`,
        );
      return { progress, againMs: backoffMs(this.failures, { longestMs }) };
    }
    // A pass is waiting for this task, and checking the other process's lease takes seconds by itself.
    if (progress === 'taken') return { progress, againMs: this.singlePass ? 0 : TAKEN_DELAY_MS };
    if (progress === 'partly') return { progress, againMs: 0 };
    if (progress !== 'waiting') await this.report(undefined);
    this.failures = 0;
    this.lastLogged = undefined;
    return { progress, againMs: progress === 'advanced' ? 0 : progress === 'watching' ? WATCHING_DELAY_MS : undefined };
  }

  private async fail(error: unknown, startedMs: number): Promise<Attempt> {
    const { logger, isStopping, wasBronzeDownSince } = this.deps;
    if (isStopping()) return { error: 'interrupted' };
    const message = describeError(error);
    const fields = { object: this.journal.object.id, attempt: ++this.failures };
    // A single pass prints the failure as its outcome.
    if (message !== this.lastLogged && !this.singlePass) logger.warn(fields, message);
    this.lastLogged = message;
    // A paused capacity also stops notebooks and pipelines.
    if (!(error instanceof LoadError) && (await wasBronzeDownSince?.(startedMs)))
      return { error: message, isOutage: true, againMs: taskDelayMs(this.task, this.failures) };
    const isReported = await this.report({ message, cause: causeOf(error) }).then(
      () => true,
      (cause: unknown) => {
        logger.error(fields, describeError(cause));
        return false;
      },
    );
    const isPermanent = error instanceof LoadError && isReported;
    return { error: message, againMs: isPermanent ? undefined : taskDelayMs(this.task, this.failures) };
  }

  private async report(failure: Pick<Failure, 'message' | 'cause'> | undefined): Promise<void> {
    const { journal } = this;
    const { object } = journal;
    await journal.recordIf((state) =>
      failureFacts(
        { object, state, nowMs: journal.now() },
        this.task.failure,
        failure && { ...failure, ...workOf(this.task, object, state) },
      ),
    );
  }
}
