// The entry point `landfall/operators`. Each wraps the pipeline's own stage or rule, and needs no store or ledger.

import type { CloudEvent, EventGridEvent, SystemEventNameToEventData } from '@azure/eventgrid';
import * as rx from 'rxjs';
import { activeObjects, requireLoaded, type Config } from '../config/load.js';
import type { BlobEvent, StorageEventType } from '../core/events/events.js';
import type { EventInput } from '../core/events/incomingEvent.js';
import { messagesOf } from '../core/events/message.js';
import { Router } from '../core/events/router.js';
import type { FileVersion } from '../core/model/files.js';
import type { Trigger } from '../core/model/request.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { groupBy } from '../core/util/collections.js';
import { describeError } from '../core/util/errors.js';
import { decode as decodeMessages, type Undecoded } from '../operators/decode.js';
import type { FoundFiles } from '../operators/filterFiles.js';
import { quietWindow as windowTriggers } from '../operators/quietWindow.js';
import { BlobTree } from '../replay/blobTree.js';

export { filterFiles, type Filtered, type FoundFiles } from '../operators/filterFiles.js';
export { orderFiles, type Ordered } from '../operators/orderFiles.js';
export type { BlobEvent, FileVersion, Undecoded };

type StorageEventData = SystemEventNameToEventData[StorageEventType];

/** The Blob Storage events that change a file, in both schemas, as `@azure/eventgrid` types them. */
export type StorageEvent = EventGridEvent<StorageEventData> | CloudEvent<StorageEventData>;

export interface RoutedEvent {
  readonly object: ObjectSettings;
  readonly event: BlobEvent;
  /** The event concerns only a temporary name (`SourceExclude`), so it opens no window. */
  readonly temporary: boolean;
}

export interface EventWindow extends FoundFiles {
  readonly events: readonly BlobEvent[];
}

function warnIfRejected({ outcome, reason }: Undecoded): void {
  if (outcome === 'rejected') process.emitWarning(`Landfall skipped an event: ${describeError(reason)}.`);
}

/**
 * Emits the blob events in each value. Other events and malformed ones go to `onOther`.
 * Completion and errors pass through.
 */
export const decode =
  (onOther: (other: Undecoded) => void = warnIfRejected): rx.OperatorFunction<StorageEvent | EventInput, BlobEvent> =>
  (source) =>
    source.pipe(
      rx.mergeMap((input) => messagesOf(input)),
      decodeMessages((other) => onOther(other)),
    );

/** Emits an event once for each active object that it concerns. Completion and errors pass through. */
export function route(config: Config): rx.OperatorFunction<BlobEvent, RoutedEvent> {
  const router = new Router(activeObjects(requireLoaded(config)));
  return rx.mergeMap((event) =>
    Array.from(
      groupBy(router.route(event), (trigger) => trigger.object),
      ([object, triggers]) => ({
        object,
        event,
        temporary: triggers.every(({ kind }) => kind === 'note'),
      }),
    ),
  );
}

/** The files that the events leave in the object's folder, whatever their order. An open upload is left out. */
function filesAfter({ address, subfolders }: ObjectSettings, events: readonly BlobEvent[]): FileVersion[] {
  const tree = new BlobTree();
  for (const event of events) tree.apply(event);
  return [...tree.filesBelow(tree.folder({ ...address, path: address.folder }))].flatMap(({ change, file }) =>
    change !== 'started' && (subfolders ?? !file.name.includes('/')) ? file : [],
  );
}

function windowsOf(routed: rx.GroupedObservable<ObjectSettings, RoutedEvent>, scheduler: rx.SchedulerLike) {
  const object = routed.key;
  const closings = routed.pipe(
    rx.filter(({ temporary }) => !temporary),
    rx.map((): Trigger => ({ object, kind: 'event' })),
    windowTriggers(object, scheduler),
  );
  return routed.pipe(
    rx.map(({ event }) => event),
    rx.buffer(closings),
    rx.filter((events) => events.length > 0),
    rx.map((events) => ({ object, events, found: filesAfter(object, events) })),
  );
}

/**
 * Collects each object's events until it has been quiet for `WindowQuietSeconds`, or for at most `WindowMaxSeconds`.
 * On completion open windows are emitted. On error they are dropped.
 */
export const quietWindow =
  (scheduler: rx.SchedulerLike = rx.asyncScheduler): rx.OperatorFunction<RoutedEvent, EventWindow> =>
  (source) =>
    source.pipe(
      rx.groupBy(({ object }) => object),
      rx.mergeMap((routed) => windowsOf(routed, scheduler)),
    );
