import { settledIn } from '../delivery/delivery.js';
import { describeHold, holdIn } from '../delivery/holds.js';
import { MISSING_KINDS, type Cause, type Finding } from '../ledger/facts.js';
import { isSettled } from '../ledger/state.js';
import type { CheckInput } from '../model/checkInput.js';
import { arrivalMs, lastArrivalMs, namesOf, type FileVersion } from '../model/files.js';
import { describeSource } from '../model/settings.js';
import { countUnsettled, describeIncomplete, isComplete, newParts } from '../policy/decideSnapshot.js';
import { isRefusedAsEmpty } from '../policy/holds.js';
import { FILES_IN_REPORT } from '../policy/quarantine.js';
import { finalName } from '../policy/select.js';
import { listSome, stableHash } from '../util/text.js';
import { DAY_MS } from '../util/time.js';
import { describeTime } from '../util/timeText.js';
import { partsBehind } from './inSource.js';
import { nearMisses } from './nearMiss.js';

/** The finding of a missing delivery. */
export interface Missing extends Finding {
  kind: (typeof MISSING_KINDS)[number];
  dueMs: number;
}

/** A reason why it may be missing, and the files that show it. */
interface Sign {
  cause: Cause;
  text: string;
  names: string[];
}

/** There is none without files. */
const signOf = (cause: Cause, names: string[], text: string): Sign[] =>
  names.length > 0 ? [{ cause, text, names }] : [];

const areBehind = (names: string[]): Sign[] =>
  signOf('partial_delivery', names, `${listSome(names, String)} ${names.length === 1 ? 'is' : 'are'} behind`);

/** What is missing from a snapshot that has arrived in part. */
function partialSigns(input: CheckInput, report: Missing, sinceMs: number): Sign[] {
  const { object, state, files } = input;
  const newestMs = lastArrivalMs(files);
  const hasNewFiles = countUnsettled(input) > 0;
  if (object.mode !== 'snapshot' || (hasNewFiles && report.kind === 'overdue' && newestMs < sinceMs)) return [];
  if (hasNewFiles && !isComplete(input)) {
    const arrived = new Set(namesOf(newParts(input)));
    const behind = [...state.pulled.keys()].filter((name) => !arrived.has(name));
    return [{ cause: 'partial_delivery', text: describeIncomplete(input), names: [] }, ...areBehind(behind)];
  }
  if (report.kind === 'overdue') {
    const isNew = hasNewFiles || newestMs > Math.max(state.arrivals.recent.at(-1)?.atMs ?? 0, sinceMs);
    return areBehind(isNew ? namesOf(partsBehind(input)) : []);
  }
  // The parts of one delivery turn stale one by one, and that makes none of them late.
  const isKnownWhole = !hasNewFiles && (object.expectedFiles !== undefined || object.marker !== undefined);
  const togetherMs = isKnownWhole ? object.maxAgeMs : Math.min(object.windowMaxMs, object.maxAgeMs / 2);
  return areBehind(
    namesOf(report.files.filter((file) => file.ageMs !== undefined && newestMs - arrivalMs(file) > togetherMs)),
  );
}

/** Files from before this moment belong to an earlier delivery, and explain nothing. */
export function recentSinceMs({ object, state, nowMs }: CheckInput, { dueMs = nowMs }: { dueMs?: number }): number {
  const { arrivals, watchedSinceMs = nowMs } = state;
  const deliveredMs = (arrivals.recent.at(-1)?.atMs ?? -Infinity) + object.quietMs;
  const periodMs = object.schedule
    ? object.schedule.atOrBefore(dueMs - 1)
    : watchedSinceMs - Math.max(object.maxAgeMs, DAY_MS);
  return Math.max(deliveredMs, periodMs ?? 0);
}

function unfinishedSigns(input: CheckInput, sinceMs: number): Sign[] {
  const { object, state, files, temporaries, waiting } = input;
  const modifiedMs = new Map(files.map((file) => [file.name, file.modifiedMs]));
  const isUnrenamed = ({ name, modifiedMs: ms }: FileVersion) =>
    (ms >= sinceMs || waiting.has(finalName(object, name))) &&
    ms > (modifiedMs.get(finalName(object, name)) ?? -Infinity);
  const unrenamed = temporaries.filter(isUnrenamed);
  const newestMs = lastArrivalMs(files);
  const renaming = new Set(unrenamed.map(({ name }) => finalName(object, name)));
  const isEmpty = (file: FileVersion) =>
    isRefusedAsEmpty(input, file) &&
    !isSettled(state, file) &&
    (object.mode === 'snapshot' ? newestMs : arrivalMs(file)) >= sinceMs;
  const unwritten = files.filter((file) => isEmpty(file) || (waiting.has(file.name) && !renaming.has(file.name)));
  const faults = [
    ...unrenamed.map(({ name }) => `${name} has not been renamed`),
    ...unwritten.map((file) => `${file.name} ${isEmpty(file) ? 'is empty' : 'is still being written'}`),
  ];
  return signOf('upload_unfinished', namesOf([...unrenamed, ...unwritten]), listSome(faults, String));
}

function rejectionSigns({ object, state: { arrivals, deliveries } }: CheckInput, sinceMs: number): Sign[] {
  const last = arrivals.recent.at(-1);
  if (last?.standing !== 0 || last.atMs + object.quietMs < sinceMs) return [];
  const names = settledIn(deliveries).flatMap(({ arrivedMs, files }) =>
    arrivedMs >= last.firstMs ? namesOf(files) : [],
  );
  return [
    { cause: 'rejected', text: `the delivery of ${describeTime(last.atMs, object.timeZone)} was rejected`, names },
  ];
}

function signsSince(input: CheckInput, report: Missing, nearby: readonly FileVersion[], sinceMs: number): Sign[] {
  const recent = nearby.filter((file) => file.modifiedMs >= sinceMs);
  const misses = nearMisses(input.object, recent).sort((a, b) => b.file.modifiedMs - a.file.modifiedMs);
  const faults = listSome(misses, ({ file, wrong }) => `${file.name} has the wrong ${wrong.join(' and ')}`);
  return [
    ...unfinishedSigns(input, sinceMs),
    ...partialSigns(input, report, sinceMs),
    ...signOf('near_miss', namesOf(misses.map(({ file }) => file)), faults),
    ...rejectionSigns(input, sinceMs),
  ];
}

const describeSigns = (signs: readonly Sign[]) => signs.map(({ text }) => text).join('; ');

/**
 * Adds the present cause to a report. `nearby` are the files in and under the object's folder that no other object
 * takes. Of several missed deadlines, the cause is that of the last.
 */
export function diagnosed(input: CheckInput, { kind, ...report }: Missing, nearby: readonly FileVersion[]): Finding {
  const { object, state, nowMs } = input;
  const firstMs = recentSinceMs(input, report);
  const lastMs = recentSinceMs(input, { dueMs: object.schedule?.atOrBefore(nowMs) });
  const since = (ms: number) => signsSince(input, { kind, ...report }, nearby, ms);
  const signs = since(Math.max(firstMs, lastMs));
  const cause = signs[0]?.cause ?? 'nothing_delivered';
  const earlier = signs.length === 0 && lastMs > firstMs ? since(firstMs) : [];
  const before = earlier.length > 0 ? ` for the last deadline; before that, ${describeSigns(earlier)}` : '';
  const what = describeSigns(signs) || `nothing new has come to ${describeSource(object)}${before}`;
  const hold = holdIn(state);
  const diagnosis = `Cause: ${cause} (${what}).${hold ? ` ${describeHold(object, hold)}` : ''}`;
  const message = `${report.message} ${diagnosis}`;
  const names = [...[...signs, ...earlier].flatMap((sign) => sign.names), ...(hold?.causes ?? [])].slice(
    0,
    FILES_IN_REPORT,
  );
  const delivery = hold && state.deliveries.heldIds.at(-1);
  // An age changes at every check.
  const details = stableHash(kind === 'overdue' ? message : diagnosis);
  return { ...report, message, cause, hold: hold?.reason, names, delivery, details };
}
