import type { ObjectSettings } from '../core/model/settings.js';
import { UsageError } from '../core/util/errors.js';
import { DAY_MS, isoTime } from '../core/util/time.js';
import { parseTime } from '../core/util/timeText.js';

/** Ten years. A longer range is probably a typo. */
const MAX_DAYS = 3660;

function parseDay(text: string): number {
  const ms = /[T\s]/i.test(text.trim()) ? undefined : parseTime(text, 'UTC');
  if (ms !== undefined) return ms;
  throw new UsageError(`--backfill: "${text}" is not a date with the year first, such as 2026-03-02.`);
}

/** Expands `DATE` or `DATE..DATE` to dates as `YYYY-MM-DD`. Throws unless all named objects are scripts. */
export function backfillDates(range: string, named: readonly ObjectSettings[]): string[] {
  if (named.length === 0) throw new UsageError('--backfill needs the name of a script object.');
  const other = named.find(({ type }) => type !== 'script');
  if (other)
    throw new UsageError(`--backfill works only for script objects, but the type of ${other.id} is ${other.type}.`);

  const [first = '', last = first, ...more] = range.split(/\.{2,3}/);
  if (more.length > 0) throw new UsageError('--backfill takes one date, or two, as in 2026-03-01..2026-03-07.');
  const firstMs = parseDay(first);
  const days = (parseDay(last) - firstMs) / DAY_MS + 1;
  if (days < 1) throw new UsageError(`--backfill: ${last} is before ${first}.`);
  if (days > MAX_DAYS) throw new UsageError(`--backfill: the range has ${days} days, but the limit is ${MAX_DAYS}.`);
  return Array.from({ length: days }, (_, day) => isoTime(firstMs + day * DAY_MS).slice(0, 10));
}
