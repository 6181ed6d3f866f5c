import pLimit, { type LimitFunction } from 'p-limit';
import type { FabricItem } from '../../core/model/settings.js';
import { memoize } from '../../core/util/collections.js';
import { itemKey } from './names.js';

/** Runs the notebook, and says whether Fabric did. */
type Job = () => Promise<boolean>;

/**
 * Objects that share a notebook start it side by side. Where Fabric declines that, they take turns: backing off alone,
 * all but one would run out of tries for as long as that one's job lasts.
 */
export class JobQueue {
  private readonly lineOf = memoize(() => ({ running: new Set<Promise<boolean>>(), queue: pLimit(1) }));
  private readonly limit: LimitFunction;

  /** Fabric does not queue the jobs of its API, so those beyond `maxConcurrent` wait here. */
  constructor(maxConcurrent: number) {
    this.limit = pLimit(maxConcurrent);
  }

  /** Resolves with false only when no job of this process was in the way. */
  async take(item: FabricItem, job: Job): Promise<boolean> {
    const { running, queue } = this.lineOf(itemKey(item));
    const start: Job = () => {
      const started = this.limit(job);
      running.add(started);
      return started.finally(() => running.delete(started));
    };

    if (await start()) return true;
    if (running.size === 0 && queue.activeCount === 0) return false;
    return queue(async () => {
      do {
        await Promise.allSettled(running);
        if (await start()) return true;
      } while (running.size > 0);
      return false;
    });
  }
}
