import { nextDeadline, unjudgedDeadlineMs } from '../../core/freshness/deadlines.js';
import { severityAt } from '../../core/freshness/freshness.js';
import { overdueCriticalMs } from '../../core/freshness/overdue.js';
import type { Snooze } from '../../core/ledger/facts.js';
import { markOfReport } from '../../core/ledger/history.js';
import { isSnoozed, type ObjectState, type OpenReport } from '../../core/ledger/state.js';
import { byObjectName, isLouder, SEVERITIES, type ObjectSettings } from '../../core/model/settings.js';
import { stepsOf } from '../../core/policy/tasks.js';
import { compareText, count } from '../../core/util/text.js';
import { describeDuration, describeTime } from '../../core/util/timeText.js';

/** Worst first. */
export const STANDINGS = ['critical', 'warning', 'unknown', 'info', 'late', 'snoozed', 'waiting', 'ok', 'off'] as const;
export type Standing = (typeof STANDINGS)[number];

/** An object's ledger, as far as it could be read. */
export interface LedgerReadResult {
  object: ObjectSettings;
  state: ObjectState;
  /** When it was last read to its end. */
  readMs?: number;
  /** Why it may have more to say. */
  problem?: string;
}

export interface Status extends LedgerReadResult {
  standing: Standing;
  /** What no report says: why the ledger is in doubt, why a late object raises none, or what is still to do. */
  note?: string;
  /** Loudest first. */
  reports: OpenReport[];
  snooze?: Snooze;
  /** The next deadline, or else the moment at which the age limit runs out. */
  next?: { atMs: number; met: boolean };
}

export const needsAttention = (standing: Standing): boolean => STANDINGS.indexOf(standing) <= STANDINGS.indexOf('info');

/** The ledger's side of what a check would judge: a snapshot is as old as its oldest file. */
export function agedSinceMs({ type, mode, settleMs }: ObjectSettings, state: ObjectState, nowMs: number): number {
  const lastMs = state.lastDeliveryMs ?? state.watchedSinceMs ?? Infinity;
  // A time far ahead is a wrong clock, which an incremental object's checks pass over.
  const isCredible = (ms: number) => ms <= nowMs + settleMs;
  if (mode === 'incremental' && isCredible(lastMs)) return lastMs;
  // What a script left the time before is forgotten only by the next check.
  const files = type === 'script' ? state.pulled : state.settled;
  const times = Array.from(files.values(), (file) => file.modifiedMs);
  if (mode === 'snapshot') return times.reduce((oldest, ms) => Math.min(oldest, ms), lastMs);
  const newestMs = times.filter(isCredible).reduce((newest, ms) => Math.max(newest, ms), -Infinity);
  return newestMs > -Infinity ? newestMs : lastMs;
}

interface Lapse {
  standing: 'unknown' | 'late';
  note: string;
}

function unreported(object: ObjectSettings, what: string, dueMs: number, nowMs: number): Lapse {
  // A running processor reports on the next tick, or when a window that is open then has closed.
  const isRecent = nowMs - dueMs <= 2 * object.tickMs + object.windowMaxMs;
  const rest = isRecent ? 'no check has followed yet.' : 'no check has reported it. Is Landfall running?';
  return { standing: 'unknown', note: `${what} at ${describeTime(dueMs, object.timeZone)}, and ${rest}` };
}

const SILENCED: Lapse = { standing: 'late', note: 'A delivery is missing, but BronzeLoadSeverity is none.' };

/** What the clock says against a ledger with no report. A check that finds nothing writes nothing, so only this tells. */
function lapseOf(object: ObjectSettings, state: ObjectState, nowMs: number): Lapse | undefined {
  if (!state.inspected) return { standing: 'unknown', note: 'It has never been checked.' };
  if (!object.schedule) {
    const sinceMs = agedSinceMs(object, state, nowMs);
    if (nowMs - sinceMs <= object.maxAgeMs) return undefined;
    if (!severityAt(object, nowMs - sinceMs)) return SILENCED;
    const limitMs = object.severity === 'none' ? object.criticalAgeMs : object.maxAgeMs;
    return unreported(object, `The age limit of ${describeDuration(limitMs)} ran out`, sinceMs + limitMs, nowMs);
  }
  if (!state.deadlines) return { standing: 'unknown', note: 'It has not been checked since ExpectedBy was set.' };
  const { missed } = state.deadlines;
  const dueMs = (object.severity === 'none' ? undefined : missed?.firstMs) ?? unjudgedDeadlineMs(object, state);
  if (dueMs <= nowMs) return unreported(object, 'A deadline passed', dueMs, nowMs);
  const criticalMs = overdueCriticalMs(object, missed);
  if (criticalMs <= nowMs) return unreported(object, 'A missed deadline turned critical', criticalMs - 1, nowMs);
  return missed && SILENCED;
}

const isReportedLate = ({ reports }: ObjectState): boolean =>
  [...reports.keys()].some((kind) => markOfReport(kind) === 'late');

function nextOf(object: ObjectSettings, state: ObjectState, nowMs: number): Status['next'] {
  if (object.schedule) return nextDeadline(object, state, nowMs);
  if (isReportedLate(state)) return undefined;
  const atMs = agedSinceMs(object, state, nowMs) + object.maxAgeMs;
  // A limit may be so long that it ends after the last date there is.
  return atMs >= nowMs && !Number.isNaN(new Date(atMs).getTime()) ? { atMs, met: false } : undefined;
}

/** A step that has left the configuration is not waited for. */
function pendingNote(object: ObjectSettings, state: ObjectState): string | undefined {
  const owed = state.owed.filter(({ steps }) => stepsOf(object).some((step) => steps.includes(step)));
  return owed.length > 0 ? `The load or hand-off of ${count(owed.length, 'run')} has not ended yet.` : undefined;
}

const loudestFirst = (a: OpenReport, b: OpenReport): number =>
  SEVERITIES.indexOf(b.severity) - SEVERITIES.indexOf(a.severity) || a.sinceMs - b.sinceMs;

export function statusOf(result: LedgerReadResult, nowMs: number): Status {
  const { object, state, problem } = result;
  if (!object.active) return { ...result, standing: 'off', reports: [] };
  const reports = [...state.reports.values()].sort(loudestFirst);
  const snooze = isSnoozed(state, nowMs) ? state.snooze : undefined;
  const known = { ...result, reports, snooze, next: nextOf(object, state, nowMs) };
  const loudest = reports[0]?.severity;
  const loud = loudest && isLouder(loudest, 'info') && !snooze ? loudest : undefined;
  if (problem !== undefined) return { ...known, standing: loud ?? 'unknown', note: problem };
  if (snooze) return { ...known, standing: 'snoozed' };
  if (loud) return { ...known, standing: loud };

  const lapse = isReportedLate(state) ? undefined : lapseOf(object, state, nowMs);
  if (lapse?.standing === 'unknown') return { ...known, ...lapse };
  const standing = loudest ?? lapse?.standing ?? (state.lastDeliveryMs === undefined ? 'waiting' : 'ok');
  return { ...known, standing, note: lapse?.note ?? pendingNote(object, state) };
}

const openSinceMs = ({ reports }: Status): number => reports[0]?.sinceMs ?? Number.MAX_SAFE_INTEGER;

/** Worst first, and among equals the one whose report has been open longest. */
export const statusesOf = (results: readonly LedgerReadResult[], nowMs: number): Status[] =>
  results
    .map((result) => statusOf(result, nowMs))
    .sort(
      (a, b) =>
        STANDINGS.indexOf(a.standing) - STANDINGS.indexOf(b.standing) ||
        openSinceMs(a) - openSinceMs(b) ||
        compareText(a.object.connection, b.object.connection) ||
        byObjectName(a.object, b.object),
    );
