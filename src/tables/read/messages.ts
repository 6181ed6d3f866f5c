import { LoadError } from '../../core/model/loads.js';
import { printable } from '../../core/util/text.js';
import type { LocalFile } from './rows.js';

export const MAX_ROW_BYTES = 16_000_000;
export const MAX_NESTING = 100;
const MAX_QUOTED_CHARACTERS = 60;

export const ROW_TOO_LONG = `The row is larger than the limit of ${MAX_ROW_BYTES / 1e6} MB.`;
export const TOO_DEEP = `It is nested more than ${MAX_NESTING} levels deep.`;

/** Quotes, shortens and escapes a supplier's text for use in a message. */
export const quoteValue = (text: string): string =>
  `"${printable(text.length > MAX_QUOTED_CHARACTERS ? `${text.slice(0, MAX_QUOTED_CHARACTERS)}…` : text)}"`;

export const fileWarning = ({ name }: LocalFile, cause: string): string => `${printable(name)}: ${cause}`;

export function fileError({ name }: LocalFile, line: number | undefined, cause: string, unit = 'line'): LoadError {
  return new LoadError(`${printable(name)}${line === undefined ? '' : `, ${unit} ${line}`}: ${cause}`, name);
}
