import { of } from 'rxjs';
import { it } from 'vitest';
import { repeatWithBackoff } from '../../../src/operators/generic/repeatWithBackoff.js';
import { itPassesEndingsOn, marbles } from '../marbles.js';

const outcomes = { f: { againMs: 4 }, d: {} };

itPassesEndingsOn(({ scheduler }) => repeatWithBackoff(() => of(outcomes.d), scheduler));

it.each([
  ['tries again when told to', 'x-------------', 'ffd', '-f----f----d--'],
  ['lets no value cut a back-off short, and folds them into one', 'x-xx-------', 'fdd', '-f----dd---'],
  ['lets an urgent value cut a back-off short', 'x-u--------', 'fd', '-f-d-------'],
  ['drops a back-off on completion', 'x--|', 'f', '-f-|'],
  ['lets a running attempt end, and makes no other', '(x|)', 'f', '-(f|)'],
])('%s', (_, values, results, expected) =>
  marbles(({ cold, scheduler, expectObservable }) => {
    const left = [...results];
    const attempt = () => cold(`-(${left.shift()}|)`, outcomes);
    expectObservable(cold(values).pipe(repeatWithBackoff(attempt, scheduler, (value) => value === 'u'))).toBe(
      expected,
      outcomes,
    );
  }),
);
