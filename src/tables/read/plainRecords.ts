import { Fields, type Value } from './records.js';

// A record of JSON is plain if DuckDB reads exactly the text from it that Landfall's own parser would. That excludes
// 20.50 and 1e3, which DuckDB would write in another way, and escapes of control characters and of half a surrogate pair.

const CHARACTERS = String.raw`[^"\\\x00-\x1f]*`;
const ESCAPE = String.raw`\\(?:["\\/bfnrt]|u(?!00[01]|[dD][89a-fA-F])[\da-fA-F]{4}|u[dD][89abAB][\da-fA-F]{2}\\u[dD][c-fC-F][\da-fA-F]{2})`;
const STRING = `"${CHARACTERS}(?:${ESCAPE}${CHARACTERS})*"`;
const INTEGER = String.raw`-?[1-9]\d*|0`;
/** A double keeps 15 digits. */
const DECIMAL = String.raw`-?(?![\d.]{17})(?:[1-9]\d*|0(?!\.0000))\.(?:\d*[1-9]|0)`;
/** In a numeric column, 20.5 is as good as 20.50. */
const PADDED_DECIMAL = String.raw`-?(?![\d.]{17})(?:[1-9]\d*|0(?!\.0000))\.\d+`;
const WORDS = 'true|false|null';

const MAX_FIELDS = 200;
/** The pattern doubles in length with each level. */
const MAX_DEPTH = 4;

/** A record is a line of its own, or an item of a list. */
export type Place = 'line' | 'item';

const SPACE: Record<Place, string> = { line: ' *', item: String.raw`[ \t\r\n]*` };

/** What follows a member: a comma and another member, or the end. */
const nextOr = (end: string, space: string) => `${space}(?:,${space}(?![ \\t\\r\\n${end}])|(?=${end}))`;

function valuePattern(depth: number, space: string, decimal = DECIMAL): string {
  const scalar = `${STRING}|${decimal}|${INTEGER}|${WORDS}`;
  if (depth === 0) return `(?:${scalar})`;
  const inner = valuePattern(depth - 1, space);
  const object = `\\{${space}(?:${STRING}${space}:${space}${inner}${nextOr('\\}', space)})*\\}`;
  return `(?:${scalar}|${object}|\\[${space}(?:${inner}${nextOr('\\]', space)})*\\])`;
}

function depthOf(value: Value): number {
  const members = value instanceof Fields ? value.pairs.map(([, inner]) => inner) : Array.isArray(value) && value;
  return members ? 1 + members.reduce((deepest, inner) => Math.max(deepest, depthOf(inner)), 0) : 0;
}

export const isPlainName = (name: string): boolean => /^(?!_landfall_)[^"\\\p{Cc}\p{Surrogate}]+$/u.test(name);

interface FieldRule {
  isNumeric: boolean;
  /** A pattern for the start of the decimals that it may not have. */
  exception?: string;
}

interface PlainField extends FieldRule {
  name: string;
  isOptional: boolean;
  depth: number;
}

/**
 * Recognises plain records with the fields of earlier ones, in their order. Such a record shows nothing new about the
 * file, so it needs no parsing: it has no new field, and lacks none that every record has had.
 */
export class PlainRecords {
  private readonly fields: PlainField[] = [];
  private readonly byName = new Map<string, PlainField>();
  private records = 0;
  private patterns: Partial<Record<Place, RegExp>> = {};

  /** `rules` says whether DuckDB can read a field, and which of its numbers it cannot. */
  constructor(private readonly rules: (name: string, line: number) => FieldRule | undefined) {}

  learn({ pairs }: Fields, line: number): void {
    const present = new Set<PlainField>();
    let previous: PlainField | undefined;
    for (const [name, value] of pairs) {
      const field = this.byName.get(name) ?? this.add(name, line, previous);
      if (!field) continue;
      present.add((previous = field));
      const depth = Math.min(depthOf(value), MAX_DEPTH);
      if (depth > field.depth) this.change(field, { depth });
    }
    for (const field of this.fields)
      if (!field.isOptional && !present.has(field)) this.change(field, { isOptional: true });
    this.records++;
  }

  /** The plain records that follow each other from `start` on, as JSON Lines. An item counts with the comma after it. */
  match(text: string, start: number, place: Place): { end: number; records: number; lines: string } {
    const pattern = (this.patterns[place] ??= this.compile(place));
    const items: string[] = [];
    let [end, records] = [start, 0];
    for (pattern.lastIndex = start; pattern.test(text); records++) {
      if (place === 'item') items.push(text.slice(text.indexOf('{', end), pattern.lastIndex - 1));
      end = pattern.lastIndex;
    }
    if (place === 'line') return { end, records, lines: text.slice(start, end) };
    // A line break in a record can only be white space.
    return {
      end,
      records,
      lines: `${items.map((item) => (item.includes('\n') ? item.replaceAll('\n', '') : item)).join('\n')}\n`,
    };
  }

  /** The names that every plain record has. */
  get required(): string[] {
    return this.fields.flatMap(({ name, isOptional }) => (isOptional ? [] : name));
  }

  private add(name: string, line: number, previous: PlainField | undefined): PlainField | undefined {
    const rule = this.fields.length < MAX_FIELDS && isPlainName(name) ? this.rules(name, line) : undefined;
    if (!rule) return undefined;
    const field = { name, isOptional: this.records > 0, depth: 0, ...rule };
    this.fields.splice(previous ? this.fields.indexOf(previous) + 1 : 0, 0, field);
    this.byName.set(name, field);
    this.patterns = {};
    return field;
  }

  private change(field: PlainField, changes: Partial<PlainField>): void {
    Object.assign(field, changes);
    this.patterns = {};
  }

  private compile(place: Place): RegExp {
    const space = SPACE[place];
    const members = this.fields.map(({ name, isOptional, depth, isNumeric, exception }) => {
      const decimal = (exception === undefined ? '' : `(?!${exception})`) + (isNumeric ? PADDED_DECIMAL : DECIMAL);
      const key = `"${name.replace(/[$()*+.?[\]^{|}]/g, '\\$&')}"`;
      return `(?:${key}${space}:${space}${valuePattern(depth, space, decimal)}${nextOr('\\}', space)})${isOptional ? '?' : ''}`;
    });
    const record = `\\{${space}${members.join('')}\\}`;
    return new RegExp(place === 'line' ? `${record}\\r?\\n` : `${space}${record}${space},`, 'y');
  }
}
