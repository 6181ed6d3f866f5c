import { Readable } from 'node:stream';
import { isObservable, materialize, type Observable, type ObservableNotification } from 'rxjs';
import { messagesOf } from '../../core/events/message.js';
import type { EventStream } from '../../streams/eventStream.js';
import type { LogRecord } from '../records.js';
import { listenerFor, type ReadOptions } from './logListener.js';
import { outOfOrderWarner } from './readLogs.js';
import { recordsOf, recordsOfMessage } from './recordsOf.js';

/** An observable cannot be paused, so what it emits waits in memory until it is read. */
async function* valuesOf(source: Observable<unknown>): AsyncIterable<unknown> {
  const queue = new Readable({ objectMode: true, read: () => undefined });
  // An error is queued too, so that it comes after the values before it.
  const subscription = source.pipe(materialize()).subscribe((notification) => queue.push(notification));
  try {
    for await (const notification of queue as AsyncIterable<ObservableNotification<unknown>>) {
      if (notification.kind === 'C') return;
      if (notification.kind === 'E') throw notification.error;
      yield notification.value;
    }
  } finally {
    subscription.unsubscribe();
  }
}

/**
 * The records of a library user's events. A problem's `line` is the position of its value. Unless the records are to be
 * sorted, reading stops after `untilMs`, so that a stream need not end.
 */
export async function* readEvents(
  events: readonly unknown[] | EventStream,
  options: ReadOptions,
  untilMs = Infinity,
): AsyncIterable<readonly LogRecord[]> {
  const unsorted: LogRecord[][] = [];
  const warnIfOutOfOrder = outOfOrderWarner(options);
  const listener = listenerFor('', options);
  for await (const input of isObservable(events) ? valuesOf(events) : events) {
    listener.line++;
    const records = messagesOf(input).flatMap((message) =>
      'json' in message ? recordsOf(message.json, listener) : recordsOfMessage(message, undefined, listener),
    );
    if (options.sort) {
      unsorted.push(records);
      continue;
    }
    for (const record of records) warnIfOutOfOrder(record, { name: 'The list of events' });
    yield records;
    if (records.some((record) => 'event' in record && record.atMs > untilMs)) return;
  }
  yield unsorted.flat().sort((a, b) => a.atMs - b.atMs);
}
