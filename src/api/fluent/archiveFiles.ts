import { parse, relative, resolve, sep } from 'node:path';
import type { FileStore } from '../../core/model/ports.js';
import { archivePaths } from '../../core/policy/archiving.js';
import { memoize } from '../../core/util/collections.js';
import { LandfallError } from '../../core/util/errors.js';
import { baseName, folderOf, joinPath } from '../../core/util/paths.js';
import { FolderStore } from '../../storage/folderStore.js';
import type { MatchedFile } from './findFiles.js';

/** A folder or a file in a store. */
export interface Location {
  store: FileStore;
  path: string;
}

/** All local paths are given in one store, so that they can be compared and renamed. */
export function canonical({ store, path }: Location): Location {
  if (!(store instanceof FolderStore)) return { store, path };
  const absolute = resolve(store.root, path);
  const { root } = parse(absolute);
  return { store: diskAt(root), path: relative(root, absolute).replaceAll(sep, '/') };
}

const diskAt = memoize((root: string) => new FolderStore(root));

/** Returns false if the name is taken. Fails with `changed`, and leaves the file, if it is another version by now. */
async function move(from: Location, to: Location, { etag, size }: MatchedFile): Promise<boolean> {
  if (from.store === to.store && from.store.rename) return from.store.rename(from.path, to.path, etag);
  const chunks = from.store.read(from.path, { pin: { etag, size } });
  if (!(await to.store.create(to.path, { size, chunks }))) return false;
  await from.store.delete(from.path, etag);
  return true;
}

/** Moves the version that was loaded to a free name in the archive, below the same sub-folders. Returns that path. */
export async function archiveFile(
  from: FileStore,
  file: MatchedFile,
  archive: Location,
  pattern: string,
): Promise<string> {
  const folder = joinPath(archive.path, folderOf(file.name));
  const paths = archivePaths({ folder, pattern }, { ...file, name: baseName(file.name) }, 'UTC');
  for (const path of paths) {
    if (await move(canonical({ store: from, path: file.path }), canonical({ ...archive, path }), file)) return path;
  }
  throw new LandfallError(`other files are already at ${paths.join(' and ')}`);
}
