import { DateTime } from 'luxon';
import { UsageError } from './errors.js';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from './time.js';

export const formatTime = (ms: number, format: string, zone: string): string =>
  DateTime.fromMillis(ms, { zone, locale: 'en-US' }).toFormat(format);

export function describeDuration(ms: number): string {
  if (ms < MINUTE_MS) return `${Math.round(ms / 100) / 10} s`;
  const minutes = Math.round(ms / MINUTE_MS);
  const [large, small] =
    minutes < 48 * 60
      ? [`${Math.floor(minutes / 60)} h`, `${minutes % 60} min`]
      : [`${Math.floor(minutes / 1440)} d`, `${Math.floor((minutes % 1440) / 60)} h`];
  return [large, small].filter((part) => !part.startsWith('0')).join(' ');
}

/** A time as a person in `zone` reads it. Seconds are shown only where there are some. */
export const describeTime = (ms: number, zone: string): string =>
  `${formatTime(ms, 'yyyy-MM-dd HH:mm:ss', zone).replace(/:00$/, '')} ${zone}`;

/**
 * Reads a time as a person types it. The year comes first, since 02/03/2026 has two meanings.
 * A time with no offset is in `zone`.
 */
export function parseTime(text: string, zone: string): number | undefined {
  const parts = /^(\d{4})[-/.]?(\d\d|(?<=\D)\d(?=\D))[-/.]?(\d\d|(?<=\D)\d)(?:[T\s]+(\d.*))?$/i.exec(text.trim());
  if (!parts) return undefined;
  const [, year = '', month = '', day = '', clock = '00:00'] = parts;
  const time = clock
    .toUpperCase()
    .replace(/^\d:/, '0$&')
    .replace(/\s+/g, '')
    .replace(/(UTC|GMT)$/, 'Z');
  const parsed = DateTime.fromISO(`${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')}T${time}`, { zone });
  return parsed.isValid ? parsed.toMillis() : undefined;
}

/** A time from a command line or a program. Text with no offset is in `zone`. */
export function givenTime(name: string, time: Date | string | undefined, zone = 'UTC'): number | undefined {
  if (time === undefined) return undefined;
  const ms = typeof time === 'string' ? parseTime(time, zone) : time.getTime();
  if (ms !== undefined && !Number.isNaN(ms)) return ms;
  throw new UsageError(`${name}: "${String(time)}" is not a time with the year first, such as 2026-03-02 06:00.`);
}

const UNITS_MS: Record<string, number> = { s: SECOND_MS, m: MINUTE_MS, h: HOUR_MS, d: DAY_MS, w: 7 * DAY_MS };
const AMOUNT = /(\d+(?:\.\d+)?)\s*(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?)\s*/gy;

/** Reads a duration such as `4h`, `1h30m` or `2 days`, in milliseconds. */
export function parseDuration(text: string): number | undefined {
  const typed = text.trim().toLowerCase();
  if (typed === '' || typed.replace(AMOUNT, '') !== '') return undefined;
  const parts = [...typed.matchAll(AMOUNT)];
  return Math.round(
    parts.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (UNITS_MS[unit.charAt(0)] ?? 0), 0),
  );
}

/** A time after `nowMs`, or a duration that is counted from it. `name` says where it was typed. */
export function futureTime(name: string, text: string, zone: string, nowMs: number): number {
  const ms = parseTime(text, zone) ?? nowMs + (parseDuration(text) ?? NaN);
  if (Number.isNaN(new Date(ms).getTime())) {
    throw new UsageError(
      `${name} "${text}" is neither a time with the year first, such as "2026-03-02 14:00", nor a duration, such as 4h.`,
    );
  }
  if (ms <= nowMs) throw new UsageError(`${name} is ${describeTime(ms, zone)}, which is in the past.`);
  return ms;
}
