import { Readable } from 'node:stream';
import * as rx from 'rxjs';
import { describe, expect, it, vi } from 'vitest';
import { replay } from '../../src/replay/replay.js';
import { at, configWith, event } from './replaying.js';

const config = () => configWith([{ SourceTable: 'a.csv', BronzeMaxFileAgeHours: 26 }]);
const EVENTS = ['06:00', '07:00', '08:00'].map((time) => event(time, 'a.csv'));

describe.each([
  ['a synchronous observable', (values) => rx.from(values)],
  ['an asynchronous observable', (values) => rx.scheduled(values, rx.asyncScheduler)],
  ['an async iterable', (values) => Readable.from(values)],
])('a replay of %s', (_, streamOf) => {
  it('gives what an array gives', async () => {
    const expected = await replay(config(), EVENTS);
    expect(expected.actions).toHaveLength(3);
    expect(await replay(config(), streamOf(EVENTS))).toEqual(expected);
    expect(await replay(config(), streamOf(EVENTS.toReversed()), { sort: true })).toEqual(expected);
  });

  it('takes batches, text and dates, and names the position of what it cannot read', async () => {
    const [first, second, third] = EVENTS;
    const values = [[first], '{', JSON.stringify(second), { ...third, eventTime: new Date(at('08:00')) }, 5];
    const { actions, problems } = await replay(config(), streamOf(values));
    expect(actions).toEqual((await replay(config(), EVENTS)).actions);
    expect(problems).toEqual([
      { file: '', line: 2, message: 'the message is not JSON' },
      { file: '', line: 5, message: 'not a JSON object' },
    ]);
  });
});

it('stops at "until", and releases a stream that does not end', async () => {
  const subject = new rx.Subject();
  const result = replay(config(), subject, { until: at('07:30') });
  for (const each of EVENTS) subject.next(each);
  expect((await result).actions).toHaveLength(2);
  expect(subject.observed).toBe(false);

  const released = vi.fn();
  async function* endless() {
    try {
      for (;;) yield* EVENTS;
    } finally {
      released();
    }
  }
  expect((await replay(config(), endless(), { until: at('07:30') })).actions).toHaveLength(2);
  expect(released).toHaveBeenCalledOnce();
});

it('emits actions while the stream is open', async () => {
  const subject = new rx.Subject();
  const onAction = vi.fn();
  const result = replay(config(), subject, { onAction });
  for (const each of EVENTS) subject.next(each);
  // The last window closes only when a later event, or the end, moves the clock.
  await vi.waitFor(() => expect(onAction).toHaveBeenCalledTimes(2));
  subject.complete();
  await result;
  expect(onAction).toHaveBeenCalledTimes(3);
});

it('ignores an error that comes after "until"', async () => {
  const failing = rx.concat(
    rx.from(EVENTS),
    rx.throwError(() => new Error('the queue is gone')),
  );
  expect((await replay(config(), failing, { until: at('07:30') })).actions).toHaveLength(2);
});

it('warns once about events that are far out of order', async () => {
  const { warnings } = await replay(config(), rx.from(EVENTS.toReversed()));
  expect(warnings).toEqual([expect.stringContaining('is out of order')]);
});

it('rejects with the error of onAction', async () => {
  const onAction = vi.fn(() => {
    throw new Error('the handler failed');
  });
  await expect(replay(config(), EVENTS, { onAction })).rejects.toThrow('the handler failed');
  expect(onAction).toHaveBeenCalledOnce();
});

it('rejects with the error of the stream', async () => {
  const failing = rx.concat(
    rx.from(EVENTS),
    rx.throwError(() => new Error('the queue is gone')),
  );
  await expect(replay(config(), failing)).rejects.toThrow('the queue is gone');
});

it('refuses what is neither a path nor events', async () => {
  await expect(replay(config(), EVENTS[0] as never)).rejects.toThrow(/takes paths, or events in an array/);
});
