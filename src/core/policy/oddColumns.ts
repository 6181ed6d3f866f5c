import { DELIVERIES_COMPARED } from '../delivery/delivery.js';
import type { ColumnProfile, KeptProfile, OddColumn } from '../model/valueProfile.js';
import { gapsIn, largest, median, smallest } from '../util/statistics.js';
import { compareText } from '../util/text.js';
import { dayOf, isWeekend, WEEK_MS } from '../util/time.js';
import { MEASURES, type Measure, type Measured } from './measures.js';
import { naturalKey } from './order.js';

// One rule for every measure. A value is odd if it is outside the range of the earlier ones by more than the measure's
// own limit, plus what chance explains in a delivery of its size, plus two usual steps from one delivery to the next.
// The range has every weekday in it, and the steps allow for a trend and for noise.

const MIN_HISTORY = 3;
/** Fewer rows make nothing certain. */
const MIN_CERTAIN_ROWS = 10;
const STEPS_ALLOWED = 2;

/** Stands for the rows as a whole. */
const WHOLE_ROW: ColumnProfile = { name: '', type: '', nulls: 0, values: 0, distinct: 0 };

interface Seen {
  column: ColumnProfile;
  delivery: KeptProfile;
}

const cameAtWeekend = ({ atMs }: KeptProfile) => isWeekend(dayOf(atMs));

/** A history of a few days may have no weekend, or no working day. */
function isFirstOfItsKind(delivery: KeptProfile, history: readonly KeptProfile[]): boolean {
  const isShort = delivery.atMs - (history[0]?.atMs ?? 0) < WEEK_MS;
  return isShort && history.every((earlier) => cameAtWeekend(earlier) !== cameAtWeekend(delivery));
}

function judge(name: string, measure: Measure, series: readonly (Measured & Seen)[]): OddColumn | undefined {
  const history = series.flatMap((measured) => {
    const value = measure.of(measured);
    return value === undefined ? [] : { atMs: measured.delivery.atMs, value };
  });
  const own = series.at(-1);
  const value = own && measure.of(own);
  const earlier = history.slice(0, -1).map((each) => each.value);
  if (!own || value === undefined || earlier.length < MIN_HISTORY) return undefined;
  const [least, most] = [smallest(earlier), largest(earlier)];
  const distance = Math.max(measure.wrong === 'down' ? 0 : value - most, measure.wrong === 'up' ? 0 : least - value);
  if (distance < measure.odd + measure.chance(own) + STEPS_ALLOWED * median(gapsIn(earlier).map(Math.abs)))
    return undefined;
  const [lastYear, year] = history.slice(-2).map(({ atMs }) => new Date(atMs).getUTCFullYear());
  const isRestart = measure.mayRestart && value < least && year !== lastYear;
  // One number in all rows, such as that of a batch, is one observation.
  const isOneValue = measure === MEASURES.typical && series.every(({ column }) => column.distinct === 1);
  return {
    column: own.column.name,
    measure: name,
    isCertain:
      distance >= (measure.certain ?? Infinity) && own.delivery.rows >= MIN_CERTAIN_ROWS && !isRestart && !isOneValue,
    now: measure.describe(value),
    usual: [...new Set([least, most].map((each) => measure.describe(each)))].join(' to '),
    history,
  };
}

/** The dates of a file whose name comes earlier may well be earlier too. */
const follows = (later: Seen, earlier: Seen) =>
  compareText(naturalKey(later.delivery.name), naturalKey(earlier.delivery.name)) >= 0;

/** Compares a delivery with those before it. `isOutOfTurn` says that it is a correction, or came late. */
export function oddColumnsOf(delivery: KeptProfile, kept: readonly KeptProfile[], isOutOfTurn = false): OddColumn[] {
  const history = kept.filter(({ isRejected }) => !isRejected).slice(-DELIVERIES_COMPARED);
  const byName = history.map(
    (earlier) => new Map([WHOLE_ROW, ...earlier.columns].map((column) => [column.name, column])),
  );
  const found = [WHOLE_ROW, ...delivery.columns].flatMap((column) => {
    const earlier = history.flatMap((each, at): Seen[] => {
      const known = byName[at]?.get(column.name);
      return known?.type === column.type && !each.odd?.includes(column.name) ? [{ column: known, delivery: each }] : [];
    });
    const last = earlier.findLast((each) => each.column.values > 0)?.column ?? column;
    // Only some dates show whether the day comes first.
    const latest = { ...last, dateOrder: earlier.findLast((each) => each.column.dateOrder)?.column.dateOrder };
    const series = [...earlier, { column, delivery }].map((seen, at) => {
      const before = earlier[at - 1];
      const isInTurn = before && follows(seen, before) && !(isOutOfTurn && seen.delivery === delivery);
      return { ...seen, latest, latestRows: history.at(-1)?.rows ?? 0, previous: isInTurn ? before.column : undefined };
    });
    const odd = Object.entries(MEASURES).flatMap(([name, measure]) => judge(name, measure, series) ?? []);
    return odd.find(({ isCertain }) => isCertain) ?? odd[0] ?? [];
  });
  // Rows that repeat explain the repeats in every column.
  const [first] = found;
  const explained =
    first?.column === '' ? found.filter(({ measure }) => measure !== 'repeats' && measure !== 'keyRepeats') : found;
  return isFirstOfItsKind(delivery, history) ? explained.filter(({ isCertain }) => isCertain) : explained;
}

/** For deliveries that were loaded, as far as their profiles are still kept. */
export const oddColumnsOfRun = (
  kept: readonly KeptProfile[],
  runId: string,
  isAsked: (profile: KeptProfile) => boolean,
): OddColumn[] =>
  kept.flatMap((own, at) =>
    own.runId === runId && isAsked(own) ? oddColumnsOf(own, kept.slice(0, at), !own.odd) : [],
  );
