import type { Arrival } from '../../delivery/arrivals.js';
import type { ObjectSettings } from '../../model/settings.js';
import { countBefore } from '../../util/collections.js';
import { ascending, largest, median, smallest } from '../../util/statistics.js';
import { describeBytes } from '../../util/text.js';
import { DAY_MS, dayOf, HOUR_MS, WEEK_MS, weekdayOf } from '../../util/time.js';
import { localMs, zoneOffsetMs } from '../../util/wallClock.js';
import { isAroundHoliday, usualGapMs } from './repeats.js';

type Range = readonly [least: number, most: number];

export interface Oddity {
  cause: 'larger' | 'smaller' | 'repeated';
  clause: string;
}

const ODD = 10;
/** Sizes within this factor of each other are alike. */
const ALIKE = 3;
const WEEKS = Array.from({ length: 12 }, (_, index) => index + 1);
const RECENT = 14;
/** A size that has come unforeseen this often is the supplier's way. */
const SWINGS = 3;

/** The factor by which the sizes are outside the range, or 1. */
const factorOutside = ([least, most]: Range, [low, high]: Range): number =>
  Math.max((low + 1) / (least + 1), (most + 1) / (high + 1), 1);

const rangesOf = (deliveries: readonly Arrival[]): Range[] => deliveries.flatMap(({ bytes }) => (bytes ? [bytes] : []));

function combined(ranges: readonly Range[], low: typeof median, high: typeof median): Range | undefined {
  return ranges.length > 0 ? [low(ranges.map(([least]) => least)), high(ranges.map(([, most]) => most))] : undefined;
}

/** The sizes of an object's earlier deliveries, by when they came. */
class Sizes {
  readonly gapMs: number;

  constructor(
    private readonly object: ObjectSettings,
    private readonly history: readonly Arrival[],
  ) {
    this.gapMs = usualGapMs(history);
  }

  between(fromMs: number, toMs: number): Arrival[] {
    const indexOf = (ms: number) => countBefore(this.history, ({ atMs }) => atMs < ms);
    return this.history.slice(indexOf(fromMs), indexOf(toMs));
  }

  /** The delivery for the same time, some weeks before. One at `ms` may be late for its time, but hardly early. */
  weeksBefore(ms: number, weeks: number, widerMs = 0): Range | undefined {
    if (this.gapMs > 10 * DAY_MS) return undefined;
    const { timeZone } = this.object;
    const thenMs = localMs(ms, timeZone) - weeks * WEEK_MS - zoneOffsetMs(ms - weeks * WEEK_MS, timeZone);
    const periodMs = Math.min(Math.max(this.gapMs, HOUR_MS), WEEK_MS);
    const found = this.between(thenMs - 0.85 * periodMs - widerMs, thenMs + periodMs / 4 + widerMs);
    return combined(rangesOf(found), smallest, largest);
  }

  /** To the nearest last day of a month: negative once that has passed. */
  private daysToMonthEnd(ms: number): number {
    const date = new Date(localMs(ms, this.object.timeZone));
    const month = date.getUTCMonth() + (date.getUTCDate() > 15 ? 1 : 0);
    return dayOf(Date.UTC(date.getUTCFullYear(), month, 0)) - dayOf(date.getTime());
  }

  /** The last three days of a month and the first three, which hold its last and first working day. */
  private isMonthEnd(ms: number): boolean {
    return Math.abs(this.daysToMonthEnd(ms) + 0.5) < 3;
  }

  /** The factor from which a size is odd: a little under ten if sizes vary, and more if they vary a lot. */
  oddFactor(): number {
    // Peaks at the turn of a month are no noise.
    const isPlain = ({ atMs }: Arrival) => !this.isMonthEnd(atMs) && !this.isMonthEnd(atMs - WEEK_MS);
    const latest = this.history.slice(-5 * RECENT);
    const plain = this.gapMs < WEEK_MS ? latest.filter(isPlain) : latest;
    const recent = plain.length >= RECENT ? plain : latest;
    const factorsTo = (other: (each: Arrival, index: number) => Range | undefined) =>
      recent.flatMap((each, index) => {
        const range = other(each, index);
        return each.bytes && range ? factorOutside(each.bytes, range) : [];
      });
    const weekly = factorsTo(({ atMs }) => this.weeksBefore(atMs, 1));
    const factors = ascending(weekly.length >= 5 ? weekly : factorsTo((_, index) => recent[index - 1]?.bytes));
    const noise = factors.at(-1 - Math.max(Math.floor(factors.length / 5), 2)) ?? 1;
    return Math.max(ODD / Math.min(noise, 1.5), noise ** 2.5);
  }

  /** Whether earlier deliveries show that a size is normal at `ms`, although it is not the usual one. */
  hasPrecedent(ms: number, bytes: Range, usual: Range, isLarge: boolean): boolean {
    const isAlike = (range: Range | undefined) => range !== undefined && factorOutside(bytes, range) <= ALIKE;
    const approved = this.history.slice(-5 * RECENT).filter(({ ruling }) => ruling === 'approved');
    if (rangesOf(approved).some(isAlike)) return true;

    const swings = this.history.filter(({ atMs, bytes: own, ruling }, index) => {
      if (!own || !isAlike(own) || ruling === 'rejected' || (isLarge && this.isMonthEnd(atMs))) return false;
      const foreseen = this.weeksBefore(atMs, 1) ?? this.history[index - 1]?.bytes;
      return factorOutside(own, foreseen ?? own) > ALIKE && !isAroundHoliday(this.object, atMs);
    });
    if (swings.length >= SWINGS) return true;

    // A supplier's clock may not follow the daylight saving of `TimeZone`.
    const widerMs = this.gapMs < 6 * HOUR_MS ? HOUR_MS : 0;
    const isComparable = (week: number) => !isLarge || !this.isMonthEnd(ms - week * WEEK_MS);
    if (WEEKS.filter((week) => isComparable(week) && isAlike(this.weeksBefore(ms, week, widerMs))).length >= 2)
      return true;
    if (isLarge) return this.isMonthEnd(ms) && factorOutside(bytes, usual) < this.monthEndFactor(ms);
    if (!isAroundHoliday(this.object, ms)) return false;
    // A holiday can be as quiet as a weekend, or as an earlier holiday.
    const quiet = this.history.filter(({ atMs }) => ms - atMs < 2 * WEEK_MS || isAroundHoliday(this.object, atMs));
    return rangesOf(quiet).some(isAlike);
  }

  /** How many times the usual size a delivery near the turn of a month may be. */
  private monthEndFactor(ms: number): number {
    const earlier = this.between(-Infinity, ms - 10 * DAY_MS).filter(({ atMs }) => this.isMonthEnd(atMs));
    const peakOf = ({ atMs, bytes, ruling }: Arrival) => {
      const [usual] = [1, 2, -1].flatMap((weeks) => this.weeksBefore(atMs, weeks)?.[1] ?? []);
      return bytes && usual !== undefined && ruling !== 'rejected' ? bytes[1] / (usual + 1) : 0;
    };
    const own = this.daysOfMonth(ms);
    const alike = earlier.filter(({ atMs }) => this.daysOfMonth(atMs).some((day) => own.includes(day)));
    const peak = largest(alike.map(peakOf));
    if (peak >= ALIKE) return ALIKE * peak;
    // Until a delivery on this day of a month has been seen, a likely peak is given the benefit of the doubt.
    const isSeen = alike.some(({ atMs }) => this.daysOfMonth(atMs)[0] === own[0]);
    const isLikely = own.length > 1 || Math.abs(this.daysToMonthEnd(ms)) <= 1 || largest(earlier.map(peakOf)) >= ALIKE;
    return !isSeen && isLikely ? 1.9 * ODD : 0;
  }

  /** What a day near the turn of a month is to a business: its distance from the end, and the first or last weekday. */
  private daysOfMonth(ms: number): (number | 'first' | 'last')[] {
    const [left, weekday] = [this.daysToMonthEnd(ms), weekdayOf(dayOf(localMs(ms, this.object.timeZone)))];
    const isWorkday = weekday % 6 > 0;
    if (isWorkday && (left === 0 || (left > 0 && weekday === 5))) return [left, 'last'];
    return isWorkday && (left === -1 || (left < 0 && weekday === 1)) ? [left, 'first'] : [left];
  }
}

/** A quick test that settles most deliveries: the last is near the one before it, and the one a week before. */
export function hasFamiliarSize(deliveries: readonly Arrival[]): boolean {
  const { atMs = 0, bytes } = deliveries.at(-1) ?? {};
  const weekBefore = deliveries[countBefore(deliveries, (each) => each.atMs < atMs - WEEK_MS + HOUR_MS / 2) - 1];
  const isNear = (other: Arrival | undefined) => !bytes || !other?.bytes || factorOutside(bytes, other.bytes) < 2;
  return weekBefore !== undefined && isNear(weekBefore) && isNear(deliveries.at(-2));
}

/** Says how the size of `last` is far from the usual one for its weekday and time, if it is. */
export function describeOddSize(
  object: ObjectSettings,
  history: readonly Arrival[],
  { atMs, bytes }: Arrival,
): Oddity | undefined {
  if (!bytes || (bytes[0] === 0 && object.allowEmpty)) return undefined;
  const sizes = new Sizes(object, history);
  const peers = WEEKS.map((week) => sizes.weeksBefore(atMs, week))
    .filter((range) => range !== undefined)
    .slice(0, 3);
  const recent = rangesOf(history.slice(-RECENT));
  const usual = combined(peers.length === 3 ? peers : recent, median, median);
  if (!usual) return undefined;
  const factor = factorOutside(bytes, usual);
  if (factor < ODD / 1.5) return undefined;
  const oddFactor = sizes.oddFactor();
  const isOdd = (range: Range) => factorOutside(bytes, range) >= 0.99 * oddFactor;
  // With few deliveries for this time of the week, it must be unlike each of them, and unlike the recent ones.
  const isLikeSome =
    peers.length < 3 &&
    (!peers.every(isOdd) ||
      (peers.length === 0 && recent.filter((range) => factorOutside(bytes, range) <= ALIKE).length >= 2));
  const isLarge = (bytes[1] + 1) / (usual[1] + 1) === factor;
  if (!isOdd(usual) || isLikeSome || sizes.hasPrecedent(atMs, bytes, usual, isLarge)) return undefined;
  const [own, normal] = isLarge ? [bytes[1], usual[1]] : [bytes[0], usual[0]];
  const cause = isLarge ? 'larger' : 'smaller';
  return {
    cause,
    clause: `is far ${cause} than usual: ${describeBytes(own)}, against about ${describeBytes(Math.round(normal))}`,
  };
}
