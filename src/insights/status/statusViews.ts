import { markHours, markOfReport, spellsIn, type Spell } from '../../core/ledger/history.js';
import { isoTime } from '../../core/util/time.js';
import { describeDuration, describeTime } from '../../core/util/timeText.js';
import { STANDINGS, type Standing, type Status } from './status.js';

export const countStandings = (statuses: readonly Status[]): [Standing, number][] =>
  STANDINGS.map((standing): [Standing, number] => [
    standing,
    statuses.filter((status) => status.standing === standing).length,
  ]).filter(([, amount]) => amount > 0);

/** The history, with the reports that are still open drawn up to the present. */
export function timelineOf({ state, reports }: Status, nowMs: number): Spell[] {
  const history = reports.length > 0 ? structuredClone(state.history) : state.history;
  for (const { kind, dueMs, sinceMs } of reports) markHours(history, markOfReport(kind), dueMs ?? sinceMs, nowMs);
  return spellsIn(history, nowMs);
}

/** What there is to say about an object, a sentence or so each. */
export function remarksOn({ object, snooze, note, reports }: Status, nowMs: number): string[] {
  const until = snooze && `Snoozed until ${describeTime(snooze.untilMs, object.timeZone)}`;
  return [
    ...(until ? [snooze.reason ? `${until}: ${snooze.reason}` : `${until}.`] : []),
    ...(note === undefined ? [] : [note]),
    ...reports.map(({ kind, sinceMs, message }) => `${kind} for ${roughly(nowMs - sinceMs)}: ${message}`),
  ];
}

const roughly = (ms: number): string => describeDuration(Math.max(Math.round(ms / 1000), 0) * 1000);

export const describeDistance = (ms: number, nowMs: number): string =>
  ms > nowMs ? `in ${roughly(ms - nowMs)}` : `${roughly(nowMs - ms)} ago`;

const isoOrNull = (ms: number | undefined): string | null => (ms === undefined ? null : isoTime(ms));

/** The promised shape, of `status --json` and of the API. */
export const statusJson = ({ object, state, standing, next, reports, snooze, note, readMs }: Status) => ({
  connection: object.connection,
  object: object.name,
  state: standing,
  lastDelivery: isoOrNull(state.lastDeliveryMs),
  lastNewContent: isoOrNull(state.history.newContentMs),
  nextDeadline: isoOrNull(next?.atMs),
  nextDeadlineMet: next?.met ?? false,
  reports: reports.map(({ kind, severity, sinceMs, message, dueMs, cause }) => ({
    kind,
    severity,
    since: isoTime(sinceMs),
    message,
    due: dueMs === undefined ? undefined : isoTime(dueMs),
    cause,
  })),
  snooze: snooze ? { until: isoTime(snooze.untilMs), reason: snooze.reason ?? null } : null,
  note: note ?? null,
  asOf: isoOrNull(readMs),
});
