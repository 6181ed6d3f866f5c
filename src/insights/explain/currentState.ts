import { nextDeadline } from '../../core/freshness/deadlines.js';
import type { Entry } from '../../core/ledger/facts.js';
import {
  afterNotifying,
  cursorOf,
  lastNotified,
  lastNotifiedIn,
  needsNotification,
  reminderDueMs,
} from '../../core/ledger/notificationLog.js';
import { isSettled, isSnoozed, type ObjectState, type OpenReport } from '../../core/ledger/state.js';
import { isSameVersion, type FileVersion } from '../../core/model/files.js';
import type { ObjectSettings } from '../../core/model/settings.js';
import type { SinkSettings } from '../../core/model/sinkSettings.js';
import { releaseCommand } from '../../core/policy/holds.js';
import { count, listSome, shellWord } from '../../core/util/text.js';
import { describeTime } from '../../core/util/timeText.js';
import { STEP_NAMES } from './factTimeline.js';
import type { LedgerTimeline } from './ledgerTimeline.js';
import { describeVersion } from './timelineEntry.js';

/** An object's ledger: all of it folded, and its latest entries. */
export interface Past {
  object: ObjectSettings;
  state: ObjectState;
  entries: readonly Entry[];
}

/** The reports that a sink has yet to hear of, as the delivery to it will find them. */
function pending({ object, state, entries }: Past, sink: SinkSettings, ledgerTimeline: LedgerTimeline): string[] {
  const cursor = cursorOf(state, sink);
  let known = lastNotifiedIn(cursor);
  const news: string[] = [];
  for (const [index, { facts, atMs }] of entries.entries()) {
    const entry = state.entries - entries.length + index + 1;
    for (const fact of entry > (cursor?.entry ?? Infinity) ? facts : []) {
      if (fact.type !== 'report' || !needsNotification(sink, object, known, { fact, entry, atMs })) continue;
      known = afterNotifying(known, { fact, entry, atMs }, 'delivered', atMs);
      if (ledgerTimeline.concerns(fact)) news.push(`${fact.kind} ${fact.state}`);
    }
  }
  for (const open of state.reports.values()) {
    if (ledgerTimeline.concerns(open) && reminderDueMs(sink, object, known, open) === 0)
      news.push(`${open.kind} firing`);
  }
  return news;
}

function describeOpen({ object, state }: Past, open: OpenReport, sinks: readonly SinkSettings[]): string {
  const knowing = sinks.filter((sink) => lastNotified(lastNotifiedIn(cursorOf(state, sink)), open)?.severity);
  const isPassed = sinks.some((sink) => reminderDueMs(sink, object, {}, open) === 0);
  const nobody = sinks.length === 0 ? 'there is no sink under Alerts' : "no sink's filters let it through";
  const who =
    knowing.length > 0
      ? ` Told: ${knowing.map((sink) => sink.name).join(', ')}.`
      : isPassed
        ? ''
        : ` Nobody is told: ${nobody}.`;
  return `The ${open.kind} report (${open.severity}) has been open since ${describeTime(open.sinceMs, object.timeZone)}.${who}`;
}

/** What is unfinished: reports, what sinks have yet to hear, and the steps of runs. `whole` leaves none out. */
export function openEnds(
  past: Past,
  sinks: readonly SinkSettings[],
  ledgerTimeline: LedgerTimeline,
  whole: boolean,
): string[] {
  const { state } = past;
  const concerns = (runId: string) => whole || ledgerTimeline.runs.has(runId);
  const owed = state.owed.filter(({ runId }) => concerns(runId));
  const unpublished = state.unpublished.filter(({ run }) => concerns(run.id));
  const reports = [...state.reports.values()].filter((open) => ledgerTimeline.concerns(open));
  return [
    ...(state.plan && concerns(state.plan.run.id) ? ['A run is copying, or was cut off. The next check ends it.'] : []),
    ...unpublished.map(({ run }) => `The manifest ${run.manifest} is still to be written.`),
    ...Object.entries(STEP_NAMES).flatMap(([step, name]) => {
      const runs = owed.filter(({ steps }) => steps.some((each) => each === step)).length;
      return runs > 0 ? `Still to be done for ${count(runs, 'run')}: ${name}.` : [];
    }),
    ...reports.map((open) => describeOpen(past, open, sinks)),
    ...sinks.flatMap((sink) => {
      const news = pending(past, sink, ledgerTimeline);
      return news.length > 0 ? `${sink.name} is still to be told: ${listSome(news, String)}.` : [];
    }),
  ];
}

export const lookNow = ({ id }: ObjectSettings): string => `To look now: landfall pull ${shellWord(id)} --dry-run`;

export function objectStanding({ object, state }: Past, nowMs: number): string[] {
  const time = (ms: number) => describeTime(ms, object.timeZone);
  if (state.entries === 0) return [`Landfall has never looked at it.${object.active ? ` ${lookNow(object)}` : ''}`];
  const held = [...state.held.values()];
  const reason = held.find((file) => file.reason === 'empty')?.reason ?? 'stale';
  const next = nextDeadline(object, state, nowMs);
  return [
    state.lastDeliveryMs === undefined
      ? 'Nothing has been pulled yet.'
      : `The last delivery is of ${time(state.lastDeliveryMs)}, and the last pull of ${time(state.lastPullMs ?? state.lastDeliveryMs)}.`,
    held.length > 0 && `Held: ${listSome(held, (file) => file.name)}. To release: ${releaseCommand(object, reason)}`,
    next && `The next deadline is ${time(next.atMs)}${next.met ? ', and its delivery has come' : ''}.`,
    isSnoozed(state, nowMs) && `It is snoozed until ${time(state.snooze?.untilMs ?? nowMs)}.`,
  ].filter((line) => typeof line === 'string');
}

/** Why a version that a check has seen is neither pulled, skipped nor held. */
export function describeUndecided({ object, state }: Past, file: FileVersion): string | undefined {
  if (isSettled(state, file) || isSameVersion(state.held.get(file.name), file)) return undefined;
  const { startFromMs = -Infinity, expectedFiles, marker, timeZone } = object;
  const version = describeVersion(file, timeZone);
  if (file.modifiedMs < startFromMs)
    return `${version} is passed over: it is older than StartFrom, ${describeTime(startFromMs, timeZone)}.`;
  const awaited = [
    expectedFiles !== undefined && count(expectedFiles, 'new file'),
    marker && `a file matching ${marker.source} that is as new as the rest`,
  ].filter(Boolean);
  const failure = state.reports.get('pull_failed') ?? state.reports.get('source_unreachable');
  if (failure) return `${version} has not landed: ${failure.message}`;
  if (file.size === 0 || state.uploads.get(file.name)?.stage === 'open')
    return `${version} waits, since its upload may not have ended.`;
  return object.mode === 'snapshot' && awaited.length > 0
    ? `${version} waits for its set to be complete, which takes ${awaited.join(', or ')}.`
    : `${version} has been seen, and is not yet pulled, skipped or held. ${lookNow(object)}`;
}

/** The last that the ledger knows of a name. */
export function fileStanding(
  { object, state }: Past,
  name: string,
  ledgerTimeline: LedgerTimeline,
): string | undefined {
  const held = state.held.get(name);
  const version = (file: FileVersion) => describeVersion(file, object.timeZone);
  if (held) return `${version(held)} is held as ${held.reason}. To release it: ${releaseCommand(object, held.reason)}`;
  const [settled, pulled, told] = [state.settled.get(name), state.pulled.get(name), ledgerTimeline.settled.get(name)];
  const last = settled ?? told?.file ?? pulled;
  if (!last) return undefined;
  const wasPulled = isSameVersion(pulled, last) || (told?.wasPulled && isSameVersion(told.file, last));
  return `${version(last)} was ${wasPulled ? 'pulled' : 'skipped as unchanged'}${settled ? '' : ', and has since left the source'}.`;
}
