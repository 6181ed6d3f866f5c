import { escapeLiteral } from '../../core/util/pattern.js';
import { ZONE_NAME } from './zoneNames.js';

export class DatePatternError extends Error {}

interface Part {
  /** Unset for literal text. */
  letter?: string;
  shape: string;
  format: string;
  /** The fixed-width shape, used next to another number, where only the width shows where the number ends. */
  fixed?: string;
}

const TWO_DIGITS: Record<string, string> = { M: '%m', d: '%d', H: '%H', h: '%I', m: '%M', s: '%S' };
const MAX_OPTIONAL_PARTS = 4;
const LETTER_HINTS: Record<string, string> = {
  Y: 'y for the year',
  D: 'd for the day',
  f: 'S for fractions of a second',
};
const EPOCH_MICROSECONDS = new Map([
  ['epoch_seconds', 1e6],
  ['epoch_millis', 1e3],
]);
/** The letter z, or the name of a zone as literal text, which would otherwise be read as if it were not there. */
const NAMED_ZONE = new RegExp(` ?(?:z+|' ?(?!UTC|GMT)(?:${ZONE_NAME})')|('(?:[^']|'')*')`, 'g');

/** One pattern is used for both dates and timestamps, so a pattern without a time accepts an optional time. */
const TIMES = ['H:mm:ss', 'H:mm:ss.S', 'H:mm'].flatMap((time) => [` ${time}X`, `'T'${time}X`]);

const literal = (text: string): Part => ({
  shape: escapeLiteral(text),
  format: text.replaceAll('%', '%%'),
});

function field(letter: string, width: number): Part {
  const digits = (shape: string, format: string, fixed = shape) => ({ letter, shape, format, fixed });
  const twoDigits = width <= 2 ? TWO_DIGITS[letter] : undefined;
  if (twoDigits) return digits('\\d{1,2}', twoDigits, '\\d{2}');
  if (letter === 'y') return width === 2 ? digits('\\d{2}', '%y') : digits('\\d{4}', '%Y');
  if (letter === 'S') return digits('\\d{1,9}', '%f', `\\d{${width}}`);
  if (letter === 'M') return { letter, shape: '[A-Za-z]+', format: width === 3 ? '%b' : '%B' };
  if (letter === 'E') return { letter, shape: '[A-Za-z]+', format: width <= 3 ? '%a' : '%A' };
  if (letter === 'a') return { letter, shape: '[AaPp][Mm]', format: '%p' };
  if ('XxZ'.includes(letter)) return { letter: 'X', shape: '', format: '' };
  const hint = LETTER_HINTS[letter];
  throw new DatePatternError(
    hint ? `write ${hint}` : `${letter.repeat(width)} is not supported; put literal letters in single quotes`,
  );
}

/** Expands the pattern to all its variants, with and without each part in square brackets. */
function choicesOf(pattern: string): Part[][] {
  const tokens = pattern.match(/'(?:[^']|'')*'|([a-z])\1*|[^]/gi) ?? [];
  if (tokens.filter((token) => token === '[').length > MAX_OPTIONAL_PARTS)
    throw new DatePatternError(`it has more than ${MAX_OPTIONAL_PARTS} optional parts`);
  const skipped: Part[][][] = [];
  let choices: Part[][] = [[]];
  for (const token of tokens) {
    if (token === "'") throw new DatePatternError('a quote is not closed');
    if (token === '[') skipped.push(choices);
    else if (token === ']') choices = [...choices, ...(skipped.pop() ?? [])];
    else {
      const text = token.startsWith("'") ? token.slice(1, -1).replaceAll("''", "'") || "'" : token;
      const parts = /^[a-z]/i.test(token)
        ? (token.match(/(.)\1*/g) ?? []).map((run) => field(run.charAt(0), run.length))
        : [literal(text)];
      choices = choices.map((choice) => [...choice, ...parts]);
    }
  }
  return [...choices, ...skipped.flat()];
}

function check(parts: readonly Part[]): void {
  const letters = parts.flatMap(({ letter }) => letter ?? []).join('');
  if (/(.).*\1/.test(letters) || (letters.includes('m') && !/h/i.test(letters)))
    throw new DatePatternError('each part can appear only once; MM is the month and mm is the minute');
  if (!letters.includes('y') || !letters.includes('M')) throw new DatePatternError('it needs a year and a month');
  if (letters.includes('h') !== letters.includes('a'))
    throw new DatePatternError('hh and a (AM or PM) must be used together; HH is the hour up to 23');
  if (parts.slice(0, -1).some(({ letter }) => letter === 'X')) throw new DatePatternError('the zone must come last');
}

const shapeOf = (parts: readonly Part[]): string =>
  parts
    .map(({ shape, fixed }, index) => ((parts[index - 1]?.fixed ?? parts[index + 1]?.fixed) ? (fixed ?? shape) : shape))
    .join('');

/** A regular expression whose first group is a value up to the sixth digit of its fraction. `strptime` takes no more. */
function excessDigits(parts: readonly Part[]): string | undefined {
  const at = parts.findIndex(({ letter }) => letter === 'S');
  return at < 0 ? undefined : `^(${shapeOf(parts.slice(0, at))}\\d{6})\\d+`;
}

/** A space before the zone is removed with the zone. */
function withoutZone(parts: Part[]): Part[] {
  if (parts.at(-1)?.letter !== 'X') return parts;
  return parts.slice(0, parts.at(-2)?.format === ' ' ? -2 : -1);
}

/** Translates a Spark date pattern for `strptime`. Throws a `DatePatternError` that says what is wrong with it. */
export function compileDatePattern(pattern: string) {
  if (new RegExp(`\\b(${ZONE_NAME})\\b`).test(pattern.replace(/'[^']*'/g, '')))
    throw new DatePatternError('write z for the name of a time zone');
  if (pattern.includes('%')) throw new DatePatternError('it must use pattern letters, not % codes');
  const epochMicroseconds = EPOCH_MICROSECONDS.get(pattern);
  // A zone's name is taken out of the value wherever it is. What may be left of it is an offset, as in GMT+02:00.
  const unnamed = pattern.replace(NAMED_ZONE, '$1');
  const hasZoneName = unnamed !== pattern;
  const written = epochMicroseconds ? [] : choicesOf(unnamed.replace('[]', ''));
  written.forEach(check);
  const all = written.flat();
  const times = all.some(({ letter }) => /h/i.test(letter ?? '')) ? [] : TIMES.flatMap(choicesOf);
  const choices = [...written, ...written.flatMap((date) => times.map((time) => [...withoutZone(date), ...time]))];
  const local = choices.map(withoutZone).map((parts) => ({
    shape: shapeOf(parts),
    format: parts.map(({ format }) => format).join(''),
    excess: excessDigits(parts),
  }));
  return {
    /**
     * One entry for each combination of the optional parts. `shape` is a regular expression that the value must match,
     * without its zone: `strptime` alone would accept `26` as a year and `epoch` as a date.
     */
    choices: local,
    /** Set for a count of seconds or milliseconds since 1970: the length of its unit. */
    epochMicroseconds,
    hasZoneName,
    /** Whether a value may end in a zone. */
    hasZone: hasZoneName || choices.some((parts) => parts.at(-1)?.letter === 'X'),
    hasShortYear: all.some(({ format }) => format === '%y'),
    /** Whether it would read 2026-03-02 as the third of February. */
    isYearDayMonth: all
      .map(({ letter }) => letter)
      .join('')
      .startsWith('ydM'),
  };
}

/** Undefined if the pattern has no day, or names its month. */
export function withDayAndMonthSwapped(pattern: string): string | undefined {
  const outsideQuotes = pattern.replace(/'[^']*'/g, '');
  if (EPOCH_MICROSECONDS.has(pattern) || !outsideQuotes.includes('d') || outsideQuotes.includes('MMM'))
    return undefined;
  return pattern.replace(/'[^']*'|[dM]/g, (part) => (part === 'd' ? 'M' : part === 'M' ? 'd' : part));
}
