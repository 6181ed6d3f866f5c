import { expect, it } from 'vitest';
import { emptyState } from '../../src/core/ledger/state.js';
import { emptyRequest } from '../../src/core/model/request.js';
import { Metrics } from '../../src/http/metrics.js';
import { ProcessorHealth } from '../../src/streams/health.js';
import { samplesIn } from './samples.js';

const AGE = 'landfall_object_age_seconds{connection="c",object="a"}';
const STALE = 'landfall_open_reports{connection="c",object="a",kind="stale",severity="warning"}';
const HOUR_MS = 3_600_000;

function setUp(name = 'a', mode = 'snapshot') {
  const object = { id: `c/${name}`, connection: 'c', name, mode, settleMs: 0 };
  const world = { owns: true, lags: [], state: { ...emptyState(), watchedSinceMs: Date.now() - HOUR_MS } };
  const metrics = new Metrics({
    health: new ProcessorHealth(() => ({ tickMs: 1000, isStopping: false, isLogWritable: true })),
    owns: () => world.owns,
    sources: [{ name: 'hub', health: () => ({ lags: world.lags }) }],
    stateOf: () => world.state,
  });
  const check = (request = emptyRequest('start')) =>
    metrics.note({ type: 'check', object, request, ended: { ending: 'done' }, failures: 0 });
  return { world, metrics, check, scrape: async () => samplesIn(await metrics.text()) };
}

it('shows an object only while it is owned, and only after a check since then', async () => {
  const { world, check, scrape } = setUp();
  world.state.reports.set('stale', { kind: 'stale', severity: 'warning' });
  const shown = async () => [AGE in (await scrape()), STALE in (await scrape())];
  check();
  expect(await shown()).toEqual([true, true]);
  world.owns = false;
  expect(await shown()).toEqual([false, false]);
  check();
  world.owns = true;
  expect(await shown()).toEqual([false, false]);
  world.state.reports.clear();
  check();
  expect(await shown()).toEqual([true, false]);
});

it('names a sink only in a scrape that has the key', async () => {
  const { metrics, scrape } = setUp();
  metrics.sinkFailures.inc({ sink: 'slack-ops' });
  expect((await scrape())['landfall_sink_failures_total{sink="slack-ops"}']).toBe(1);
  expect(await metrics.text(false)).not.toContain('slack-ops');
});

it('counts an age from the last delivery, else from a held one, else from the first look', async () => {
  const { world, check, scrape } = setUp();
  const hours = async () => Math.round((await scrape())[AGE] / 3600);
  check();
  expect(await hours()).toBe(1);
  world.state.held.set('a.csv', { modifiedMs: Date.now() - 30 * HOUR_MS });
  expect(await hours()).toBe(30);
  world.state.lastDeliveryMs = Date.now() - 50 * HOUR_MS;
  expect(await hours()).toBe(50);
});

it.each([
  ['snapshot', 30],
  ['incremental', 2],
])('takes the age of a %s object from the file that reports judge, held or pulled', async (mode, hours) => {
  const { world, check, scrape } = setUp('a', mode);
  const files = [30, 2].map((age) => [`${age}.csv`, { modifiedMs: Date.now() - age * HOUR_MS }]);
  check();
  world.state.held = new Map(files);
  expect((await scrape())[AGE] / 3600).toBeCloseTo(hours, 1);
  Object.assign(world.state, { held: new Map(), settled: new Map(files), lastDeliveryMs: Date.now() - 2 * HOUR_MS });
  expect((await scrape())[AGE] / 3600).toBeCloseTo(hours, 1);
});

it('shows an open report as 0 for as long as its object is snoozed', async () => {
  const { world, check, scrape } = setUp();
  world.state.reports.set('stale', { kind: 'stale', severity: 'warning' });
  check();
  world.state.snooze = { untilMs: Date.now() + HOUR_MS };
  expect((await scrape())[STALE]).toBe(0);
  world.state.snooze = { untilMs: Date.now() - 1 };
  expect((await scrape())[STALE]).toBe(1);
});

it('times only the files that an event announced, and counts the bytes of all', async () => {
  const { metrics, check, scrape } = setUp();
  const files = [
    { name: 'announced', size: 5 },
    { name: 'listed', size: 7 },
  ];
  metrics.note({ type: 'pull', connection: 'c', object: 'a', at: '2026-03-02T06:00:06Z', files });
  const request = emptyRequest('window');
  request.marks.set('announced', { timeMs: Date.parse('2026-03-02T06:00:00Z') });
  check(request);
  check(request);
  expect(await scrape()).toMatchObject({
    landfall_event_to_landed_seconds_count: 1,
    landfall_event_to_landed_seconds_sum: 6,
    landfall_landed_bytes_total: 12,
  });
});

it('drops the lag of a partition that has gone, and says nothing of a hub that is not there', async () => {
  const { world, scrape } = setUp();
  world.lags = [['0', 40]];
  expect((await scrape())['landfall_partition_lag_events{partition="0"}']).toBe(40);
  world.lags = [];
  expect(Object.keys(await scrape()).join()).not.toMatch(/partition_lag|hub_connected/);
});

it('keeps a name as text', async () => {
  const { metrics, check } = setUp('a"} 1\nforged\\');
  check();
  expect(await metrics.text()).toContain(String.raw`object="a\"} 1\nforged\\"}`);
});
