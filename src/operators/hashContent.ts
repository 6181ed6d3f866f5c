import type { CheckInput } from '../core/model/checkInput.js';
import type { Source } from '../core/model/ports.js';
import { filesToHash, withHashes } from '../core/policy/decide.js';
import type { Ready } from './awaitUploads.js';
import { next, stage, type Next } from './stage.js';

export type Hashed = Next<Ready, 'hashed'>;

async function withContentHashes(given: CheckInput, source: Source): Promise<CheckInput> {
  const input = withHashes(given, new Map());
  const hashes = new Map<string, string | undefined>();
  for (const file of filesToHash(input)) hashes.set(file.name, await source.hash(file));
  return withHashes(input, hashes);
}

/** With `UnchangedCheck: content`, reads the files that only their MD5 can show to be unchanged. */
export const hashContent = stage<Ready, Hashed>((check) =>
  check.object.unchangedCheck === 'content'
    ? withContentHashes(check.input, check.context.ports.source).then((input) => next(check, 'hashed', { input }))
    : next(check, 'hashed', {}),
);
