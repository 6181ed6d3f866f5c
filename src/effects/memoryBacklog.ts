import type { GroupReadyAction, Report } from '../core/model/actions.js';
import type { Backlog, Batch } from '../core/model/alerts.js';
import type { ObjectOrGroup } from '../core/model/settings.js';

const KEPT_PER_OBJECT = 1000;

/** The backlog of a sink that was added in code. It has no identity across restarts, so it has no cursor. */
export class MemoryBacklog implements Backlog {
  private readonly queues = new Map<ObjectOrGroup, Report[]>();

  constructor(private readonly onDropped: (object: ObjectOrGroup) => void) {}

  raised(object: ObjectOrGroup, report: Report | GroupReadyAction): void {
    // Only `Kinds` can ask for the other, and a sink in code has none.
    if (report.type !== 'report') return;
    const queue = this.queues.get(object) ?? [];
    this.queues.set(object, queue);
    if (queue.push(report) > KEPT_PER_OBJECT && queue.shift()) this.onDropped(object);
  }

  dueMs(object: ObjectOrGroup): number {
    return this.queues.get(object)?.length ? 0 : Infinity;
  }

  open(object: ObjectOrGroup, most: number): Promise<Batch> {
    const queue = this.queues.get(object) ?? [];
    const notices = queue.slice(0, most);
    const settle = () => {
      for (const notice of notices) if (queue[0] === notice) queue.shift();
      return Promise.resolve();
    };
    return Promise.resolve({ object, notices, settle });
  }
}
