import { compileDatePattern, DatePatternError } from './datePattern.js';
import { ZONE_NAME } from './zoneNames.js';

const COMPACT = ['yyyyMMdd', 'ddMMyyyy', 'MMddyyyy', 'yyyyMM', 'yyMMdd', 'yyyyMMddHHmmss', 'yyyyMMddHHmm'];
const TIME = /(?<![\d./-])\d{1,2}([:.])\d\d(\1\d\d([.,]\d+)?)?(?![\d./]*\d{4})|(?<=\d{8}[T_ -]?)\d{6}([.,]\d+)?/;

const WORDS: [RegExp, string][] = [
  [/^(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)$/i, 'MMM'],
  [/^(jan|feb|mar|apr|jun|jul|aug|sep|oct|nov|dec)[a-z]+$/i, 'MMMM'],
  [/^(mon|tue|wed|thu|fri|sat|sun)$/i, 'EEE'],
  [/day$/i, 'EEEE'],
  [/^[ap]m$/i, 'a'],
  [new RegExp(`^(${ZONE_NAME})$`), 'z'],
  [/^Z$/, 'X'],
  [/^(T|at)$/, "'$&'"],
];

function withWords(text: string): string {
  return text.replace(/[a-z]+/gi, (word) => {
    const [known, letters] = WORDS.find(([pattern]) => pattern.test(word)) ?? [];
    return known ? (letters?.replace('$&', word) ?? '') : '%';
  });
}

function timePattern(time: string, hasHalfDay: boolean): string {
  const parts = [hasHalfDay ? 'h' : 'HH', 'mm', 'ss'];
  return time.replace(/(?<=\d\d\D?\d\d[.,])\d+$|\d{1,2}/g, (digits) => parts.shift() ?? 'S'.repeat(digits.length));
}

function isValid(pattern: string): boolean {
  try {
    return compileDatePattern(pattern).choices.length > 0;
  } catch (error) {
    if (error instanceof DatePatternError) return false;
    throw error;
  }
}

/** Patterns that have the shape of the example. Only all the values of a column can show which of them fit. */
export function likelyDateFormats(example: string): string[] {
  const text = example.trim();
  if (text.length > 60) return [];
  if (/^(\d{9,10}(\.\d+)?|1\d{11,12}|\d{13})$/.test(text)) return ['epoch_seconds', 'epoch_millis'];
  if (/^\d{6,14}$/.test(text)) return COMPACT.filter((pattern) => pattern.length === text.length);
  // A date with points looks like a time, which never comes first.
  const found = TIME.exec(text.replace(/^\d+[.]\d+[.]\d+/, (date) => '-'.repeat(date.length)));
  const time = found ? timePattern(found[0], /[ap]m\b/i.test(text)) : '';
  const [before, after] = [text.slice(0, found?.index), found ? text.slice(found.index + found[0].length) : ''];
  const shape = `${withWords(before)}${time}${withWords(after).replace(/[-+]\d\d:?(\d\d)?(?= \d{4}$|$)/, 'XXX')}`;
  const orders = shape.includes('MMM') ? ['dy', 'yd', 'y'] : ['dMy', 'Mdy', 'yMd', 'My', 'yM'];
  const patterns = orders.map((order) => {
    let at = 0;
    const pattern = shape.replace(/\d{8}|\d+/g, (digits) => {
      const letters = digits.length === 8 ? order.slice(at, (at += 3)) : (order[at++] ?? '%');
      if (digits.length === 8) return letters.replace(/./g, (letter) => letter.repeat(letter === 'y' ? 4 : 2));
      return digits.length > 2 && letters !== 'y' ? '%' : letters.repeat(letters === 'y' ? digits.length : 2);
    });
    return at === order.length ? pattern : '%';
  });
  return patterns.filter(isValid);
}
