import type { SinkAnswer } from '../model/alerts.js';
import { isMoreSevere, type ObjectSettings, type Severity } from '../model/settings.js';
import type { SinkSettings } from '../model/sinkSettings.js';
import type { Cursor, Entry, Fact, ReportFact, ReportKind } from './facts.js';
import type { ObjectState, OpenReport } from './state.js';

/** One notification that a sink received. A stored format: add to it, never change it. */
interface NotificationRecord extends Pick<ReportFact, 'kind' | 'state' | 'severity' | 'sinceMs'> {
  answer: SinkAnswer;
  toldMs: number;
  repeat?: number;
}

/** What a sink knows of a report that it has not seen resolved. A stored format too. */
interface LastNotified {
  sinceMs: number;
  /** Missing while the sink has rejected every notification of the report. */
  severity?: Severity;
  /** Reports of this kind up to this entry have been handled. */
  entry: number;
  toldMs: number;
  repeat?: number;
}

export type LastNotifiedByKind = Partial<Record<ReportKind, LastNotified>>;

/** The memo of a sink's cursor. `told` holds the notifications since the previous cursor. */
interface SinkMemo {
  open: LastNotifiedByKind;
  told: NotificationRecord[];
}

export interface PendingNotification {
  fact: ReportFact;
  entry: number;
  atMs: number;
  repeat?: number;
}

const CURSOR_PREFIX = 'sink:';

export function cursorOf({ cursors }: ObjectState, { name, family }: SinkSettings): Cursor | undefined {
  const own = cursors.get(CURSOR_PREFIX + name);
  if (own || family === undefined) return own;
  const former = [...cursors].filter(([follower]) => follower.startsWith(`${CURSOR_PREFIX}${family}.`));
  return former
    .map(([, cursor]) => cursor)
    .reduce<Cursor | undefined>((a, b) => (a && a.entry > b.entry ? a : b), undefined);
}

export const lastNotifiedIn = (cursor: Cursor | undefined): LastNotifiedByKind =>
  (cursor?.memo as SinkMemo | undefined)?.open ?? {};

export const cursorFact = (sink: SinkSettings, cursor: Cursor): Fact => ({
  type: 'cursor',
  follower: CURSOR_PREFIX + sink.name,
  ...cursor,
});

/** A sink's first cursor is written with the first report that concerns it, so that no crash can come between them. */
export function withFirstCursors(
  entry: Entry,
  state: ObjectState,
  object: ObjectSettings,
  sinks: readonly SinkSettings[],
): Entry {
  if (!entry.facts.some((fact) => fact.type === 'report')) return entry;
  const newSinks = sinks.filter((sink) => !cursorOf(state, sink) && sink.covers(object));
  return { ...entry, facts: [...newSinks.map((sink) => cursorFact(sink, { entry: state.entries })), ...entry.facts] };
}

export function lastNotified(
  known: LastNotifiedByKind,
  { kind, sinceMs }: Pick<OpenReport, 'kind' | 'sinceMs'>,
): LastNotified | undefined {
  return known[kind]?.sinceMs === sinceMs ? known[kind] : undefined;
}

const passes = (sink: SinkSettings, object: ObjectSettings, severity: Severity) =>
  !isMoreSevere(sink.minSeverity, severity) && sink.covers(object);

/** Filters decide whether a sink gets a report. Once it has, it gets every update, whatever the filters say. */
export function needsNotification(
  sink: SinkSettings,
  object: ObjectSettings,
  known: LastNotifiedByKind,
  { fact, entry }: PendingNotification,
): boolean {
  if (entry <= (known[fact.kind]?.entry ?? 0)) return false;
  if (lastNotified(known, fact)?.severity) return true;
  return fact.state === 'firing' && passes(sink, object, fact.severity);
}

/** When an open report must next be sent: at once to a sink that has not received it, and otherwise as a repeat. */
export function reminderDueMs(
  sink: SinkSettings,
  object: ObjectSettings,
  known: LastNotifiedByKind,
  open: OpenReport,
): number {
  const notified = lastNotified(known, open);
  if (!passes(sink, object, open.severity)) return Infinity;
  return notified ? notified.toldMs + sink.repeatMs : 0;
}

/** After a snooze the next tick fires the report again, so a reminder would be a duplicate. */
export const mutedUntilMs = ({ snooze }: ObjectState, { tickMs }: ObjectSettings): number =>
  snooze ? snooze.untilMs + 2 * tickMs : 0;

export function afterNotifying(
  known: LastNotifiedByKind,
  { fact, entry, repeat }: PendingNotification,
  answer: SinkAnswer,
  toldMs: number,
): LastNotifiedByKind {
  const severity = answer === 'delivered' ? fact.severity : lastNotified(known, fact)?.severity;
  const notified = fact.state === 'firing' ? { sinceMs: fact.sinceMs, severity, entry, toldMs, repeat } : undefined;
  return { ...known, [fact.kind]: notified };
}

export function cursorAfter(
  before: LastNotifiedByKind,
  through: number,
  sent: readonly PendingNotification[],
  answer: SinkAnswer,
  toldMs: number,
): Cursor {
  const memo: SinkMemo = {
    open: sent.reduce((known, pending) => afterNotifying(known, pending, answer, toldMs), before),
    told: sent.map(({ fact: { kind, state, severity, sinceMs }, repeat }) => {
      return { kind, state, severity, sinceMs, answer, toldMs, repeat };
    }),
  };
  return { entry: through, memo };
}

/** The notifications that one ledger entry records. `kind` and `sinceMs` identify the report. */
export const notificationsIn = ({ facts }: Entry): (NotificationRecord & { sink: string })[] =>
  facts.flatMap((fact) => {
    if (fact.type !== 'cursor' || !fact.follower.startsWith(CURSOR_PREFIX)) return [];
    const sink = fact.follower.slice(CURSOR_PREFIX.length);
    return ((fact.memo as SinkMemo | undefined)?.told ?? []).map((record) => ({ sink, ...record }));
  });
