import type { Hold, PullReason } from '../ledger/facts.js';
import { isSettled } from '../ledger/state.js';
import type { CheckInput } from '../model/checkInput.js';
import type { Decision } from '../model/decision.js';
import { newestOf } from '../model/files.js';
import { compareSets } from './content.js';
import { holdOn, isRefusedAsEmpty, staleHold } from './holds.js';
import { isOnlyTouched, unchangedSetBasis } from './unchanged.js';

/** The first moment at which an unchanged snapshot is loaded anyway. */
export function forcedLoadDueMs({ object, state }: CheckInput): number {
  if (object.mode !== 'snapshot' || !object.skipUnchanged || state.held.size > 0) return Infinity;
  return (state.lastPullMs ?? Infinity) + (object.maxUnchangedMs ?? Infinity) + 1;
}

export const countUnsettled = ({ state, files }: CheckInput): number =>
  files.filter((file) => !isSettled(state, file)).length;

export function isComplete(input: CheckInput): boolean {
  const { object, state, files, markers } = input;
  if (object.expectedFiles === undefined && !object.marker) return true;
  // With nothing new, the question is about loading the last delivery again.
  const unsettled = countUnsettled(input);
  if (unsettled === 0 && files.length === state.pulled.size) return true;
  if ((unsettled || files.length) >= (object.expectedFiles ?? Infinity)) return true;
  return (newestOf(markers)?.modifiedMs ?? -Infinity) >= (newestOf(files)?.modifiedMs ?? Infinity);
}

function holdFor(input: CheckInput): Hold | undefined {
  const { files } = input;
  const hasEmpty = files.some((file) => isRefusedAsEmpty(input, file));
  return staleHold(input, files, files) ?? (hasEmpty ? { reason: 'empty', files, ageMs: 0 } : undefined);
}

function pullReason({ object, state, files }: CheckInput, isUnchanged: boolean): PullReason {
  if (state.lastPullMs === undefined) return 'first_run';
  if (object.skipUnchanged) return isUnchanged ? 'unchanged_expired' : 'changed';
  return compareSets(state.pulled, files).unchanged ? 'redelivered' : 'changed';
}

export function decideSnapshot(input: CheckInput): Decision {
  const { object, state, request, files, nowMs } = input;
  if (request.manual?.force) return { situation: 'decided', pull: { reason: 'forced', files } };

  const forcedLoadDue = nowMs >= forcedLoadDueMs(input);
  const hasNewFiles = files.some((file) => !isSettled(state, file) && !holdOn(input, file));
  if (!hasNewFiles && !forcedLoadDue && !request.manual) return { situation: 'nothing_new' };
  if (input.waiting.size > 0) return { situation: 'in_flight' };
  const isTouched = isOnlyTouched(input);
  if (!isTouched && !isComplete(input)) return { situation: 'incomplete' };

  const found = object.skipUnchanged || isTouched ? unchangedSetBasis(input) : undefined;
  const basis = found === 'unknown' ? undefined : found;
  if (basis && !forcedLoadDue) return { situation: 'decided', skip: { basis, files } };
  if (isTouched && !isComplete(input)) return { situation: 'incomplete' };

  const hold = holdFor(input);
  if (!hold) return { situation: 'decided', pull: { reason: pullReason(input, basis !== undefined), files } };
  const alreadyHeld = state.held.size === files.length && files.every((file) => holdOn(input, file));
  return { situation: 'decided', holds: alreadyHeld ? [] : [hold] };
}
