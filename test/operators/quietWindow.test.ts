import { map } from 'rxjs';
import { it } from 'vitest';
import { emptyRequest, listingCheck, type CheckRequest, type Trigger } from '../../src/core/model/request.js';
import { quietWindow } from '../../src/operators/quietWindow.js';
import { objectWith } from '../core/builders.js';
import { itPassesEndingsOn, marbles } from './marbles.js';

const object = objectWith({ quietMs: 3, windowMaxMs: 7 });
const mark = (name: string) => ({ name, stage: 'whole', timeMs: 0 }) as const;
const triggers: Record<string, Trigger> = {
  a: { object, kind: 'event', mark: mark('a') },
  b: { object, kind: 'event', mark: mark('b') },
  f: { object, kind: 'event' },
  n: { object, kind: 'note', mark: mark('n') },
  t: listingCheck(object, 'tick'),
  w: { object, kind: 'wait', request: emptyRequest('start'), changedMs: 1 },
};

const inShort = ({ cause, marks, listing }: CheckRequest) =>
  [cause, ...marks.keys(), ...(listing ? ['listing'] : [])].join(' ');

itPassesEndingsOn(({ scheduler }) => quietWindow(object, scheduler));

// prettier-ignore
it.each([
  ['closes a quiet period after the last event', 'a-b', '-----x', { x: 'window a b' }],
  ['starts afresh after closing', 'a---b', '---x---y', { x: 'window a', y: 'window b' }],
  ['closes at the maximum while events keep coming', 'a-a-a-a-b', '-------x---y', { x: 'window a', y: 'window b' }],
  ['lists after an event that names no file', 'f', '---x', { x: 'window listing' }],
  ['keeps a note for the next window, and opens none', 'n-----a', '---------x', { x: 'window n a' }],
  ['lets a check through at once', '-t', '-x', { x: 'tick listing' }],
  ['makes a check wait for an open window, which it does not extend', 'a-t', '---x', { x: 'window a listing' }],
  ['counts a wait from the change that was found', '--w', '----x', { x: 'start' }],
  ['drops an open window on completion', 'a-|', '--|', {}],
  ['drops an open window on an error', 'a-#', '--#', {}],
])('%s', (_, source, expected, requests) =>
  marbles(({ cold, expectObservable, scheduler }) => {
    const windows = cold(source, triggers).pipe(quietWindow(object, scheduler), map(inShort));
    expectObservable(windows).toBe(expected, requests);
  }),
);

it('drops an open window when unsubscribed', () =>
  marbles(({ cold, expectObservable, scheduler }) => {
    expectObservable(cold('a', triggers).pipe(quietWindow(object, scheduler)), '--!').toBe('--');
  }));
