import { LoadError, type Suggestion } from '../../core/model/loads.js';
import { printable } from '../../core/util/text.js';

/** Adds the ways out that the message names, the likeliest first. */
export const suggesting = ({ message, file, columns }: LoadError, ...suggestions: Suggestion[]): LoadError =>
  new LoadError(message, file, columns, suggestions);

function yamlOf(value: Suggestion['settings'][string]): string {
  if (Array.isArray(value)) return `[${value.map(yamlOf).join(', ')}]`;
  return typeof value === 'string'
    ? `'${printable(value.replaceAll('\t', '\\t').replaceAll("'", "''"))}'`
    : String(value);
}

/** The words that follow "set" in a message. They can be pasted into a configuration. */
export function inWords({ settings, column }: Suggestion): string {
  const entries = Object.entries(settings);
  const set = entries.flatMap(([key, value]) => (value === null ? [] : `${key}: ${yamlOf(value)}`));
  const removed = entries.flatMap(([key, value]) => (value === null ? `remove ${key}` : []));
  const where = column === undefined ? '' : ` for ${yamlOf(column)} under Columns`;
  return [...set, ...removed].join(' and ') + where;
}
