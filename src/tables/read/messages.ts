import { LoadError } from '../../core/model/loads.js';
import { printable } from '../../core/util/text.js';
import type { LocalFile } from './rows.js';

export const MAX_ROW_BYTES = 16_000_000;
export const MAX_NESTING = 100;

export const ROW_TOO_LONG = `The row is larger than the limit of ${MAX_ROW_BYTES / 1e6} MB.`;
export const TOO_DEEP = `It is nested more than ${MAX_NESTING} levels deep.`;

export function fileError({ name }: LocalFile, line: number | undefined, cause: string, unit = 'line'): LoadError {
  return new LoadError(`${printable(name)}${line === undefined ? '' : `, ${unit} ${line}`}: ${cause}`, name);
}

/** Marks an error as one that a file with entirely different columns would cause, such as an error page. */
export const withColumns = ({ message, file }: LoadError, columns: readonly string[]): LoadError =>
  new LoadError(message, file, columns);
