import type { SchedulerLike } from 'rxjs';
import type { BlobEvent } from '../core/events/events.js';
import type { Message } from '../core/events/message.js';
import type { Router } from '../core/events/router.js';
import type { Logger, ObjectPorts } from '../core/model/ports.js';
import type { Trigger } from '../core/model/request.js';
import type { ObjectSettings } from '../core/model/settings.js';
import type { Semaphore } from '../core/util/semaphore.js';
import type { Undecoded } from '../operators/decode.js';

/** All that the pipeline knows of the world. */
export interface PipelineDeps {
  router: Router;
  portsOf: (object: ObjectSettings) => ObjectPorts;
  now: () => number;
  /** Per object, so that a virtual clock can order the windows that close at one instant. */
  schedulerOf: (object: ObjectSettings) => SchedulerLike;
  /** Limits the checks that run at once. */
  semaphore: Semaphore;
  /** Whether this replica runs the object's ticks. */
  owns: (object: ObjectSettings) => boolean;
  /** Whether blob events are configured, so that their absence is a fault. */
  expectsEvents?: boolean;
  isStopping: () => boolean;
  onUndecoded: (other: Undecoded, message: Message) => void;
  onRouted: (event: BlobEvent, triggers: readonly Trigger[]) => void;
  logger: Logger;
}
