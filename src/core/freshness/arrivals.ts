import { isSettled } from '../ledger/state.js';
import type { CheckInput } from '../model/checkInput.js';
import { newestOf, type FileVersion } from '../model/files.js';
import { isComplete } from '../policy/decideSnapshot.js';
import { isRefusedAsEmpty } from '../policy/holds.js';

/** A complete delivery, whether or not it could be pulled. */
interface Arrival {
  /** The last-modified time of its newest file. */
  newestMs: number;
  /** When it was complete: that time, or its marker's. */
  atMs: number;
}

const arrivalAt = (ms: number): Arrival => ({ newestMs: ms, atMs: ms });

/** The parts of a snapshot that were already stale when its newest part came. */
export function leftOver({ object, files }: CheckInput): FileVersion[] {
  const newestMs = newestOf(files)?.modifiedMs ?? 0;
  return files.filter((file) => newestMs - file.modifiedMs > object.maxAgeMs);
}

function isWhole(input: CheckInput): boolean {
  const { object, state, files, waiting } = input;
  if (files.every((file) => isSettled(state, file))) return true;
  if (waiting.size > 0 || !isComplete(input) || files.some((file) => isRefusedAsEmpty(input, file))) return false;
  return object.onViolation !== 'stop' || leftOver(input).length === 0;
}

function snapshotArrivals(input: CheckInput): Arrival[] {
  const { object, files, markers } = input;
  const newestMs = newestOf(files)?.modifiedMs;
  if (newestMs === undefined || !isWhole(input)) return [];
  const closing = files.length >= (object.expectedFiles ?? Infinity) ? [] : markers;
  const markedMs = closing.reduce(
    (first, { modifiedMs: ms }) => (ms >= newestMs ? Math.min(first, ms) : first),
    Infinity,
  );
  return [{ newestMs, atMs: markedMs < Infinity ? markedMs : newestMs }];
}

const fileArrivals = (input: CheckInput, afterMs: number): Arrival[] =>
  input.files
    .filter((file) => file.modifiedMs > afterMs && !input.waiting.has(file.name) && !isRefusedAsEmpty(input, file))
    .map((file) => arrivalAt(file.modifiedMs));

/** The deliveries whose newest file is newer than `afterMs`, oldest first. */
export function arrivalsAfter(input: CheckInput, afterMs: number): Arrival[] {
  const { object, state, nowMs } = input;
  const arrivals = object.mode === 'snapshot' ? snapshotArrivals(input) : fileArrivals(input, afterMs);
  // What a process pulled just before it died may have left the folder since.
  const { lastDeliveryMs = -Infinity } = state;
  if (!arrivals.some(({ newestMs }) => newestMs === lastDeliveryMs)) arrivals.push(arrivalAt(lastDeliveryMs));
  // A time far ahead is a wrong clock, and would hide every delivery until it came.
  return arrivals
    .filter(({ newestMs }) => newestMs > afterMs && newestMs <= nowMs + object.settleMs)
    .sort((a, b) => a.newestMs - b.newestMs);
}
