import { learnedOf } from '../calendar/learning/learnedDue.js';
import type { Hold, PullReason } from '../ledger/facts.js';
import { isSettled } from '../ledger/state.js';
import type { CheckInput } from '../model/checkInput.js';
import type { Decision } from '../model/decision.js';
import { lastArrivalMs, lastModifiedMs, type FileVersion } from '../model/files.js';
import { judgedBy } from '../model/settings.js';
import { count, listSome } from '../util/text.js';
import { HOUR_MS } from '../util/time.js';
import { compareSets } from './content.js';
import { holdOn, isRefusedAsEmpty, mixedHold, staleHold } from './holds.js';
import { archivedPartsLacked } from './latest.js';
import { mayHaveNewCount } from './markerCount.js';
import { isInPeriodOfLastSet, usualSpanMs } from './sets.js';
import { isOnlyTouched, unchangedSetBasis } from './unchanged.js';

/** The first moment at which an unchanged snapshot is loaded anyway. */
export function forcedLoadDueMs({ object, state }: CheckInput): number {
  if (object.mode !== 'snapshot' || !object.skipUnchanged || state.held.size > 0) return Infinity;
  return (state.lastPullMs ?? Infinity) + (object.maxUnchangedMs ?? Infinity) + 1;
}

export const countUnsettled = ({ state, files }: CheckInput): number =>
  files.filter((file) => !isSettled(state, file)).length;

/** The parts of the newest delivery that have not been pulled or skipped. */
export const newParts = ({ state, files, leftovers }: CheckInput): FileVersion[] =>
  files.filter((file) => !isSettled(state, file) && !leftovers.has(file.name));

/** Whether the new parts replace some parts of the last set, in the same period. Past the spread, that is a hold. */
function isCorrection(input: CheckInput): boolean {
  const { object, state, files, leftovers } = input;
  if (object.mode !== 'snapshot' || files.length < 2 || object.maxSetSpreadMs === Infinity) return false;
  const { length } = newParts(input);
  if (length === 0 || length === files.length || !files.every(({ name }) => state.pulled.has(name))) return false;
  return leftovers.size === 0 || isInPeriodOfLastSet(object, state, lastArrivalMs(files));
}

const LONGEST_CORRECTION_WAIT_MS = HOUR_MS;

/** While the rhythm is being learned, new parts may also be the start of the next delivery. */
function mayBeNextDelivery({ object, state, request }: CheckInput): boolean {
  const isLoose =
    judgedBy(object) === 'learned' &&
    object.expectedFiles === undefined &&
    !object.marker &&
    !request.options.skipsWaiting;
  return isLoose && usualSpanMs(state) > object.quietMs && learnedOf(object, state).generousLimitMs !== undefined;
}

/** When a corrected set counts as complete. Until then, the other parts may be about to be sent again too. */
export function correctionDueMs(input: CheckInput): number {
  const { object, state, files } = input;
  const isCounted = files.length >= (object.expectedFiles ?? Infinity);
  if (!isCorrection(input) || !(isCounted || mayBeNextDelivery(input))) return Infinity;
  const partGapMs = usualSpanMs(state) / (files.length - 1);
  return lastArrivalMs(files) + Math.max(object.settleMs, Math.min(2 * partGapMs, LONGEST_CORRECTION_WAIT_MS));
}

export function isComplete(input: CheckInput): boolean {
  const { object, state, files, leftovers, markers, nowMs } = input;
  if (object.expectedFiles === undefined && !object.marker) {
    const dueMs = correctionDueMs(input);
    return dueMs === Infinity || nowMs >= dueMs;
  }
  if (archivedPartsLacked(input).length > 0) return false;
  // With nothing new, the question is about loading the last delivery again.
  if (countUnsettled(input) === 0 && files.length === state.pulled.size) return true;
  if ((newParts(input).length || files.length - leftovers.size) >= (object.expectedFiles ?? Infinity)) return true;
  return (files.length > 0 && lastModifiedMs(markers) >= lastModifiedMs(files)) || nowMs >= correctionDueMs(input);
}

export function describeIncomplete(input: CheckInput): string {
  const { expectedFiles, marker } = input.object;
  const archived = archivedPartsLacked(input);
  if (archived.length > 0) return `its other parts have been archived (${listSome(archived, ({ name }) => name)})`;
  const lacks = [
    expectedFiles !== undefined && `${newParts(input).length} of ${count(expectedFiles, 'file')} have arrived`,
    marker && `no file matching ${marker.source} is as new as the files`,
  ];
  return lacks.filter(Boolean).join(', and ') || 'only some parts are new';
}

function holdFor(input: CheckInput): Hold | undefined {
  const { object, request, files } = input;
  // The parts that are not corrected came in time. Only a limit that the user has set can make them too old now.
  const judged =
    object.hasDefaultAge && !request.options.measuresAgeNow && isCorrection(input) ? newParts(input) : files;
  const hasEmpty = files.some((file) => isRefusedAsEmpty(input, file));
  const empty = hasEmpty ? ({ reason: 'empty', files, ageMs: 0 } as const) : undefined;
  return staleHold(input, judged, files) ?? mixedHold(input) ?? empty;
}

function pullReason({ object, state, files }: CheckInput, isUnchanged: boolean): PullReason {
  if (state.lastPullMs === undefined) return 'first_run';
  if (object.skipUnchanged) return isUnchanged ? 'unchanged_expired' : 'changed';
  const isNewDump = object.takesLatest && !files.every(({ name }) => state.pulled.has(name));
  return !isNewDump && compareSets(state.pulled, files).unchanged ? 'redelivered' : 'changed';
}

export function decideSnapshot(input: CheckInput): Decision {
  const { object, state, request, files, nowMs } = input;
  if (request.options.force)
    return input.waiting.size > 0
      ? { situation: 'in_flight' }
      : { situation: 'decided', pull: { reason: 'forced', files } };

  const forcedLoadDue = nowMs >= forcedLoadDueMs(input);
  const hasNewFiles = files.some((file) => !isSettled(state, file) && !holdOn(input, file));
  const hasLostFiles = state.held.size > files.length && countUnsettled(input) > 0;
  const { pullsAgain, releasesHolds, measuresAgeNow } = request.options;
  const isRecounted = mayHaveNewCount(input);
  const isAsked = pullsAgain === true || isRecounted || (releasesHolds === true && state.held.size > 0);
  if (!hasNewFiles && !hasLostFiles && !forcedLoadDue && !isAsked) return { situation: 'nothing_new' };
  if (input.waiting.size > 0) return { situation: 'in_flight' };
  const isTouched = isOnlyTouched(input);
  if (!isTouched && !isComplete(input)) return { situation: 'incomplete' };

  const found = (object.skipUnchanged || isTouched) && !isRecounted ? unchangedSetBasis(input) : undefined;
  const basis = found === 'unknown' ? undefined : found;
  if (basis && !forcedLoadDue) return { situation: 'decided', skip: { basis, files } };
  if (isTouched && !isComplete(input)) return { situation: 'incomplete' };

  if (files.some((file) => file.isOffline && !isSettled(state, file))) return { situation: 'offline' };

  const hold = holdFor(input);
  // What has been pulled is never held. A scheduler only stops pulling it again once it is stale.
  const isKnown = countUnsettled(input) === 0;
  if (isKnown && measuresAgeNow && hold?.reason === 'stale') return { situation: 'nothing_new' };
  if (!hold || isKnown)
    return { situation: 'decided', pull: { reason: pullReason(input, basis !== undefined), files } };
  const alreadyHeld = state.held.size === files.length && files.every((file) => holdOn(input, file));
  return { situation: 'decided', holds: alreadyHeld ? [] : [hold] };
}
