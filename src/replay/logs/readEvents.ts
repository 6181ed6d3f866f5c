import { Readable } from 'node:stream';
import { isObservable, type Observable } from 'rxjs';
import { messagesOf } from '../../core/events/message.js';
import type { EventStream } from '../../streams/eventStream.js';
import type { LogRecord } from '../records.js';
import type { ReadOptions } from './readLogs.js';
import { recordsOf } from './recordsOf.js';

/** An observable cannot be paused, so what it emits waits in memory until it is read. */
async function* valuesOf(source: Observable<unknown>): AsyncIterable<unknown> {
  const queue = new Readable({ objectMode: true, read: () => undefined });
  const subscription = source.subscribe({
    next: (value) => queue.push([value]),
    error: (error: Error) => queue.destroy(error),
    complete: () => queue.push(null),
  });
  try {
    for await (const boxed of queue) yield* boxed as unknown[];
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
  { sort, onProblem, onIgnored }: ReadOptions,
  untilMs = Infinity,
): AsyncIterable<readonly LogRecord[]> {
  const unsorted: LogRecord[][] = [];
  let line = 0;
  const handlers = { onIgnored, onProblem: (message: string) => onProblem({ file: '', line, message }) };
  for await (const input of isObservable(events) ? valuesOf(events) : events) {
    line++;
    const records = messagesOf(input).flatMap((message) => {
      if ('json' in message) return recordsOf(message.json, handlers);
      handlers.onProblem(message.problem);
      return [];
    });
    if (sort) unsorted.push(records);
    else yield records;
    if (!sort && records.some((record) => 'event' in record && record.atMs > untilMs)) return;
  }
  yield unsorted.flat().sort((a, b) => a.atMs - b.atMs);
}
