import fc from 'fast-check';
import { expect, it } from 'vitest';
import { DAY_MS, isoTime } from '../../../src/core/util/time.js';
import { formatTime } from '../../../src/core/util/timeText.js';
import { localMs } from '../../../src/core/util/wallClock.js';

const SEEDED = { seed: 9, numRuns: 300 };
const near = (ms: number) => fc.array(fc.integer({ min: -2 * DAY_MS, max: 2 * DAY_MS }).map((more) => ms + more));

it('writes every time as toISOString does', () => {
  const times = fc.integer({ min: -8e15, max: 8e15 }).chain(near);
  const agree = (all: number[]) => {
    expect(all.map(isoTime)).toEqual(all.map((ms) => new Date(ms).toISOString()));
  };
  fc.assert(fc.property(times, agree), SEEDED);
});

it.each(['Europe/Amsterdam', 'Australia/Lord_Howe', 'America/St_Johns'])(
  'reads the clock of %s around its changes',
  (zone) => {
    const changes = ['2026-03-08', '2026-03-29', '2026-04-05', '2026-10-04', '2026-10-25', '2026-11-01'].map(
      Date.parse,
    );
    const agree = (all: number[]) => {
      expect(all.map((ms) => isoTime(localMs(ms, zone)))).toEqual(
        all.map((ms) => formatTime(ms, "yyyy-MM-dd'T'HH:mm:ss.SSS'Z'", zone)),
      );
    };
    fc.assert(fc.property(fc.constantFrom(...changes).chain(near), agree), { ...SEEDED, numRuns: 60 });
  },
);
