import { settledIn, type Deliveries, type KnownDelivery } from '../../core/delivery/delivery.js';
import { holdIn, releaseCommand } from '../../core/delivery/holds.js';
import { describeQuarantine } from '../../core/policy/reports/describeQuarantine.js';
import { expectationOf } from '../../core/freshness/expectation/choose.js';
import { describeLearned } from '../../core/calendar/learning/learnedDue.js';
import type { Entry, NoticeFact } from '../../core/ledger/facts.js';
import {
  afterNotifying,
  cursorOf,
  lastNotified,
  lastNotifiedIn,
  needsNotification,
  noticesIn,
  reminderDueMs,
} from '../../core/ledger/notificationLog.js';
import type { OpenReport } from '../../core/ledger/openReports.js';
import { isSettled, isSnoozed, type ObjectState } from '../../core/ledger/state.js';
import { isSameVersion, type FileVersion } from '../../core/model/files.js';
import { judgedBy, type ObjectSettings } from '../../core/model/settings.js';
import type { SinkSettings } from '../../core/model/sinkSettings.js';
import { currentDump } from '../../core/policy/latest.js';
import { auditsWith } from '../../core/policy/quarantine.js';
import { count, listSome, shellWord } from '../../core/util/text.js';
import { describeTime } from '../../core/util/timeText.js';
import { STEP_NAMES } from '../describeFact.js';
import type { LedgerTimeline } from '../ledgerTimeline.js';
import { describeVersion } from './timelineEntry.js';

/** An object's ledger: the state folded from all entries, and the latest entries. */
export interface LedgerHistory {
  object: ObjectSettings;
  state: ObjectState;
  entries: readonly Entry[];
}

/** The reports that a sink has not been notified of yet, computed the same way as the dispatcher does. */
function pendingNotifications(
  { object, state, entries }: LedgerHistory,
  sink: SinkSettings,
  isShown: (report: Pick<NoticeFact, 'kind' | 'sinceMs'>) => boolean,
): string[] {
  const cursor = cursorOf(state, sink, object);
  let notified = lastNotifiedIn(cursor);
  const unsent: string[] = [];
  for (const [index, { facts, atMs }] of entries.entries()) {
    const entry = state.entries - entries.length + index + 1;
    for (const fact of entry > (cursor?.entry ?? Infinity) ? noticesIn({ facts, atMs }) : []) {
      if (!needsNotification(sink, object, notified, { fact, entry, atMs })) continue;
      notified = afterNotifying(notified, { fact, entry, atMs }, 'delivered', atMs);
      if (isShown(fact)) unsent.push(`${fact.kind} ${fact.state}`);
    }
  }
  for (const open of state.reports.values()) {
    if (isShown(open) && reminderDueMs(sink, object, notified, open) === 0) unsent.push(`${open.kind} firing`);
  }
  return unsent;
}

function describeOpen({ object, state }: LedgerHistory, open: OpenReport, sinks: readonly SinkSettings[]): string {
  const notifiedSinks = sinks.filter(
    (sink) => lastNotified(lastNotifiedIn(cursorOf(state, sink, object)), open)?.severity,
  );
  const noSinkReason = sinks.length === 0 ? 'there is no sink under Alerts' : "it matches no sink's filters";
  const isDue = sinks.some((sink) => reminderDueMs(sink, object, {}, open) === 0);
  const notified = notifiedSinks.length > 0 && ` Notified: ${notifiedSinks.map((sink) => sink.name).join(', ')}.`;
  const who = notified || (isDue ? '' : ` No sink is notified: ${noSinkReason}.`);
  return `The ${open.kind} report (${open.severity}) has been open since ${describeTime(open.sinceMs, object.timeZone)}.${who}`;
}

/** Open reports, pending notifications and pending run steps: all of them, or those that a timeline shows. */
export function describeUnfinished(
  history: LedgerHistory,
  sinks: readonly SinkSettings[],
  only?: LedgerTimeline,
): string[] {
  const { state } = history;
  const showsRun = (runId: string) => only?.showsRun(runId) ?? true;
  const showsReport = (report: Pick<NoticeFact, 'kind' | 'sinceMs'>) => only?.showsReport(report) ?? true;
  const pendingRuns = state.owed.filter(({ runId }) => showsRun(runId));
  const unpublished = state.unpublished.filter(({ run }) => showsRun(run.id));
  const quarantined = auditsWith(state.audits, 'quarantined').filter(({ runId }) => showsRun(runId));
  const reports = [...state.reports.values()].filter(showsReport);
  return [
    ...(state.plan && showsRun(state.plan.run.id)
      ? ['A run is copying, or was interrupted. The next check will end it.']
      : []),
    ...unpublished.map(({ run }) => `The manifest ${run.manifest} has not been written yet.`),
    ...Object.entries(STEP_NAMES).flatMap(([step, name]) => {
      const runs = pendingRuns.filter(({ steps }) => steps.some((each) => each === step)).length;
      return runs > 0 ? `Pending for ${count(runs, 'run')}: ${name}.` : [];
    }),
    ...(quarantined.length > 0 ? [describeQuarantine(history.object, quarantined)] : []),
    ...reports.map((open) => describeOpen(history, open, sinks)),
    ...sinks.flatMap((sink) => {
      const unsent = pendingNotifications(history, sink, showsReport);
      return unsent.length > 0 ? `${sink.name} has not been notified yet of: ${listSome(unsent, String)}.` : [];
    }),
  ];
}

export const checkNowHint = ({ id }: ObjectSettings): string =>
  `To check now: landfall pull ${shellWord(id)} --dry-run`;

export function describeObjectState({ object, state }: LedgerHistory, nowMs: number): string[] {
  const time = (ms: number) => describeTime(ms, object.timeZone);
  if (state.entries === 0) return [`Landfall has never checked it.${object.active ? ` ${checkNowHint(object)}` : ''}`];
  const hold = holdIn(state);
  const by = judgedBy(object);
  const next = expectationOf(object).next(object, state, nowMs);
  const isAhead = next.atMs > nowMs && next.atMs < Infinity;
  return [
    state.lastDeliveryMs === undefined
      ? 'Nothing has been pulled yet.'
      : `The last delivery was at ${time(state.lastDeliveryMs)}, and the last pull was at ${time(state.lastPullMs ?? state.lastDeliveryMs)}.`,
    hold && `Held: ${listSome(hold.files, (file) => file.name)}. To release: ${releaseCommand(object)}`,
    state.waiting?.message,
    by === 'learned' && describeLearned(object, state),
    by === 'learned' && isAhead && `The next delivery is expected by ${time(next.atMs)}.`,
    by === 'deadlines' &&
      isAhead &&
      `The next deadline is ${time(next.atMs)}${next.met ? ', and its delivery has arrived' : ''}.`,
    isSnoozed(state, nowMs) && `It is snoozed until ${time(state.snooze?.untilMs ?? nowMs)}.`,
  ].filter((line) => typeof line === 'string');
}

/** Why a version that a check has seen is neither pulled, skipped nor held. */
export function describeUndecided({ object, state }: LedgerHistory, file: FileVersion): string | undefined {
  if (isSettled(state, file) || isSameVersion(state.held.get(file.name), file)) return undefined;
  const { startFromMs = -Infinity, expectedFiles, marker, timeZone } = object;
  const version = describeVersion(file, timeZone);
  if (file.modifiedMs < startFromMs)
    return `${version} is ignored because it is older than StartFrom, ${describeTime(startFromMs, timeZone)}.`;
  const awaited = [
    expectedFiles !== undefined && count(expectedFiles, 'new file'),
    marker && `a file matching ${marker.source} that is as new as the rest`,
  ].filter(Boolean);
  const failure = state.reports.get('pull_failed') ?? state.reports.get('source_unreachable');
  if (file.isOffline) return `${version} is in the Archive tier, and is pulled once it is rehydrated.`;
  if (failure) return `${version} has not landed: ${failure.message}`;
  if (file.size === 0 || file.mayGrow || state.uploads.get(file.name)?.stage === 'open')
    return `${version} is waiting, because its upload may not have finished.`;
  return object.mode === 'snapshot' && awaited.length > 0
    ? `${version} is waiting for its set to be complete, which needs ${awaited.join(', or ')}.`
    : `${version} has been seen, and is not yet pulled, skipped or held. ${checkNowHint(object)}`;
}

/** For each name, the last version that was pulled or skipped, and its delivery. The state drops a file that has gone. */
export const lastDeliveries = (log: Deliveries): Map<string, { file: FileVersion; delivery: KnownDelivery }> =>
  new Map(settledIn(log).flatMap((delivery) => delivery.files.map((file) => [file.name, { file, delivery }])));

/** The latest state that the ledger has for a file name. `log` has the deliveries of the period that was read. */
export function describeFileState({ object, state }: LedgerHistory, name: string, log: Deliveries): string | undefined {
  const held = state.held.get(name);
  const version = (file: FileVersion) => describeVersion(file, object.timeZone);
  if (held) return `${version(held)} is held as ${held.reason}. To release it: ${releaseCommand(object)}`;
  const [settled, pulled, inPeriod] = [state.settled.get(name), state.pulled.get(name), lastDeliveries(log).get(name)];
  const last = settled ?? inPeriod?.file ?? pulled;
  if (!last) return undefined;
  const delivery = isSameVersion(inPeriod?.file, last) ? inPeriod?.delivery : undefined;
  const wasPulled = isSameVersion(pulled, last) || (delivery?.runs.length ?? 0) > 0;
  const isOutdated = object.takesLatest && !currentDump(state).some((file) => file.name === name);
  const outcome = wasPulled
    ? 'was pulled'
    : isOutdated
      ? 'is older in SourceOrder than the last delivery'
      : 'was skipped as unchanged';
  const rows = delivery?.rows === undefined ? '' : `, with ${count(delivery.rows, 'row')}`;
  const fate = delivery && wasPulled ? ` Its delivery ${delivery.id} is ${delivery.state}${rows}.` : '';
  return `${version(last)} ${outcome}${settled ? '' : ', and is no longer in the source'}.${fate}`;
}
