import { EventEmitter, on } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import * as rx from 'rxjs';
import { expect, it, vi } from 'vitest';
import { libraryEventsSource } from '../../../src/streams/sources/libraryEvents.js';
import { recordBatches } from '../../../src/streams/sources/recordBatches.js';

function sourceOf(events: unknown, room = () => Promise.resolve()) {
  const logger = { error: vi.fn() };
  return { source: libraryEventsSource({ events, log: { room }, logger } as never)!, logger };
}

it('reads an async iterable only while the log has room', async () => {
  const room = new rx.Subject<void>();
  let read = 0;
  async function* events() {
    for (;;) yield { id: ++read };
  }
  const { source } = sourceOf(events(), () => rx.firstValueFrom(room));
  const batches: unknown[] = [];
  const subscription = source.batches.subscribe((batch) => batches.push(batch));
  await setImmediate();
  expect(read).toBe(0);
  room.next();
  await setImmediate();
  expect([read, batches]).toMatchObject([1, [{ messages: [{ json: { id: 1 }, origin: 'library' }] }]]);
  subscription.unsubscribe();
});

it("records an async iterable's event even if the log filled up while it was awaited", async () => {
  const log = { isFull: false, record: vi.fn(() => Promise.resolve()) };
  async function* events() {
    log.isFull = true;
    yield { id: 1 };
  }
  await rx.lastValueFrom(sourceOf(events()).source.batches.pipe(recordBatches(log)));
  expect(log.record).toHaveBeenCalledOnce();
});

it('releases an iterator that is waiting', async () => {
  const emitter = new EventEmitter();
  const subscription = sourceOf(on(emitter, 'event')).source.batches.subscribe();
  await setImmediate();
  subscription.unsubscribe();
  expect(emitter.listenerCount('event')).toBe(0);
});

it('applies the size limit to each event of an array', async () => {
  const large = { text: 'x'.repeat(1_500_000) };
  const { messages } = await rx.firstValueFrom(sourceOf(rx.of([large, large, [large, large]])).source.batches);
  expect(messages.map((message) => 'json' in message)).toEqual([true, true, false]);
});

it('shows a failed stream in its health, and does not error', async () => {
  const { source, logger } = sourceOf(rx.throwError(() => new Error('the queue is gone')));
  expect(source.health().problem).toBeUndefined();
  expect(await rx.firstValueFrom(source.batches.pipe(rx.isEmpty()))).toBe(true);
  expect(source.health().problem).toBe('The stream of events has failed.');
  expect(logger.error).toHaveBeenCalledWith({}, expect.stringContaining('the queue is gone'));
});

it.each([[[]], ['events'], [null]])('refuses %j', (events) => {
  expect(() => sourceOf(events)).toThrow(/takes an observable or an async iterable/);
});
