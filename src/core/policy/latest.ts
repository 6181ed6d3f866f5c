import type { Fact } from '../ledger/facts.js';
import { isSettled, type ObjectState } from '../ledger/state.js';
import type { CheckInput } from '../model/checkInput.js';
import type { Decision } from '../model/decision.js';
import {
  hasSameBytes,
  isTouchOf,
  lastArrivalMs,
  lastModifiedMs,
  versionOf,
  type FileVersion,
  type Selection,
} from '../model/files.js';
import type { ObjectSettings } from '../model/settings.js';
import { groupBy } from '../util/collections.js';
import { folderOf, foldersAbove } from '../util/paths.js';
import { MINUTE_MS } from '../util/time.js';
import { mayBeDatedAfter, sortFiles, sortsAfter } from './order.js';
import { setSpreadMs } from './sets.js';

// `PullMode: latest`. Each file, or each folder of a set, is a full dump, and an older one never replaces a newer.

/** The dump that was last pulled or skipped, which may have left the source since. */
export const currentDump = ({ lastSkipped, pulled }: ObjectState): readonly FileVersion[] =>
  lastSkipped ?? [...pulled.values()];

/** Such a file stays in the source while its report is open, since the order may be what is wrong. */
export const isOutOfOrder = ({ outOfOrder }: ObjectState, { name }: FileVersion): boolean =>
  outOfOrder?.files.some((file) => file.name === name) ?? false;

const isComplete = (object: ObjectSettings, files: readonly FileVersion[], markers: readonly FileVersion[]) =>
  lastModifiedMs(markers) >= lastModifiedMs(files) || files.length >= (object.expectedFiles ?? Infinity);

/** The files that have one key are one dump. A marker also closes the folders below its own, as Spark's does. */
function keyOfDump(object: ObjectSettings, markers: readonly FileVersion[]): (file: FileVersion) => string {
  if (!object.subfolders || (!object.marker && object.expectedFiles === undefined)) return ({ name }) => name;
  const marked = new Set(markers.map(({ name }) => folderOf(name)));
  return ({ name }) => foldersAbove(name).find((folder) => folder !== '' && marked.has(folder)) ?? folderOf(name);
}

/** Whether a dump, given by its last file, comes before `other`. */
function isBeforeDump(object: ObjectSettings, keyOf: (file: FileVersion) => string, other: readonly FileVersion[]) {
  const last = sortFiles(other, object.order).at(-1);
  return (file: FileVersion | undefined) =>
    file !== undefined && last !== undefined && keyOf(file) !== keyOf(last) && sortsAfter(object, last, file);
}

/** The dump that a check decides on, with its markers. `files` are in `SourceOrder`. */
export function latestDump(
  object: ObjectSettings,
  state: ObjectState,
  { files, markers }: Pick<Selection, 'files' | 'markers'>,
  isForced = false,
): Pick<Selection, 'files' | 'markers'> {
  const keyOf = keyOfDump(object, markers);
  const isOutdated = isBeforeDump(object, keyOf, isForced ? [] : currentDump(state));
  const markersIn = groupBy(markers, ({ name }) => folderOf(name));
  const isNew = (file: FileVersion) => !isSettled(state, file);
  let [arriving, current]: Pick<Selection, 'files' | 'markers'>[] = [];
  for (const [key, reversed] of groupBy(files.toReversed(), keyOf)) {
    const [last] = reversed;
    if (isOutdated(last)) break;
    if (key === last?.name) return { files: reversed, markers };
    const dump = { files: reversed.reverse(), markers: markersIn.get(key) ?? [] };
    if (isComplete(object, dump.files, dump.markers)) {
      if (dump.files.some(isNew)) return dump;
      current = dump;
      break;
    }
    // A folder that was abandoned before the last delivery explains nothing.
    if (lastArrivalMs(dump.files) > (state.lastDeliveryMs ?? -Infinity)) arriving ??= dump;
  }
  return arriving ?? current ?? { files: [], markers: [] };
}

/** Whether the check's files are in the folder of a set that was already pulled. */
export function isInCurrentDump({ object, state, files: [file], markers }: CheckInput): boolean {
  const [keyOf, [part]] = [keyOfDump(object, markers), currentDump(state)];
  if (!object.takesLatest || !file || !part) return false;
  return keyOf(file) !== file.name && keyOf(file) === keyOf(part);
}

/** The parts that a corrected dump lacks because they were archived. Without them, it must not replace the table. */
export function archivedPartsLacked(input: CheckInput): FileVersion[] {
  const { object, state, files } = input;
  if (!object.archive || !isInCurrentDump(input)) return [];
  const [parts, names] = [currentDump(state), new Set(files.map(({ name }) => name))];
  const lacked = parts.filter(({ name }) => !names.has(name));
  const atMs = lastArrivalMs(files);
  // A folder that is used again a period later, with other names, has a whole dump.
  const isNextDump = lacked.length === parts.length && atMs - lastArrivalMs(parts) > setSpreadMs(object, state, atMs);
  return isNextDump ? [] : lacked;
}

/**
 * At the first pull, older dumps are history. These may not be older: they were written after the latest, or they were
 * written with it and their names can have later dates.
 */
function mayBeNewer({ order }: ObjectSettings, files: readonly FileVersion[], latest: readonly FileVersion[]) {
  const [last, latestMs] = [latest.at(-1), lastModifiedMs(latest)];
  if (!last || order.by !== 'name' || order.descending) return [];
  const isDatedAfter = mayBeDatedAfter(files, last);
  const isCertainlyOlder = (file: FileVersion) => order.readsDates && file.modifiedMs < latestMs - MINUTE_MS;
  return files.filter(
    (file) => file.modifiedMs > latestMs + MINUTE_MS || (isDatedAfter(file) && !isCertainlyOlder(file)),
  );
}

/** The files of older dumps that nothing has been decided on. They are settled without being pulled. */
export function outdatedFacts(input: CheckInput, { pull, skip }: Decision): Fact[] {
  const { object, state, present, files: own, presentMarkers } = input;
  if (!object.takesLatest) return [];
  const latest = pull?.files ?? skip?.files ?? currentDump(state);
  const keyOf = keyOfDump(object, presentMarkers);
  const isOutdated = isBeforeDump(object, keyOf, latest);
  const taken = new Set([...own, ...latest].map(({ name }) => name));
  // A blob in the Archive tier could not be moved to the archive.
  const open = present.filter(
    (file) => !taken.has(file.name) && !isSettled(state, file) && !file.isOffline && isOutdated(file),
  );
  if (open.length === 0) return [];
  const sinceMs = state.lastPullMs === undefined ? Infinity : lastArrivalMs(latest);
  const markersIn = groupBy(presentMarkers, ({ name }) => folderOf(name));
  const arrivedMs = (file: FileVersion) => lastArrivalMs([file, ...(markersIn.get(keyOf(file)) ?? [])]);
  // A dump that still lacks its marker has yet to arrive, and will then be late.
  const lacksMarker = (file: FileVersion) =>
    object.expectedFiles === undefined && keyOf(file) !== file.name && !markersIn.has(keyOf(file));
  const files = open.filter((file) => arrivedMs(file) > sinceMs || !lacksMarker(file));
  if (files.length === 0) return [];
  const isResent = (file: FileVersion) =>
    isTouchOf(state.settled.get(file.name), file) || hasSameBytes(state.settled.get(file.name), file);
  const doubtful =
    sinceMs === Infinity
      ? mayBeNewer(object, files, latest)
      : files.filter((file) => arrivedMs(file) > sinceMs && !isResent(file));
  const late = doubtful.map(({ name }) => name);
  return [{ type: 'outdated', files: files.map(versionOf), late, latest: latest.at(-1)?.name ?? '' }];
}
