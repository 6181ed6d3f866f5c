import { steadyGapMs } from '../calendar/learning/learn.js';
import { earlinessMs } from '../calendar/learning/predictions.js';
import { learnedOf, learnedPeriodAfter } from '../calendar/learning/learnedDue.js';
import { periodAt, periodsOf } from '../calendar/periods.js';
import { joined, TOGETHER_MS } from '../delivery/arrivals.js';
import { isSettled, type ObjectState } from '../ledger/state.js';
import { arrivalMs, lastArrivalMs, lastModifiedMs, type FileVersion } from '../model/files.js';
import type { ObjectSettings } from '../model/settings.js';
import { ascending, median, smallest } from '../util/statistics.js';
import { DAY_MS, MINUTE_MS } from '../util/time.js';

// Which parts of a snapshot are one delivery.

const SETS_COMPARED = 5;

/** The shortest time between two deliveries around `ms`, if it is known. */
function periodMs(object: ObjectSettings, state: ObjectState, ms: number): number | undefined {
  const { schedule } = object;
  if (!schedule) return learnedOf(object, state).rhythm?.periodMs ?? steadyGapMs(state.arrivals.recent);
  const { dueMs, lengthMs } = periodAt(schedule, ms);
  const shortestMs = dueMs < Infinity ? Math.min(lengthMs, schedule.after(dueMs) - dueMs) : Infinity;
  return shortestMs < Infinity ? shortestMs : undefined;
}

export const setSpreadMs = (object: ObjectSettings, state: ObjectState, ms: number): number =>
  object.maxSetSpreadMs ?? (periodMs(object, state, ms) ?? DAY_MS) / 2;

/** The first moment after `ms` at which a file clearly belongs to the next delivery. Infinity if that is not known. */
export function nextPeriodMs(object: ObjectSettings, state: ObjectState, ms: number): number {
  const { schedule } = object;
  if (!schedule) return learnedPeriodAfter(object, state, ms) ?? Infinity;
  const periods = periodsOf(object, schedule, state);
  const opensMs = periods.opensMs(ms) ?? -Infinity;
  const dueMs = schedule.after(ms - 1);
  if (dueMs === Infinity) return Infinity;
  return opensMs > ms ? opensMs : (periods.opensMs(dueMs + 1) ?? Infinity);
}

/** How long the parts of one delivery usually take to arrive. */
export function usualSpanMs({ arrivals }: ObjectState): number {
  const spans = joined(arrivals.recent.slice(-8 * SETS_COMPARED), TOGETHER_MS).map((set) => set.lastMs - set.firstMs);
  // A correction of one part takes no time.
  return median(ascending(spans.slice(-SETS_COMPARED)).slice(-3)) || 0;
}

const lastSetMs = ({ pulled }: ObjectState): number => smallest([...pulled.values()].map(arrivalMs));

/** Whether a part that came at `ms` is clearly too early for the delivery after the last pulled set. */
export function isInPeriodOfLastSet(object: ObjectSettings, state: ObjectState, ms: number): boolean {
  const opensMs = nextPeriodMs(object, state, lastSetMs(state));
  return opensMs < Infinity && ms + setSpreadMs(object, state, ms) / 3 < opensMs;
}

/** The parts that came before this belong to an earlier delivery than the newest part. */
function setStartMs(object: ObjectSettings, state: ObjectState, newestMs: number): number {
  const spreadMs = setSpreadMs(object, state, newestMs);
  const earliestMs = newestMs - spreadMs;
  if (object.maxSetSpreadMs !== undefined) return earliestMs;
  // Yesterday's late or corrected part can be closer to today's parts than half a period.
  const spanMs = usualSpanMs(state);
  const knownMs = nextPeriodMs(object, state, earliestMs + spanMs) - spanMs;
  // Until the usual time is known, it is that of the last set.
  const periodStartMs =
    knownMs < Infinity ? knownMs : lastSetMs(state) + 2 * spreadMs - earlinessMs(2 * spreadMs, true);
  const togetherMs = Math.max(3 * spanMs, spreadMs / 12);
  return periodStartMs <= newestMs ? Math.max(earliestMs, Math.min(periodStartMs, newestMs - togetherMs)) : earliestMs;
}

/** The parts of a snapshot that do not belong to the same delivery as its newest part. */
export function leftoversIn(object: ObjectSettings, state: ObjectState, files: readonly FileVersion[]): FileVersion[] {
  if (object.mode !== 'snapshot' || files.length < 2 || object.maxSetSpreadMs === Infinity || object.script) return [];
  // A dump has a folder of its own.
  if (object.takesLatest && object.maxSetSpreadMs === undefined) return [];
  const newestMs = lastArrivalMs(files);
  if (newestMs - smallest(files.map(arrivalMs)) <= Math.min(MINUTE_MS, object.maxSetSpreadMs ?? Infinity)) return [];
  const startMs = setStartMs(object, state, newestMs);
  // A restart forgets when the first parts of a set were moved in, but their own times still agree.
  const ownStartMs = lastModifiedMs(files) - (newestMs - startMs);
  const isMovedIn = (file: FileVersion) =>
    ownStartMs < startMs && file.modifiedMs >= ownStartMs && !isSettled(state, file);
  return files.filter((file) => arrivalMs(file) < startMs && !isMovedIn(file));
}
