import { setTimeout as sleep } from 'node:timers/promises';
import type { Chore } from '../core/model/tasks.js';
import type { ChoreEnd } from '../insights/outcome.js';
import { Attempts, type ChoreLane, type ChoreSurroundings } from '../streams/tasks.js';

/** With the back-off, a quarter of a minute. */
const DEDUPED_TRIES = 4;

/** One object's chores in a single pass, which takes each as far as it goes now, and leaves retries to the next. */
export class PassChores {
  constructor(
    private readonly lane: ChoreLane,
    private readonly around: ChoreSurroundings,
  ) {}

  /** The pull must not go ahead without it, so a process that is running it is waited for. */
  async before(): Promise<ChoreEnd | undefined> {
    for (;;) {
      const end = await this.drain(this.lane.chores?.preStep);
      if (!end || end.failed) return end;
    }
  }

  async after(): Promise<ChoreEnd[]> {
    const { load, handOff, archive } = this.lane.chores ?? {};
    const ends = [await this.drain(load), await this.drain(handOff), await this.drain(archive)];
    return ends.filter((end) => end !== undefined);
  }

  private async drain(chore: Chore | undefined): Promise<ChoreEnd | undefined> {
    if (!chore) return undefined;
    const attempts = new Attempts(chore, this.lane, this.around);
    for (let deduped = 0; ;) {
      const { progress, failure, againMs } = await attempts.next();
      if (progress === 'clear' || progress === 'waiting') return undefined;
      if (progress === 'advanced') continue;
      if (progress === 'taken') return { failed: false, why: 'another process is handing it off' };
      if (progress !== 'deduped') return { failed: true, why: `${chore.failure}: ${failure ?? 'interrupted'}` };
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
