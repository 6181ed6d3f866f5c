import type { Hold, PullReason } from '../ledger/facts.js';
import { isSettled } from '../ledger/state.js';
import type { CheckInput } from '../model/checkInput.js';
import type { Decision } from '../model/decision.js';
import { isSameVersion, newestOf, type FileVersion } from '../model/files.js';
import { equalContent, weakerBasis, type Basis } from './content.js';
import { holdOn, isRefusedAsEmpty, staleHold } from './holds.js';
import { unchangedBasis } from './unchanged.js';

/** The newest of the files that have arrived and that count. */
export function lastArrived({ files, waiting }: CheckInput, counts: (file: FileVersion) => boolean): FileVersion[] {
  const newest = newestOf(files.filter((file) => !waiting.has(file.name) && counts(file)));
  return newest ? [newest] : [];
}

function isRefetched({ request }: CheckInput, { name }: FileVersion): boolean {
  const { refetch } = request.options;
  return refetch?.length === 0 || refetch?.includes(name) === true;
}

function skipBasis(input: CheckInput, file: FileVersion): Basis | undefined {
  const basis = unchangedBasis(input, file);
  return basis === 'unknown' || isRefetched(input, file) ? undefined : basis;
}

function isOpen(input: CheckInput, file: FileVersion): boolean {
  const { state, request } = input;
  if (request.options.only?.includes(file.name) === false) return false;
  if (request.options.refetch) return isRefetched(input, file);
  if (!isSettled(state, file)) return true;
  // --force also takes a version that was skipped on its size alone, but never one that was pulled.
  return request.options.force === true && !isSameVersion(state.pulled.get(file.name), file) && !skipBasis(input, file);
}

function pullReason(input: CheckInput, files: readonly FileVersion[]): PullReason {
  const { object, state, request } = input;
  if (request.options.refetch) return 'refetched';
  if (request.options.force) return 'forced';
  if (state.lastPullMs === undefined) return 'first_run';
  // Only a replay, which has no bytes to read, is left not knowing.
  const looksUnchanged = (file: FileVersion) =>
    unchangedBasis(input, file) && equalContent(state.pulled.get(file.name), file);
  return !object.skipUnchanged && files.every(looksUnchanged) ? 'redelivered' : 'changed';
}

export function decideIncremental(input: CheckInput): Decision {
  const open = input.files.filter((file) => isOpen(input, file) && !input.waiting.has(file.name) && !file.isOffline);
  const skipped: FileVersion[] = [];
  const empty: FileVersion[] = [];
  const wanted: FileVersion[] = [];
  let basis: Basis = 'etag';
  for (const file of open) {
    const equal = skipBasis(input, file);
    if (equal) basis = weakerBasis(basis, equal);
    (equal ? skipped : isRefusedAsEmpty(input, file) ? empty : wanted).push(file);
  }

  const notHeld = (file: FileVersion) => !holdOn(input, file);
  const holds: Hold[] = [];
  const newlyEmpty = empty.filter((file) => notHeld(file) && input.state.dismissed.get(file.name) !== file.etag);
  if (newlyEmpty.length > 0) holds.push({ reason: 'empty', files: newlyEmpty, ageMs: 0 });

  // Files held as stale go with the next good delivery, or when a person asks.
  const delivered = skipped.length > 0 || wanted.some(notHeld) || input.request.options.releasesHolds === true;
  const judged = lastArrived(input, (file) => !isRefusedAsEmpty(input, file));
  const stale = staleHold(input, judged, wanted.filter(notHeld));
  if (stale && stale.files.length > 0) holds.push(stale);
  const pulls = wanted.length > 0 && delivered && !stale;

  if (!pulls && skipped.length + holds.length === 0) {
    return { situation: input.waiting.size > 0 ? 'in_flight' : 'nothing_new' };
  }
  return {
    situation: 'decided',
    skip: skipped.length > 0 ? { basis, files: skipped } : undefined,
    holds,
    pull: pulls ? { reason: pullReason(input, wanted), files: wanted } : undefined,
  };
}
