import { setTimeout as sleep } from 'node:timers/promises';
import type { Task } from '../core/model/tasks.js';
import type { TaskEnd } from '../insights/outcome.js';
import { Attempts, type TaskContext, type TaskDeps } from '../streams/tasks.js';

/** With the back-off, a quarter of a minute. */
const DEDUPED_TRIES = 4;

/** One object's chores in a single pass, which takes each as far as it goes now, and leaves retries to the next. */
export class PassTasks {
  constructor(
    private readonly context: TaskContext,
    private readonly deps: TaskDeps,
  ) {}

  /** The pull must not go ahead without it, so a process that is running it is waited for. */
  async before(): Promise<TaskEnd | undefined> {
    for (;;) {
      const end = await this.drain(this.context.tasks?.preStep);
      if (!end || end.failed) return end;
    }
  }

  async after(): Promise<TaskEnd[]> {
    const { load, handOff, archive } = this.context.tasks ?? {};
    const ends = [await this.drain(load), await this.drain(handOff), await this.drain(archive)];
    return ends.filter((end) => end !== undefined);
  }

  private async drain(task: Task | undefined): Promise<TaskEnd | undefined> {
    if (!task) return undefined;
    const attempts = new Attempts(task, this.context, this.deps);
    for (let deduped = 0; ;) {
      const { progress, failure, againMs } = await attempts.next();
      if (progress === 'clear' || progress === 'waiting') return undefined;
      if (progress === 'advanced') continue;
      if (progress === 'taken') return { failed: false, why: 'another process is handing it off' };
      if (progress !== 'deduped') return { failed: true, why: `${task.failure}: ${failure ?? 'interrupted'}` };
      if (++deduped === DEDUPED_TRIES) {
        return {
          failed: true,
          why: 'the notebook did not run, since it is running already (Deduped); the next pass tries again',
        };
      }
      await sleep(againMs);
    }
  }
}
