import { Fields, type Value } from './records.js';

// A line of JSON is plain if DuckDB reads exactly the text from it that Landfall's own parser would. That excludes
// 20.50 and 1e3, which DuckDB would write in another way, and escapes of control characters and of half a surrogate pair.

const CHARACTERS = String.raw`[^"\\\x00-\x1f]*`;
const ESCAPE = String.raw`\\(?:["\\/bfnrt]|u(?!00[01]|[dD][89a-fA-F])[\da-fA-F]{4}|u[dD][89abAB][\da-fA-F]{2}\\u[dD][c-fC-F][\da-fA-F]{2})`;
const STRING = `"${CHARACTERS}(?:${ESCAPE}${CHARACTERS})*"`;
const INTEGER = String.raw`-?[1-9]\d*|0`;
/** A double keeps 15 digits. */
const DECIMAL = String.raw`-?(?![\d.]{17})(?:[1-9]\d*|0(?!\.0000))\.(?:\d*[1-9]|0)`;
const WORDS = 'true|false|null';

const MAX_FIELDS = 200;
/** The pattern doubles in length with each level. */
const MAX_DEPTH = 4;

/** What follows a member: a comma and another member, or the end. */
const nextOr = (end: string) => `(?:, ?(?!${end})|(?=${end}))`;

function valuePattern(depth: number, decimal = DECIMAL): string {
  const scalar = `${STRING}|${decimal}|${INTEGER}|${WORDS}`;
  if (depth === 0) return `(?:${scalar})`;
  const inner = valuePattern(depth - 1);
  return `(?:${scalar}|\\{(?:${STRING}: ?${inner}${nextOr('\\}')})*\\}|\\[(?:${inner}${nextOr('\\]')})*\\])`;
}

function depthOf(value: Value): number {
  const members = value instanceof Fields ? value.pairs.map(([, inner]) => inner) : Array.isArray(value) && value;
  return members ? 1 + members.reduce((deepest, inner) => Math.max(deepest, depthOf(inner)), 0) : 0;
}

export const isPlainName = (name: string): boolean => /^(?!_landfall_)[^"\\\p{Cc}\p{Surrogate}]+$/u.test(name);

/** Which decimals a field may have, as a pattern that must not match at their start. */
type Exception = string | undefined;

interface PlainField {
  name: string;
  isOptional: boolean;
  depth: number;
  exception: Exception;
}

/**
 * Recognises plain lines with the fields of earlier records, in their order. Such a line shows nothing new about the
 * file, so it needs no parsing: it has no new field, and lacks none that every record has had.
 */
export class PlainLines {
  private readonly fields: PlainField[] = [];
  private readonly byName = new Map<string, PlainField>();
  private records = 0;
  private pattern?: RegExp;

  /** `rules` says whether DuckDB can read a field, and which of its numbers it cannot. */
  constructor(private readonly rules: (name: string, line: number) => { exception: Exception } | undefined) {}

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

  /** The plain lines that follow each other from `start` on. */
  match(text: string, start: number): { end: number; lines: number } {
    const pattern = (this.pattern ??= this.compile());
    let [end, lines] = [start, 0];
    for (pattern.lastIndex = start; pattern.test(text); lines++) end = pattern.lastIndex;
    return { end, lines };
  }

  /** The names that every plain line has. */
  get required(): string[] {
    return this.fields.flatMap(({ name, isOptional }) => (isOptional ? [] : name));
  }

  private add(name: string, line: number, previous: PlainField | undefined): PlainField | undefined {
    const rule = this.fields.length < MAX_FIELDS && isPlainName(name) ? this.rules(name, line) : undefined;
    if (!rule) return undefined;
    const field = { name, isOptional: this.records > 0, depth: 0, ...rule };
    this.fields.splice(previous ? this.fields.indexOf(previous) + 1 : 0, 0, field);
    this.byName.set(name, field);
    this.pattern = undefined;
    return field;
  }

  private change(field: PlainField, changes: Partial<PlainField>): void {
    Object.assign(field, changes);
    this.pattern = undefined;
  }

  private compile(): RegExp {
    const members = this.fields.map(({ name, isOptional, depth, exception }) => {
      const value = valuePattern(depth, exception === undefined ? DECIMAL : `(?!${exception})${DECIMAL}`);
      return `(?:"${name.replace(/[$()*+.?[\]^{|}]/g, '\\$&')}": ?${value}${nextOr('\\}')})${isOptional ? '?' : ''}`;
    });
    return new RegExp(`\\{${members.join('')}\\}\\r?\\n`, 'y');
  }
}
