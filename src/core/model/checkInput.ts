import { inFlight } from '../events/uploads.js';
import { isSettled, type ObjectState } from '../ledger/state.js';
import { finalName, roleOf, type Selection } from '../policy/select.js';
import { MINUTE_MS } from '../util/time.js';
import type { FileVersion } from './files.js';
import type { ListingTerms } from './ports.js';
import { MAX_LOOKUPS, windowClosesMs, type CheckRequest } from './request.js';
import type { ObjectSettings } from './settings.js';

/** All that a check knows when it decides. */
export interface View extends Selection {
  object: ObjectSettings;
  state: ObjectState;
  request: CheckRequest;
  nowMs: number;
  /** False when only the window's names were looked up. */
  listed: boolean;
  /** `files`, and those that are left out of it because they are about to be archived. */
  present: readonly FileVersion[];
  /** Names in flight, with the tick at which the wait ends. */
  waiting: ReadonlyMap<string, number>;
}

export function viewOf(
  { object, state, request, nowMs, listed }: Omit<View, keyof Selection | 'waiting' | 'present'>,
  selection: Selection,
): View {
  const { files: present, markers, temporaries } = selection;
  // A file that is only waiting to be moved belongs to no delivery, however soon it goes.
  const files = object.archive ? present.filter((file) => !isSettled(state, file)) : present;
  const marks = { seen: request.marks, recorded: state.uploads };
  const waitsForNone = request.manual !== undefined || object.type === 'script';
  const waiting = waitsForNone
    ? new Map<string, number>()
    : inFlight(object, { files, markers, temporaries }, marks, nowMs);
  return { object, state, request, nowMs, listed, waiting, files, present, markers, temporaries };
}

/** The names that are enough for this check, or undefined when it must list the folder. */
export function namesToLookUp(object: ObjectSettings, state: ObjectState, request: CheckRequest): string[] | undefined {
  if (object.mode === 'snapshot' || request.listing || !state.inspected) return undefined;
  // Files outside the window may be waiting: behind a failure, or for a good delivery to release them.
  if (state.reports.has('pull_failed') || state.reports.has('source_unreachable')) return undefined;
  if (state.held.size > MAX_LOOKUPS || [...state.held.values()].some((file) => file.reason === 'stale'))
    return undefined;
  return [...request.marks.keys()].filter(
    (name) => roleOf(object, name) !== 'temporary' || request.marks.has(finalName(object, name)),
  );
}

/** Allows for the clock of the replica that wrote an entry. */
const SKEW_MS = MINUTE_MS;

/** When a check was asked for, and how much of the ledger this process knew by then. */
export interface Asked {
  atMs: number;
  revision: number;
}

/** A listing must be newer than what asked for the check, and than every entry that a decision rests on. */
export function listingTerms({ cause }: CheckRequest, state: ObjectState, asked: Asked, nowMs: number): ListingTerms {
  const restsOnNews = state.inspected && state.revision !== asked.revision;
  const newsMs = restsOnNews ? (state.revisedMs ?? nowMs) + SKEW_MS : -Infinity;
  return {
    notBeforeMs: Math.min(Math.max(asked.atMs, newsMs), nowMs),
    together: cause !== 'window' && cause !== 'retry',
  };
}

/** The time of a change so recent that the check should wait as if it had seen the event. */
export function recentChangeMs({ object, state, request, nowMs, files, markers }: View): number | undefined {
  if (request.manual) return undefined;
  // A time further ahead than the quiet period is a wrong clock, not a change to wait for.
  const isRecent = (file: FileVersion) => Math.abs(nowMs - file.modifiedMs) < object.quietMs;
  const recent = [...files.filter((file) => isRecent(file) && !isSettled(state, file)), ...markers.filter(isRecent)];
  if (recent.length === 0) return undefined;
  const changedMs = recent.reduce((latest, file) => Math.max(latest, file.modifiedMs), -Infinity);
  return windowClosesMs(object, request.openedMs ?? changedMs, changedMs) > nowMs ? changedMs : undefined;
}
