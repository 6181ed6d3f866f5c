import { join, sep } from 'node:path';
import * as rx from 'rxjs';
import type { Message } from '../core/events/message.js';
import type { HubSettings, ObjectSettings } from '../core/model/settings.js';
import { describeError } from '../core/util/errors.js';
import { HOUR_MS } from '../core/util/time.js';
import { EventLog } from '../storage/eventLog.js';
import { FolderStore } from '../storage/folderStore.js';
import { HubSource } from '../streams/sources/eventHub.js';
import { blobCheckpoints, FileCheckpoints } from '../streams/sources/eventHub/checkpoints.js';
import { openHub } from '../streams/sources/eventHub/client.js';
import { folderWatch, type WatchedFolder } from '../streams/sources/folderWatch.js';
import { WebhookSource } from '../streams/sources/webhook.js';
import type { Resources } from './resources.js';

/** Everything that brings events in, and the log in which they are recorded. */
export class Intake {
  readonly log: EventLog;
  readonly hub?: HubSource;
  readonly webhook: WebhookSource;
  readonly checkpointsOutOfRange = new rx.Subject<void>();
  readonly messages: rx.Observable<Message>;

  constructor(
    private readonly resources: Resources,
    objects: readonly ObjectSettings[],
  ) {
    const { config, logger } = resources;
    this.log = new EventLog(resources.state, resources.writer, logger);
    this.hub = config.hub && this.hubSource(config.hub);
    this.webhook = new WebhookSource(this.log);
    const watches = rx.from(this.watchedFolders(objects)).pipe(
      rx.mergeMap((folder) => folderWatch(folder, logger)),
      // A folder cannot be made to wait. Its events are only hints, so they go on unrecorded while the log is full.
      rx.tap((message) => void (this.log.isFull || this.log.record([message]))),
    );
    this.messages = rx.merge(this.hub?.messages ?? rx.EMPTY, this.webhook.messages, watches, this.pruning());
  }

  /** Call once `messages` is unsubscribed. */
  async close(): Promise<void> {
    await this.log.close();
    await this.hub?.closed();
  }

  private hubSource(hub: HubSettings): HubSource {
    const { config, state, stores, secrets, credential, logger } = this.resources;
    const place = config.state;
    const container = place.kind === 'blob' ? stores.container(place.access, place.container, true) : undefined;
    const onCheckpointOutOfRange = () => this.checkpointsOutOfRange.next();
    const open = async () => {
      const checkpoints = container ? await blobCheckpoints(container) : new FileCheckpoints(state);
      return openHub(hub, checkpoints, { secrets, credential, logger, onCheckpointOutOfRange });
    };
    const forgetCredentials = () => {
      container?.forgetCredentials();
      if ('secret' in hub) secrets.forget(hub.secret);
    };
    return new HubSource({ open, forgetCredentials }, this.log, logger);
  }

  private watchedFolders(objects: readonly ObjectSettings[]): WatchedFolder[] {
    const { bronze } = this.resources.config;
    const folders = new Map<string, WatchedFolder>();
    for (const { type, address } of objects) {
      const inLocalBronze = type === 'fabricfiles' && bronze?.kind === 'folder';
      if (type !== 'folder' && !inLocalBronze) continue;
      const directory = inLocalBronze ? join(bronze.path, address.folder).replaceAll(sep, '/') : address.folder;
      const store = new FolderStore(directory);
      folders.set(address.folder, { directory, address, stat: (name) => store.stat(name) });
    }
    return [...folders.values()];
  }

  private pruning(): rx.Observable<never> {
    const { config, logger } = this.resources;
    if (config.eventLogDays === Infinity) return rx.EMPTY;
    const prune = () =>
      this.log.prune(config.eventLogDays).catch((error: unknown) => {
        logger.warn({}, `Cannot delete old days of the event log: ${describeError(error)}`);
      });
    return rx.timer(0, HOUR_MS).pipe(rx.exhaustMap(prune), rx.ignoreElements());
  }
}
