/** Says why a path must not reach a store: an SDK or the file system would resolve it to another place. */
export function pathProblem(path: string): string | undefined {
  if (path.includes('\\')) return 'it has a backslash';
  if (path.includes('\0')) return 'it has a NUL character';
  if (/(^|\/)\.\.?(\/|$)/.test(path)) return 'it has a "." or ".." segment';
  return undefined;
}

export const joinPath = (...parts: string[]): string => parts.filter((part) => part !== '').join('/');

export const baseName = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

export const folderOf = (path: string): string => path.slice(0, Math.max(path.lastIndexOf('/'), 0));

export const trimSlashes = (path: string): string => path.split('/').filter(Boolean).join('/');

export const isAtOrBelow = (path: string, folder: string): boolean =>
  folder === '' || path === folder || path.startsWith(`${folder}/`);
