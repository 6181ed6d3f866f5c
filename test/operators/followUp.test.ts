import { map } from 'rxjs';
import { it } from 'vitest';
import { emptyRequest } from '../../src/core/model/request.js';
import type { CheckEnding, CheckResult } from '../../src/core/model/result.js';
import { followUp } from '../../src/operators/followUp.js';
import { objectWith } from '../core/builders.js';
import { itPassesEndingsOn, marbles } from './marbles.js';

const object = objectWith();
const result = (ended: CheckEnding, failures = 0, request = emptyRequest('window')): CheckResult => ({
  type: 'check',
  object,
  request,
  ended,
  failures,
});
const failed = { ending: 'failed', message: 'no' } as const;
const results = {
  d: result({ ending: 'done' }),
  x: { ...result({ ending: 'done' }), object: objectWith({ name: 'other' }) },
  o: result({ ending: 'overtaken' }),
  w: result({ ending: 'deferred', changedMs: 0 }),
  f: result(failed, 1),
  g: result(failed, 3),
  h: result(failed, 50),
  m: result(failed, 1, { ...emptyRequest('manual'), options: { isSinglePass: true } }),
};

itPassesEndingsOn(({ scheduler }) => followUp(() => scheduler));

it.each([
  ['asks at once after a check that was overtaken or deferred', 'dow|', '-cw|', undefined],
  ['backs off after a failure', 'f', '2s c', undefined],
  ['forgets a retry on completion', 'f|', '-|', undefined],
  ['keeps a retry when another object gets through', 'f-x', '2s c', undefined],
  ['backs off longer after more failures', 'g', '8s c', undefined],
  ['backs off five minutes at most', 'h', '5m c', undefined],
  ['does not retry a single pass', 'm|', '-|', undefined],
  ['forgets a retry once a later check got through', 'f-d|', '---|', undefined],
  ['forgets a retry on an error', 'f-#', '--#', undefined],
  ['forgets a retry when unsubscribed', 'f', '-', '1s !'],
])('%s', (_, source, expected, unsubscribe) =>
  marbles(({ cold, expectObservable, scheduler }) => {
    const triggers = cold(source, results).pipe(followUp(() => scheduler));
    expectObservable(triggers.pipe(map(({ kind }) => kind[0])), unsubscribe).toBe(expected);
  }),
);
