import { endsRejected, upToLastGood } from '../../delivery/arrivals.js';
import { holdIn } from '../../delivery/holds.js';
import type { AgedFile } from '../../ledger/facts.js';
import type { ObjectState } from '../../ledger/state.js';
import type { CheckInput } from '../../model/checkInput.js';
import { arrivalMs, lastArrivalMs, type FileVersion } from '../../model/files.js';
import { describeSource, type ObjectSettings, type Severity } from '../../model/settings.js';
import { lastArrived } from '../../policy/decideIncremental.js';
import { countUnsettled, isComplete } from '../../policy/decideSnapshot.js';
import { withAges } from '../../policy/holds.js';
import { smallest } from '../../util/statistics.js';
import { listSome } from '../../util/text.js';
import { describeDuration } from '../../util/timeText.js';
import type { Missing } from '../diagnosis.js';
import { aheadOf, type Expectation, type Judgement } from './expectation.js';

export const judgedFiles = (input: CheckInput): FileVersion[] =>
  input.object.mode === 'snapshot' ? input.files : lastArrived(input, () => true);

/** The severity of an age, or undefined when it is not reported. */
function severityAt(object: ObjectSettings, ageMs: number): Severity | undefined {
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

export function staleFinding(
  object: ObjectSettings,
  judged: readonly FileVersion[],
  nowMs: number,
): Missing | undefined {
  const files = staleFiles(object, judged, nowMs);
  const ageMs = files.reduce((oldest, file) => Math.max(oldest, file.ageMs ?? 0), 0);
  const severity = severityAt(object, ageMs);
  const dueMs = nowMs - ageMs + object.maxAgeMs;
  return severity && { kind: 'stale', severity, message: describeStale(object, files), files, dueMs };
}

const lastGoodMs = (state: ObjectState): number | undefined =>
  endsRejected(state.arrivals) ? upToLastGood(state.arrivals).at(-1)?.atMs : state.lastDeliveryMs;

/** When the silence began, if there is nothing to judge, or the last delivery is incomplete or was rejected. */
function silentSinceMs(input: CheckInput): number | undefined {
  const { object, state, nowMs } = input;
  const incomplete = object.mode === 'snapshot' && countUnsettled(input) > 0 && !isComplete(input);
  if (!incomplete && input.files.length > 0 && !endsRejected(state.arrivals)) return undefined;
  return lastGoodMs(state) ?? state.watchedSinceMs ?? nowMs;
}

function describeAbsence({ object, state, files }: CheckInput): string {
  if (endsRejected(state.arrivals)) return 'No good delivery has come';
  if (files.length > 0) return 'The delivery is incomplete';
  if (object.script) return `The script ${object.script.name} has left no file`;
  return `No ${object.archive || object.takesLatest ? 'new ' : ''}file in ${describeSource(object)} matches ${object.filter.source}`;
}

function silentFinding(input: CheckInput): Missing | undefined {
  const { object, state, files, nowMs } = input;
  const ageMs = nowMs - (silentSinceMs(input) ?? nowMs);
  const severity = severityAt(object, ageMs);
  if (!severity) return undefined;
  const since = `${describeDuration(ageMs)} since ${lastGoodMs(state) === undefined ? 'watching began' : 'the last delivery'}`;
  const message = `${describeAbsence(input)}. It is ${since}; the limit is ${describeDuration(object.maxAgeMs)}.`;
  return { kind: 'silent', severity, message, files, dueMs: nowMs - ageMs + object.maxAgeMs };
}

function missingByAge(input: CheckInput): Judgement['missing'] {
  const { object, state, request, nowMs } = input;
  const judged = judgedFiles(input);
  // Only a listing may raise a report. One fresh file is enough to end it.
  if (!input.listed)
    return judged.length > 0 && staleFiles(object, judged, nowMs).length === 0 && !endsRejected(state.arrivals)
      ? 'none'
      : 'unknown';
  const [stale, silent] = [staleFinding(object, judged, nowMs), silentFinding(input)];
  // An incomplete set can be both, and its report keeps the kind that it began with.
  const stillStale =
    silent && judged.length > 0 && state.reports.has('stale') ? { ...silent, kind: 'stale' as const } : undefined;
  const missing = (state.reports.has('silent') ? silent : undefined) ?? stale ?? stillStale ?? silent;
  // The option raises nothing, but an open report must stop saying that the load is held.
  if (request.options.mutesMissing && missing && !state.reports.has(missing.kind)) return 'unknown';
  // An upload that has begun is not yet a delivery.
  if (input.waiting.size > 0 && missing?.kind !== 'stale' && (object.mode === 'snapshot' || judged.length === 0))
    return missing && !state.reports.has('stale') ? missing : 'unknown';
  return missing ?? 'none';
}

/** The time from which a check would measure age, according to the ledger. A snapshot is as old as its oldest file. */
export function agedSinceMs({ type, mode }: ObjectSettings, state: ObjectState): number {
  const lastMs = lastGoodMs(state) ?? state.watchedSinceMs ?? Infinity;
  if (mode === 'incremental') return lastMs;
  // The files of a script's previous run stay in `settled` until the next check.
  const files = type === 'script' ? state.pulled : state.settled;
  return Array.from(files.values(), arrivalMs).reduce((oldest, ms) => Math.min(oldest, ms), lastMs);
}

export const AGE_LIMIT: Expectation = {
  kinds: ['stale', 'silent'],
  judge: (input) => ({ missing: missingByAge(input) }),

  nextDueMs(input) {
    const { object, state, listed, nowMs } = input;
    const judged = judgedFiles(input);
    if (!listed && !state.reports.has('stale') && staleFiles(object, judged, nowMs).length > 0) return nowMs;
    // An age counts once it is strictly more than the limit.
    const nextLimitMs = (sinceMs = Infinity) =>
      Math.min(aheadOf(nowMs, sinceMs + object.maxAgeMs + 1), aheadOf(nowMs, sinceMs + object.criticalAgeMs + 1));
    const silentMs = listed ? silentSinceMs(input) : undefined;
    return Math.min(
      nextLimitMs(smallest(judged.map(arrivalMs))),
      nextLimitMs(silentMs),
      nextLimitMs(holdIn(state)?.arrivedMs),
    );
  },

  isMetBy: ({ object, nowMs }, hold) => nowMs - hold.arrivedMs <= object.maxAgeMs,

  lateness(input, { dueMs, message }, { missing }) {
    const lateMs = Math.min(lastArrivalMs(judgedFiles(input)), input.nowMs) - dueMs;
    if (lateMs < 0 || missing !== 'none') return undefined;
    return { lateMs, message: `${message} The delivery came ${describeDuration(lateMs)} late.` };
  },

  next: (object, state) => ({ atMs: agedSinceMs(object, state) + object.maxAgeMs, met: false }),

  lapse(object, state, nowMs) {
    const sinceMs = agedSinceMs(object, state);
    if (nowMs - sinceMs <= object.maxAgeMs) return undefined;
    if (!severityAt(object, nowMs - sinceMs)) return 'silenced';
    const limitMs = object.severity === 'none' ? object.criticalAgeMs : object.maxAgeMs;
    return { what: `The age limit of ${describeDuration(limitMs)} expired`, atMs: sinceMs + limitMs };
  },
};
