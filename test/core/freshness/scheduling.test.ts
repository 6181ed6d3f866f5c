import { describe, expect, it } from 'vitest';
import { DueQueue } from '../../../src/core/freshness/dueQueue.js';
import { FairSemaphore, withPermit } from '../../../src/core/util/semaphore.js';
import { namesOf, objectWith } from '../builders.js';

describe('DueQueue', () => {
  const [a, b, c] = ['a', 'b', 'c'].map((name) => objectWith({ name }));

  it('gives what is due once, by name', () => {
    const dueQueue = new DueQueue();
    [c, b, a].forEach((object, index) => dueQueue.set(object, index + 1));
    expect([0, 2, 2, 9].map((nowMs) => namesOf(dueQueue.takeDue(nowMs)))).toEqual([[], ['b', 'c'], [], ['a']]);
  });

  it('keeps only the last time set for an object', () => {
    const dueQueue = new DueQueue();
    dueQueue.set(b, 5);
    dueQueue.set(c, 5);
    for (let dueMs = 1; dueMs <= 500; dueMs++) dueQueue.set(a, dueMs);
    dueQueue.set(c, Infinity);
    expect([499, 500].map((nowMs) => namesOf(dueQueue.takeDue(nowMs)))).toEqual([['b'], ['a']]);
  });
});

describe('FairSemaphore', () => {
  // `a1` enters for the key a, `a1:3` does so with a weight of 3, and `-a1` leaves.
  it.each([
    ['keeps to its capacity', 2, 1, 'a1 b1 c1', 'a1 b1'],
    ['keeps a key to its share', 8, 2, 'a1 a2 a3 b1', 'a1 a2 b1'],
    ['keeps room for keys with nothing running', 4, 4, 'a1 a2 a3 a4 b1 c1', 'a1 a2 b1 c1'],
    ['serves keys in turn', 1, 1, 'x1 a1 a2 b1 b2 -x1 -a1 -b1 -a2', 'x1 a1 b1 a2 b2'],
    ['drops work that left the queue', 1, 1, 'a1 b1 c1 -b1 -a1', 'a1 c1'],
    ['frees a place only once', 1, 1, 'a1 b1 c1 -a1 -a1', 'a1 b1'],
    ['admits work heavier than itself', 4, 4, 'a1:9', 'a1'],
    ['lets no light work past heavy work', 4, 4, 'a1 b1:4 c1 -a1', 'a1 b1'],
  ])('%s', (_, capacity, share, steps, expected) => {
    const semaphore = new FairSemaphore(capacity, share);
    const started = [];
    const leave = {};
    for (const step of steps.split(' ')) {
      const [name, weight = 1] = step.split(':');
      if (name.startsWith('-')) leave[name.slice(1)]();
      else leave[name] = semaphore.enter(name[0], Number(weight), () => started.push(name));
    }
    expect(started.join(' ')).toBe(expected);
  });

  it('frees the place of work that fails', async () => {
    const semaphore = new FairSemaphore(1, 1);
    const failing = withPermit(semaphore, 'a', 1, () => Promise.reject(new Error('broken')));
    const next = withPermit(semaphore, 'a', 1, () => Promise.resolve('done'));
    await expect(failing).rejects.toThrow('broken');
    await expect(next).resolves.toBe('done');
  });
});
