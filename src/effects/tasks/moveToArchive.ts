import pLimit from 'p-limit';
import type { ArchivedFile } from '../../core/ledger/facts.js';
import { GROWTH_WATCHED_MS } from '../../core/ledger/foldFiles.js';
import type { ObjectState } from '../../core/ledger/state.js';
import { isSameVersion, type FileVersion } from '../../core/model/files.js';
import type { ObjectSettings } from '../../core/model/settings.js';
import { hasStoreCode, LandfallError, SourceError } from '../../core/util/errors.js';
import { joinPath } from '../../core/util/paths.js';
import { md5Of } from '../../storage/bytes.js';
import type { StoreSource } from '../source.js';

const STATS_AT_ONCE = 16;

/** Returns false if other bytes are at `path`. The same bytes may be there from a move that was interrupted. */
async function copyAndDelete(source: StoreSource, file: FileVersion, path: string, signal?: AbortSignal) {
  const { store, folder } = source;
  const body = { size: file.size ?? 0, chunks: source.read(file, signal) };
  if ((await store.stat(path)) || !(await store.create(path, body, signal))) {
    const hasSameSize = (await store.stat(path))?.size === file.size;
    if (!hasSameSize || (await md5Of(store.read(path, { signal }))) !== (await source.hash(file))) return false;
  }
  await store.delete(joinPath(folder, file.name), file.etag);
  return true;
}

/** Moves this version to the first of the paths that is free. The result has no `to` if the version has gone. */
export async function moveToArchive(
  source: StoreSource,
  file: FileVersion,
  paths: readonly string[],
  signal?: AbortSignal,
): Promise<ArchivedFile> {
  const { store, folder } = source;
  const { name, etag } = file;
  try {
    for (const to of paths) {
      const wasRenamed = await store.rename?.(joinPath(folder, name), to, etag);
      if (wasRenamed ?? (await copyAndDelete(source, file, to, signal))) return { name, etag, to, wasRenamed };
    }
  } catch (error) {
    if (hasStoreCode(error, 'changed') || (error instanceof SourceError && error.changed)) return { name, etag };
    throw error;
  }
  throw new LandfallError(`other files are already at ${paths.join(' and ')}`, { cause: 'archive_name_taken' });
}

/**
 * Moves back the files that a writer has added to since they were archived, so that they are pulled again. A snapshot
 * comes back whole. Returns the problems.
 */
export async function restoreGrown(object: ObjectSettings, state: ObjectState, source: StoreSource): Promise<string[]> {
  const { store, folder } = source;
  const archived = [...state.archived];
  const isLastPulled = (file: FileVersion) => {
    const pulled = state.pulled.get(file.name);
    return isSameVersion(pulled, file) || (pulled !== undefined && pulled.modifiedMs < file.modifiedMs);
  };
  const restore = async (path: string, { name }: FileVersion) => {
    const now = await store.stat(path);
    return now === undefined || (await store.rename?.(path, joinPath(folder, name), now.etag));
  };
  const problems: string[] = [];
  const current = await pLimit(STATS_AT_ONCE).map(archived, ([path]) => store.stat(path));
  for (const [index, [path, { file, atMs }]] of archived.entries()) {
    const now = current[index];
    if (!now || now.size <= (file.size ?? 0) || now.modifiedMs > atMs + GROWTH_WATCHED_MS) continue;
    if (isLastPulled(file)) {
      // The rest goes first, so that a crash leaves the reason to go on.
      for (const [other, part] of object.mode === 'snapshot' ? archived.toReversed() : [])
        if (other !== path && isLastPulled(part.file)) await restore(other, part.file);
      if (await restore(path, file)) continue;
    }
    problems.push(
      `${path} has grown since it was archived, and a later delivery has taken its place. ` +
        'To pull it again, move it back. To leave it, rename it',
    );
  }
  return problems;
}
