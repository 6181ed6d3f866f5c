import { quoteText } from '../duck.js';

export const matches = (text: string, pattern: string): string => `regexp_full_match(${text}, ${quoteText(pattern)})`;

export const replaced = (text: string, pattern: string, by = ''): string =>
  `regexp_replace(${text}, ${quoteText(pattern)}, ${quoteText(by)}, 'g')`;

export const trimmed = (text: string): string => `trim(${text}, ${quoteText(' \t\r\n\u00a0\u202f')})`;

/** Binds the value to a name, so that DuckDB does not compute it again at each use. */
export const bindOnce = (value: string, use: (name: string) => string, name = 'v'): string =>
  `list_transform([${value}], lambda ${name}: ${use(name)})[1]`;
