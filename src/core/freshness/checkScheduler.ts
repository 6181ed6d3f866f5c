import type { BlobEvent } from '../events/events.js';
import { MISSING_KINDS } from '../ledger/facts.js';
import type { CheckInput } from '../model/checkInput.js';
import { listingCheck, type Trigger } from '../model/request.js';
import type { CheckResult } from '../model/result.js';
import { isInAccount, type ObjectSettings } from '../model/settings.js';
import { correctionDueMs, forcedLoadDueMs } from '../policy/decideSnapshot.js';
import { nextSweepMs } from '../policy/runs.js';
import { roleOf } from '../policy/select.js';
import { memoize } from '../util/collections.js';
import { folderOf } from '../util/paths.js';
import { DueQueue } from './dueQueue.js';
import { expectationOf } from './expectation/choose.js';
import { aheadOf } from './expectation/expectation.js';
import { partsDueMs } from './held.js';
import { nearMisses } from './nearMiss.js';
import { latePartsDueMs } from './outOfOrder.js';
import { eventsMissingMs } from './unannounced.js';

/** The next moment at which the passing of time alone could change what a check says. */
export function nextDueMs(input: CheckInput): number {
  const { object, state, nowMs } = input;
  const ahead = (ms?: number) => aheadOf(nowMs, ms);
  let nextMs = Math.min(
    expectationOf(object).nextDueMs(input),
    ahead(state.held.size + state.reports.size > 0 ? partsDueMs(input) : undefined),
    ahead(correctionDueMs(input)),
    ahead(latePartsDueMs(input)),
    ahead(forcedLoadDueMs(input)),
    ahead(eventsMissingMs(object, state)),
    ahead(state.snooze?.untilMs),
    ahead(object.runSchedule?.after(nowMs)),
  );
  for (const untilMs of input.waiting.values()) nextMs = Math.min(nextMs, ahead(untilMs));
  return nextMs;
}

const mayExplain = (object: ObjectSettings, name: string): boolean =>
  roleOf(object, name) === 'temporary' ||
  nearMisses(object, [{ name, size: null, etag: '', modifiedMs: 0 }]).length > 0;

/** Schedules each object's next check from the result of its last one. */
export class CheckScheduler {
  private readonly dueQueue = new DueQueue();
  /** Objects with a temporary file that no check has seen. */
  private readonly uploads = new DueQueue();
  /** Objects whose latest events came to this replica: their owner does not know yet what is due. */
  private readonly withEvents = new Set<ObjectSettings>();

  /** The objects with a report of a missing delivery, by container and folder. */
  private readonly missing = memoize<string, Map<string, Set<ObjectSettings>>>(() => new Map());

  constructor(private readonly owns: (object: ObjectSettings) => boolean) {}

  note({ object, request, decided }: CheckResult): void {
    if (request.marks.size > 0) this.withEvents.add(object);
    this.uploads.set(object, Infinity);
    if (!decided) return;
    const { input } = decided;
    this.noteMissing(input);
    const dueMs = Math.min(nextDueMs(input), nextSweepMs(input.state));
    // A look-up has not seen the files that the earlier due time was set for.
    this.dueQueue.set(object, input.listed ? dueMs : Math.min(dueMs, this.dueQueue.dueMs(object)));
  }

  /** A temporary file opens no window. If no other check comes for a tick, one is made so that the status shows the wait. */
  noteTrigger({ object, kind }: Trigger, nowMs: number): void {
    if (kind === 'note' && this.uploads.dueMs(object) === Infinity) this.uploads.set(object, nowMs + object.tickMs);
  }

  /** An event that opens no window can still change why a delivery is missing. The next tick then checks. */
  noteEvent(event: BlobEvent, nowMs: number): void {
    const folders = this.missing(event.container);
    if (folders.size === 0) return;
    for (const path of [event.path, ...(event.from?.paths ?? [])]) {
      let folder = path;
      do {
        folder = folderOf(folder);
        const name = path.slice(folder.length).replace(/^\//, '');
        for (const object of folders.get(folder) ?? []) {
          if (this.dueQueue.dueMs(object) > nowMs && isInAccount(object.address, event) && mayExplain(object, name))
            this.dueQueue.set(object, nowMs);
        }
      } while (folder !== '');
    }
  }

  private noteMissing({ object, state }: CheckInput): void {
    const { container, folder } = object.address;
    const folders = this.missing(container);
    const objects = folders.get(folder);
    if (state.reports.size > 0 && MISSING_KINDS.some((kind) => state.reports.has(kind)))
      folders.set(folder, (objects ?? new Set<ObjectSettings>()).add(object));
    else if (objects?.delete(object) && objects.size === 0) folders.delete(folder);
  }

  /** No tick before this asks for a check. */
  nextDueMs(): number {
    return Math.min(this.dueQueue.nextMs(), this.uploads.nextMs());
  }

  due(nowMs: number): Trigger[] {
    const due = this.dueQueue.takeDue(nowMs).filter((object) => this.withEvents.delete(object) || this.owns(object));
    return [...new Set([...due, ...this.uploads.takeDue(nowMs)])].map((object) => listingCheck(object, 'tick'));
  }
}
