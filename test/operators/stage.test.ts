import { setImmediate as nextTurn } from 'node:timers/promises';
import { lastValueFrom, of, toArray } from 'rxjs';
import { expect, it, vi } from 'vitest';
import { ObjectContext } from '../../src/core/model/objectContext.js';
import { SourceError, SupersededError } from '../../src/core/util/errors.js';
import { next, stage } from '../../src/operators/stage.js';
import { objectWith } from '../core/builders.js';
import { itPassesEndingsOn, marbles } from './marbles.js';

function checkOf(name: string, isStopping = false) {
  const object = objectWith();
  const context = new ObjectContext(object, { source: {} } as never, { isStopping: () => isStopping } as never);
  return Object.freeze({ stage: 'started', object, context, request: name });
}

const worked = (check) => next(check, 'worked', {});
const failed = (request: string) => ({ type: 'ended', request, ended: { ending: 'failed', message: 'no' } });

itPassesEndingsOn(() => stage(vi.fn()));

it('passes every check on, as a new value or as one that has failed', () => {
  const work = vi.fn((check) => {
    if (check.request === 'a') throw new Error('no');
    return worked(check);
  });
  const [a, b] = [checkOf('a'), checkOf('b')];
  marbles(({ cold, expectObservable }) => {
    const results = { a: expect.objectContaining(failed('a')), b: { ...b, stage: 'worked' } };
    expectObservable(cold('a-b|', { a, b }).pipe(stage(work))).toBe('a-b|', results);
  });
  expect(work.mock.calls.map(([check]) => check)).toEqual([a, b]);
});

it('passes on actions and checks that have ended, and emits actions before its result', async () => {
  const work = vi.fn((check, emit) => (emit({ type: 'pull' }), worked(check)));
  const outputs = await lastValueFrom(of({ type: 'skip' }, failed('a'), checkOf('b')).pipe(stage(work), toArray()));
  expect(outputs).toMatchObject([{ type: 'skip' }, failed('a'), { type: 'pull' }, { stage: 'worked', request: 'b' }]);
  expect(work).toHaveBeenCalledOnce();
});

// Virtual time cannot see promises.
it('lets no check wait for another, and completes after the slowest, even when its work fails', async () => {
  const work = (check) =>
    check.request === 'slow' ? nextTurn().then(() => Promise.reject(new Error('no'))) : worked(check);
  const outputs = await lastValueFrom(of(checkOf('slow'), checkOf('quick')).pipe(stage(work), toArray()));
  expect(outputs).toMatchObject([{ stage: 'worked', request: 'quick' }, failed('slow')]);
});

it.each([
  ['another writer', new SupersededError('no'), false, 'overtaken', undefined],
  ['a file that changed', new SourceError('no', true), false, 'overtaken', undefined],
  ['a source that fails', new SourceError('no'), false, 'failed', expect.stringMatching(/^Cannot read .*: no$/)],
  ['any error while stopping', new SourceError('no'), true, 'dropped', undefined],
])('ends a check after %s', async (_, error, isStopping, ending, unreachable) => {
  const output = await lastValueFrom(of(checkOf('a', isStopping)).pipe(stage(() => Promise.reject(error))));
  expect([output.ended.ending, output.unreachable?.message]).toEqual([ending, unreachable]);
});
