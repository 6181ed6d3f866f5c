import type { Diagnostics, Location } from './diagnostics.js';
import { MAX_DEPTH, MAX_VALUES } from './readTree.js';
import type { Node } from './tree.js';

const kindOf = (value: unknown) => Object.prototype.toString.call(value).slice('[object '.length, -1);

function textOf(value: unknown): string | undefined {
  if (value === undefined || value === null) return '';
  if (typeof value === 'string') return value;
  if (typeof value === 'boolean' || typeof value === 'bigint') return String(value);
  if (typeof value === 'number') return Number.isFinite(value) ? String(value) : undefined;
  return value instanceof Date && !Number.isNaN(value.getTime()) ? value.toISOString() : undefined;
}

function whyRefused(value: unknown): string {
  if (value instanceof RegExp) return 'A pattern is written as a string, not as a RegExp.';
  if (typeof value === 'number') return `${value} is not a finite number.`;
  if (value instanceof Date) return 'The date is not valid.';
  return `A setting is text, a number, a boolean, a Date, an array or a plain object. This is of type ${kindOf(value)}.`;
}

/**
 * Reads a JavaScript value as if it were the content of `file`, with a path in place of each line.
 * Returns nothing if a part of it has no JSON form, which it reports.
 */
export function objectTree(root: unknown, file: string, diagnostics: Diagnostics): Node | undefined {
  const refused: { at: Location; message: string }[] = [];
  let values = 0;
  let overLimit = false;

  function build(value: unknown, path: string, depth: number): Node {
    const at = { file, line: 1, path };
    const refuse = (message: string): Node => {
      refused.push({ at, message });
      return { kind: 'text', at, text: '', quoted: false };
    };
    if (overLimit) return { kind: 'text', at, text: '', quoted: false };
    if (depth > MAX_DEPTH || ++values > MAX_VALUES) {
      overLimit = true;
      return refuse(`The limits are ${MAX_VALUES} values and ${MAX_DEPTH} levels. Does the object contain itself?`);
    }
    if (Array.isArray(value)) {
      return { kind: 'list', at, items: Array.from(value, (item, i) => build(item, `${path}[${i}]`, depth + 1)) };
    }
    if (kindOf(value) === 'Object') {
      const fields = Object.entries(value as object).map(([key, inner]) => {
        const node = build(inner, path ? `${path}.${key}` : key, depth + 1);
        return { key: key.trim(), at: node.at, value: node };
      });
      return { kind: 'map', at, fields };
    }
    const text = textOf(value);
    return text === undefined
      ? refuse(whyRefused(value))
      : { kind: 'text', at, text, quoted: typeof value === 'string' };
  }

  const tree = build(root, '', 0);
  for (const { at, message } of refused) diagnostics.error(at, undefined, message);
  return refused.length === 0 ? tree : undefined;
}
