import type { Cause, Fact, ReportFact } from '../ledger/facts.js';
import { isSettled } from '../ledger/state.js';
import type { CheckInput } from '../model/checkInput.js';
import { newestOf, type FileVersion } from '../model/files.js';
import { describeSource } from '../model/settings.js';
import { countUnsettled, isComplete } from '../policy/decideSnapshot.js';
import { isRefusedAsEmpty } from '../policy/holds.js';
import { finalName } from '../policy/select.js';
import { listSome } from '../util/text.js';
import { DAY_MS } from '../util/time.js';
import { leftOver } from './arrivals.js';
import { describeIncomplete, releaseAdvice } from './freshness.js';
import { nearMisses } from './nearMiss.js';

export const needsDiagnosis = (fact: Fact): fact is ReportFact =>
  fact.type === 'report' && fact.state === 'firing' && ['stale', 'silent', 'overdue'].includes(fact.kind);

const namesOf = (files: readonly FileVersion[]): string[] => files.map((file) => file.name);

const areBehind = (names: readonly string[]): string =>
  `${listSome(names, String)} ${names.length === 1 ? 'is' : 'are'} behind`;

/** What is missing from a snapshot that has arrived in part. */
function describePartial(input: CheckInput, report: ReportFact): string | undefined {
  const { object, state, files } = input;
  if (object.mode !== 'snapshot') return undefined;
  const hasNewFiles = countUnsettled(input) > 0;
  if (hasNewFiles && !isComplete(input)) {
    const arrived = new Set(namesOf(files.filter((file) => !isSettled(state, file))));
    const behind = [...state.pulled.keys()].filter((name) => !arrived.has(name));
    return describeIncomplete(input) + (behind.length > 0 ? `; ${areBehind(behind)}` : '');
  }
  if (report.kind === 'overdue')
    return hasNewFiles && leftOver(input).length > 0 ? areBehind(namesOf(leftOver(input))) : undefined;
  // The parts of one delivery turn stale one by one, and that makes none of them late.
  const isKnownWhole = !hasNewFiles && (object.expectedFiles !== undefined || object.marker !== undefined);
  const togetherMs = isKnownWhole ? object.maxAgeMs : Math.min(object.windowMaxMs, object.maxAgeMs / 2);
  const newestMs = newestOf(files)?.modifiedMs ?? 0;
  const behind = report.files.filter((file) => file.ageMs !== undefined && newestMs - file.modifiedMs > togetherMs);
  return behind.length > 0 ? areBehind(namesOf(behind)) : undefined;
}

/** Files from before this moment belong to an earlier delivery, and explain nothing. */
export function recentSinceMs({ object, state, nowMs }: CheckInput, report: ReportFact): number {
  const { lastDeliveryMs, watchedSinceMs = nowMs } = state;
  const deliveredMs = lastDeliveryMs === undefined ? 0 : lastDeliveryMs + object.quietMs;
  const periodMs =
    report.kind === 'overdue'
      ? object.schedule?.atOrBefore((report.dueMs ?? nowMs) - 1)
      : watchedSinceMs - Math.max(object.maxAgeMs, DAY_MS);
  return Math.max(deliveredMs, periodMs ?? 0);
}

function describeUnfinished(input: CheckInput, sinceMs: number): string | undefined {
  const { object, files, temporaries, waiting } = input;
  const modifiedMs = new Map(files.map((file) => [file.name, file.modifiedMs]));
  const isUnrenamed = ({ name, modifiedMs: ms }: FileVersion) =>
    (ms >= sinceMs || waiting.has(finalName(object, name))) &&
    ms > (modifiedMs.get(finalName(object, name)) ?? -Infinity);
  const unrenamed = temporaries.filter(isUnrenamed);
  const renaming = new Set(unrenamed.map(({ name }) => finalName(object, name)));
  const signs = [
    ...unrenamed.map(({ name }) => `${name} has not been renamed`),
    ...files.flatMap((file) => {
      if (isRefusedAsEmpty(input, file) && (object.mode === 'snapshot' || file.modifiedMs >= sinceMs))
        return `${file.name} is empty`;
      return waiting.has(file.name) && !renaming.has(file.name) ? `${file.name} is still being written` : [];
    }),
  ];
  return signs.length > 0 ? listSome(signs, String) : undefined;
}

function describeNearMisses({ object }: CheckInput, recent: readonly FileVersion[]): string | undefined {
  const misses = nearMisses(object, recent).sort((a, b) => b.file.modifiedMs - a.file.modifiedMs);
  if (misses.length === 0) return undefined;
  return listSome(misses, ({ file, wrong }) => `${file.name} has the wrong ${wrong.join(' and ')}`);
}

/** Adds the cause to a report. `nearby` are the files in and under the object's folder that no other object takes. */
export function diagnosed(input: CheckInput, report: ReportFact, nearby: readonly FileVersion[]): ReportFact {
  const sinceMs = recentSinceMs(input, report);
  const recent = nearby.filter((file) => file.modifiedMs >= sinceMs);
  const signs: [Cause, string | undefined][] = [
    ['upload_unfinished', describeUnfinished(input, sinceMs)],
    ['partial_delivery', describePartial(input, report)],
    ['near_miss', describeNearMisses(input, recent)],
  ];
  const found = signs.filter(([, sign]) => sign !== undefined);
  const cause = found[0]?.[0] ?? 'nothing_delivered';
  const why = found.map(([, sign]) => sign).join('; ') || `nothing new has come to ${describeSource(input.object)}`;
  const advice = report.kind === 'stale' ? releaseAdvice(input) : '';
  return { ...report, cause, message: `${report.message} Cause: ${cause} (${why}).${advice}` };
}
