import * as rx from 'rxjs';
import type { TaskContext } from '../core/model/objectContext.js';
import type { TaskOutcome, Tasks } from '../core/model/tasks.js';
import { repeatWithBackoff } from '../operators/generic/repeatWithBackoff.js';
import { TaskRunner } from './taskRunner.js';

export interface Prompt {
  /** What has failed is tried again at once, even during its back-off. */
  isRetry?: boolean;
}

/**
 * Runs one object's tasks, for the processor and for a single pass. Each value of `prompts` makes a task take up what
 * the ledger says is pending. When `prompts` completes, back-offs are cancelled and running attempts finish.
 */
export class TaskScheduler {
  /** A single pass runs one task at a time, takes each as far as it goes now, and leaves retries to the next pass. */
  constructor(
    private readonly context: TaskContext,
    private readonly scheduler: rx.SchedulerLike,
    private readonly singlePass = false,
  ) {}

  /** The table load, the hand-off, the archive, and deleting old files. `landed` prompts only the load. */
  afterCommit(prompts: rx.Observable<Prompt>, landed: rx.Observable<Prompt> = rx.EMPTY): rx.Observable<TaskOutcome> {
    const early = landed.pipe(rx.takeUntil(prompts.pipe(rx.ignoreElements(), rx.endWith(true))));
    // A run is handed off only after its load.
    const loads = new rx.Subject<Prompt>();
    return rx.merge(
      this.run('load', rx.merge(early, prompts)).pipe(
        rx.tap({ next: () => loads.next({}), complete: () => loads.complete() }),
      ),
      this.run('handOff', rx.merge(loads, prompts)),
      this.run('archive', prompts),
      this.run('maintain', prompts),
      this.singlePass ? 1 : Infinity,
    );
  }

  run(name: keyof Tasks, prompts: rx.Observable<Prompt>): rx.Observable<TaskOutcome> {
    const task = this.context.ports.tasks?.[name];
    if (!task) return rx.EMPTY;
    const { scheduler, singlePass } = this;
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
