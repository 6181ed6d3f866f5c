import * as rx from 'rxjs';
import type { Message } from '../core/events/message.js';
import type { ObjectOrGroup, ObjectSettings } from '../core/model/settings.js';
import { describeError } from '../core/util/errors.js';
import { HOUR_MS } from '../core/util/time.js';
import { EventLog } from '../storage/eventLog.js';
import type { EventStream } from '../streams/eventStream.js';
import { eventHubSource } from '../streams/sources/eventHub.js';
import type { EventSource, EventSourceFactory } from '../streams/sources/eventSource.js';
import { folderWatchSource } from '../streams/sources/folderWatch.js';
import { libraryEventsSource } from '../streams/sources/libraryEvents.js';
import { queueSource } from '../streams/sources/queue.js';
import { recordBatches } from '../streams/sources/recordBatches.js';
import { webhookSource } from '../streams/sources/webhook.js';
import type { Resources } from './resources.js';

const EVENT_SOURCES: EventSourceFactory[] = [
  eventHubSource,
  queueSource,
  webhookSource,
  folderWatchSource,
  libraryEventsSource,
];

/** The configured event sources, and the log in which their events are recorded. */
export class Intake {
  readonly log: EventLog;
  readonly sources: readonly EventSource[];
  /** Nothing connects until this is subscribed. */
  readonly messages: rx.Observable<Message>;
  /** Emits when this replica takes work over from another. */
  readonly gained: rx.Observable<unknown>;

  constructor(
    private readonly resources: Resources,
    objects: readonly ObjectSettings[],
    events?: EventStream,
  ) {
    const { config, state, stores, secrets, credential, logger } = resources;
    const log = (this.log = new EventLog(state, resources.writer, logger));
    const deps = { config, objects, events, log, state, stores, secrets, credential, logger };
    this.sources = EVENT_SOURCES.flatMap((create) => create(deps) ?? []);
    const batches = rx.merge(...this.sources.map((source) => source.batches));
    this.messages = rx.merge(batches.pipe(recordBatches(log)), this.pruning());
    this.gained = rx.merge(...this.sources.flatMap(({ ownership }) => ownership?.gained ?? []));
  }

  readonly owns = (object: ObjectOrGroup): boolean =>
    this.sources.every(({ ownership }) => ownership?.owns(object) ?? true);

  /** Call once `messages` is unsubscribed. */
  async close(): Promise<void> {
    await this.log.close();
    for (const source of this.sources) await source.closed?.();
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
