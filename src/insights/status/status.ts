import { nextDeadline, unjudgedDeadlineMs } from '../../core/freshness/deadlines.js';
import { severityAt } from '../../core/freshness/freshness.js';
import { describeHold, holdIn } from '../../core/freshness/held.js';
import { describeLearned, expectationOf, learnedOf } from '../../core/freshness/learning/expectation.js';
import { overdueCriticalMs } from '../../core/freshness/overdue.js';
import type { Snooze } from '../../core/ledger/facts.js';
import { markOfReport } from '../../core/ledger/history.js';
import { refusalsOf } from '../../core/ledger/notificationLog.js';
import type { KnownReport } from '../../core/ledger/openReports.js';
import { isSnoozed, type ObjectState } from '../../core/ledger/state.js';
import { arrivalMs } from '../../core/model/files.js';
import { byObjectName, isLearned, isMoreSevere, SEVERITIES, type ObjectSettings } from '../../core/model/settings.js';
import { stepsOf } from '../../core/policy/tasks.js';
import { compareText, count } from '../../core/util/text.js';
import { describeDuration, describeTime } from '../../core/util/timeText.js';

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
export interface LedgerReadResult {
  object: ObjectSettings;
  state: ObjectState;
  /** When it was last read to its end. */
  readMs?: number;
  /** Why the state may be incomplete. */
  problem?: string;
  /** False in a replay. */
  runsTasks?: boolean;
}

export interface Status extends LedgerReadResult {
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

export const needsAttention = (health: Health): boolean =>
  HEALTH_STATES.indexOf(health) <= HEALTH_STATES.indexOf('info');

/** The time from which a check would measure age, according to the ledger. A snapshot is as old as its oldest file. */
export function agedSinceMs({ type, mode }: ObjectSettings, state: ObjectState): number {
  const lastMs = state.lastDeliveryMs ?? state.watchedSinceMs ?? Infinity;
  if (mode === 'incremental') return lastMs;
  // The files of a script's previous run stay in `settled` until the next check.
  const files = type === 'script' ? state.pulled : state.settled;
  return Array.from(files.values(), arrivalMs).reduce((oldest, ms) => Math.min(oldest, ms), lastMs);
}

interface Lateness {
  health: 'unknown' | 'late';
  note: string;
}

function unreported(object: ObjectSettings, what: string, dueMs: number, nowMs: number): Lateness {
  // A running processor reports on the next tick, or when a window that is open then has closed.
  const isRecent = nowMs - dueMs <= 2 * object.tickMs + object.windowMaxMs;
  const rest = isRecent ? 'no check has run since.' : 'no check has reported it. Is Landfall running?';
  return { health: 'unknown', note: `${what} at ${describeTime(dueMs, object.timeZone)}, and ${rest}` };
}

const SILENCED: Lateness = { health: 'late', note: 'A delivery is missing, but BronzeLoadSeverity is none.' };

/**
 * Finds a missed limit or deadline that has no report. A check that finds nothing writes nothing, so only the clock
 * shows this.
 */
function latenessOf(object: ObjectSettings, state: ObjectState, nowMs: number): Lateness | undefined {
  if (!state.inspected) return { health: 'unknown', note: 'It has never been checked.' };
  if (isLearned(object)) {
    const { dueMs } = expectationOf(object, state);
    if (nowMs < dueMs) return undefined;
    return object.severity === 'none' ? SILENCED : unreported(object, 'A delivery was due', dueMs, nowMs);
  }
  if (!object.schedule) {
    const sinceMs = agedSinceMs(object, state);
    if (nowMs - sinceMs <= object.maxAgeMs) return undefined;
    if (!severityAt(object, nowMs - sinceMs)) return SILENCED;
    const limitMs = object.severity === 'none' ? object.criticalAgeMs : object.maxAgeMs;
    return unreported(object, `The age limit of ${describeDuration(limitMs)} expired`, sinceMs + limitMs, nowMs);
  }
  if (!state.deadlines) return { health: 'unknown', note: 'It has not been checked since ExpectedBy was set.' };
  const { missed } = state.deadlines;
  const dueMs = (object.severity === 'none' ? undefined : missed?.firstMs) ?? unjudgedDeadlineMs(object, state);
  if (dueMs <= nowMs) return unreported(object, 'A deadline passed', dueMs, nowMs);
  const criticalMs = overdueCriticalMs(object, missed?.firstMs);
  if (criticalMs <= nowMs) return unreported(object, 'A missed deadline became critical', criticalMs - 1, nowMs);
  return missed && SILENCED;
}

const isReportedLate = ({ reports }: ObjectState): boolean =>
  [...reports.keys()].some((kind) => markOfReport(kind) === 'late');

function nextOf(object: ObjectSettings, state: ObjectState, nowMs: number): Status['next'] {
  if (object.schedule) return nextDeadline(object, state, nowMs);
  if (isReportedLate(state)) return undefined;
  const atMs = isLearned(object) ? expectationOf(object, state).dueMs : agedSinceMs(object, state) + object.maxAgeMs;
  // A very long limit can end after the latest valid date.
  return atMs >= nowMs && !Number.isNaN(new Date(atMs).getTime()) ? { atMs, met: false } : undefined;
}

/** Ignores steps that have been removed from the configuration. */
export function pendingNote(object: ObjectSettings, state: ObjectState): string | undefined {
  if (state.openRuling)
    return `An operator's request to ${state.openRuling.operation} a delivery has not finished. If Landfall has restarted since, make it again.`;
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
): Pick<Status, 'reports' | 'snooze' | 'refusals'> & { alertSeverity?: Health } {
  const snooze = isSnoozed(state, nowMs) ? state.snooze : undefined;
  const muted = snooze ? state.muted.values() : [];
  const reports = [...state.reports.values(), ...muted].sort(mostSevereFirst);
  const top = reports[0]?.severity;
  const alertSeverity = top && isMoreSevere(top, 'info') && !snooze ? top : undefined;
  return { reports, snooze, alertSeverity, refusals: refusalsOf(state, nowMs) };
}

/** Whether a delivery is missing, with or without a report. */
export const isLate = ({ health, reports }: Pick<Status, 'health' | 'reports'>): boolean =>
  health === 'late' || reports.some(({ kind }) => markOfReport(kind) === 'late');

export function statusOf(result: LedgerReadResult, nowMs: number): Status {
  const { object, state, problem } = result;
  if (!object.active) return { ...result, health: 'off', reports: [], refusals: [] };
  const { reports, snooze, alertSeverity, refusals } = reportsOf(state, nowMs);
  const learned = isLearned(object)
    ? {
        isLearning: learnedOf(object, state).generousLimitMs !== undefined,
        description: describeLearned(object, state),
      }
    : undefined;
  const known = { ...result, reports, snooze, learned, refusals, next: nextOf(object, state, nowMs) };
  const topSeverity = reports[0]?.severity;
  if (problem !== undefined) return { ...known, health: alertSeverity ?? 'unknown', note: problem };
  if (alertSeverity) return { ...known, health: alertSeverity };

  const isReported = isLate({ health: 'ok', reports });
  const lateness = isReported ? undefined : latenessOf(object, state, nowMs);
  if (lateness?.health === 'unknown' && !snooze) return { ...known, ...lateness };
  // A hold is not reported while the rest of its set, or its deadline, is still to come.
  const hold = isReported || (snooze && reports.some(({ kind }) => kind === 'held')) ? undefined : holdIn(state);
  const health = topSeverity ?? lateness?.health ?? (hold || state.lastDeliveryMs === undefined ? 'waiting' : 'ok');
  return {
    ...known,
    health: snooze ? 'snoozed' : health,
    note: lateness?.note ?? (hold && describeHold(object, hold)) ?? pendingNote(object, state),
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
