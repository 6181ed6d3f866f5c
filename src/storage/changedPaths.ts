import { statSync, watch, type FSWatcher } from 'node:fs';
import * as rx from 'rxjs';
import { isAtOrBelow, joinPath } from '../core/util/paths.js';
import { nameOfEntry, pathOnDisk } from './diskNames.js';
import { FolderStore } from './folderStore.js';

/**
 * Emits the paths that change in a directory, and in the folders below it that `enters` accepts. One that ends in a slash
 * is a folder that has gone, with all its files. It errors if the directory itself cannot be watched.
 * Node's own recursive watch would open one watch for every file on Linux.
 */
export const changedPaths = (
  root: string,
  enters: (folder: string) => boolean,
  onUnwatched: (error: unknown) => void,
): rx.Observable<string> =>
  new rx.Observable((subscriber) => {
    const store = new FolderStore(root);
    const watchers = new Map<string, FSWatcher>();

    function attach(folder: string): void {
      const directory = pathOnDisk(root, folder);
      const watcher = watch(directory, 'latin1', (kind, entry) => {
        if (!entry) return;
        const path = joinPath(folder, nameOfEntry(directory, entry));
        subscriber.next(path);
        if (kind === 'rename' && enters(path)) reattach(path).catch(onUnwatched);
      });
      watcher.on('error', (error) => (folder === '' ? subscriber.error(error) : onUnwatched(error)));
      watchers.get(folder)?.close();
      watchers.set(folder, watcher);
    }

    /** A new folder can have files before its watch begins. */
    async function attachBelow(folder: string, isNew: boolean): Promise<void> {
      const { files, folders } = await store.list(folder);
      for (const { name } of isNew ? files : []) subscriber.next(joinPath(folder, name));
      for (const inner of folders.map((name) => joinPath(folder, name)).filter(enters)) {
        if (subscriber.closed) return;
        attach(inner);
        await attachBelow(inner, isNew);
      }
    }

    async function reattach(path: string): Promise<void> {
      if (watchers.has(path)) {
        for (const [folder, watcher] of watchers)
          if (isAtOrBelow(folder, path) && watchers.delete(folder)) watcher.close();
        subscriber.next(`${path}/`);
      }
      if (!statSync(pathOnDisk(root, path), { throwIfNoEntry: false })?.isDirectory()) return;
      attach(path);
      await attachBelow(path, true);
    }

    attach('');
    if (enters('')) attachBelow('', false).catch(onUnwatched);
    return () => {
      for (const watcher of watchers.values()) watcher.close();
    };
  });
