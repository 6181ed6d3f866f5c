import { inFlight } from '../events/uploads.js';
import { isSettled } from '../ledger/state.js';
import type { CheckInput, Look } from '../model/checkInput.js';
import { arrivalMs, type FileVersion, type Selection } from '../model/files.js';
import { windowClosesMs } from '../model/request.js';
import { roundUp } from '../util/time.js';
import { isOutOfOrder, latestDump } from './latest.js';
import { leftoversIn } from './sets.js';

const NO_NAMES: ReadonlySet<string> = new Set();

export function checkInputOf({ object, state, request, nowMs, listed }: Look, selection: Selection): CheckInput {
  const { files: present, temporaries, successes } = selection;
  // A file that is only waiting to be moved belongs to no delivery, however soon it goes.
  const isLeaving = (file: FileVersion) => isSettled(state, file) && !isOutOfOrder(state, file);
  const staying = { ...selection, files: object.archive ? present.filter((file) => !isLeaving(file)) : present };
  const { files, markers } = object.takesLatest ? latestDump(object, state, staying, request.options.force) : staying;
  const marks = { seen: request.marks, recorded: state.uploads };
  const waitsForNone = request.options.skipsWaiting === true || object.type === 'script';
  const waiting = waitsForNone
    ? new Map<string, number>()
    : inFlight(object, { files, markers, temporaries, successes }, marks, nowMs);
  // Not even `--force` takes half a file.
  for (const { name, mayGrow } of files) if (mayGrow) waiting.set(name, roundUp(nowMs + 1, object.tickMs));
  const old = leftoversIn(object, state, files);
  const leftovers = old.length > 0 ? new Set(old.map(({ name }) => name)) : NO_NAMES;
  return {
    object,
    state,
    request,
    nowMs,
    listed,
    waiting,
    files,
    present,
    presentMarkers: selection.markers,
    leftovers,
    markers,
    temporaries,
    successes,
  };
}

/** The time of a change so recent that the check should wait as if it had seen the event. */
export function recentChangeMs({ object, state, request, nowMs, files, markers }: CheckInput): number | undefined {
  if (request.options.skipsWaiting) return undefined;
  const changedMsOf = (file: FileVersion) => Math.max(file.modifiedMs, arrivalMs(file));
  // A time further ahead than the quiet period is a wrong clock, not a change to wait for.
  const isRecent = (file: FileVersion) => !file.mayGrow && Math.abs(nowMs - changedMsOf(file)) < object.quietMs;
  const recent = [...files.filter((file) => isRecent(file) && !isSettled(state, file)), ...markers.filter(isRecent)];
  if (recent.length === 0) return undefined;
  const changedMs = recent.reduce((latest, file) => Math.max(latest, changedMsOf(file)), -Infinity);
  return windowClosesMs(object, request.openedMs ?? changedMs, changedMs) > nowMs ? changedMs : undefined;
}
