import { isSettled } from '../ledger/state.js';
import type { CheckInput } from '../model/checkInput.js';
import { isSameVersion, isTouchOf, type FileVersion } from '../model/files.js';
import type { Basis } from './content.js';

// Unchanged means the same bytes. Anything less than reading them is evidence that a setting must allow.

const trusts = ({ object, request }: CheckInput, evidence: 'md5' | 'size'): boolean =>
  object.skipUnchanged &&
  !request.options.force &&
  (object.unchangedCheck === 'metadata' || (object.unchangedCheck === 'md5' && evidence === 'md5'));

/** The MD5 of the bytes, if this check has read them, or an earlier one has judged this version. */
const knownMd5 = ({ state, hashes }: CheckInput, file: FileVersion): string | undefined =>
  hashes?.get(file.name) ?? (isSettled(state, file) ? state.settled.get(file.name)?.md5 : undefined);

/** What was last pulled under the file's name. A dump has a new name, or a new folder, each time. */
function pulledBefore(
  { object, state: { pulled }, files }: CheckInput,
  { name }: FileVersion,
): FileVersion | undefined {
  if (!object.takesLatest || pulled.has(name)) return pulled.get(name);
  // Both are in `SourceOrder`.
  const before =
    pulled.size === files.length ? [...pulled.values()][files.findIndex((file) => file.name === name)] : undefined;
  // The same bytes give other rows under a path with other values.
  const pathValues = (path: string) => JSON.stringify(object.table?.read.pathColumns?.regex.exec(path)?.groups);
  return before && pathValues(before.name) === pathValues(name) ? before : undefined;
}

/** Why the file has the content that was last pulled in its place. `unknown`: only its bytes can tell. */
export function unchangedBasis(input: CheckInput, file: FileVersion): Basis | 'unknown' | undefined {
  const previous = pulledBefore(input, file);
  if (previous?.name === file.name && isSameVersion(previous, file)) return 'etag';
  if (!previous || file.size === null || previous.size !== file.size) return undefined;
  const md5 = knownMd5(input, file) ?? (trusts(input, 'md5') ? file.md5 : undefined);
  if (md5 !== undefined && previous.md5 !== undefined) return md5 === previous.md5 ? 'md5' : undefined;
  return trusts(input, 'size') ? 'size' : 'unknown';
}

/** The weakest evidence that the set is the one that was last pulled, if it is. */
export function unchangedSetBasis(input: CheckInput): Basis | 'unknown' | undefined {
  if (input.files.length !== input.state.pulled.size) return undefined;
  const bases = new Set(input.files.map((file) => unchangedBasis(input, file)));
  return bases.has(undefined)
    ? undefined
    : (['unknown', 'size', 'md5', 'etag'] as const).find((basis) => bases.has(basis));
}

/** Whether nothing in the set is new but the time at which a disk last changed a file, as after `chown`. */
export const isOnlyTouched = ({ state, files, request }: CheckInput): boolean =>
  !request.options.pullsAgain && files.every((file) => isTouchOf(state.settled.get(file.name), file));

export const withKnownMd5 = (input: CheckInput, file: FileVersion): FileVersion => {
  const md5 = knownMd5(input, file) ?? file.md5;
  return md5 === file.md5 ? file : { ...file, md5 };
};

/** The files whose bytes must be read before the check can decide. */
export function filesToHash(input: CheckInput, isComplete: (input: CheckInput) => boolean): FileVersion[] {
  const { object, state, files, waiting } = input;
  const open = files.filter((file) => !isSettled(state, file) && !waiting.has(file.name) && !file.isOffline);
  if (open.length === 0) return open;
  if (object.mode === 'snapshot' && !isOnlyTouched(input)) {
    if (!object.skipUnchanged || waiting.size > 0 || !isComplete(input)) return [];
    if (object.type !== 'fabricfiles' && unchangedSetBasis(input) !== 'unknown') return [];
  }
  // No copy reads a file that is left in place, so there would be no MD5 to compare its next version with.
  const needsMd5 = (file: FileVersion) =>
    object.type === 'fabricfiles' && file.md5 === undefined && !trusts(input, 'size');
  return open.filter(
    (file) =>
      !isSameVersion(state.held.get(file.name), file) && (needsMd5(file) || unchangedBasis(input, file) === 'unknown'),
  );
}
