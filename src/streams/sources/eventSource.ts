import type { Observable } from 'rxjs';
import type { Config } from '../../config/load.js';
import type { Message } from '../../core/events/message.js';
import type { FileStore, Logger } from '../../core/model/ports.js';
import type { ObjectOrGroup, ObjectSettings } from '../../core/model/settings.js';
import type { EventLog } from '../../storage/eventLog.js';
import type { Credentials } from '../../storage/identity.js';
import type { Stores } from '../../storage/stores.js';
import type { EventStream } from '../eventStream.js';

/** What a source received at once. */
export interface EventBatch {
  messages: readonly Message[];
  /** Called once the messages are in the event log. A batch without it is left out of the log while the log is full. */
  acknowledge?: () => void;
  /** Set for a request that was refused, which is counted and logged but not recorded. */
  refused?: boolean;
}

export interface SourceHealth {
  /** Why the source cannot receive events, as a sentence. The processor is not ready while there is a problem. */
  problem?: string;
  /** Only for a source that holds a connection. It becomes the metric `landfall_NAME_connected`. */
  connected?: boolean;
  /** The unread messages in each partition that this replica reads. */
  lags?: [partition: string, messages: number][];
  checkpointsOutOfRange?: number;
}

/** What `landfall doctor` tries. It must not take messages or partitions away from a running processor. */
export interface SourceProbe {
  target: string;
  /** Resolves with what worked. */
  run(): Promise<string>;
  /** How to fix a failure of `run`. */
  hint(failure: string): string;
}

/** For a source that divides the objects between replicas. */
export interface SourceOwnership {
  /** Whether this replica runs the object's ticks. */
  owns(object: ObjectOrGroup): boolean;
  /** Emits when this replica takes work over. The previous owner may have lost its open windows. */
  readonly gained: Observable<unknown>;
}

/** A place that events come from. */
export interface EventSource {
  /** Names it in metrics and in `doctor`. */
  readonly name: string;
  /** Connects when subscribed, and disconnects when unsubscribed. It never errors: a failure shows in `health`. */
  readonly batches: Observable<EventBatch>;
  /** Whether every blob should have an event, so that deliveries without one are reported. */
  readonly announcesBlobs: boolean;
  /** The names of the secrets that it reads. */
  readonly secrets?: readonly string[];
  readonly probe?: SourceProbe;
  readonly ownership?: SourceOwnership;
  health(): SourceHealth;
  /** Resolves once an unsubscribed source has sent its last acknowledgements. */
  closed?(): Promise<void>;
}

/** How a source's reader reaches its service. */
export interface Connector<Client> {
  open(): Promise<Client>;
  /** The next `open` reads its secret again. */
  forgetCredentials(): void;
}

/** What a source needs to know of the event log, to pause while the log is behind. */
export type Backpressure = Pick<EventLog, 'room' | 'problem'>;

export interface SourceDeps extends Credentials {
  config: Config;
  /** The active objects. */
  objects: readonly ObjectSettings[];
  /** A library user's own events. */
  events?: EventStream;
  log: Backpressure;
  state: FileStore;
  stores: Stores;
  logger: Logger;
}

/** Returns nothing if the source is not configured. It must not connect. */
export type EventSourceFactory = (deps: SourceDeps) => EventSource | undefined;
