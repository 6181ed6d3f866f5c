import type { ObjectState } from '../ledger/state.js';
import { changedMsOf, withoutChangeTime, type FileVersion } from '../model/files.js';
import type { ListOptions } from '../model/ports.js';
import { MAX_LOOKUPS, type CheckRequest } from '../model/request.js';
import type { ObjectSettings } from '../model/settings.js';
import { folderOf } from '../util/paths.js';
import { SKEW_MS } from '../util/time.js';
import { currentDump } from './latest.js';
import { finalName, roleOf } from './select.js';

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

/** The folders of a tree that are enough for a window of dumps: those of its events, and the last delivery's. */
export function foldersToList(object: ObjectSettings, state: ObjectState, request: CheckRequest): string[] | undefined {
  if (!object.takesLatest || !object.subfolders || request.listing) return undefined;
  const names = [...request.marks.keys(), ...state.held.keys(), ...currentDump(state).map(({ name }) => name)];
  return [...new Set(names.map(folderOf))];
}

/** When a check was requested, and how much of the ledger this process knew by then. */
export interface RequestedAt {
  atMs: number;
  revision: number;
}

/** A listing must be newer than the check's trigger, and than every entry that a decision depends on. */
export function listOptions(
  { cause }: CheckRequest,
  state: ObjectState,
  requestedAt: RequestedAt,
  nowMs: number,
): ListOptions {
  const ledgerHasChanged = state.inspected && state.revision !== requestedAt.revision;
  const changedMs = ledgerHasChanged ? (state.revisedMs ?? nowMs) + SKEW_MS : -Infinity;
  return {
    notBeforeMs: Math.min(Math.max(requestedAt.atMs, changedMs), nowMs),
    together: cause !== 'window' && cause !== 'retry',
  };
}

/** A file that the first release recorded keeps its ETag of then, until it changes. */
export function withRecordedEtags(state: ObjectState, found: FileVersion[]): FileVersion[] {
  const { shortEtagsMs } = state;
  if (shortEtagsMs === undefined) return found;
  return found.map((file) => {
    const etag = withoutChangeTime(file.etag);
    const isRecorded = [state.settled, state.held, state.pulled].some((known) => known.get(file.name)?.etag === etag);
    return isRecorded && changedMsOf(file.etag) <= shortEtagsMs + 1 ? { ...file, etag } : file;
  });
}
