import { it } from 'vitest';
import { FairSemaphore } from '../../../src/core/util/semaphore.js';
import { limit } from '../../../src/operators/generic/limit.js';
import { itPassesEndingsOn, marbles } from '../marbles.js';

itPassesEndingsOn(() => limit(new FairSemaphore(1, 1), 'key'));

it.each([
  ['completes', '-a|', undefined, '---b|'],
  ['fails', '-a#', undefined, '---b|'],
  ['is unsubscribed', '-a-', '--!', '---b|'],
  ['never ends', '-a-', undefined, '-----'],
])('gives the place to the next in line, or not, when the first %s', (_, first, unsubscribe, second) =>
  marbles(({ cold, expectObservable }) => {
    const limited = limit(new FairSemaphore(1, 1), 'key');
    expectObservable(cold(first).pipe(limited), unsubscribe).toBe(first);
    expectObservable(cold('-b|').pipe(limited)).toBe(second);
  }),
);

it('never starts work that was unsubscribed while it waited', () =>
  marbles(({ cold, expectObservable, expectSubscriptions }) => {
    const limited = limit(new FairSemaphore(1, 1), 'key');
    const waiting = cold('b|');
    expectObservable(cold('---|').pipe(limited)).toBe('---|');
    expectObservable(waiting.pipe(limited), '-!').toBe('-');
    expectSubscriptions(waiting.subscriptions).toBe([]);
  }));

it('lets another key past one that is stuck', () =>
  marbles(({ cold, expectObservable }) => {
    const semaphore = new FairSemaphore(4, 1);
    expectObservable(cold('a-').pipe(limit(semaphore, 'stuck'))).toBe('a-');
    expectObservable(cold('b|').pipe(limit(semaphore, 'stuck'))).toBe('--');
    expectObservable(cold('c|').pipe(limit(semaphore, 'other'))).toBe('c|');
  }));
