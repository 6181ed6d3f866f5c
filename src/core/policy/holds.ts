import type { AgedFile, Hold, HoldReason } from '../ledger/facts.js';
import { isSettled, type HeldFile } from '../ledger/state.js';
import type { CheckInput } from '../model/checkInput.js';
import { isSameVersion, newestOf, type FileVersion } from '../model/files.js';
import type { ObjectSettings } from '../model/settings.js';
import { shellWord } from '../util/text.js';

export const releaseCommand = (object: ObjectSettings, reason: HoldReason): string =>
  `landfall pull ${shellWord(object.id)} ${reason === 'stale' ? '--skip-stale-check' : '--force'}`;

export const releasesHolds = ({ request }: CheckInput): boolean =>
  request.manual?.force === true || request.manual?.skipStaleCheck === true || request.manual?.refetch !== undefined;

export function withAges(object: ObjectSettings, files: readonly FileVersion[], atMs: number): AgedFile[] {
  return files.map((file) =>
    atMs - file.modifiedMs > object.maxAgeMs ? { ...file, ageMs: atMs - file.modifiedMs } : file,
  );
}

/** The hold on `files` when one of the `judged` files was stale on arrival. */
export function staleHold(
  input: CheckInput,
  judged: readonly FileVersion[],
  files: readonly FileVersion[],
): Hold | undefined {
  const { object, state, request, nowMs } = input;
  if (object.onViolation !== 'stop' || releasesHolds(input)) return undefined;
  // An older file that turns up later is not a good delivery, and does not change the verdict on the newest one.
  const stillHeld = object.mode === 'incremental' && judged.some((file) => holdOn(input, file)?.reason === 'stale');
  const atMs =
    request.manual || !state.inspected || stillHeld ? nowMs : Math.min(newestOf(judged)?.modifiedMs ?? nowMs, nowMs);
  const ageMs = judged.reduce((oldest, file) => Math.max(oldest, atMs - file.modifiedMs), 0);
  return ageMs > object.maxAgeMs ? { reason: 'stale', files: withAges(object, files, atMs), ageMs } : undefined;
}

export const isRefusedAsEmpty = (input: CheckInput, file: FileVersion): boolean =>
  file.size === 0 && !input.object.allowEmpty && (!releasesHolds(input) || input.request.manual?.refetch !== undefined);

/** A change of settings ends a hold that the new settings would not have made. */
const stillApplies = (object: ObjectSettings, held: HeldFile): boolean =>
  held.reason === 'empty' ? !object.allowEmpty : object.onViolation === 'stop' && held.judgedAgeMs > object.maxAgeMs;

/** The hold on this exact version, if there is one. */
export function holdOn({ object, state }: CheckInput, file: FileVersion): HeldFile | undefined {
  const held = state.held.get(file.name);
  return held && isSameVersion(held, file) && stillApplies(object, held) ? held : undefined;
}

/** The held names that no longer wait for anything: gone, or part of a set whose offending file has gone. */
export function endedHolds(input: CheckInput): string[] {
  const { object, state, request, files, listed } = input;
  if (state.held.size === 0) return [];
  const present = new Set(files.map((file) => file.name));
  const gone = [...state.held.keys()].filter((name) => !present.has(name) && (listed || request.marks.has(name)));
  if (object.mode === 'incremental') return gone;
  const outdated = gone.length > 0 || files.some((file) => !holdOn(input, file));
  return outdated && files.every((file) => isSettled(state, file)) ? [...state.held.keys()] : [];
}
