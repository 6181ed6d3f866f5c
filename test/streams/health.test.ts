import { Subject } from 'rxjs';
import { afterEach, expect, it, vi } from 'vitest';
import { ProcessorHealth } from '../../src/streams/health.js';

afterEach(() => vi.useRealTimers());

function running(tickMs = 60_000) {
  vi.useFakeTimers();
  const reported = { tickMs, isStopping: false, isLogWritable: true };
  const health = new ProcessorHealth(() => reported);
  const ticks = new Subject<number>();
  const subscription = ticks.pipe(health.watchTicks()).subscribe({ error: () => undefined });
  return { reported, health, ticks, subscription };
}

it('is live but not ready before the pipeline begins', () => {
  const health = new ProcessorHealth(() => ({ tickMs: 1000, isStopping: false, isLogWritable: true }));
  expect([health.whyNotLive(), health.whyNotReady()]).toEqual([[], ['Landfall is starting.']]);
});

it.each([
  [60_000, 180_000, '3 min'],
  [200, 60_000, '1 min'],
])('with ticks of %i ms, is dead after %i ms without one, and live again with the next', (tickMs, limitMs, said) => {
  const { health, ticks } = running(tickMs);
  vi.advanceTimersByTime(limitMs);
  expect(health.whyNotLive()).toEqual([]);
  vi.advanceTimersByTime(1);
  expect(health.whyNotLive()).toEqual([`There has been no tick for ${said}.`]);
  expect(health.whyNotReady()).toEqual(health.whyNotLive());
  ticks.next(Date.now());
  expect(health.whyNotReady()).toEqual([]);
});

it('does not die of a clock that is set forward', () => {
  const { health } = running();
  vi.setSystemTime(Date.now() + 86_400_000);
  expect(health.whyNotLive()).toEqual([]);
});

it('is dead as soon as the pipeline has ended, unless it was told to', () => {
  const { health, reported, subscription } = running();
  subscription.unsubscribe();
  expect(health.whyNotLive()).toEqual(['The pipeline has stopped.']);
  reported.isStopping = true;
  expect([health.whyNotLive(), health.whyNotReady()]).toEqual([[], ['Landfall is stopping.']]);
});

it('stays live while Azure is down, and gives each reason for not being ready', () => {
  const { health, reported } = running();
  Object.assign(reported, { isLogWritable: false, sourceProblems: ['The Event Hub is not connected.'] });
  expect(health.whyNotLive()).toEqual([]);
  expect(health.whyNotReady()).toEqual(['The event log cannot be written.', 'The Event Hub is not connected.']);
});
