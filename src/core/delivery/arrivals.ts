import { dateInName } from '../calendar/nameDate.js';
import type { Ruling } from '../ledger/audits.js';
import { arrivalMs, type FileVersion } from '../model/files.js';
import { countBefore } from '../util/collections.js';
import { largest, smallest, sum } from '../util/statistics.js';
import { stableHash } from '../util/text.js';
import { DAY_MS, MINUTE_MS, WEEK_MS } from '../util/time.js';
import type { Delivery } from './delivery.js';

/** Deliveries that came together, as the rhythm and the usual size are learned from them. */
export interface Arrival {
  firstMs: number;
  atMs: number;
  /** How many of its deliveries are not rejected. */
  standing: number;
  /** The size of a snapshot, or of an incremental object's smallest and largest file. Unset if it is not known. */
  bytes?: readonly [least: number, most: number];
  /** A hash of the files' MD5s. */
  digest?: number;
  /** It repeats a recent delivery: certainly, or as far as its size shows. */
  same?: 'bytes' | 'size';
  /** The latest date in the names of its new files. */
  dateMs?: number;
  /** An `overdue` report was open when it came. */
  wasOverdue?: true;
  ruling?: Ruling;
}

/** It reaches much further back than the deliveries in an object's state. Its size is bounded too. */
export interface ArrivalLog {
  /** Oldest first. */
  recent: Arrival[];
  /** The rhythm is learned from this many of them, so that it is the same in every process and seldom recomputed. */
  learnedFrom: number;
  /** The time of the last of those, when that was decided. */
  learnedMs: number;
  /** The deliveries in the arrivals that have been dropped. */
  forgotten: number;
}

export const emptyArrivalLog = (): ArrivalLog => ({ recent: [], learnedFrom: 0, learnedMs: 0, forgotten: 0 });

/** Deliveries that follow each other this closely are one arrival. */
export const TOGETHER_MS = 10 * MINUTE_MS;

const KEPT = 200;
/** A frequent supplier's arrivals are kept for longer than a month, to include a month end. */
const KEPT_MS = 36 * DAY_MS;
/** Past this many, deliveries that come together share a record even if they were pulled apart, which bounds the log. */
const KEPT_APART = 64;
const COMPARED = 8;
const SHORT_HISTORY = 16;

/** Groups deliveries by their arrival, oldest first. */
export function together<Each extends { arrivedMs: number }>(deliveries: readonly Each[]): Each[][] {
  const groups: Each[][] = [];
  for (const delivery of deliveries.toSorted((a, b) => a.arrivedMs - b.arrivedMs)) {
    const group = groups.at(-1);
    if (group?.[0] && delivery.arrivedMs - group[0].arrivedMs <= TOGETHER_MS) group.push(delivery);
    else groups.push([delivery]);
  }
  return groups;
}

function digestOf(files: readonly FileVersion[]): number | undefined {
  let digest = 0;
  for (const { md5 } of files) {
    if (md5 === undefined) return undefined;
    digest = (digest + stableHash(md5)) | 0;
  }
  return digest;
}

function sameAs(recent: readonly Arrival[], { digest, bytes }: Arrival): Arrival['same'] {
  const last = recent.at(-1);
  if (digest !== undefined && last?.digest !== undefined)
    return recent.slice(-COMPARED).some((each) => each.digest === digest) ? 'bytes' : undefined;
  return bytes && bytes[0] === last?.bytes?.[0] && bytes[1] === last.bytes[1] ? 'size' : undefined;
}

function relearnIfDue(log: ArrivalLog, { atMs, wasOverdue }: Arrival): void {
  const { recent } = log;
  const isYoung = atMs - (recent[0]?.atMs ?? atMs) < 4 * WEEK_MS;
  const everyMs = recent.length <= SHORT_HISTORY ? 0 : isYoung ? DAY_MS : 2 * WEEK_MS;
  if (!wasOverdue && atMs - log.learnedMs < everyMs) return;
  const expired = countBefore(recent, (each) => each.atMs < atMs - KEPT_MS);
  for (const { standing } of recent.splice(0, Math.min(expired, recent.length - KEPT))) log.forgotten += standing;
  log.learnedFrom = recent.length;
  log.learnedMs = atMs;
}

function add(log: ArrivalLog, arrival: Arrival): void {
  const { recent } = log;
  const last = recent.at(-1);
  const isPastLearned = recent.length > Math.max(KEPT_APART, log.learnedFrom);
  arrival.same ??= sameAs(recent, arrival);
  if (last && isPastLearned && arrival.atMs - last.firstMs <= TOGETHER_MS) {
    recent.pop();
    arrival.firstMs = Math.min(arrival.firstMs, last.firstMs);
    arrival.standing += last.standing;
    arrival.same &&= last.same;
  }
  recent.push(arrival);
  relearnIfDue(log, arrival);
}

function arrivalOf(group: readonly Delivery[], last: Arrival | undefined): Arrival {
  const skip = group[0]?.skip;
  const same = skip && (skip.basis === 'size' ? 'size' : 'bytes');
  const files = group.flatMap((delivery) => delivery.files);
  const firstMs = smallest(group.map((delivery) => delivery.firstMs));
  const sizes = group.map((delivery) => sum(delivery.files.map(({ size }) => size ?? NaN)));
  const dateMs = largest(files.map((file) => (arrivalMs(file) >= firstMs && dateInName(file.name, false)) || 0));
  const digest = digestOf(files) ?? (same && last?.digest);
  const arrival: Arrival = { firstMs, atMs: group.at(-1)?.arrivedMs ?? firstMs, standing: group.length, digest, same };
  if (!sizes.some(Number.isNaN)) arrival.bytes = [smallest(sizes), largest(sizes)];
  if (dateMs > 0) arrival.dateMs = dateMs;
  return arrival;
}

/** Takes the new deliveries of one pull or skip. */
export function addArrivals(log: ArrivalLog, deliveries: readonly Delivery[], wasOverdue: boolean): void {
  for (const group of together(deliveries)) {
    const last = log.recent.at(-1);
    const arrival = arrivalOf(group, last);
    if (last && arrival.atMs < last.atMs) continue;
    if (wasOverdue) arrival.wasOverdue = true;
    for (const delivery of group) delivery.isInArrival = true;
    add(log, arrival);
  }
}

/** The arrival of what came at this time. */
export function arrivalAt<Each extends Arrival>({ recent }: { recent: readonly Each[] }, ms: number): Each | undefined {
  const found = recent[countBefore(recent, ({ firstMs }) => firstMs <= ms) - 1];
  return found && ms <= found.atMs ? found : undefined;
}

export const endsRejected = ({ recent }: { recent: readonly Arrival[] }): boolean => recent.at(-1)?.standing === 0;

/** The arrivals without the rejected ones at their end, which the supplier has still to make good. */
export function upToLastGood(log: { recent: readonly Arrival[] }): readonly Arrival[] {
  const { recent } = log;
  return endsRejected(log) ? recent.slice(0, recent.findLastIndex(({ standing }) => standing > 0) + 1) : recent;
}

/** Whether the last arrival repeats an earlier one, although most have new content. It is then probably a re-send. */
export function endsInResend(recent: readonly Arrival[]): boolean {
  if (!recent.at(-1)?.same) return false;
  const earlier = recent.slice(-COMPARED - 1, -1);
  return earlier.filter(({ same }) => !same).length >= Math.max(2, 0.75 * earlier.length);
}

/** Leaves out the arrivals that follow another within `gapMs`, and extends that one to their time. */
export function joined(
  arrivals: readonly Pick<Arrival, 'firstMs' | 'atMs'>[],
  gapMs: number,
): { firstMs: number; atMs: number; lastMs: number }[] {
  const bursts: ReturnType<typeof joined> = [];
  for (const { firstMs, atMs } of arrivals) {
    const burst = bursts.at(-1);
    if (burst && firstMs - burst.lastMs <= gapMs) burst.lastMs = atMs;
    else bursts.push({ firstMs, atMs, lastMs: atMs });
  }
  return bursts;
}
