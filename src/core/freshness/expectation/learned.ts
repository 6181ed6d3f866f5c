import { describeLearned, learnedDue } from '../../calendar/learning/learnedDue.js';
import { upToLastGood } from '../../delivery/arrivals.js';
import { holdIn } from '../../delivery/holds.js';
import type { CheckInput } from '../../model/checkInput.js';
import { describeTime } from '../../util/timeText.js';
import { completedAfter } from '../inSource.js';
import { latenessOf, overdue, overdueCriticalMs } from './deadline.js';
import { aheadOf, type Expectation } from './expectation.js';

/** What the learned rhythm expects. A delivery counts even if it could not be pulled. */
function expected(input: CheckInput): ReturnType<typeof learnedDue> & { criticalMs: number } {
  const { object, state } = input;
  const [arrival] = completedAfter(input, upToLastGood(state.arrivals).at(-1)?.atMs ?? -Infinity).slice(-1);
  const { lastMs, opensMs, dueMs } = learnedDue(object, state, arrival?.newestMs);
  const criticalMs = Math.min(overdueCriticalMs(object, dueMs), lastMs + object.criticalAgeMs + 1);
  return { lastMs, opensMs, dueMs, criticalMs };
}

/** When the delivery after the one that is held is expected. */
function dueAfterHoldMs({ object, state }: CheckInput): number {
  const hold = holdIn(state);
  return hold ? learnedDue(object, state, hold.arrivedMs).dueMs : Infinity;
}

export const LEARNED: Expectation = {
  kinds: ['overdue'],

  judge(input) {
    const { object, state, listed, request, nowMs } = input;
    const { dueMs, criticalMs } = expected(input);
    if (nowMs < dueMs) return { missing: 'none' };
    const isOpen = state.reports.get('overdue')?.dueMs === dueMs;
    if (!listed || (request.options.mutesMissing && !isOpen)) return { missing: isOpen ? 'unknown' : 'none' };
    const message = `No complete delivery came by ${describeTime(dueMs, object.timeZone)}. ${describeLearned(object, state)}`;
    return { missing: overdue(input, dueMs, criticalMs, message) };
  },

  nextDueMs(input) {
    const { state, listed, nowMs } = input;
    const { dueMs, criticalMs } = expected(input);
    if (dueMs > nowMs || (!listed && !state.reports.has('overdue'))) return dueMs;
    return Math.min(aheadOf(nowMs, criticalMs), aheadOf(nowMs, dueAfterHoldMs(input)));
  },

  isMetBy: (input, hold) => hold.arrivedMs > expected(input).opensMs && input.nowMs < dueAfterHoldMs(input),

  lateness(input, { dueMs }) {
    const atMs = expected(input).lastMs;
    return atMs >= dueMs
      ? latenessOf(input.object, { missed: { firstMs: dueMs, lastMs: dueMs, count: 1 }, atMs })
      : undefined;
  },

  next: (object, state) => ({ atMs: learnedDue(object, state).dueMs, met: false }),

  lapse(object, state, nowMs) {
    const { dueMs: atMs, lateMs = atMs } = learnedDue(object, state);
    if (nowMs < atMs)
      return nowMs < lateMs ? undefined : { what: 'A delivery usually comes', atMs: lateMs, toleratedUntilMs: atMs };
    return object.severity === 'none' ? 'silenced' : { what: 'A delivery was due', atMs };
  },
};
