import { distance } from 'fastest-levenshtein';
import { IANAZone } from 'luxon';
import { dirname, resolve } from 'node:path';
import { parseCron } from '../core/calendar/cron.js';
import { parseOrder } from '../core/policy/order.js';
import { memoize } from '../core/util/collections.js';
import { compilePattern } from '../core/util/pattern.js';
import { listSome } from '../core/util/text.js';
import { parseTime } from '../core/util/timeText.js';
import { InvalidValueError, type Diagnostics } from './diagnostics.js';
import { isEmpty, type Node, type TextNode } from './tree.js';

export { InvalidValueError };

export interface ValueType<T> {
  /** The type's name in the settings reference. */
  name: string;
  /** The JSON Schema, for editors. */
  schema: object;
  /** The value may contain a credential, so it is left out of every message. */
  confidential?: boolean;
  /** Landfall only passes the value on, and cannot tell if it is a secret. What it has from the environment is not shown. */
  isPassedOn?: boolean;
  /** The accepted keys, if the type is a mapping or a list of mappings. */
  keys?: Settings;
  /** The value is usually a symbol, so one that YAML swallows is an error and not an unset key. */
  takesSymbols?: boolean;
  parse(node: Node, diagnostics: Diagnostics): T;
}

const lettersOf = (word: string) =>
  word
    .slice(0, 100)
    .toLowerCase()
    .replace(/[\s_-]/g, '');
const sorted = (word: string) => Array.from(word).sort().join('');
const MAX_TYPOS = 3;

/** Two swapped letters are one typo. */
function typosBetween(typed: string, meant: string): number {
  const edits = distance(typed, meant);
  return edits === 2 && sorted(typed) === sorted(meant) ? 1 : edits;
}

/** The known word that was probably meant: it differs by a typo in four letters, or is the only one that is mostly `word`. */
export function nearest(word: string, known: readonly string[]): string | undefined {
  const typed = lettersOf(word);
  const allowed = Math.min(Math.max(Math.floor(typed.length / 4), typed.length > 2 ? 1 : 0), MAX_TYPOS);
  const [longer, another] = known.filter(
    (name) => typed.length > 4 && typed.length * 2 >= lettersOf(name).length && lettersOf(name).includes(typed),
  );
  return (
    known
      .map((name) => ({ name, typos: typosBetween(typed, lettersOf(name)) }))
      .filter(({ typos }) => typos <= allowed)
      .sort((a, b) => a.typos - b.typos)[0]?.name ?? (another === undefined ? longer : undefined)
  );
}

const SHORT_KEY = 5;
const LONG_KEY = 16;

/**
 * Whether a key can only be a slip for `known`. It is stricter than `nearest`, because the file is then refused: two
 * typos turn `SourceOrder` into `SourceOwner`, and one new letter turns `Mode` into `Node` or `Model`.
 */
export function isNearMiss(key: string, known: string): boolean {
  const [typed, meant] = [lettersOf(key), lettersOf(known)];
  // `x-defaults` and `_defaults` hold YAML anchors, and `Param004` is no slip for `Param003`.
  if (/^(x-|[_.])/i.test(key) || (typed !== meant && typed.replace(/\d/g, '0') === meant.replace(/\d/g, '0')))
    return false;
  if (meant.length <= SHORT_KEY && Array.from(typed.replace(/s$/, '')).some((each) => !meant.includes(each)))
    return false;
  return typosBetween(typed, meant) <= (meant.length < LONG_KEY ? 1 : 2);
}

/** A sentence for a name that is none of the known ones: the nearest, or else some of them. */
export function describeKnown(name: string, known: readonly string[]): string {
  const close = nearest(name, known);
  return close === undefined ? `The known ones are ${listSome(known, String)}.` : `The nearest is ${close}.`;
}

export const quote = (text: string): string => `"${text.length > 60 ? `${text.slice(0, 60)}…` : text}"`;

/** Word processors and chat programs replace straight quotes with these. */
const IN_CURLY_QUOTES = /^[‘’‚“”„´][^]*[‘’“”´]$/;

export function scalar<T>(
  name: string,
  parse: (text: string, node: TextNode) => T,
  schema: object = { type: ['string', 'number'] },
): ValueType<T> {
  return {
    name,
    schema,
    parse(node) {
      if (node.kind === 'text' && !node.quoted && IN_CURLY_QUOTES.test(node.text))
        throw new InvalidValueError(`It is in curly quotes, which YAML reads as text. Use straight ones: '…'.`);
      if (node.kind === 'text') return parse(node.text.trim(), node);
      const found = node.kind === 'list' ? 'a list' : 'a mapping';
      throw new InvalidValueError(
        `This takes one value, not ${found}. Put a value that starts with [ or { in single quotes.`,
      );
    },
  };
}

/** The same type, with one more step that converts or checks its value. */
export const refined = <T, U>(type: ValueType<T>, step: (value: T, diagnostics: Diagnostics) => U): ValueType<U> => ({
  ...type,
  parse: (node, diagnostics) => step(type.parse(node, diagnostics), diagnostics),
});

export const text = scalar('text', (value) => value);

/** For keys that Landfall accepts but does not read. */
export const anything: ValueType<Node> = { name: 'any', schema: {}, parse: (node) => node };

export const flag = scalar(
  'true or false',
  (value) => {
    if (/^(true|yes|y|on|1)$/i.test(value)) return true;
    if (/^(false|no|n|off|0)$/i.test(value)) return false;
    throw new InvalidValueError(`${quote(value)} is neither true nor false.`);
  },
  { type: ['boolean', 'string', 'integer'] },
);

/** A pattern for a JSON Schema, which has no flag to ignore case. */
export const inAnyCase = (word: string): string =>
  word.replace(/[a-z]/gi, (letter) => `[${letter.toLowerCase()}${letter.toUpperCase()}]`);

export function oneOf<const T extends string>(...words: T[]): ValueType<T> {
  const parse = (value: string) => {
    const word = words.find((candidate) => candidate.toLowerCase() === value.toLowerCase());
    if (word === undefined)
      throw new InvalidValueError(`${quote(value)} is not known. Use one of: ${words.join(', ')}.`);
    return word;
  };
  const schema = { anyOf: [{ enum: words }, { type: 'string', pattern: `^(${words.map(inAnyCase).join('|')})$` }] };
  return scalar(words.join(', '), parse, schema);
}

function readNumber(value: string): number {
  if (/^\d{1,3},\d{3}$/.test(value)) {
    throw new InvalidValueError(
      `${quote(value)} can be read two ways. Write ${value.replace(',', '')} or ${value.replace(',', '.')}.`,
    );
  }
  if (!/^[-+]?(\d+[.,]?\d*|\.\d+)(e[-+]?\d+)?$/i.test(value)) {
    throw new InvalidValueError(`${quote(value)} is not a number. Write digits only, with no unit.`);
  }
  return Number(value.replace(',', '.'));
}

interface Range {
  min: number;
  max: number;
  integer?: boolean;
  /** Whether `off` is allowed. It is parsed as Infinity. */
  off?: boolean;
}

export function number({ min, max, integer, off }: Range): ValueType<number> {
  const name = integer ? 'whole number' : 'number';
  return scalar(
    off ? `${name} or off` : name,
    (value) => {
      if (off && /^(off|false)$/i.test(value)) return Infinity;
      const amount = readNumber(value);
      if (amount >= min && amount <= max && (!integer || Number.isInteger(amount))) return amount;
      throw new InvalidValueError(
        `${value} is out of range. Use a ${name} from ${min} to ${max}${off ? ', or off' : ''}.`,
      );
    },
    { type: off ? ['number', 'string', 'boolean'] : ['number', 'string'] },
  );
}

const MAX_PATTERN_LENGTH = 10_000;

export function compiled<T>(value: string, compile: (source: string) => T): T {
  if (value.length > MAX_PATTERN_LENGTH)
    throw new InvalidValueError(`A pattern can have at most ${MAX_PATTERN_LENGTH} characters.`);
  try {
    return compile(value);
  } catch (error) {
    const hint = value.startsWith('*')
      ? 'It is a regular expression: write ".*" for "*".'
      : 'Escape a literal character with \\.';
    throw new InvalidValueError(`${quote(value)} is not a valid pattern: ${(error as Error).message}. ${hint}`);
  }
}

export const pattern = scalar('pattern', (value) => compiled(value, compilePattern));

export const order = scalar('name, modified or a pattern', (value) => compiled(value, parseOrder));

/** The value stays text, because its time zone is a separate setting. */
export const time = scalar('time', (value) => {
  if (parseTime(value, 'UTC') !== undefined) return value;
  throw new InvalidValueError(
    `${quote(value)} is not a time with the year first. Write it as 2026-03-02 or 2026-03-02 06:00.`,
  );
});

export const timeZone = scalar('time zone', (value) => {
  if (/^(utc|z)$/i.test(value)) return 'UTC';
  if (IANAZone.isValidZone(value)) return value;
  throw new InvalidValueError(`${quote(value)} is not a time zone. Use an IANA name, such as Europe/Amsterdam.`);
});

export const localPath = scalar('path', (value, node) => resolve(dirname(node.at.file), value));

export const secretName = scalar('secret name', (value) => {
  if (/^[a-z0-9-]{1,127}$/i.test(value)) return value;
  // Do not quote the value: the user may have written the secret itself instead of its name.
  throw new InvalidValueError('This takes the name of a secret: 1 to 127 letters, digits and hyphens.');
});

export function listOf<T>(item: ValueType<T>): ValueType<T[]> {
  return {
    name: `${item.name}, or a list`,
    schema: { anyOf: [item.schema, { type: 'array', items: item.schema }] },
    keys: item.keys,
    parse: (node, diagnostics) =>
      (node.kind === 'list' ? node.items : [node]).map((each) => item.parse(each, diagnostics)),
  };
}

/** A list of mappings under `key`. Each entry's error is reported at its own line, and the later ones are still read. */
export function entriesOf<T>(key: string, entry: ValueType<T | undefined>, most = Infinity): ValueType<T[]> {
  return {
    ...listOf(entry),
    name: 'list of mappings',
    parse(node, diagnostics) {
      const items = node.kind === 'list' ? node.items.filter((item) => !isEmpty(item)) : [node];
      if (items.length > most) throw new InvalidValueError(`There can be at most ${most} entries.`);
      return items.flatMap((item) => diagnostics.parsed(item.at, key, () => entry.parse(item, diagnostics)) ?? []);
    },
  };
}

export interface Setting<T = unknown> {
  type: ValueType<T>;
  meaning: string;
  /** As a user would write it. */
  default?: string;
  /** Describes the behaviour when the key is not set, if that is not a fixed value. */
  otherwise?: string;
  /** An old name of the key that still works. */
  formerly?: string;
  /** The key that this one is an alternative to. If merged main files set both, the one in the later file wins. */
  insteadOf?: string;
  /** An EasyFabric key that has no effect in Landfall. */
  ignored?: boolean;
  /** Marks a key that is no longer read. The text says what to use instead. */
  retired?: string;
}

export type Settings = Record<string, Setting>;

const cronOf = memoize(parseCron);

export const cron = scalar('cron expression', (value) => {
  try {
    return cronOf(value.replace(/\s+/g, ' '));
  } catch (error) {
    const reason = (error as Error).message.replace(/^CronPattern: |\.$/g, '');
    throw new InvalidValueError(
      `${quote(value)} is not a usable cron expression: ${reason}. For 06:00 on weekdays, write '0 6 * * 1-5', in quotes.`,
    );
  }
});
