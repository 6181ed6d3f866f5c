import type { SchedulerLike } from 'rxjs';
import { it } from 'vitest';
import { ticks } from '../../src/streams/ticks.js';
import { marbles } from '../operators/marbles.js';

it.each([
  ['fall on whole multiples, until unsubscribed', 0, '-^-------!', '----a---b', { a: 4, b: 8 }],
  ['begin at once on a multiple', 0, '----^-----!', '----a---b', { a: 4, b: 8 }],
  ['can be offset', 3, '^--------!', '---a---b', { a: 3, b: 7 }],
  ['say nothing when unsubscribed early', 0, '-^-!', '---', {}],
])('ticks %s', (_, offsetMs, subscription, expected, times) =>
  marbles(({ expectObservable, scheduler }) => {
    expectObservable(ticks(4, scheduler, offsetMs), subscription).toBe(expected, times);
  }),
);

it.each([
  ['are one after a sleep', 21, '----a--b-', { a: 125, b: 128 }],
  ['do not repeat after a timer that fired early', -1, '----a----b', { a: 104, b: 108 }],
  ['go on after the clock was set back', -40, '----a---b', { a: 104, b: 68 }],
])('ticks %s', (_, jumpMs, expected, times) =>
  marbles(({ expectObservable, scheduler }) => {
    const jumping: SchedulerLike = {
      now: () => 100 + scheduler.now() + (scheduler.now() >= 3 ? jumpMs : 0),
      schedule: scheduler.schedule.bind(scheduler),
    };
    expectObservable(ticks(4, jumping), '-^--------!').toBe(expected, times);
  }),
);
