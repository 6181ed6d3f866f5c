import type { Schedule } from '../../calendar/schedule.js';
import type { CheckInput } from '../../model/checkInput.js';
import type { ObjectSettings } from '../../model/settings.js';
import { count } from '../../util/text.js';
import { describeDuration, describeTime } from '../../util/timeText.js';
import {
  evaluateDeadlines,
  progressOf,
  unjudgedDeadlineMs,
  type DeadlineEvaluation,
  type LateDelivery,
} from '../deadlines.js';
import type { Missing } from '../diagnosis.js';
import { isHeldFor } from '../held.js';
import { aheadOf, type Expectation, type Judgement } from './expectation.js';

/** The first moment at which a delivery that was due at `dueMs` is `critical`. */
export const overdueCriticalMs = (object: ObjectSettings, dueMs = Infinity): number =>
  dueMs + (object.overdueCriticalMs ?? Infinity) + 1;

export function overdue(
  { object, nowMs }: CheckInput,
  dueMs: number,
  criticalMs: number,
  message: string,
): Missing | 'none' {
  const severity = nowMs >= criticalMs ? 'critical' : object.severity;
  return severity === 'none' ? 'none' : { kind: 'overdue', severity, message, files: [], dueMs };
}

export function latenessOf(
  { timeZone }: ObjectSettings,
  { missed, atMs }: LateDelivery,
): ReturnType<Expectation['lateness']> {
  const lateMs = atMs - missed.firstMs;
  const late = `${describeDuration(lateMs)} after the deadline of ${describeTime(missed.firstMs, timeZone)}`;
  const last = `, and ${describeDuration(atMs - missed.lastMs)} after the last of ${missed.count} that were missed`;
  return { lateMs, message: `The delivery came late: ${late}${missed.count > 1 ? last : ''}.` };
}

function missingAt(input: CheckInput, { progress, lateDelivery }: DeadlineEvaluation): Judgement['missing'] {
  const { object, state, request, listed } = input;
  if (!progress?.missed) return 'none';
  const mayRaise = listed && (!request.options.mutesMissing || (state.reports.has('overdue') && !lateDelivery));
  if (!mayRaise) return lateDelivery ? 'none' : 'unknown';
  const { missed, uncountedMs } = progress;
  const time = (ms: number) => describeTime(ms, object.timeZone);
  const more = missed.count > 1 ? `, nor for the ${count(missed.count - 1, 'deadline')} since` : '';
  const why =
    object.deliveryWindowMs === undefined ? '; DeliveryWindowHours can say otherwise' : ', by DeliveryWindowHours';
  const uncounted =
    uncountedMs === undefined ? '' : ` The one of ${time(uncountedMs)} counts for an earlier deadline${why}.`;
  const message = `No complete delivery came for the deadline of ${time(missed.firstMs)}${more}.${uncounted}`;
  return overdue(input, missed.firstMs, overdueCriticalMs(object, missed.firstMs), message);
}

export const byDeadlines = (schedule: Schedule): Expectation => ({
  kinds: ['overdue'],

  judge(input, readStartedMs) {
    const evaluation = evaluateDeadlines(input, schedule, readStartedMs);
    return { missing: missingAt(input, evaluation), ...evaluation };
  },

  nextDueMs({ object, state, nowMs }) {
    const progress = progressOf(state);
    return Math.min(
      unjudgedDeadlineMs(object, progress),
      aheadOf(nowMs, overdueCriticalMs(object, progress?.missed?.firstMs)),
    );
  },

  isMetBy: (input, hold, { dueMs }) => isHeldFor(input, hold, schedule.atOrBefore(input.nowMs) ?? dueMs),

  lateness: ({ object }, _, { lateDelivery }) => lateDelivery && latenessOf(object, lateDelivery),

  next(object, state, nowMs) {
    const [atMs, progress] = [schedule.after(nowMs), progressOf(state)];
    return { atMs, met: progress !== undefined && unjudgedDeadlineMs(object, progress) > atMs };
  },

  lapse(object, state, nowMs) {
    const progress = progressOf(state);
    const { missed } = progress ?? {};
    const atMs = (object.severity === 'none' ? undefined : missed?.firstMs) ?? unjudgedDeadlineMs(object, progress);
    if (atMs <= nowMs) return { what: 'A deadline passed', atMs };
    const criticalMs = overdueCriticalMs(object, missed?.firstMs);
    if (criticalMs <= nowMs) return { what: 'A missed deadline became critical', atMs: criticalMs - 1 };
    return missed && 'silenced';
  },
});
