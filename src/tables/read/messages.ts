import { LoadError } from '../../core/model/loads.js';
import type { Suggestion } from '../../core/model/suggestion.js';
import { printable } from '../../core/util/text.js';
import type { LocalFile } from './rows.js';

export const MAX_ROW_BYTES = 16_000_000;
/** Of a CSV row. A sheet has at most 16,384. */
export const MAX_CELLS = 20_000;
/** Of a JSON or XML record, at every depth. */
export const MAX_VALUES = 1_000_000;
export const MAX_NESTING = 100;

export const ROW_TOO_LONG = `The row is larger than the limit of ${MAX_ROW_BYTES / 1e6} MB.`;
export const TOO_MANY_VALUES = `The row has more than ${MAX_VALUES / 1e6} million values, which is the limit.`;
export const TOO_DEEP = `It is nested more than ${MAX_NESTING} levels deep.`;

/** What a file's records are counted in. */
export const unitOf = ({ sheet }: LocalFile): string => (sheet === undefined ? 'line' : 'row');

export function fileError(file: LocalFile, line: number | undefined, cause: string, unit = unitOf(file)): LoadError {
  const { name, member, sheet } = file;
  const where = [
    name,
    member !== undefined && `member "${member}"`,
    sheet !== undefined && `sheet "${sheet}"`,
    line !== undefined && `${unit} ${line}`,
  ];
  return new LoadError(`${printable(where.filter(Boolean).join(', '))}: ${cause}`, name);
}

/** Adds the ways out that the message names, the likeliest first. */
export const suggesting = ({ message, file, columns }: LoadError, ...suggestions: Suggestion[]): LoadError =>
  new LoadError(message, file, columns, suggestions);

/** Marks an error as one that a file with entirely different columns would cause, such as an error page. */
export const withColumns = ({ message, file, suggestions }: LoadError, columns: readonly string[]): LoadError =>
  new LoadError(message, file, columns, suggestions);
