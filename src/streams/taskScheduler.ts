import * as rx from 'rxjs';
import type { TaskContext } from '../core/model/objectContext.js';
import type { Task, TaskOutcome } from '../core/model/tasks.js';
import { repeatWithBackoff } from '../operators/generic/repeatWithBackoff.js';
import { TaskRunner } from './taskRunner.js';

export interface Prompt {
  /** What has failed is tried again at once, even during its back-off. */
  isRetry?: boolean;
}

interface TaskOptions {
  scheduler: rx.SchedulerLike;
  /** A single pass runs one task at a time, takes each as far as it goes now, and leaves retries to the next pass. */
  singlePass: boolean;
}

/**
 * Runs one object's tasks, for the processor and for a single pass. Each value of `prompts` makes a task take up what
 * the ledger says is pending. When `prompts` completes, back-offs are cancelled and running attempts finish.
 */
export class TaskScheduler {
  constructor(
    private readonly context: TaskContext,
    private readonly options: TaskOptions,
  ) {}

  preStep(prompts: rx.Observable<Prompt>): rx.Observable<TaskOutcome> {
    return this.run(this.context.ports.tasks?.preStep, prompts);
  }

  archive(prompts: rx.Observable<Prompt>): rx.Observable<TaskOutcome> {
    return this.run(this.context.ports.tasks?.archive, prompts);
  }

  /** The table load, the hand-off, the archive, and deleting old files. */
  afterCommit(prompts: rx.Observable<Prompt>): rx.Observable<TaskOutcome> {
    const { load, handOff, maintain } = this.context.ports.tasks ?? {};
    // A run is handed off only after its load.
    const loads = new rx.Subject<Prompt>();
    return rx.merge(
      this.run(load, prompts).pipe(rx.tap({ next: () => loads.next({}), complete: () => loads.complete() })),
      this.run(handOff, rx.merge(loads, prompts)),
      this.archive(prompts),
      this.run(maintain, prompts),
      this.options.singlePass ? 1 : Infinity,
    );
  }

  private run(task: Task | undefined, prompts: rx.Observable<Prompt>): rx.Observable<TaskOutcome> {
    if (!task) return rx.EMPTY;
    const { scheduler, singlePass } = this.options;
    const runner = new TaskRunner(task, this.context, singlePass);
    return prompts.pipe(
      rx.tap(({ isRetry }) => isRetry && task.reset?.()),
      repeatWithBackoff(
        () => runner.attempt(),
        scheduler,
        ({ isRetry }) => isRetry === true,
      ),
      rx.takeWhile(({ againMs }) => !singlePass || againMs !== undefined, true),
    );
  }
}
