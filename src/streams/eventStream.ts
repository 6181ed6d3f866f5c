import { isObservable, type Observable } from 'rxjs';
import type { EventInput } from '../core/events/incomingEvent.js';

/** A library user's own events. */
export type EventStream = Observable<EventInput> | AsyncIterable<EventInput>;

export const isEventStream = (value: unknown): value is EventStream =>
  isObservable(value) || (typeof value === 'object' && value !== null && Symbol.asyncIterator in value);
