import type { AgedFile, Finding } from '../ledger/facts.js';
import type { CheckInput } from '../model/checkInput.js';
import type { FileVersion } from '../model/files.js';
import { describeSource, type ObjectSettings, type Severity } from '../model/settings.js';
import { lastArrived } from '../policy/decideIncremental.js';
import { countUnsettled, forcedLoadDueMs, isComplete } from '../policy/decideSnapshot.js';
import { releaseCommand, withAges } from '../policy/holds.js';
import { matchesMany } from '../util/pattern.js';
import { count, listSome } from '../util/text.js';
import { describeDuration } from '../util/timeText.js';
import { unjudgedDeadlineMs } from './deadlines.js';
import { overdueCriticalMs } from './overdue.js';
import { eventsMissingMs } from './unannounced.js';

export function judgedFiles(input: CheckInput): FileVersion[] {
  const { object, files, nowMs } = input;
  // A time far ahead is a wrong clock, and would hide every silence until it came.
  return object.mode === 'snapshot' ? files : lastArrived(input, (file) => file.modifiedMs <= nowMs + object.settleMs);
}

/** The severity of an age, or undefined when it is not reported. */
export function severityAt(object: ObjectSettings, ageMs: number): Severity | undefined {
  if (ageMs <= object.maxAgeMs) return undefined;
  if (ageMs > object.criticalAgeMs) return 'critical';
  return object.severity === 'none' ? undefined : object.severity;
}

export const staleFiles = (object: ObjectSettings, judged: readonly FileVersion[], nowMs: number): AgedFile[] =>
  withAges(object, judged, nowMs).filter((file) => file.ageMs !== undefined);

export function describeStale(object: ObjectSettings, stale: readonly AgedFile[]): string {
  const ages = listSome(stale, (file) => `${file.name} is ${describeDuration(file.ageMs ?? 0)} old`);
  return `${ages}; the limit is ${describeDuration(object.maxAgeMs)}.`;
}

export function staleFinding(object: ObjectSettings, judged: readonly FileVersion[], nowMs: number): Finding | null {
  const files = staleFiles(object, judged, nowMs);
  const ageMs = files.reduce((oldest, file) => Math.max(oldest, file.ageMs ?? 0), 0);
  const severity = severityAt(object, ageMs);
  return severity
    ? { severity, message: describeStale(object, files), files, dueMs: nowMs - ageMs + object.maxAgeMs }
    : null;
}

/** An open `stale` report replaces `held`, also for a hold that comes after it fired. */
export function releaseAdvice({ object, state, files }: CheckInput): string {
  const command = releaseCommand(object, 'stale');
  if ([...state.held.values()].some((file) => file.reason === 'stale'))
    return ` The load is held; to release it: ${command}`;
  const isSet = object.mode === 'snapshot' && (files.length > 1 || matchesMany(object.filter));
  const canBeHeld = isSet && object.onViolation === 'stop' && object.type !== 'script';
  return canBeHeld ? ` A delivery that leaves a stale file behind is held; to release it: ${command}` : '';
}

export function describeIncomplete(input: CheckInput): string {
  const { expectedFiles, marker } = input.object;
  const lacks = [
    expectedFiles !== undefined && `${countUnsettled(input)} of ${count(expectedFiles, 'file')} have arrived`,
    marker && `no file matching ${marker.source} is as new as the files`,
  ];
  return lacks.filter(Boolean).join(', and ');
}

/** When the silence began, if there is nothing to judge or the snapshot is still incomplete. */
function silentSinceMs(input: CheckInput): number | undefined {
  const { object, state, nowMs } = input;
  const incomplete = object.mode === 'snapshot' && countUnsettled(input) > 0 && !isComplete(input);
  if (!incomplete && input.files.length > 0) return undefined;
  return state.lastDeliveryMs ?? state.watchedSinceMs ?? nowMs;
}

function describeAbsence(object: ObjectSettings): string {
  if (object.script) return `The script ${object.script.name} has left no file`;
  return `No ${object.archive ? 'new ' : ''}file in ${describeSource(object)} matches ${object.filter.source}`;
}

export function silentFinding(input: CheckInput): Finding | null {
  const { object, state, files, nowMs } = input;
  const ageMs = nowMs - (silentSinceMs(input) ?? nowMs);
  const severity = severityAt(object, ageMs);
  if (!severity) return null;
  const since = `${describeDuration(ageMs)} since ${state.lastDeliveryMs === undefined ? 'watching began' : 'the last delivery'}`;
  const what = files.length === 0 ? describeAbsence(object) : 'The delivery is incomplete';
  const message = `${what}. It is ${since}; the limit is ${describeDuration(object.maxAgeMs)}.`;
  return { severity, message, files, dueMs: nowMs - ageMs + object.maxAgeMs };
}

/** The next moment at which the passing of time alone could change what a check says. */
export function nextDueMs(input: CheckInput): number {
  const { object, state, nowMs } = input;
  const ahead = (ms = Infinity) => (ms > nowMs ? ms : Infinity);
  // An age counts once it is strictly more than the limit.
  const nextLimitMs = (sinceMs = Infinity) =>
    Math.min(ahead(sinceMs + object.maxAgeMs + 1), ahead(sinceMs + object.criticalAgeMs + 1));
  const oldestMs = () => judgedFiles(input).reduce((oldest, file) => Math.min(oldest, file.modifiedMs), Infinity);
  let nextMs = Math.min(
    unjudgedDeadlineMs(object, state),
    object.schedule
      ? ahead(overdueCriticalMs(object, state.deadlines?.missed))
      : Math.min(nextLimitMs(oldestMs()), nextLimitMs(input.listed ? silentSinceMs(input) : undefined)),
    ahead(forcedLoadDueMs(input)),
    ahead(eventsMissingMs(object, state)),
    ahead(state.snooze?.untilMs),
    ahead(object.runSchedule?.after(nowMs)),
  );
  for (const untilMs of input.waiting.values()) nextMs = Math.min(nextMs, ahead(untilMs));
  return nextMs;
}
