import type { UsualArrival } from '../ledger/facts.js';
import type { ObjectState } from '../ledger/state.js';
import type { ObjectSettings } from '../model/settings.js';
import { ascending, median, medianDeviation } from '../util/statistics.js';
import { DAY_MS, dayOf, HOUR_MS } from '../util/time.js';
import { localMs, zoneOffsetMs } from '../util/wallClock.js';
import { earlinessMs } from './learning/predictions.js';
import { dateInName } from './nameDate.js';
import type { Schedule } from './schedule.js';

const COMPARED = 20;
/** A lead that this many of them have had is usual, even if most have not. */
const OFTEN = 4;
const NAMES_COMPARED = 5;

/** The time from one deadline to the next. */
interface Period {
  dueMs: number;
  lengthMs: number;
}

type Sample = Period & UsualArrival;

export function periodAt(schedule: Schedule, ms: number): Period {
  const dueMs = schedule.after(ms - 1);
  return { dueMs, lengthMs: dueMs - (schedule.atOrBefore(ms - 1) ?? -Infinity) };
}

/** A Monday's deadline is not compared with a Tuesday's if a weekend lies before it, nor a morning's with an evening's. */
function isAlike(one: Period, other: Period): boolean {
  if (Math.max(one.lengthMs, other.lengthMs) > 1.2 * Math.min(one.lengthMs, other.lengthMs)) return false;
  const apartMs = Math.abs(one.dueMs - other.dueMs) % DAY_MS;
  return one.lengthMs < 3 * HOUR_MS || Math.min(apartMs, DAY_MS - apartMs) <= HOUR_MS;
}

/** As the ledger has them. The last delivery that counted is included before its deadline is closed. */
export function periodsOf(
  object: ObjectSettings,
  schedule: Schedule,
  { usualArrivals, deadlines }: ObjectState,
): Periods {
  const pending = deadlines?.covered ? deadlines.candidate : undefined;
  return new Periods(object, schedule, pending ? [...usualArrivals, pending] : usualArrivals);
}

/** Says which deadline a delivery is for, from the deliveries for earlier deadlines. */
export class Periods {
  /** `usual` is oldest first, and may grow. */
  constructor(
    private readonly object: ObjectSettings,
    private readonly schedule: Schedule,
    private readonly usual: readonly UsualArrival[],
  ) {}

  /** The date in the name, if names that differ as often as the deadlines could have one. */
  dateOf(name: string | undefined, atMs: number): number | undefined {
    return name === undefined ? undefined : dateInName(name, periodAt(this.schedule, atMs).lengthMs < 20 * HOUR_MS);
  }

  /** Whether a delivery is for the first deadline at or after it, and not a late or corrected one for an earlier. */
  isForNext({ atMs, dateMs }: UsualArrival, isLastMissing: boolean, isResend = false): boolean {
    const period = periodAt(this.schedule, atMs);
    const { deliveryWindowMs, timeZone } = this.object;
    if (period.dueMs === Infinity || period.lengthMs === Infinity) return true;
    if (deliveryWindowMs !== undefined) return period.dueMs - atMs <= deliveryWindowMs;
    const byName = this.compareDate(dateMs, period);
    if (byName === undefined)
      return this.isUsualTime(atMs, period, isLastMissing) && !(isResend && this.isEarly(atMs, period));
    // Today's date may be the date of the upload, which says no more than the time does.
    const isToday = dateMs === dayOf(localMs(atMs, timeZone)) * DAY_MS;
    return byName !== 'earlier' || (isToday && this.isUsualTime(atMs, period, true));
  }

  /**
   * Whether a delivery just before a deadline that `met` has met is for the one after it. That happens to a supplier who
   * delivers soon after each deadline for the next.
   */
  isForOneAfter(atMs: number, met: UsualArrival): boolean {
    const { dueMs, lengthMs } = periodAt(this.schedule, atMs);
    if (atMs - met.atMs < lengthMs / 2) return false;
    const following = periodAt(this.schedule, dueMs + 1);
    const { deliveryWindowMs } = this.object;
    if (deliveryWindowMs !== undefined) return following.dueMs - atMs <= deliveryWindowMs;
    const leads = this.samples(following, true).map((sample) => sample.dueMs - sample.atMs);
    const limitMs = median(leads) + earlinessMs(Math.min(following.lengthMs, DAY_MS), true);
    return leads.length >= OFTEN && following.dueMs - atMs <= limitMs;
  }

  /** Whether the date in a name shows that the file is for a period before this deadline's. */
  isBefore(dateMs: number | undefined, dueMs: number): boolean {
    return this.compareDate(dateMs, periodAt(this.schedule, dueMs)) === 'earlier';
  }

  /** From when a delivery is clearly for the deadline after `ms`, if that is known. */
  opensMs(ms: number): number | undefined {
    const period = periodAt(this.schedule, ms);
    const leadMs = this.object.deliveryWindowMs ?? this.leadLimitMs(this.samples(period, true), period, true);
    return leadMs === undefined ? undefined : period.dueMs - Math.min(leadMs, period.lengthMs);
  }

  /** Newest first. */
  private samples(period: Period, alike: boolean, most = COMPARED): Sample[] {
    const samples: Sample[] = [];
    for (let index = this.usual.length - 1; index >= 0 && samples.length < most; index--) {
      const { atMs, dateMs, isUncounted } = this.usual[index] as UsualArrival;
      const { dueMs, lengthMs } = periodAt(this.schedule, atMs);
      if (dueMs < period.dueMs && (!alike || isAlike({ dueMs, lengthMs }, period)))
        samples.push({ atMs, dateMs, isUncounted, dueMs, lengthMs });
    }
    return samples;
  }

  private leadLimitMs(samples: readonly Sample[], { lengthMs }: Period, isLastMissing: boolean): number | undefined {
    if (samples.length === 0) return undefined;
    const leads = ascending(samples.map(({ dueMs, atMs }) => dueMs - atMs));
    const usualMs = Math.max(median(leads) + 4 * medianDeviation(leads), leads.at(-OFTEN) ?? 0);
    const looseMs = usualMs + earlinessMs(lengthMs, false);
    // The supplier may just have moved to an earlier time.
    const last = samples.find(({ isUncounted }) => !isUncounted);
    const tightMs = Math.max(usualMs, last ? last.dueMs - last.atMs : 0) + earlinessMs(lengthMs, true);
    return isLastMissing ? Math.min(tightMs, looseMs) : looseMs;
  }

  /** More than four hours, or a sixth of a period under a day, before the usual time. */
  private isEarly(atMs: number, period: Period): boolean {
    const capped = { ...period, lengthMs: 2 * Math.min(period.lengthMs, DAY_MS) };
    return period.dueMs - atMs > (this.leadLimitMs(this.samples(period, true), capped, true) ?? Infinity);
  }

  private isUsualTime(atMs: number, period: Period, isLastMissing: boolean): boolean {
    const { dueMs, lengthMs } = period;
    const limitMs = this.leadLimitMs(this.samples(period, true), period, isLastMissing);
    if (limitMs !== undefined) return dueMs - atMs <= limitMs;
    // No deadline like this one has been seen. A supplier keeps either to the next deadline, or to the last one.
    const others = this.samples(period, false);
    if (dueMs - atMs <= (this.leadLimitMs(others, period, isLastMissing) ?? 0)) return true;
    if (isLastMissing) return others.length === 0 && dueMs - atMs <= lengthMs / 4;
    const sinceLastMs = median(others.map((sample) => sample.atMs - sample.dueMs + sample.lengthMs));
    const isAsUsual = Math.abs(atMs - dueMs + lengthMs - sinceLastMs) <= earlinessMs(Math.min(lengthMs, DAY_MS), true);
    return isAsUsual || dueMs - atMs <= lengthMs / (others.length > 0 ? 2 : 3);
  }

  /** Undefined unless the dates in the names of the last few deliveries have kept their distance to the deadlines. */
  private compareDate(dateMs: number | undefined, period: Period): 'earlier' | 'current' | undefined {
    if (dateMs === undefined) return undefined;
    const { timeZone } = this.object;
    const lagOf = (dueMs: number, ms = NaN) => localMs(dueMs, timeZone) - ms;
    const toleranceMs = Math.min(period.lengthMs / 4, period.lengthMs < 6 * DAY_MS ? DAY_MS / 2 : Infinity);
    // A name can be in UTC or in local time, so a change of the clock may or may not change the distance.
    const hasSameClock = ({ dueMs }: Sample) =>
      toleranceMs > HOUR_MS || zoneOffsetMs(dueMs, timeZone) === zoneOffsetMs(period.dueMs, timeZone);
    const lags = this.samples(period, true, NAMES_COMPARED)
      .filter(hasSameClock)
      .map((sample) => lagOf(sample.dueMs, sample.dateMs));
    const usualMs = lags.find(
      (lagMs) => lags.filter((other) => Math.abs(other - lagMs) < toleranceMs).length > lags.length / 2,
    );
    if (usualMs === undefined) return undefined;
    return lagOf(period.dueMs, dateMs) - usualMs >= toleranceMs ? 'earlier' : 'current';
  }
}
