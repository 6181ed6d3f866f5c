import type { CheckInput } from '../core/model/checkInput.js';
import type { FileVersion } from '../core/model/files.js';
import type { Source } from '../core/model/ports.js';
import { isComplete } from '../core/policy/decideSnapshot.js';
import { filesToHash } from '../core/policy/unchanged.js';
import type { Ready } from './awaitUploads.js';
import { next, stage, type Next } from './stage.js';

export type Hashed = Next<Ready, 'hashed'>;

async function withHashes(input: CheckInput, wanted: readonly FileVersion[], source: Source): Promise<CheckInput> {
  const hashes = new Map<string, string | undefined>();
  for (const file of wanted) hashes.set(file.name, await source.hash(file));
  // A Content-MD5 stays as it is claimed, so that the copy can find a mismatch.
  const files = input.files.map((file) =>
    hashes.has(file.name) ? { ...file, md5: file.md5 ?? hashes.get(file.name) } : file,
  );
  return { ...input, files, hashes };
}

/** Reads the files that only their bytes can show to be unchanged. */
export const hashContent = stage<Ready, Hashed>((check) => {
  const wanted = filesToHash(check.input, isComplete);
  if (wanted.length === 0) return next(check, 'hashed', {});
  return withHashes(check.input, wanted, check.context.ports.source).then((input) => next(check, 'hashed', { input }));
});
