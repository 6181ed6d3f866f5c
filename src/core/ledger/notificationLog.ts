import type { SinkAnswer } from '../model/alerts.js';
import { isMoreSevere, type ObjectOrGroup, type Severity } from '../model/settings.js';
import type { SinkSettings } from '../model/sinkSettings.js';
import { listSome } from '../util/text.js';
import { WEEK_MS } from '../util/time.js';
import type { Cursor, Entry, Fact, NoticeFact, NoticeKind } from './facts.js';
import type { OpenReport } from './openReports.js';
import type { ObjectState } from './state.js';

/** One notification that a sink received. A stored format: add to it, never change it. */
interface NotificationRecord extends Pick<NoticeFact, 'kind' | 'state' | 'severity' | 'sinceMs'> {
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

export type LastNotifiedByKind = Partial<Record<NoticeKind, LastNotified>>;

/** The memo of a sink's cursor. `told` holds the notifications since the previous cursor. */
interface SinkMemo {
  open: LastNotifiedByKind;
  told: NotificationRecord[];
  /** The latest notification of each kind, if the sink refused it. */
  refused?: NotificationRecord[];
}

export interface PendingNotification {
  fact: NoticeFact;
  entry: number;
  atMs: number;
  repeat?: number;
}

const CURSOR_PREFIX = 'sink:';

/** A former cursor may be that of a removed sink on the same server, so it counts only for an object that this sink covers. */
export function cursorOf({ cursors }: ObjectState, sink: SinkSettings, object: ObjectOrGroup): Cursor | undefined {
  const { name, family } = sink;
  const own = cursors.get(CURSOR_PREFIX + name);
  if (own || family === undefined || !sink.covers(object)) return own;
  const former = [...cursors].filter(([follower]) => follower.startsWith(`${CURSOR_PREFIX}${family}.`));
  return former.sort(([, a], [, b]) => a.entry - b.entry).at(-1)?.[1];
}

const memoOf = (cursor: Cursor | undefined) => (cursor?.memo ?? {}) as Partial<SinkMemo>;

/** A notification, and the name of the sink that received it. */
type SinkRecord = NotificationRecord & { sink: string };

const ofSink = (follower: string, records: readonly NotificationRecord[] = []): SinkRecord[] =>
  records.map((record) => ({ sink: follower.slice(CURSOR_PREFIX.length), ...record }));

export const lastNotifiedIn = (cursor: Cursor | undefined): LastNotifiedByKind => memoOf(cursor).open ?? {};

export const cursorFact = (sink: SinkSettings, cursor: Cursor): Fact => ({
  type: 'cursor',
  follower: CURSOR_PREFIX + sink.name,
  ...cursor,
});

/** The same from a report's first firing to its resolution. */
export const reportKey = ({ kind, sinceMs }: Pick<NoticeFact, 'kind' | 'sinceMs'>): string => `${kind} ${sinceMs}`;

/** What an entry has for sinks. */
export const noticesIn = ({ facts, atMs }: Entry): NoticeFact[] =>
  facts.flatMap((fact): NoticeFact[] => {
    if (fact.type !== 'group_ready') return fact.type === 'report' ? [fact] : [];
    const message = `Every member has delivered: ${listSome(fact.deliveries, ({ connection, name }) => `${connection}/${name}`)}.`;
    return [{ type: 'report', kind: fact.type, state: 'firing', severity: 'info', sinceMs: atMs, message, files: [] }];
  });

/** A sink's first cursor is written with the first report that concerns it, so that no crash can come between them. */
export function withFirstCursors(
  entry: Entry,
  state: ObjectState,
  object: ObjectOrGroup,
  sinks: readonly SinkSettings[],
): Entry {
  if (noticesIn(entry).length === 0) return entry;
  const newSinks = sinks.filter((sink) => !cursorOf(state, sink, object) && sink.covers(object));
  return { ...entry, facts: [...newSinks.map((sink) => cursorFact(sink, { entry: state.entries })), ...entry.facts] };
}

export function lastNotified(
  known: LastNotifiedByKind,
  { kind, sinceMs }: Pick<NoticeFact, 'kind' | 'sinceMs'>,
): LastNotified | undefined {
  return known[kind]?.sinceMs === sinceMs ? known[kind] : undefined;
}

function passes(sink: SinkSettings, object: ObjectOrGroup, { kind, severity }: Pick<NoticeFact, 'kind' | 'severity'>) {
  const isNamed = sink.kinds?.includes(kind);
  const isWanted =
    kind === 'group_ready' ? isNamed === true : isNamed !== false && !isMoreSevere(sink.minSeverity, severity);
  return isWanted && sink.covers(object);
}

/** Filters decide whether a sink gets a report. Once it has, it gets every update, whatever the filters say. */
export function needsNotification(
  sink: SinkSettings,
  object: ObjectOrGroup,
  known: LastNotifiedByKind,
  { fact, entry }: PendingNotification,
): boolean {
  if (entry <= (known[fact.kind]?.entry ?? 0)) return false;
  if (lastNotified(known, fact)?.severity) return true;
  return fact.state === 'firing' && passes(sink, object, fact);
}

/** When an open report must next be sent: at once to a sink that has not received it, and otherwise as a repeat. */
export function reminderDueMs(
  sink: SinkSettings,
  object: ObjectOrGroup,
  known: LastNotifiedByKind,
  open: OpenReport,
): number {
  const notified = lastNotified(known, open);
  if (!passes(sink, object, open)) return Infinity;
  return notified ? notified.toldMs + sink.repeatMs : 0;
}

/** After a snooze the next tick fires the report again, so a reminder would be a duplicate. */
export const mutedUntilMs = ({ snooze }: ObjectState, { tickMs }: ObjectOrGroup): number =>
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
  before: Cursor,
  through: number,
  sent: readonly PendingNotification[],
  answer: SinkAnswer,
  toldMs: number,
): Cursor {
  const told = sent.map(({ fact: { kind, state, severity, sinceMs }, repeat }) => {
    return { kind, state, severity, sinceMs, answer, toldMs, repeat };
  });
  const latest = new Map([...(memoOf(before).refused ?? []), ...told].map((record) => [record.kind, record]));
  const refused = [...latest.values()].filter((record) => record.answer === 'refused');
  const memo: SinkMemo = {
    open: sent.reduce((known, pending) => afterNotifying(known, pending, answer, toldMs), lastNotifiedIn(before)),
    told,
    refused: refused.length > 0 ? refused : undefined,
  };
  return { entry: through, memo };
}

const REFUSAL_SHOWN_MS = WEEK_MS;

/** The notifications that sinks have refused: while their report is open, and otherwise for a week. */
export function refusalsOf({ cursors, reports }: ObjectState, nowMs: number): SinkRecord[] {
  const isShown = ({ kind, sinceMs, toldMs }: SinkRecord) =>
    (kind !== 'group_ready' && reports.get(kind)?.sinceMs === sinceMs) || nowMs - toldMs < REFUSAL_SHOWN_MS;
  return [...cursors].flatMap(([follower, cursor]) => ofSink(follower, memoOf(cursor).refused)).filter(isShown);
}

/** Says which replica is sending a sink's repeats. It holds for as long as the sink's cursor is the same. */
interface RepeatClaim {
  by: string;
  untilMs: number;
  lastToldMs: number;
}

const CLAIM_PREFIX = 'repeat:';

function lastToldMs({ cursors }: ObjectState, sink: SinkSettings): number {
  const open = Object.values<LastNotified | undefined>(lastNotifiedIn(cursors.get(CURSOR_PREFIX + sink.name)));
  return Math.max(0, ...open.map((each) => each?.toldMs ?? 0));
}

export function repeatClaimOf(state: ObjectState, sink: SinkSettings): RepeatClaim | undefined {
  const claim = state.cursors.get(CLAIM_PREFIX + sink.name)?.memo as RepeatClaim | undefined;
  return claim && claim.lastToldMs === lastToldMs(state, sink) ? claim : undefined;
}

export function repeatClaimFact(state: ObjectState, sink: SinkSettings, by: string, untilMs: number): Fact {
  const memo: RepeatClaim = { by, untilMs, lastToldMs: lastToldMs(state, sink) };
  return { type: 'cursor', follower: CLAIM_PREFIX + sink.name, entry: state.entries, memo };
}

/** The notifications that a cursor records. `kind` and `sinceMs` identify the report. */
export const notificationsIn = (cursor: Cursor & { follower: string }): SinkRecord[] =>
  cursor.follower.startsWith(CURSOR_PREFIX) ? ofSink(cursor.follower, memoOf(cursor).told) : [];
