import { periodAt, periodsOf } from '../calendar/periods.js';
import { describeHold, holdIn, type OpenHold } from '../delivery/holds.js';
import type { DeadlineProgress, Finding, Verdicts } from '../ledger/facts.js';
import type { CheckInput } from '../model/checkInput.js';
import { lastArrivalMs, versionOf } from '../model/files.js';
import { isMoreSevere } from '../model/settings.js';
import { newParts } from '../policy/decideSnapshot.js';
import { atLeastWarning } from '../policy/reports/reports.js';
import { setSpreadMs, usualSpanMs } from '../policy/sets.js';
import { DAY_MS } from '../util/time.js';
import { unjudgedDeadlineMs } from './deadlines.js';
import type { Expectation, Judgement } from './expectation/expectation.js';
import { partsBehind } from './inSource.js';

/** Whether the held files were meant for this deadline or a later one. */
export function isHeldFor({ object, state }: CheckInput, { arrivedMs }: OpenHold, dueMs: number): boolean {
  const { schedule } = object;
  if (!schedule || arrivedMs > dueMs) return true;
  const periods = periodsOf(object, schedule, state);
  const isFirstEver = state.usualArrivals.length === 0 && !state.deadlines?.candidate;
  return (
    periodAt(schedule, arrivedMs).dueMs === dueMs && (isFirstEver || periods.isForNext({ atMs: arrivedMs }, false))
  );
}

/** Until when the rest of a set that has begun to arrive can be expected, if its parts usually take time. */
export function partsDueMs(input: CheckInput): number {
  const { object, state, files } = input;
  const isUnderWay =
    object.mode === 'snapshot' && files.length > 1 && newParts(input).length > 0 && partsBehind(input).length > 0;
  const spanMs = isUnderWay ? usualSpanMs(state) : 0;
  if (spanMs <= object.quietMs) return -Infinity;
  const arrivedMs = lastArrivalMs(files);
  return arrivedMs + Math.min(Math.max(4 * spanMs, 3 * object.settleMs), setSpreadMs(object, state, arrivedMs));
}

/** When a hold is worth a report of its own. Infinity if the report of a missed deadline is about to cover it. */
function heldDueMs(input: CheckInput, hold: OpenHold, deadlines: DeadlineProgress | undefined): number {
  const { object, request } = input;
  if (request.options.skipsWaiting) return -Infinity;
  const dueMs = unjudgedDeadlineMs(object, deadlines);
  const isCovered =
    dueMs - hold.arrivedMs <= DAY_MS && isMoreSevere(object.severity, 'info') && isHeldFor(input, hold, dueMs);
  return isCovered ? Infinity : partsDueMs(input);
}

/** The report of a hold, and the missing delivery that is left to report beside it. One fault raises only one. */
export function withHold(
  input: CheckInput,
  expectation: Expectation,
  { missing, progress }: Judgement,
): { held: Verdicts['held']; missing: Judgement['missing'] } {
  const { object, state, nowMs } = input;
  const hold = holdIn(state);
  if (!hold) return { held: null, missing };
  const held: Finding = {
    severity: atLeastWarning(object),
    message: describeHold(object, hold),
    files: hold.files.map(versionOf),
    cause: hold.reason,
    delivery: state.deliveries.heldIds.at(-1),
  };
  if (!state.reports.has('held')) {
    const isCovered =
      missing === 'unknown' ? expectation.kinds.some((kind) => state.reports.has(kind)) : missing !== 'none';
    return { held: isCovered || nowMs < heldDueMs(input, hold, progress) ? undefined : held, missing };
  }
  if (typeof missing === 'string' || state.reports.has(missing.kind) || !expectation.isMetBy(input, hold, missing))
    return { held, missing };
  const severity = isMoreSevere(missing.severity, held.severity) ? missing.severity : held.severity;
  return { held: { ...held, severity }, missing: 'none' };
}
