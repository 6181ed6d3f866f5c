import * as rx from 'rxjs';
import type { EventInput } from '../../core/events/incomingEvent.js';
import { messagesOf } from '../../core/events/message.js';
import { describeError, UsageError } from '../../core/util/errors.js';
import { isEventStream } from '../eventStream.js';
import type { Backpressure, EventSourceFactory } from './eventSource.js';

/** Not `from`, which cannot pause, and calls `return` only after the iterator's next value. */
const readWhileLogHasRoom = (events: AsyncIterable<EventInput, unknown>, log: Backpressure) =>
  rx.defer(() => {
    const iterator = events[Symbol.asyncIterator]();
    return rx
      .defer(() => log.room())
      .pipe(
        rx.switchMap(async () => iterator.next()),
        rx.repeat(),
        rx.takeWhile((result) => !result.done),
        rx.map((result) => result.value),
        rx.finalize(() => void Promise.allSettled([iterator.return?.()])),
      );
  });

/** The `events` option of `createProcessor`. When the stream ends or fails, listings still find the files. */
export const libraryEventsSource: EventSourceFactory = ({ events, log, logger }) => {
  if (events === undefined) return undefined;
  if (!isEventStream(events)) {
    throw new UsageError('"events" takes an observable or an async iterable. Wrap an array in from() of RxJS.');
  }
  // A batch with an acknowledgement is always recorded. That is bounded only for a stream that can be paused.
  const acknowledge = rx.isObservable(events) ? undefined : () => undefined;
  let problem: string | undefined;
  return {
    name: 'library',
    announcesBlobs: true,
    batches: (rx.isObservable(events) ? events : readWhileLogHasRoom(events, log)).pipe(
      rx.map((input) => ({ messages: messagesOf(input, 'library'), acknowledge })),
      rx.catchError((error: unknown) => {
        problem = 'The stream of events has failed.';
        logger.error({}, `The stream of events has failed, so only listings find files: ${describeError(error)}`);
        return rx.EMPTY;
      }),
    ),
    health: () => ({ problem }),
  };
};
