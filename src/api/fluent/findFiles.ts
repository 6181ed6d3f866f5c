import { isAbsolute, parse, resolve, sep } from 'node:path';
import picomatch from 'picomatch';
import { LoadError } from '../../core/model/loads.js';
import type { FileStore, StoredFile } from '../../core/model/ports.js';
import { sortFiles } from '../../core/policy/order.js';
import { baseName, joinPath } from '../../core/util/paths.js';
import { FolderStore } from '../../storage/folderStore.js';

interface FoundFiles {
  from: FileStore;
  files: { name: string; path: string }[];
}

const MAX_FILES = 10_000;
const MAX_DEPTH = 32;

async function matching(store: FileStore, glob: string): Promise<FoundFiles['files']> {
  const { base, glob: rest, isGlob } = picomatch.scan(glob);
  // A file name may contain a literal bracket.
  if (!/[*?]/.test(glob) && (await store.stat(glob))) return [{ name: baseName(glob), path: glob }];
  if (!isGlob) return [];
  const matches = picomatch(rest);
  const found: StoredFile[] = [];
  async function walk(below: string, depth: number): Promise<void> {
    const inner = (path: string) => joinPath(below, baseName(path));
    const { files, folders } = await store.list(joinPath(base, below));
    for (const file of files) if (matches(inner(file.name))) found.push({ ...file, name: inner(file.name) });
    if (found.length > MAX_FILES) throw new LoadError(`${glob} matches more than the ${MAX_FILES} files of one load.`);
    if (depth > 1) for (const path of folders) await walk(inner(path), depth - 1);
  }
  await walk('', rest.includes('**') ? MAX_DEPTH : rest.split('/').length);
  return sortFiles(found, { by: 'name', descending: false }).map(({ name }) => ({ name, path: joinPath(base, name) }));
}

/** A relative glob is tried in the lakehouse root, then in its `Files`. An absolute glob is local. Sorted by name. */
export async function findFiles(lakehouse: FileStore, written: string): Promise<FoundFiles> {
  const glob = written.replaceAll(sep, '/').replace(/^(\.\/)+/, '');
  const [outside = ''] = isAbsolute(glob) ? [parse(glob).root] : (/^(\.\.\/)+/.exec(glob) ?? []);
  const start = lakehouse instanceof FolderStore ? lakehouse.root : '';
  const from = outside ? new FolderStore(resolve(start, outside)) : lakehouse;
  for (const candidate of outside ? [glob.slice(outside.length)] : [glob, `Files/${glob}`]) {
    const files = await matching(from, candidate);
    if (files.length > 0) return { from, files };
  }
  const where = isAbsolute(glob) ? '' : ` in ${start || 'the lakehouse'} or its Files`;
  throw new LoadError(`No file matches ${written}${where}. Case counts, and a folder takes /* after it.`);
}
