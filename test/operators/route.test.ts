import { map } from 'rxjs';
import { expect, it, vi } from 'vitest';
import { Router } from '../../src/core/events/router.js';
import { compilePattern } from '../../src/core/util/pattern.js';
import { route } from '../../src/operators/route.js';
import { decoded, objectWith } from '../core/builders.js';
import { blobEvent } from '../standins/events.js';
import { itPassesEndingsOn, marbles } from './marbles.js';

const router = new Router([objectWith({ name: 'a' }), objectWith({ name: 'b', filter: compilePattern('both') })]);
const event = (name: string) => decoded(blobEvent({ container: 'inbox', name: `daily/${name}` }));

itPassesEndingsOn(() => route(router, vi.fn()));

it('emits a trigger for each object concerned, and reports every event', () => {
  const onRouted = vi.fn();
  marbles(({ cold, expectObservable }) => {
    const events = cold('xyz---|', { x: event('one.csv'), y: event('none.txt'), z: event('both.csv') });
    const triggers = events.pipe(route(router, onRouted));
    expectObservable(triggers.pipe(map(({ object }) => object.name))).toBe('a-(ab)|');
  });
  expect(onRouted.mock.calls.map(([, triggers]) => triggers.length)).toEqual([1, 0, 2]);
});
