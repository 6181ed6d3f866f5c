import { DAY_MS, isoTime } from '../../core/util/time.js';
import { quoteText } from '../duck.js';
import { compileDatePattern } from '../spec/datePattern.js';
import { zoneNameHours } from '../spec/zoneNames.js';
import { bindOnce, matches, replaced, trimmed } from './textSql.js';

export interface TimeFormat {
  dateFormat: string;
  timeZone?: string;
  deliveredMs: number;
  /** SQL that stands for a local time that occurs twice or never. Unset, the earlier time is taken. */
  ifUnclear?: string;
  /** SQL that says whether midnight UTC is a day and not an instant, when it is read as a date. */
  isDayAtMidnight?: string;
}

/** A zone is accepted only after a time, or the end of 02-03-2026 would look like an offset. */
const ZONED = String.raw`^(.*(?::\d\d|\d{6})(?:\.\d+)?(?: ?[AaPp][Mm])?) ?(?:Z|UTC|GMT|([-+])(0\d|1[0-8])(?::?([0-5]\d))?)$`;
const PAST_MICROSECONDS = String.raw`(:\d\d[.,]\d{6})\d+`;
/** As .NET writes it. The offset is the writer's, and does not change the instant. */
const DOT_NET = String.raw`^\\?/Date\((-?\d{1,15})(?:[-+]\d{4})?\)\\?/$`;
const ISO = String.raw`\d{4}-\d\d-\d\d([T ]([01]\d|2[0-3]):\d\d(:\d\d(\.\d+)?)?)?`;
/** As JavaScript and most APIs write it. */
const WITH_FRACTION = String.raw`\d{4}-\d\d-\d\d[T ]([01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d{1,6}Z?`;
/** ISO's long form of a year. No pattern matches it, so a date that is known to be ISO survives even yyyy-dd-MM. */
export const EXPANDED_YEAR = '+00';
/** A two-digit year is the latest one that is at most this long after the delivery. */
const YEARS_AHEAD = 20;

/** Fast path for the most common ISO formats. LIKE detects them at a third of the cost of a regular expression. */
function isoCases(text: string, type: 'date' | 'timestamp', dateFormat: string): string {
  const [isIso, gap] = /^yyyy-MM-dd(?:( |'T')HH:mm:ss)?$/.exec(dateFormat) ?? [];
  if (!isIso) return '';
  const times = gap ? [gap === ' ' ? ' __:__:__' : 'T__:__:__'] : [' __:__:__', 'T__:__:__', 'T__:__:__Z'];
  const endings = type === 'date' && !gap ? [''] : times;
  const cast = `CASE WHEN ${text} >= '0' THEN try_cast(${text} AS TIMESTAMP) END`;
  const tests = endings.map((ending) => `${text} LIKE '____-__-__${ending}'`);
  if (type === 'timestamp' && !gap) tests.push(matches(text, WITH_FRACTION));
  return tests.map((test) => `WHEN ${test} THEN ${cast}`).join(' ');
}

/** DuckDB reads a two-digit year as one from 1969 to 2068. */
function inRightCentury(time: string, deliveredMs: number): string {
  const limit = `DATE '${isoTime(deliveredMs).slice(0, 10)}' + INTERVAL ${YEARS_AHEAD} YEAR + INTERVAL 1 DAY`;
  return bindOnce(time, (value) => {
    const [later, earlier] = [`${value} + INTERVAL 100 YEAR`, `${value} - INTERVAL 100 YEAR`];
    return `CASE WHEN ${later} < ${limit} THEN ${later} WHEN ${value} < ${limit} THEN ${value} ELSE ${earlier} END`;
  });
}

/** SQL for a TIMESTAMP in UTC, from a count since 1970 in units of so many microseconds. */
function fromEpoch(count: string, unit: number): string {
  const micros = `try_cast(${count} AS DECIMAL(24,9)) * ${unit}`;
  return bindOnce(
    micros,
    (value) =>
      `CASE WHEN ${value} BETWEEN -62135596800000000 AND 253402300799999999 THEN make_timestamp(floor(${value})::BIGINT) END`,
  );
}

/** Seconds that are read as milliseconds would all be in the first weeks of 1970, and the reverse is past the year 9999. */
function epochCount(text: string, unit: number): string {
  const isSeconds = `${matches(text, String.raw`\d{9,10}`)} AND try_cast(${text} AS BIGINT) % ${DAY_MS} <> 0`;
  return `CASE WHEN ${matches(text, String.raw`-?\d+(\.\d+)?`)} AND NOT (${unit === 1e3 ? isSeconds : 'false'}) THEN ${text} END`;
}

/** SQL for a TIMESTAMP: the time as written or, with `toUtc`, less the offset that it ends in. */
function parseTime(text: string, type: 'date' | 'timestamp', format: TimeFormat, toUtc: boolean): string {
  const {
    choices,
    hasZone,
    hasShortYear,
    isYearDayMonth,
    epochMicroseconds: unit,
  } = compileDatePattern(format.dateFormat);
  const parse = (value: string, some = choices) =>
    some
      .map(({ shape, format, excess }) => {
        const short = excess === undefined ? value : replaced(value, excess, '\\1');
        return `WHEN ${matches(value, shape)} THEN try_strptime(${short}, ${quoteText(format)})`;
      })
      .join(' ');
  const zone = `regexp_extract(${trimmed(text)}, ${quoteText(ZONED)}, ['local', 'sign', 'hours', 'minutes'])`;
  const amount = (parts: string, unit: string) => `coalesce(try_cast(${parts}.sign || ${parts}.${unit} AS INTEGER), 0)`;
  const offset = (parts: string) => `to_minutes(60 * ${amount(parts, 'hours')} + ${amount(parts, 'minutes')})`;
  function parseLocal(mayHaveZone: boolean, cases: (value: string) => string): string {
    const local = replaced(
      mayHaveZone ? replaced(trimmed(text), ZONED, '\\1') : trimmed(text),
      PAST_MICROSECONDS,
      '\\1',
    );
    const shift = mayHaveZone && toUtc ? ` - ${bindOnce(zone, offset)}` : '';
    return bindOnce(local, (value) => `CASE ${cases(value)} END`) + shift;
  }
  const byPattern = unit
    ? fromEpoch(epochCount(trimmed(text), unit), unit)
    : `coalesce(CASE ${parse(text, choices.slice(0, 2))} END, ${parseLocal(hasZone, parse)})`;
  const attempts = [hasShortYear ? inRightCentury(byPattern, format.deliveredMs) : byPattern];
  if (isYearDayMonth)
    attempts.push(
      `CASE WHEN ${text} LIKE '${EXPANDED_YEAR}____-%' THEN try_cast(substr(${text}, ${EXPANDED_YEAR.length + 1}) AS TIMESTAMP) END`,
    );
  else if (format.dateFormat !== 'yyyy-MM-dd')
    attempts.push(parseLocal(true, (value) => `WHEN ${matches(value, ISO)} THEN try_cast(${value} AS TIMESTAMP)`));
  attempts.push(fromEpoch(`regexp_extract(${text}, ${quoteText(DOT_NET)}, 1)`, 1e3));
  const fast = isoCases(text, type, format.dateFormat);
  return `CASE WHEN ${text} IS NULL THEN NULL ${fast} ELSE coalesce(${attempts.join()}) END`;
}

const fromUtc = (time: string) => `make_timestamptz(epoch_us(${time}))`;

/** When the clock is set back, an hour occurs twice. DuckDB takes the second, and Spark the first. */
export function fromLocalTime(time: string, { timeZone: zone = 'UTC', ifUnclear }: TimeFormat): string {
  const inZone = (value: string) => `epoch_us(timezone(${quoteText(zone)}, ${value}))`;
  const [own, byEarlier] = [inZone(time), `${inZone(`${time} - INTERVAL 1 HOUR`)} + 3600000000`];
  const checked = (micros: string) =>
    `CASE WHEN ${byEarlier} < ${micros} OR timezone(${quoteText(zone)}, make_timestamptz(${micros})) <> ${time}
      THEN ${ifUnclear ?? ''} ELSE ${micros} END`;
  const atNight = ifUnclear ? bindOnce(own, checked, 'micros') : `least(${own}, ${byEarlier})`;
  // The years 1 and 9999 mean "never", and a shift would take them out of the range that other engines read.
  // Clocks change at night, and each conversion is slow.
  return `make_timestamptz(CASE WHEN year(${time}) NOT BETWEEN 2 AND 9998 THEN epoch_us(${time})
    WHEN hour(${time}) BETWEEN 4 AND 21 THEN ${own} ELSE ${atNight} END)`;
}

export function dayIn(instant: string, { timeZone: zone = 'UTC', isDayAtMidnight = 'false' }: TimeFormat): string {
  const isDay = `CASE WHEN epoch_us(${instant}) % ${DAY_MS * 1000} = 0 THEN ${isDayAtMidnight} END`;
  return `CAST(CASE WHEN ${isDay} THEN make_timestamp(epoch_us(${instant})) ELSE timezone(${quoteText(zone)}, ${instant}) END AS DATE)`;
}

/** The text without the name of a zone, and that zone's offset or null. */
function splitZoneName(text: string, { dateFormat, timeZone, deliveredMs }: TimeFormat) {
  if (!compileDatePattern(dateFormat).hasZoneName) return { local: text };
  const hours = zoneNameHours(timeZone, deliveredMs);
  const name = String.raw` ?\b(${Object.keys(hours).join('|')})\b`;
  const cases = Object.entries(hours).map(([each, offset]) => `WHEN '${each}' THEN ${offset * 60}`);
  const minutes = `CASE regexp_extract(${text}, ${quoteText(name)}, 1) ${cases.join(' ')} END`;
  return { local: replaced(text, name), minutes };
}

export function toTime(text: string, type: 'date' | 'timestamp', format: TimeFormat): string {
  const { timeZone: zone, dateFormat } = format;
  const { local, minutes } = splitZoneName(text, format);
  const toUtc = type === 'timestamp' || zone !== undefined;
  const parsed = parseTime(local, type, format, toUtc);
  const time = minutes && toUtc ? `(${parsed} - to_minutes(coalesce(${minutes}, 0)))` : parsed;
  if (zone === undefined || zone === 'UTC') return type === 'date' ? `CAST(${time} AS DATE)` : fromUtc(time);
  const isInstant = [
    matches(trimmed(text), ZONED),
    `contains(${text}, '/Date(')`,
    minutes && `${minutes} IS NOT NULL`,
  ].filter(Boolean);
  const isCount = compileDatePattern(dateFormat).epochMicroseconds && `WHEN ${text} NOT LIKE '%_-__-%' THEN true`;
  const hasOffset = `CASE ${isCount || ''} WHEN strlen(${text}) <= 10 OR ${text} LIKE '____-__-_____:__:__' THEN false
    ELSE ${isInstant.join(' OR ')} END`;
  return bindOnce(time, (value) => {
    const [zoned, own] =
      type === 'date'
        ? [dayIn(fromUtc(value), format), `CAST(${value} AS DATE)`]
        : [fromUtc(value), fromLocalTime(value, format)];
    return `CASE WHEN ${hasOffset} THEN ${zoned} ELSE ${own} END`;
  });
}
