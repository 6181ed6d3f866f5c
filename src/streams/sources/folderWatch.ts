import { watch } from 'node:fs';
import { stat } from 'node:fs/promises';
import * as rx from 'rxjs';
import { FOLDER_EVENTS, LAKEHOUSE_EVENTS } from '../../core/events/events.js';
import type { Message } from '../../core/events/message.js';
import type { Logger, StoredFile } from '../../core/model/ports.js';
import { LAKEHOUSE, type SourceAddress } from '../../core/model/settings.js';
import { describeError } from '../../core/util/errors.js';
import { joinPath } from '../../core/util/paths.js';
import { isoTime, SECOND_MS } from '../../core/util/time.js';

/** One write fires many notifications. */
const BATCH_MS = 100;
/** A watch follows the directory and not its name, so a directory that was replaced has to be looked for. */
const REATTACH_MS = 5 * SECOND_MS;

export interface WatchedFolder {
  directory: string;
  /** What the objects know it as: the directory itself, or a folder of the lakehouse. */
  address: SourceAddress;
  stat: (name: string) => Promise<StoredFile | undefined>;
}

const eventOf = ({ container, folder }: SourceAddress, change: keyof typeof FOLDER_EVENTS, name = '', data = {}) => ({
  specversion: '1.0',
  type: (container === LAKEHOUSE ? LAKEHOUSE_EVENTS : FOLDER_EVENTS)[change],
  subject: joinPath(folder, name),
  time: isoTime(Date.now()),
  data,
});

const changedNames = (directory: string) =>
  new rx.Observable<string>((subscriber) => {
    const watcher = watch(directory, (_, name) => name && subscriber.next(name));
    watcher.on('error', (error) => subscriber.error(error));
    return () => watcher.close();
  });

async function describeChange(watched: WatchedFolder, name: string): Promise<object> {
  const file = await watched.stat(name).catch(() => undefined);
  if (!file) return eventOf(watched.address, 'deleted', name);
  const data = { eTag: file.etag, contentLength: file.size, lastModified: isoTime(file.modifiedMs) };
  return eventOf(watched.address, 'committed', name, data);
}

const identityOf = (directory: string): Promise<string | undefined> =>
  stat(directory).then(
    ({ ino, birthtimeMs }) => `${ino}:${birthtimeMs}`,
    () => undefined,
  );

/** Tells of changes in a directory, as events in the CloudEvents schema. Never errors: listings make good what it misses. */
export function folderWatch(watched: WatchedFolder, logger: Logger): rx.Observable<Message> {
  const folder = watched.directory;
  const changes = changedNames(folder).pipe(
    rx.connect((names) => names.pipe(rx.buffer(names.pipe(rx.auditTime(BATCH_MS))))),
    rx.concatMap((names) => Promise.all([...new Set(names)].map((name) => describeChange(watched, name)))),
    rx.catchError((error: unknown) => {
      logger.warn({ folder }, `Cannot watch the folder, so only listings find its files: ${describeError(error)}`);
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
    rx.map((json) => ({ json, origin: 'folder' })),
  );
}
