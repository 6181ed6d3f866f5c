import { NEVER, of } from 'rxjs';
import { expect, it } from 'vitest';
import { coalesceMap } from '../../../src/operators/generic/coalesceMap.js';
import { itPassesEndingsOn, marbles } from '../marbles.js';

const join = (pending: string, later: string) => pending + later;

itPassesEndingsOn(() => coalesceMap(join, () => NEVER));

it.each([
  ['works on values that are far apart one by one', 'a---b----|', '---a---b-|'],
  ['folds what arrives meanwhile into one', 'abc------|', '---a--x--|'],
  ['drops the pending value on completion, and waits for the work', 'ab|', '---(a|)'],
  ['does not wait for the work after an error', 'ab#', '--#'],
])('%s', (_, source, expected) =>
  marbles(({ cold, expectObservable }) => {
    const result = cold(source).pipe(coalesceMap(join, (value) => cold('---(v|)', { v: value })));
    expectObservable(result).toBe(expected, { a: 'a', b: 'b', x: 'bc' });
  }),
);

it('passes on an error of the work', () =>
  marbles(({ cold, expectObservable }) => {
    expectObservable(cold('ab---').pipe(coalesceMap(join, () => cold('--#')))).toBe('--#');
  }));

it('ends the running work when unsubscribed', () =>
  marbles(({ cold, expectObservable, expectSubscriptions }) => {
    const work = cold('---(v|)');
    expectObservable(cold('ab').pipe(coalesceMap(join, () => work)), '-----!').toBe('---v');
    expectSubscriptions(work.subscriptions).toBe(['^--!', '---^-!']);
  }));

it('takes work that ends at once', () => {
  const seen: string[] = [];
  of('a', 'b')
    .pipe(coalesceMap(join, (value) => of(value)))
    .subscribe((value) => seen.push(value));
  expect(seen).toEqual(['a', 'b']);
});
