import type * as rx from 'rxjs';
import type { BlobEvent } from '../core/events/events.js';
import type { Message } from '../core/events/message.js';
import type { CheckDeps, GroupContext } from '../core/model/objectContext.js';
import type { ObjectPorts } from '../core/model/ports.js';
import type { Trigger } from '../core/model/request.js';
import type { GroupSettings, ObjectOrGroup, ObjectSettings } from '../core/model/settings.js';
import type { Semaphore } from '../core/util/semaphore.js';
import type { Undecoded } from '../operators/decode.js';

export interface PipelineInputs {
  messages: rx.Observable<Message>;
  /** Events that are already decoded. A replay decodes them itself, to set its clock. */
  events?: rx.Observable<BlobEvent>;
  ticks: rx.Observable<number>;
  /** Checks that no event asked for: at start-up, to reconcile, after taking objects over, or by hand. */
  requests: rx.Observable<Trigger>;
  /** Emits once. Running checks finish, no new ones start, and the pipeline completes. */
  stop: rx.Observable<unknown>;
}

/** Everything that the pipeline needs from outside. */
export interface PipelineDeps extends CheckDeps {
  portsOf: (object: ObjectSettings) => ObjectPorts;
  groups?: readonly Omit<GroupContext, 'deps'>[];
  /** Called when a group's ledger has been read or written. */
  onGroupChecked?: (group: GroupSettings) => void;
  /** Per object, so that a virtual clock can order the windows that close at the same instant. */
  schedulerOf: (object: ObjectOrGroup) => rx.SchedulerLike;
  /** Limits the checks that run at once. */
  semaphore: Semaphore;
  /** Whether this replica runs the object's ticks. */
  owns: (object: ObjectSettings) => boolean;
  onUndecoded: (other: Undecoded, message: Message) => void;
  onRouted: (event: BlobEvent, triggers: readonly Trigger[]) => void;
}
