import { expect, it } from 'vitest';
import { replay } from '../../src/replay/replay.js';
import { at, configWith, event } from './replaying.js';

const day = (number: number, clock: string) => `2026-03-0${number}T${clock}:00Z`;
const [A, B] = [{ SourceTable: 'a.csv' }, { SourceTable: 'b.csv' }];
const SKIPS = { BronzeSkipIfSourceUnchanged: true };

async function readiness(objects: object[], events: object[], group = {}) {
  const config = configWith(objects, { Groups: [{ Name: 'g', Objects: '*', ...group }] });
  const { actions } = await replay(config, events, { from: at('00:00') });
  return { actions, ready: actions.filter((action) => action.type === 'group_ready') };
}

const timesOf = async (...given: Parameters<typeof readiness>) =>
  (await readiness(...given)).ready.map((action) => action.at.slice(9, 16));

it('is ready when the last member has landed, with the manifest of each', async () => {
  const { actions, ready } = await readiness([A, B], [event('05:00', 'a.csv'), event('06:00', 'b.csv')]);
  const [a, b] = actions.flatMap((action) => (action.type === 'pull' ? action.manifest : []));
  expect(actions.at(-1)).toBe(ready[0]);
  expect(ready).toEqual([
    {
      type: 'group_ready',
      at: '2026-03-02T06:00:05.000Z',
      connection: 'group',
      object: 'g',
      group: 'g',
      run: '20260302T060005Z_00000000_group',
      manifests: [a, b],
      members: [
        { connection: 'c', object: 'a', arrivedAt: '2026-03-02T05:00:00.000Z', unchanged: false, manifests: [a] },
        { connection: 'c', object: 'b', arrivedAt: '2026-03-02T06:00:00.000Z', unchanged: false, manifests: [b] },
      ],
    },
  ]);
});

it.each([
  ['uses no delivery twice', 'a 2 05:00, b 2 06:00, b 2 07:00, b 2 08:00', ['2T06:00']],
  [
    'is ready again when all have delivered again',
    'a 2 05:00, b 2 06:00, b 2 07:00, a 2 08:00',
    ['2T06:00', '2T08:00'],
  ],
  ['takes deliveries that are just WithinHours apart', 'a 2 05:00, b 2 17:00', ['2T17:00']],
  ['takes none that are further apart', 'a 2 05:00, b 2 17:01', []],
  [
    "does not pair yesterday's correction with today",
    'a 2 05:00, b 2 06:00, a 2 09:00, b 3 05:00, a 3 06:00',
    ['2T06:00', '3T06:00'],
  ],
])('%s', async (_, deliveries, expected) => {
  const events = deliveries.split(', ').map((each) => {
    const [name, number, clock] = each.split(' ');
    return event(day(+number, clock), `${name}.csv`);
  });
  expect(await timesOf([A, B], events)).toEqual(expected);
});

it('counts a delivery that is skipped as unchanged, and hands over its earlier manifest', async () => {
  const events = [2, 3].flatMap((n) => [
    event(day(n, '05:00'), 'a.csv', { md5: 'AAAA' }),
    event(day(n, '06:00'), 'b.csv'),
  ]);
  const { ready } = await readiness([{ ...A, ...SKIPS }, B], events);
  expect(ready.map(({ members }) => members.map(({ unchanged }) => unchanged))).toEqual([
    [false, false],
    [true, false],
  ]);
  expect(ready[1].manifests.map((manifest) => ready[0].manifests.includes(manifest))).toEqual([true, false]);
});

it('waits for the rest of a set whose first part is unchanged', async () => {
  const set = { SourceTable: 'p', SourceFilter: '^p', ...SKIPS };
  const part = (n: number, clock: string, name: string) => event(day(n, clock), name, { md5: 'AAAA' });
  const first = [part(2, '05:00', 'p1'), part(2, '05:00', 'p2'), event(day(2, '05:30'), 'b.csv')];
  const second = [event(day(3, '04:00'), 'b.csv'), part(3, '05:00', 'p1'), part(3, '05:20', 'p2')];
  expect(await timesOf([set, B], [...first, ...second])).toEqual(['2T05:30', '3T05:20']);
});

it('does not count a delivery that is held', async () => {
  const events = [event('05:00', 'a.csv', { size: 0 }), event('06:00', 'b.csv'), event('09:00', 'a.csv')];
  expect(await timesOf([A, B], events)).toEqual(['2T09:00']);
});

it('hands over every run of an incremental member exactly once', async () => {
  const feed = { SourceTable: 'feed', SourceFilter: '^f', PullMode: 'incremental' };
  const events = Array.from({ length: 23 }, (_, hour) => `${String(hour + 1).padStart(2, '0')}:00`).flatMap((clock) => [
    event(clock, `f${clock.slice(0, 2)}`),
    ...(['03:00', '23:00'].includes(clock) ? [event(clock.replace(':00', ':30'), 'b.csv')] : []),
  ]);
  const { actions, ready } = await readiness([feed, B], events);
  const handed = ready.map(({ members }) => members.find(({ object }) => object === 'feed')!.manifests);
  expect(handed.map(({ length }) => length)).toEqual([3, 20]);
  expect(handed.flat()).toEqual(
    actions.flatMap((each) => (each.type === 'pull' && each.object === 'feed' ? each.manifest : [])),
  );
});

it('leaves out what is excluded or switched off', async () => {
  const objects = [A, { ...B, IsActive: false }, { SourceTable: 'x.csv' }];
  expect(await timesOf(objects, [event('05:00', 'a.csv')], { Objects: ['c/*', '!X'] })).toEqual(['2T05:00']);
});
