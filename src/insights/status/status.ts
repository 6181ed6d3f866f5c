import { describeHold, holdIn } from '../../core/delivery/holds.js';
import { expectationOf } from '../../core/freshness/expectation/choose.js';
import { describeLearned, learnedOf } from '../../core/calendar/learning/learnedDue.js';
import type { Snooze } from '../../core/ledger/facts.js';
import { markOfReport } from '../../core/ledger/history.js';
import { refusalsOf } from '../../core/ledger/notificationLog.js';
import type { KnownReport } from '../../core/ledger/openReports.js';
import { isSnoozed, type ObjectState } from '../../core/ledger/state.js';
import {
  byObjectName,
  isMoreSevere,
  judgedBy,
  SEVERITIES,
  type ObjectOrGroup,
  type ObjectSettings,
} from '../../core/model/settings.js';
import { stepsOf } from '../../core/policy/tasks.js';
import { compareText, count } from '../../core/util/text.js';
import { describeTime } from '../../core/util/timeText.js';

/** Worst first. */
export const HEALTH_STATES = [
  'critical',
  'warning',
  'unknown',
  'info',
  'late',
  'snoozed',
  'waiting',
  'ok',
  'off',
] as const;
export type Health = (typeof HEALTH_STATES)[number];

/** An object's ledger, as far as it could be read. */
export interface LedgerReadResult<Owner extends ObjectOrGroup = ObjectSettings> {
  object: Owner;
  state: ObjectState;
  /** When it was last read to its end. */
  readMs?: number;
  /** Why the state may be incomplete. */
  problem?: string;
  /** The open `bronze_unreachable`, which concerns every object. */
  outage?: KnownReport;
  /** False in a replay. */
  runsTasks?: boolean;
}

export interface Status<Owner extends ObjectOrGroup = ObjectSettings> extends LedgerReadResult<Owner> {
  health: Health;
  /** What no report covers: why the ledger may be out of date, why a late object has no report, or what is pending. */
  note?: string;
  /** Most severe first. During a snooze, they include those that it keeps from firing. */
  reports: KnownReport[];
  snooze?: Snooze;
  /** The next deadline or, without deadlines, the time at which the age limit expires. */
  next?: { atMs: number; met: boolean };
  /** Set if deliveries are judged against a learned rhythm. */
  learned?: { isLearning: boolean; description: string };
  /** The notifications that sinks have refused. */
  refusals: ReturnType<typeof refusalsOf>;
}

export type AnyStatus = Status<ObjectOrGroup>;

export const needsAttention = (health: Health): boolean =>
  HEALTH_STATES.indexOf(health) <= HEALTH_STATES.indexOf('info');

/**
 * Finds a missed limit or deadline that has no report. A check that finds nothing writes nothing, so only the clock
 * shows this.
 */
function latenessOf(
  object: ObjectSettings,
  state: ObjectState,
  nowMs: number,
): Pick<Status, 'health' | 'note'> | undefined {
  if (!state.inspected) return { health: 'unknown', note: 'It has never been checked.' };
  if (object.schedule && !state.deadlines)
    return { health: 'unknown', note: 'It has not been checked since ExpectedBy was set.' };
  const lapse = expectationOf(object).lapse(object, state, nowMs);
  if (lapse === 'silenced') return { health: 'late', note: 'A delivery is missing, but BronzeLoadSeverity is none.' };
  if (!lapse) return undefined;
  const at = (ms: number) => describeTime(ms, object.timeZone);
  if (lapse.toleratedUntilMs !== undefined)
    return {
      health: 'late',
      note: `${lapse.what} by ${at(lapse.atMs)}. It is reported if it has not come by ${at(lapse.toleratedUntilMs)}.`,
    };
  // A running processor reports on the next tick, or when a window that is open then has closed.
  const isRecent = nowMs - lapse.atMs <= 2 * object.tickMs + object.windowMaxMs;
  const rest = isRecent ? 'no check has run since.' : 'no check has reported it. Is Landfall running?';
  return { health: 'unknown', note: `${lapse.what} at ${at(lapse.atMs)}, and ${rest}` };
}

const saysLate = (reports: Iterable<KnownReport>): boolean =>
  [...reports].some(({ kind }) => markOfReport(kind) === 'late');

function nextOf(object: ObjectSettings, state: ObjectState, nowMs: number): Status['next'] {
  if (!object.schedule && saysLate(state.reports.values())) return undefined;
  const next = expectationOf(object).next(object, state, nowMs);
  // A very long limit can end after the latest valid date.
  return next.atMs >= nowMs && !Number.isNaN(new Date(next.atMs).getTime()) ? next : undefined;
}

/** Ignores steps that have been removed from the configuration. */
export function pendingNote(object: ObjectOrGroup, state: ObjectState): string | undefined {
  if (state.openRuling) return `An operator's request to ${state.openRuling.operation} a delivery has not finished.`;
  const pending = state.owed.filter(({ steps }) => stepsOf(object).some((step) => steps.includes(step)));
  return pending.length > 0
    ? `The load or hand-off of ${count(pending.length, 'run')} has not finished yet.`
    : undefined;
}

const mostSevereFirst = (a: KnownReport, b: KnownReport): number =>
  SEVERITIES.indexOf(b.severity) - SEVERITIES.indexOf(a.severity) || a.sinceMs - b.sinceMs;

/** `alertSeverity` is set if a report needs attention. */
export function reportsOf(
  state: ObjectState,
  nowMs: number,
  outage?: KnownReport,
): Pick<Status, 'reports' | 'snooze' | 'refusals'> & { alertSeverity?: Health } {
  const snooze = isSnoozed(state, nowMs) ? state.snooze : undefined;
  const muted = snooze ? state.muted.values() : [];
  const reports = [...state.reports.values(), ...muted, ...(outage && !snooze ? [outage] : [])].sort(mostSevereFirst);
  const top = reports[0]?.severity;
  const alertSeverity = top && isMoreSevere(top, 'info') && !snooze ? top : undefined;
  return { reports, snooze, alertSeverity, refusals: refusalsOf(state, nowMs) };
}

/** Whether a delivery is missing, with or without a report. */
export const isLate = ({ health, reports }: AnyStatus): boolean => health === 'late' || saysLate(reports);

export function statusOf(result: LedgerReadResult, nowMs: number): Status {
  const { object, state, problem } = result;
  if (!object.active) return { ...result, health: 'off', reports: [], refusals: [] };
  const { reports, snooze, alertSeverity, refusals } = reportsOf(state, nowMs, result.outage);
  const learned =
    judgedBy(object) === 'learned'
      ? {
          isLearning: learnedOf(object, state).generousLimitMs !== undefined,
          description: describeLearned(object, state),
        }
      : undefined;
  const known = { ...result, reports, snooze, learned, refusals, next: nextOf(object, state, nowMs) };
  const topSeverity = reports[0]?.severity;
  if (problem !== undefined) return { ...known, health: alertSeverity ?? 'unknown', note: problem };
  if (alertSeverity) return { ...known, health: alertSeverity };

  const isReported = saysLate(reports);
  const lateness = isReported ? undefined : latenessOf(object, state, nowMs);
  if (lateness?.health === 'unknown' && !snooze) return { ...known, ...lateness };
  // A hold is not reported while the rest of its set, or its deadline, is still to come.
  const hold = isReported || (snooze && reports.some(({ kind }) => kind === 'held')) ? undefined : holdIn(state);
  const health =
    topSeverity ?? lateness?.health ?? (hold || state.waiting || state.lastDeliveryMs === undefined ? 'waiting' : 'ok');
  return {
    ...known,
    health: snooze ? 'snoozed' : health,
    note:
      lateness?.note ??
      (hold && describeHold(object, hold)) ??
      (isReported ? undefined : state.waiting?.message) ??
      pendingNote(object, state),
  };
}

const openSinceMs = ({ reports }: Status): number => reports[0]?.sinceMs ?? Number.MAX_SAFE_INTEGER;

/** Worst first. On a tie, the object whose report has been open longest comes first. */
export const statusesOf = (results: readonly LedgerReadResult[], nowMs: number): Status[] =>
  results
    .map((result) => statusOf(result, nowMs))
    .sort(
      (a, b) =>
        HEALTH_STATES.indexOf(a.health) - HEALTH_STATES.indexOf(b.health) ||
        openSinceMs(a) - openSinceMs(b) ||
        compareText(a.object.connection, b.object.connection) ||
        byObjectName(a.object, b.object),
    );
