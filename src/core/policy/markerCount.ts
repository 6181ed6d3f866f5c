import { endsRejected } from '../delivery/arrivals.js';
import type { MarkerCount } from '../ledger/facts.js';
import { isSettled } from '../ledger/state.js';
import type { CheckInput } from '../model/checkInput.js';
import { arrivalMs, lastModifiedMs, newestOf, type FileVersion } from '../model/files.js';
import { writeModeOf } from './quarantine.js';

/** The marker that states the row count of the set. One that is older than the set belongs to another delivery. */
export function markerToRead({ object, files, markers }: CheckInput): FileVersion | undefined {
  if (!object.checks.markerRowCount || object.mode !== 'snapshot') return undefined;
  const marker = newestOf(markers);
  return marker && marker.modifiedMs >= lastModifiedMs(files) ? marker : undefined;
}

/** Whether the marker may have been corrected since the set was refused. The same bytes are then worth another pull. */
export function mayHaveNewCount(input: CheckInput): boolean {
  const [{ object, state, files, nowMs }, marker] = [input, markerToRead(input)];
  if (!marker) return false;
  // In the other modes, a new run would only wait behind the quarantine.
  const isQuarantined =
    writeModeOf(object) === 'overwrite' &&
    [...state.audits.values()]
      .flatMap(({ verdicts }) => verdicts)
      .some(({ verdict, evidence }) => verdict === 'quarantined' && evidence.some(({ check }) => check === 'RowCount'));
  // One whose time is ahead would be newer than every pull.
  const isNewMarker = arrivalMs(marker) > (state.lastPullMs ?? Infinity) && arrivalMs(marker) <= nowMs;
  // A rejection holds for those versions of the files, whatever their marker says.
  return files.every((file) => isSettled(state, file))
    ? isQuarantined && isNewMarker
    : isQuarantined || endsRejected(state.arrivals);
}

export function markerCount(pattern: RegExp | undefined, { name }: FileVersion, text: string): MarkerCount {
  // Line by line first, so that ^ and $ work whatever the line endings.
  const match = [...text.split(/\r?\n/), text].map((part) => pattern?.exec(part)).find(Boolean);
  const digits = (match?.[1] ?? match?.[0])?.replace(/[\s,.'_]/g, '') ?? '';
  return /^\d{1,15}$/.test(digits) ? { name, rows: Number(digits) } : { name };
}
