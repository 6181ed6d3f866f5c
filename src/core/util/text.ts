export const count = (amount: number, noun: string): string => `${amount} ${noun}${amount === 1 ? '' : 's'}`;

const NAMED_IN_A_MESSAGE = 5;

/** Joins the first few items, so that a message stays short whatever the number of files. */
export function listSome<T>(items: readonly T[], describe: (item: T) => string, separator = ', '): string {
  const named = items.slice(0, NAMED_IN_A_MESSAGE).map(describe).join(separator);
  return items.length > NAMED_IN_A_MESSAGE ? `${named} and ${items.length - NAMED_IN_A_MESSAGE} more` : named;
}

/** Makes a word safe to paste into a POSIX shell. */
export const shellWord = (word: string): string =>
  /^[\w./@:+][\w./@:+-]*$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

/** Shows control characters as escapes, so that a file name cannot forge a line or drive a terminal. */
export const printable = (text: string): string =>
  text.replace(
    /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

const MAX_QUOTED_CHARACTERS = 60;

/** Quotes, shortens and escapes a supplier's text for use in a message. */
export const quoteValue = (text: string): string =>
  `"${printable(text.length > MAX_QUOTED_CHARACTERS ? `${text.slice(0, MAX_QUOTED_CHARACTERS)}…` : text)}"`;

export const compareText = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);

export function commonPrefix(a: string, b: string): string {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  // Half a surrogate pair cannot go into a URL.
  return a.slice(0, length).replace(/[\ud800-\udbff]$/, '');
}

/** FNV-1a: spreads names evenly, and the same way in every process. */
export function stableHash(text: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return hash >>> 0;
}

export function describeBytes(bytes: number): string {
  // What would be rounded to 1000.0 belongs to the next unit.
  const step = [999.5, 999.95e3, 999.95e6, 999.95e9].filter((limit) => bytes >= limit).length;
  return step === 0 ? `${bytes} B` : `${(bytes / 1000 ** step).toFixed(1)} ${'kMGT'.charAt(step - 1)}B`;
}

/** Undefined if it is not JSON. The parser's own message quotes the text, which could hold a secret. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export const isGuid = (text: string): boolean => /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i.test(text);

/** For comparing settings: plain JSON would write every pattern as `{}`. */
export const jsonWithPatterns = (settings: unknown): string =>
  JSON.stringify(settings, (_, value: unknown) => (value instanceof RegExp ? String(value) : value));
