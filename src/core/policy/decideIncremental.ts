import type { Hold, PullReason } from '../ledger/facts.js';
import { isSettled } from '../ledger/state.js';
import type { View } from '../model/checkInput.js';
import type { Decision } from '../model/decision.js';
import { isSameVersion, newestOf, type FileVersion } from '../model/files.js';
import { equalContent, weakerBasis, type Basis } from './content.js';
import { holdOn, isRefusedAsEmpty, releasesHolds, staleHold } from './holds.js';

/** The last modified of the files that have arrived and that count. */
export function lastArrived({ files, waiting }: View, counts: (file: FileVersion) => boolean): FileVersion[] {
  const newest = newestOf(files.filter((file) => !waiting.has(file.name) && counts(file)));
  return newest ? [newest] : [];
}

function skipBasis({ object, state, request }: View, file: FileVersion): Basis | undefined {
  const basis = equalContent(state.pulled.get(file.name), file);
  return basis !== 'size' || (object.skipUnchanged && !request.manual?.force) ? basis : undefined;
}

function isOpen(view: View, file: FileVersion): boolean {
  const { state, request } = view;
  if (!isSettled(state, file)) return true;
  // --force also takes a version that was skipped on its size alone, but never one that was pulled.
  return request.manual?.force === true && !isSameVersion(state.pulled.get(file.name), file) && !skipBasis(view, file);
}

function pullReason({ state, request }: View, files: readonly FileVersion[]): PullReason {
  if (request.manual?.force) return 'forced';
  if (state.lastPullMs === undefined) return 'first_run';
  return files.every((file) => equalContent(state.pulled.get(file.name), file)) ? 'redelivered' : 'changed';
}

export function decideIncremental(view: View): Decision {
  const open = view.files.filter((file) => isOpen(view, file) && !view.waiting.has(file.name));
  const skipped: FileVersion[] = [];
  const empty: FileVersion[] = [];
  const wanted: FileVersion[] = [];
  let basis: Basis = 'etag';
  for (const file of open) {
    const equal = skipBasis(view, file);
    if (equal) basis = weakerBasis(basis, equal);
    (equal ? skipped : isRefusedAsEmpty(view, file) ? empty : wanted).push(file);
  }

  const notHeld = (file: FileVersion) => !holdOn(view, file);
  const holds: Hold[] = [];
  if (empty.some(notHeld)) holds.push({ reason: 'empty', files: empty.filter(notHeld), ageMs: 0 });

  // Files held as stale go with the next good delivery, or when a person asks.
  const delivered = skipped.length > 0 || wanted.some(notHeld) || releasesHolds(view);
  const judged = lastArrived(view, (file) => !isRefusedAsEmpty(view, file));
  const stale = staleHold(view, judged, wanted.filter(notHeld));
  if (stale && stale.files.length > 0) holds.push(stale);
  const pulls = wanted.length > 0 && delivered && !stale;

  if (!pulls && skipped.length + holds.length === 0) {
    return { situation: view.waiting.size > 0 ? 'in_flight' : 'nothing_new' };
  }
  return {
    situation: 'decided',
    skip: skipped.length > 0 ? { basis, files: skipped } : undefined,
    holds,
    pull: pulls ? { reason: pullReason(view, wanted), files: wanted } : undefined,
  };
}
