import type { ReportKind } from '../../core/ledger/facts.js';
import { periodsIn, type MarkedPeriod } from '../../core/ledger/history.js';
import { isoTime } from '../../core/util/time.js';
import { describeDuration, describeTime } from '../../core/util/timeText.js';
import { HEALTH_STATES, type AnyStatus, type Health } from './status.js';

export const countByHealth = (statuses: readonly AnyStatus[]): [Health, number][] =>
  HEALTH_STATES.map((health): [Health, number] => [
    health,
    statuses.filter((status) => status.health === health).length,
  ]).filter(([, total]) => total > 0);

/** The history, with open reports extended to the present. */
export const timelineOf = ({ state, reports }: AnyStatus, nowMs: number): MarkedPeriod[] =>
  periodsIn(state.history, nowMs, reports);

/** The snooze, the note, the open reports and the refused notifications of an object, as one short text each. */
export function remarksWithKinds(
  { object, snooze, note, reports, refusals }: AnyStatus,
  nowMs: number,
): { text: string; kind?: ReportKind }[] {
  const until = snooze && `Snoozed until ${describeTime(snooze.untilMs, object.timeZone)}`;
  return [
    ...(until ? [{ text: snooze.reason ? `${until}: ${snooze.reason}` : `${until}.` }] : []),
    ...(note === undefined ? [] : [{ text: note }]),
    ...reports.map(({ kind, sinceMs, message }) => ({
      kind,
      text: `${kind} for ${roundedDuration(nowMs - sinceMs)}${snooze ? ' (muted)' : ''}: ${message}`,
    })),
    ...refusals.map(({ sink, kind, state, toldMs }) => ({
      text: `The sink ${sink} refused the notification that ${kind} ${state === 'firing' ? 'fired' : 'resolved'}, at ${describeTime(toldMs, object.timeZone)}. It was not sent again.`,
    })),
  ];
}

export const remarksOn = (status: AnyStatus, nowMs: number): string[] =>
  remarksWithKinds(status, nowMs).map(({ text }) => text);

const roundedDuration = (ms: number): string => describeDuration(Math.max(Math.round(ms / 1000), 0) * 1000);

export const describeDistance = (ms: number, nowMs: number): string =>
  ms > nowMs ? `in ${roundedDuration(ms - nowMs)}` : `${roundedDuration(nowMs - ms)} ago`;

const isoOrNull = (ms: number | undefined): string | null => (ms === undefined ? null : isoTime(ms));

/** The documented format of `status --json` and of the API. */
export const statusJson = ({
  object,
  state,
  health,
  next,
  reports,
  snooze,
  note,
  learned,
  refusals,
  readMs,
}: AnyStatus) => ({
  connection: object.connection,
  object: object.name,
  state: health,
  lastDelivery: isoOrNull(state.lastDeliveryMs),
  lastNewContent: isoOrNull(state.history.newContentMs),
  nextDeadline: isoOrNull(next?.atMs),
  nextDeadlineMet: next?.met ?? false,
  reports: reports.map(({ kind, severity, sinceMs, message, dueMs, cause, run }) => ({
    kind,
    severity,
    since: isoTime(sinceMs),
    message,
    due: dueMs === undefined ? undefined : isoTime(dueMs),
    cause,
    run,
    muted: snooze && true,
  })),
  snooze: snooze ? { until: isoTime(snooze.untilMs), reason: snooze.reason ?? null } : null,
  note: note ?? null,
  learned: learned ? { learning: learned.isLearning, description: learned.description } : null,
  refused: refusals.map(({ sink, kind, state: told, toldMs }) => ({ sink, kind, state: told, at: isoTime(toldMs) })),
  owner: object.owner ?? null,
  runbook: object.runbook ?? null,
  asOf: isoOrNull(readMs),
});
