export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;
export const WEEK_MS = 7 * DAY_MS;

/** The clocks of a store, of its events and of the replicas may differ by this much. */
export const SKEW_MS = 60 * SECOND_MS;

/** Counted from 1970. */
export const dayOf = (ms: number): number => Math.floor(ms / DAY_MS);

/** As in cron, with 0 for Sunday. Day 0 was a Thursday. */
export const weekdayOf = (day: number): number => (((day + 4) % 7) + 7) % 7;

export const isWeekend = (day: number): boolean => weekdayOf(day) % 6 === 0;

const TWO_DIGITS = Array.from({ length: 60 }, (_, number) => String(number).padStart(2, '0'));
const latestDay = { number: NaN, text: '' };

/** Caches the date part, because `toISOString` is slow enough to matter in a replay. */
export function isoTime(ms: number): string {
  const day = Math.floor(ms / DAY_MS);
  if (day !== latestDay.number)
    Object.assign(latestDay, { text: new Date(ms).toISOString().slice(0, -13), number: day });
  const rest = Math.floor(ms - day * DAY_MS);
  const part = (unitMs: number) => TWO_DIGITS[Math.floor(rest / unitMs) % 60] ?? '';
  return `${latestDay.text}${part(HOUR_MS)}:${part(MINUTE_MS)}:${part(SECOND_MS)}.${String(SECOND_MS + (rest % SECOND_MS)).slice(1)}Z`;
}

/** The first whole multiple of `stepMs` at or after `ms`. */
export const roundUp = (ms: number, stepMs: number): number => Math.ceil(ms / stepMs) * stepMs;

export const toHours = (ms: number): number => Math.round((ms / HOUR_MS) * 100) / 100;
