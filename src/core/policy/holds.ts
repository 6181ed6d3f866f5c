import { HOLDS } from '../delivery/holds.js';
import type { AgedFile, Hold } from '../ledger/facts.js';
import { isSettled, type HeldFile } from '../ledger/state.js';
import type { CheckInput } from '../model/checkInput.js';
import { arrivalMs, isSameVersion, lastArrivalMs, newestOf, type FileVersion } from '../model/files.js';
import type { ObjectSettings } from '../model/settings.js';
import { isSparkPart } from './select.js';

const stops = ({ object, request }: CheckInput): boolean =>
  object.onViolation === 'stop' && !request.options.releasesHolds;

const agedIf = (isOld: boolean, file: FileVersion, atMs: number): AgedFile =>
  isOld ? { ...file, ageMs: atMs - arrivalMs(file) } : file;

export const withAges = (object: ObjectSettings, files: readonly FileVersion[], atMs: number): AgedFile[] =>
  files.map((file) => agedIf(atMs - arrivalMs(file) > object.maxAgeMs, file, atMs));

const oldestAgeMs = (files: readonly FileVersion[], atMs: number): number =>
  files.reduce((oldest, file) => Math.max(oldest, atMs - arrivalMs(file)), 0);

/** The hold on `files` when one of the `judged` files was stale on arrival. */
export function staleHold(
  input: CheckInput,
  judged: readonly FileVersion[],
  files: readonly FileVersion[],
): Hold | undefined {
  const { object, state, request, nowMs } = input;
  const newest = newestOf(judged);
  if (!newest || !stops(input)) return undefined;
  // An older file that turns up or is deleted later does not change the verdict on the newest one.
  const held = holdOn(input, newest);
  const isStillHeld = held?.reason === 'stale' && held.isCause;
  const isFirstLook = !state.inspected && !object.hasDefaultAge;
  const atMs =
    request.options.measuresAgeNow || isFirstLook || isStillHeld ? nowMs : Math.min(arrivalMs(newest), nowMs);
  const ageMs = oldestAgeMs(judged, atMs);
  return ageMs > object.maxAgeMs ? { reason: 'stale', files: withAges(object, files, atMs), ageMs } : undefined;
}

/** The hold on a set that has parts of an earlier delivery. */
export function mixedHold(input: CheckInput): Hold | undefined {
  const { files, leftovers } = input;
  if (leftovers.size === 0 || !stops(input)) return undefined;
  const atMs = lastArrivalMs(files);
  const aged = files.map((file) => agedIf(leftovers.has(file.name), file, atMs));
  return { reason: 'mixed', files: aged, ageMs: oldestAgeMs(files, atMs) };
}

export const isRefusedAsEmpty = (input: CheckInput, file: FileVersion): boolean =>
  file.size === 0 &&
  !input.object.allowEmpty &&
  !isSparkPart(input, file) &&
  !isSameVersion(input.state.pulled.get(file.name), file) &&
  (!input.request.options.releasesHolds || input.request.options.refetch !== undefined);

/** The hold on this exact version, if there is one. */
export function holdOn(input: CheckInput, file: FileVersion): HeldFile | undefined {
  const held = input.state.held.get(file.name);
  return held && isSameVersion(held, file) && HOLDS[held.reason].stillApplies(input, held) ? held : undefined;
}

/** The names that no longer wait for anything: gone, or part of a set whose offending file has gone. */
export function endedHolds(input: CheckInput): string[] {
  const { object, state, request, files, listed } = input;
  if (state.held.size + state.dismissed.size === 0) return [];
  const present = new Set(files.map((file) => file.name));
  const gone = [...state.held.keys(), ...state.dismissed.keys()].filter(
    (name) => !present.has(name) && (listed || request.marks.has(name)),
  );
  if (object.mode === 'incremental') return gone;
  const outdated = gone.length > 0 || files.some((file) => !holdOn(input, file));
  const isCauseGone = (held: HeldFile) => !held.isCause || !present.has(held.name);
  const hasEnded = files.every((file) => isSettled(state, file)) || [...state.held.values()].every(isCauseGone);
  return outdated && hasEnded ? [...new Set([...state.held.keys(), ...gone])] : [];
}
