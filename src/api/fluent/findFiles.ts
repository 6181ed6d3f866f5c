import { isAbsolute, parse, resolve, sep } from 'node:path';
import picomatch from 'picomatch';
import { LoadError } from '../../core/model/loads.js';
import type { FileStore, StoredFile } from '../../core/model/ports.js';
import { sortFiles } from '../../core/policy/order.js';
import { baseName, folderOf, joinPath } from '../../core/util/paths.js';
import { FolderStore } from '../../storage/folderStore.js';

/** `name` is its path from the glob's first wildcard on. */
export type MatchedFile = StoredFile & { path: string };

const MAX_FILES = 10_000;
const MAX_DEPTH = 32;

/** Sorted by name. `isLeftOut` is asked about each file and folder. */
export async function matchingFiles(
  store: FileStore,
  glob: string,
  isLeftOut: (path: string) => boolean,
): Promise<MatchedFile[]> {
  const { base, glob: rest, isGlob } = picomatch.scan(glob);
  // A file name may contain a literal bracket.
  const literal = /[*?]/.test(glob) ? undefined : await store.stat(glob);
  if (literal) return [{ ...literal, name: baseName(glob), path: glob }];
  if (!isGlob) return [];
  const matches = picomatch(rest);
  const found: MatchedFile[] = [];
  async function walk(subfolder: string, depth: number): Promise<void> {
    const { files, folders } = await store.list(joinPath(base, subfolder));
    for (const file of files) {
      const name = joinPath(subfolder, baseName(file.name));
      if (matches(name) && !isLeftOut(joinPath(base, name))) found.push({ ...file, name, path: joinPath(base, name) });
    }
    if (found.length > MAX_FILES)
      throw new LoadError(`${glob} matches more than ${MAX_FILES} files, the limit for one load.`);
    for (const folder of depth > 1 ? folders.map((path) => joinPath(subfolder, baseName(path))) : [])
      if (!isLeftOut(joinPath(base, folder))) await walk(folder, depth - 1);
  }
  await walk('', rest.includes('**') ? MAX_DEPTH : rest.split('/').length);
  return sortFiles(found, { by: 'name', descending: false });
}

const rootOf = (lakehouse: FileStore) => (lakehouse instanceof FolderStore ? lakehouse.root : '');

/**
 * Where a glob is tried, in order: a relative one in the lakehouse's root and then in its `Files`, an absolute one on
 * the local disk. `base` is its folder before the first wildcard.
 */
export function candidatesOf(lakehouse: FileStore, pattern: string) {
  const written = pattern.replaceAll(sep, '/').replace(/^(\.\/)+/, '');
  const [externalRoot = ''] = isAbsolute(written) ? [parse(written).root] : (/^(\.\.\/)+/.exec(written) ?? []);
  const store = externalRoot ? new FolderStore(resolve(rootOf(lakehouse), externalRoot)) : lakehouse;
  return (externalRoot ? [written.slice(externalRoot.length)] : [written, `Files/${written}`]).map((glob) => {
    const { base, isGlob } = picomatch.scan(glob);
    return { store, glob, base: isGlob ? base : folderOf(glob) };
  });
}

export function noMatchMessage(lakehouse: FileStore, pattern: string): string {
  const where = isAbsolute(pattern) ? '' : ` in ${rootOf(lakehouse) || 'the lakehouse'} or its Files`;
  return `No file matches ${pattern}${where}. Matching is case-sensitive. For a folder, add /* at the end.`;
}
