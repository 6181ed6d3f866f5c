import type { OperatorFunction } from 'rxjs';
import { TestScheduler, type RunHelpers } from 'rxjs/testing';
import { expect, it } from 'vitest';

type Helpers = RunHelpers & { scheduler: TestScheduler };

/** Runs a marble test, in which a frame is a millisecond. */
export function marbles(test: (helpers: Helpers) => void): void {
  const scheduler = new TestScheduler((actual, expected) => expect(actual).toEqual(expected));
  scheduler.run((helpers) => test({ ...helpers, scheduler }));
}

/** How every operator must treat its source and its subscriber, whatever it does with values. */
export function itPassesEndingsOn<T>(operator: (helpers: Helpers) => OperatorFunction<T, unknown>): void {
  it.each([
    ['completes when its source is empty', '--|', undefined, '^-!'],
    ['waits when its source never ends', '---', undefined, '^--'],
    ['passes on an error', '--#', undefined, '^-!'],
    ['lets go of its source when unsubscribed', '---', '-!', '^!'],
  ])('%s', (_, diagram, unsubscribe, subscribed) =>
    marbles((helpers) => {
      const source = helpers.cold<T>(diagram);
      helpers.expectObservable(source.pipe(operator(helpers)), unsubscribe).toBe(diagram);
      helpers.expectSubscriptions(source.subscriptions).toBe(subscribed);
    }),
  );
}
