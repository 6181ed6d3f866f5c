import { StoreError } from './errors.js';

/** Says why a path must not reach a store: an SDK or the file system would resolve it to another place. */
export function pathProblem(path: string): string | undefined {
  if (path.includes('\\')) return 'it has a backslash';
  if (path.includes('\0')) return 'it has a NUL character';
  if (/(^|\/)\.\.?(\/|$)/.test(path)) return 'it has a "." or ".." segment';
  return undefined;
}

/** Every store calls this first, so that no name can lead out of its root. */
export function checkedPath(path: string): string {
  const problem = pathProblem(path);
  if (problem) throw new StoreError('bad_name', `the name "${path}" is refused: ${problem}`);
  return path;
}

/** Undoes percent-encoding. A path that is not valid as such is taken as it is. */
export function decodedPath(path: string): string {
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}

export const joinPath = (...parts: string[]): string => parts.filter((part) => part !== '').join('/');

export const baseName = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

export const folderOf = (path: string): string => path.slice(0, Math.max(path.lastIndexOf('/'), 0));

export const trimSlashes = (path: string): string => path.split('/').filter(Boolean).join('/');

export const isAtOrBelow = (path: string, folder: string): boolean =>
  folder === '' || path === folder || path.startsWith(`${folder}/`);

/** The path from `folder`, of a path that is at or below it. */
export const relativePath = (path: string, folder: string): string =>
  folder === '' ? path.replace(/^\//, '') : path.slice(folder.length + 1);

/** The folders that a path is in, from the nearest to the root. */
export function foldersAbove(path: string): string[] {
  const folder = folderOf(path);
  return folder === '' ? [''] : [folder, ...foldersAbove(folder)];
}

const MAX_NAME_BYTES = 255;
/** Enough for `.csv.gz`, and for what an archive adds to a name. */
const KEPT_END = 40;

/** A name that every store accepts, even with `addedBytes` more. A long one loses its middle. */
export function fittingName(name: string, addedBytes = 0): string {
  const plain = name.replace(/[\p{Cc}\\]/gu, '_');
  const fits = (text: string) => new TextEncoder().encode(text).length + addedBytes <= MAX_NAME_BYTES;
  if (plain.length * 3 + addedBytes <= MAX_NAME_BYTES || fits(plain)) return plain;
  const start = Array.from(plain);
  const end = `~${start.splice(-KEPT_END).join('')}`;
  start.length = Math.min(start.length, MAX_NAME_BYTES);
  while (!fits(start.join('') + end)) start.pop();
  return start.join('') + end;
}
