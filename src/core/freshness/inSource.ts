import { arrivalAt, upToLastGood } from '../delivery/arrivals.js';
import { isSettled } from '../ledger/state.js';
import type { CheckInput } from '../model/checkInput.js';
import { arrivalMs, isSameVersion, lastArrivalMs, lastModifiedMs, newestOf, type FileVersion } from '../model/files.js';
import { countUnsettled, isComplete } from '../policy/decideSnapshot.js';
import { isRefusedAsEmpty } from '../policy/holds.js';

/** When a delivery was complete. The ledger lacks one that could not be pulled, but the supplier has still sent it. */
export interface Completed {
  /** When its newest file came. */
  newestMs: number;
  /** When it was complete: that time, or its marker's. */
  atMs: number;
  /** The name of that file, if it is still there. */
  name?: string;
}

const arrivalOf = (ms: number, name?: string): Completed => ({ newestMs: ms, atMs: ms, name });

/** The parts of a snapshot that belong to an earlier delivery, or were already stale when its newest part came. */
export function partsBehind({ object, files, leftovers }: CheckInput): FileVersion[] {
  const newestMs = lastArrivalMs(files);
  return files.filter((file) => leftovers.has(file.name) || newestMs - arrivalMs(file) > object.maxAgeMs);
}

function isWhole(input: CheckInput): boolean {
  const { object, state, files, waiting, leftovers } = input;
  const stops = object.onViolation === 'stop';
  // Parts that were skipped as unchanged do not make up for one that never came.
  if (countUnsettled(input) === 0)
    return !stops || leftovers.size === 0 || files.every((file) => isSameVersion(state.pulled.get(file.name), file));
  if (waiting.size > 0 || !isComplete(input) || files.some((file) => isRefusedAsEmpty(input, file))) return false;
  return !stops || partsBehind(input).length === 0;
}

function snapshotArrivals(input: CheckInput, afterMs: number): Completed[] {
  const { object, files, markers } = input;
  const newest = newestOf(files);
  if (!newest || arrivalMs(newest) <= afterMs || !isWhole(input)) return [];
  const newestMs = arrivalMs(newest);
  const closing = files.length >= (object.expectedFiles ?? Infinity) ? [] : markers;
  const writtenMs = lastModifiedMs(files);
  const markedMs = closing.reduce(
    (first, marker) => (marker.modifiedMs >= writtenMs ? Math.min(first, arrivalMs(marker)) : first),
    Infinity,
  );
  return [{ newestMs, atMs: markedMs < Infinity ? Math.max(markedMs, newestMs) : newestMs, name: newest.name }];
}

function fileArrivals(input: CheckInput, afterMs: number): Completed[] {
  const { state, files, waiting } = input;
  const counts = (file: FileVersion) =>
    isSettled(state, file) || (!waiting.has(file.name) && !isRefusedAsEmpty(input, file));
  return files
    .filter((file) => arrivalMs(file) > afterMs && counts(file))
    .map((file) => arrivalOf(arrivalMs(file), file.name));
}

/** The deliveries whose newest file came after `afterMs`, oldest first. A rejected one does not count. */
export function completedAfter(input: CheckInput, afterMs: number): Completed[] {
  const { object, state } = input;
  const inSource = (object.mode === 'snapshot' ? snapshotArrivals : fileArrivals)(input, afterMs);
  const arrivals = inSource.filter(({ newestMs }) => arrivalAt(state.arrivals, newestMs)?.standing !== 0);
  // What a process pulled just before it died may have left the folder since.
  const pulledMs = upToLastGood(state.arrivals).at(-1)?.atMs ?? -Infinity;
  if (pulledMs > afterMs && !arrivals.some(({ newestMs }) => newestMs === pulledMs)) arrivals.push(arrivalOf(pulledMs));
  return arrivals.sort((a, b) => a.newestMs - b.newestMs);
}
