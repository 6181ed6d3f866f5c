import type { Arrival } from '../../delivery/arrivals.js';
import type { ObjectSettings } from '../../model/settings.js';
import { groupBy } from '../../util/collections.js';
import { ascending, gapsIn, median, quantile } from '../../util/statistics.js';
import { DAY_MS, dayOf, HOUR_MS, WEEK_MS, weekdayOf } from '../../util/time.js';
import { localMs } from '../../util/wallClock.js';

/** Above the median, which corrections and re-sends pull down. */
export const usualGapMs = (history: readonly Arrival[]): number =>
  quantile(ascending(gapsIn(history.slice(-16).map(({ atMs }) => atMs))), 0.6);

/** A file can hold the business of the day before. */
export function isAroundHoliday({ holidays, timeZone }: ObjectSettings, ms: number): boolean {
  const day = dayOf(localMs(ms, timeZone));
  return [day, day - 1].some((each) => holidays.isListed(each) || holidays.isPublic(each));
}

const MIN_CHANGES = 6;
const PEERS = 8;
/** More repeats than these in the history are no longer news. */
const MAX_FAULTS = 2;
/** Sizes that differ by less than this from one delivery to the next are too often equal by chance. */
const MIN_SIZE_STEP = 1000;

/** Whether deliveries like `last`, on its weekday and at its hour, nearly always have new content. */
export function normallyChanges(object: ObjectSettings, history: readonly Arrival[], last: Arrival): boolean {
  // A file that has seldom changed lately needs no closer look.
  if (history.slice(-2 * PEERS).filter(({ same }) => !same).length < MIN_CHANGES) return false;
  const gapMs = usualGapMs(history);
  const firsts = history.filter(
    ({ atMs, same }, index) => !same || atMs - (history[index - 1]?.atMs ?? 0) >= 0.6 * gapMs,
  );
  const steps = gapsIn(firsts.flatMap(({ bytes, same }) => (bytes && !same ? bytes[1] : []))).map(Math.abs);
  if ((last.same === 'size' && !(median(steps) >= MIN_SIZE_STEP)) || isAroundHoliday(object, last.atMs)) return false;

  const hasWeeks = gapMs < 3 * DAY_MS && last.atMs - (history[0]?.atMs ?? 0) >= WEEK_MS - gapMs / 2;
  const slotOf = ({ atMs }: Arrival) => {
    const ms = localMs(atMs, object.timeZone);
    return hasWeeks ? weekdayOf(dayOf(ms)) * 24 + (gapMs < 18 * HOUR_MS ? Math.floor(ms / HOUR_MS) % 24 : 0) : 0;
  };
  const usual = firsts.filter(({ atMs, same }) => !same || !isAroundHoliday(object, atMs));
  const bySlot = groupBy(usual, slotOf);
  const repeatsIn = (some: readonly Arrival[] = []) => some.filter(({ same }) => same).length;
  const peers = bySlot.get(slotOf(last))?.slice(-PEERS) ?? [];
  if (peers.length === 0 || repeatsIn(peers) > peers.length / 4) return false;
  // A supplier who was stuck for days has had one fault.
  const isOften = (slot: readonly Arrival[] = []) => repeatsIn(slot) > 1 && repeatsIn(slot) > slot.length / 2;
  const faults = usual.filter(
    (each, index) => each.same && !usual[index - 1]?.same && !isOften(bySlot.get(slotOf(each))),
  );
  return faults.length <= Math.min(usual.length / 20, MAX_FAULTS);
}
