import type { CheckInput } from '../model/checkInput.js';
import { listingCheck, type Trigger } from '../model/request.js';
import type { CheckResult } from '../model/result.js';
import type { ObjectSettings } from '../model/settings.js';
import { nextSweepMs } from '../policy/runs.js';
import { DueQueue } from './dueQueue.js';
import { judgedFiles, nextDueMs, staleFiles } from './freshness.js';

/** Only a listing raises `stale`, so a look-up that finds a stale file asks for one. */
const needsListing = (input: CheckInput): boolean =>
  !input.listed &&
  !input.object.schedule &&
  !input.state.reports.has('stale') &&
  staleFiles(input.object, judgedFiles(input), input.nowMs).length > 0;

/** Schedules each object's next check from the result of its last one. */
export class CheckScheduler {
  private readonly dueQueue = new DueQueue();
  /** Objects whose latest events came to this replica: their owner does not know yet what is due. */
  private readonly withEvents = new Set<ObjectSettings>();

  constructor(private readonly owns: (object: ObjectSettings) => boolean) {}

  note({ object, request, decided }: CheckResult): void {
    if (request.marks.size > 0) this.withEvents.add(object);
    if (!decided) return;
    const { input } = decided;
    const dueMs = needsListing(input) ? input.nowMs : Math.min(nextDueMs(input), nextSweepMs(input.state));
    // A look-up has not seen the files that the earlier due time was set for.
    this.dueQueue.set(object, input.listed ? dueMs : Math.min(dueMs, this.dueQueue.dueMs(object)));
  }

  /** No tick before this asks for a check. */
  nextDueMs(): number {
    return this.dueQueue.nextMs();
  }

  due(nowMs: number): Trigger[] {
    return this.dueQueue
      .takeDue(nowMs)
      .filter((object) => this.withEvents.delete(object) || this.owns(object))
      .map((object) => listingCheck(object, 'tick'));
  }
}
