import type { View } from '../model/checkInput.js';
import { listingCheck, type Trigger } from '../model/request.js';
import type { CheckResult } from '../model/result.js';
import type { ObjectSettings } from '../model/settings.js';
import { nextSweepMs } from '../policy/runs.js';
import { Agenda } from './dueQueue.js';
import { judgedFiles, nextDueMs, staleFiles } from './freshness.js';

/** Only a listing raises `stale`, so a look-up that meets a stale file asks for one. */
const needsListing = (view: View): boolean =>
  !view.listed &&
  !view.object.schedule &&
  !view.state.reports.has('stale') &&
  staleFiles(view.object, judgedFiles(view), view.nowMs).length > 0;

/** Turns what checks have found into the checks that later ticks ask for. */
export class Planner {
  private readonly agenda = new Agenda();
  /** Objects whose latest events came to this replica: their owner does not know yet what is due. */
  private readonly heardOf = new Set<ObjectSettings>();

  constructor(private readonly owns: (object: ObjectSettings) => boolean) {}

  note({ object, request, decided }: CheckResult): void {
    if (request.marks.size > 0) this.heardOf.add(object);
    if (!decided) return;
    const { view } = decided;
    const dueMs = needsListing(view) ? view.nowMs : Math.min(nextDueMs(view), nextSweepMs(view.state));
    // A look-up has not seen the files that the earlier appointment was made for.
    this.agenda.set(object, view.listed ? dueMs : Math.min(dueMs, this.agenda.dueMs(object)));
  }

  /** No tick before this asks for a check. */
  nextDueMs(): number {
    return this.agenda.nextMs();
  }

  due(nowMs: number): Trigger[] {
    return this.agenda
      .takeDue(nowMs)
      .filter((object) => this.heardOf.delete(object) || this.owns(object))
      .map((object) => listingCheck(object, 'tick'));
  }
}
