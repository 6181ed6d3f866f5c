import type { Deadlines, Finding, Verdicts } from '../ledger/facts.js';
import type { CheckInput } from '../model/checkInput.js';
import type { ObjectSettings } from '../model/settings.js';
import { count } from '../util/text.js';
import { describeDuration, describeTime } from '../util/timeText.js';
import type { DeadlineEvaluation, LateDelivery } from './deadlines.js';

/** The first moment at which missed deadlines are `critical`. */
export const overdueCriticalMs = (object: ObjectSettings, missed: Deadlines | undefined): number =>
  (missed?.firstMs ?? Infinity) + (object.overdueCriticalMs ?? Infinity) + 1;

function overdueFinding({ object, nowMs }: CheckInput, missed: Deadlines): Finding | null {
  const severity = nowMs >= overdueCriticalMs(object, missed) ? 'critical' : object.severity;
  if (severity === 'none') return null;
  const more = missed.count > 1 ? `, nor for the ${count(missed.count - 1, 'deadline')} since` : '';
  const message = `No complete delivery came for the deadline of ${describeTime(missed.firstMs, object.timeZone)}${more}.`;
  return { severity, message, files: [], dueMs: missed.firstMs };
}

export function overdueVerdict(input: CheckInput, { missed, lateDelivery }: DeadlineEvaluation): Verdicts['overdue'] {
  const mayRaise = input.listed && !input.request.manual?.skipStaleCheck;
  if (missed && mayRaise) return overdueFinding(input, missed);
  return !missed || lateDelivery ? null : undefined;
}

export function describeLateDelivery(object: ObjectSettings, { missed, atMs }: LateDelivery): string {
  const late = `${describeDuration(atMs - missed.firstMs)} after the deadline of ${describeTime(missed.firstMs, object.timeZone)}`;
  const last = `, and ${describeDuration(atMs - missed.lastMs)} after the last of ${missed.count} that were missed`;
  return `The delivery came late: ${late}${missed.count > 1 ? last : ''}.`;
}
