import { isAbsolute, parse, resolve, sep } from 'node:path';
import picomatch from 'picomatch';
import { LoadError } from '../../core/model/loads.js';
import type { FileStore, StoredFile } from '../../core/model/ports.js';
import { sortFiles } from '../../core/policy/order.js';
import { baseName, joinPath } from '../../core/util/paths.js';
import { FolderStore } from '../../storage/folderStore.js';

interface MatchedFiles {
  from: FileStore;
  files: { name: string; path: string }[];
}

const MAX_FILES = 10_000;
const MAX_DEPTH = 32;

async function matchingFiles(store: FileStore, glob: string): Promise<MatchedFiles['files']> {
  const { base, glob: rest, isGlob } = picomatch.scan(glob);
  // A file name may contain a literal bracket.
  if (!/[*?]/.test(glob) && (await store.stat(glob))) return [{ name: baseName(glob), path: glob }];
  if (!isGlob) return [];
  const matches = picomatch(rest);
  const found: StoredFile[] = [];
  async function walk(subfolder: string, depth: number): Promise<void> {
    const relativePath = (path: string) => joinPath(subfolder, baseName(path));
    const { files, folders } = await store.list(joinPath(base, subfolder));
    for (const file of files)
      if (matches(relativePath(file.name))) found.push({ ...file, name: relativePath(file.name) });
    if (found.length > MAX_FILES)
      throw new LoadError(`${glob} matches more than ${MAX_FILES} files, the limit for one load.`);
    if (depth > 1) for (const path of folders) await walk(relativePath(path), depth - 1);
  }
  await walk('', rest.includes('**') ? MAX_DEPTH : rest.split('/').length);
  return sortFiles(found, { by: 'name', descending: false }).map(({ name }) => ({ name, path: joinPath(base, name) }));
}

/** A relative glob is tried in the lakehouse root, then in its `Files`. An absolute glob is local. Sorted by name. */
export async function findFiles(lakehouse: FileStore, pattern: string): Promise<MatchedFiles> {
  const glob = pattern.replaceAll(sep, '/').replace(/^(\.\/)+/, '');
  const [externalRoot = ''] = isAbsolute(glob) ? [parse(glob).root] : (/^(\.\.\/)+/.exec(glob) ?? []);
  const start = lakehouse instanceof FolderStore ? lakehouse.root : '';
  const from = externalRoot ? new FolderStore(resolve(start, externalRoot)) : lakehouse;
  for (const candidate of externalRoot ? [glob.slice(externalRoot.length)] : [glob, `Files/${glob}`]) {
    const files = await matchingFiles(from, candidate);
    if (files.length > 0) return { from, files };
  }
  const where = isAbsolute(glob) ? '' : ` in ${start || 'the lakehouse'} or its Files`;
  throw new LoadError(
    `No file matches ${pattern}${where}. Matching is case-sensitive. For a folder, add /* at the end.`,
  );
}
