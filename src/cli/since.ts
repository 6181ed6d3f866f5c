import { UsageError } from '../core/util/errors.js';
import { parseDuration, parseTime } from '../core/util/timeText.js';

/** A time, or a duration that is counted back from now. */
export function pastTime(flag: string, text: string | undefined, zone: string, nowMs: number): number | undefined {
  if (text === undefined) return undefined;
  const ms = parseTime(text, zone) ?? Math.max(nowMs - (parseDuration(text) ?? NaN), 0);
  if (!Number.isNaN(ms)) return ms;
  throw new UsageError(
    `${flag} "${text}" is neither a time with the year first, such as "2026-03-02 06:00", nor a duration, such as 30d.`,
  );
}
