import { stat } from 'node:fs/promises';
import { join, sep } from 'node:path';
import * as rx from 'rxjs';
import { FOLDER_EVENTS, LAKEHOUSE_EVENTS } from '../../core/events/events.js';
import type { Logger } from '../../core/model/ports.js';
import { LAKEHOUSE, type ObjectSettings, type SourceAddress } from '../../core/model/settings.js';
import { entersFolder } from '../../core/policy/select.js';
import { describeError } from '../../core/util/errors.js';
import { joinPath } from '../../core/util/paths.js';
import { isoTime, SECOND_MS } from '../../core/util/time.js';
import { changedPaths } from '../../storage/changedPaths.js';
import { FolderStore } from '../../storage/folderStore.js';
import type { EventBatch, EventSourceFactory, SourceDeps } from './eventSource.js';

/** One write fires many notifications. */
const BATCH_MS = 100;
/** A watch follows the directory and not its name, so a directory that was replaced has to be looked for. */
const REATTACH_MS = 5 * SECOND_MS;

interface WatchedFolder {
  /** What the objects know it as: the directory itself, or a folder of the lakehouse. */
  address: SourceAddress;
  /** Its objects that have `Subfolders`. */
  trees: ObjectSettings[];
  store: FolderStore;
}

const eventOf = ({ container, folder }: SourceAddress, change: keyof typeof FOLDER_EVENTS, name = '', data = {}) => ({
  specversion: '1.0',
  type: (container === LAKEHOUSE ? LAKEHOUSE_EVENTS : FOLDER_EVENTS)[change],
  subject: joinPath(folder, name),
  time: isoTime(Date.now()),
  data,
});

async function describeChange(watched: WatchedFolder, name: string): Promise<object> {
  if (name.endsWith('/')) return eventOf(watched.address, 'folder_renamed', name.slice(0, -1));
  const file = await watched.store.stat(name).catch(() => undefined);
  if (!file) return eventOf(watched.address, 'deleted', name);
  const data = { eTag: file.etag, contentLength: file.size, lastModified: isoTime(file.modifiedMs) };
  return eventOf(watched.address, 'committed', name, data);
}

const identityOf = (directory: string): Promise<string | undefined> =>
  stat(directory).then(
    ({ ino, birthtimeMs }) => `${ino}:${birthtimeMs}`,
    () => undefined,
  );

/** Emits a directory's changes as CloudEvents. It never errors: listings find what it misses. */
function watchFolder(watched: WatchedFolder, logger: Logger): rx.Observable<EventBatch> {
  const folder = watched.store.root;
  const warn = (error: unknown) =>
    logger.warn({ folder }, `Cannot watch the folder, so only listings find its files: ${describeError(error)}`);
  const enters = (inner: string) => watched.trees.some((object) => entersFolder(object, inner));
  const changes = changedPaths(folder, enters, warn).pipe(
    rx.connect((paths) => paths.pipe(rx.buffer(paths.pipe(rx.auditTime(BATCH_MS))))),
    rx.concatMap((paths) => Promise.all(Array.from(new Set(paths), (each) => describeChange(watched, each)))),
    rx.catchError((error: unknown) => {
      warn(error);
      return rx.EMPTY;
    }),
  );
  return rx.timer(0, REATTACH_MS).pipe(
    rx.exhaustMap(() => identityOf(folder)),
    rx.distinctUntilChanged(),
    rx.switchMap((identity, index) =>
      rx.merge(
        identity === undefined ? rx.EMPTY : changes,
        index === 0 ? rx.EMPTY : rx.of([eventOf(watched.address, 'folder_renamed')]),
      ),
    ),
    rx.map((json) => ({ messages: [{ json, origin: 'folder' }] })),
  );
}

function watchedFolders({ config: { bronze }, objects }: SourceDeps): WatchedFolder[] {
  const folders = new Map<string, WatchedFolder>();
  for (const object of objects) {
    const { type, address, subfolders } = object;
    const inLocalBronze = type === 'fabricfiles' && bronze?.kind === 'folder';
    if (type !== 'folder' && !inLocalBronze) continue;
    const directory = inLocalBronze ? join(bronze.path, address.folder).replaceAll(sep, '/') : address.folder;
    const trees = [...(folders.get(address.folder)?.trees ?? []), ...(subfolders ? [object] : [])];
    folders.set(address.folder, { store: new FolderStore(directory), address, trees });
  }
  return [...folders.values()];
}

/** Watches the local folders that objects read. A folder cannot be paused, so nothing is acknowledged. */
export const folderWatchSource: EventSourceFactory = (deps) => ({
  name: 'folder',
  announcesBlobs: false,
  batches: rx.from(watchedFolders(deps)).pipe(rx.mergeMap((folder) => watchFolder(folder, deps.logger))),
  health: () => ({}),
});
