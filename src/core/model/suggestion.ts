import { eitherWording } from '../util/cells.js';
import { printable } from '../util/text.js';

/** Settings that would end a refusal, by their keys in a configuration. Null says to remove the key. */
export interface Suggestion {
  settings: Record<string, string | number | boolean | string[] | null>;
  /** Set if they belong in the entry of this column under `Columns`. */
  column?: string;
  /** The key whose value may have text from a cell. */
  quotesCells?: string;
}

function yamlOf(value: Suggestion['settings'][string]): string {
  if (Array.isArray(value)) return `[${value.map(yamlOf).join(', ')}]`;
  return typeof value === 'string'
    ? `'${printable(value.replaceAll('\t', '\\t').replaceAll("'", "''"))}'`
    : String(value);
}

/** The words that follow "set" in a message. They can be pasted into a configuration. */
export function inWords({ settings, column, quotesCells }: Suggestion): string {
  const entries = Object.entries(settings);
  const set = entries.flatMap(([key, value]) => {
    if (value === null) return [];
    const words = `${key}: ${yamlOf(value)}`;
    return key === quotesCells ? eitherWording(words, `${key} to the value that landfall preview gives`) : words;
  });
  const removed = entries.flatMap(([key, value]) => (value === null ? `remove ${key}` : []));
  const where = column === undefined ? '' : ` for ${yamlOf(column)} under Columns`;
  return [...set, ...removed].join(' and ') + where;
}

/** A sentence that offers each of them, with a space before it. Empty if there is none. */
export const offer = (suggestions: readonly Suggestion[] = []): string =>
  suggestions.length === 0
    ? ''
    : ` Set ${suggestions.map(inWords).join(', or ')}${suggestions.length > 1 ? ', whichever the supplier means' : ''}.`;
