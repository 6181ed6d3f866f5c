import { realpathSync, statSync } from 'node:fs';
import { describeError } from '../core/util/errors.js';
import { filesBelow, foldersBeside } from './project.js';

/** The real path is a part of it, because Kubernetes updates a mounted file by swapping a link above it. */
function versionOf(path: string): string {
  const { size, mtimeMs, ctimeMs } = statSync(path);
  return [path, realpathSync.native(path), size, mtimeMs, ctimeMs].join('\0');
}

/** Changes whenever one of these main files does, or a file in the folders beside them. It never throws. */
export function fingerprintOf(mainFiles: readonly string[]): string {
  try {
    const visited = new Set<string>();
    const below = mainFiles.flatMap((file) => foldersBeside(file).flatMap((folder) => filesBelow(folder, visited)));
    return [...mainFiles, ...below].map(versionOf).join('\n');
  } catch (error) {
    return describeError(error);
  }
}
