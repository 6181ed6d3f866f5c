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

export const TOO_MANY_CELLS = 'there are too many cells';

/** What a file's records are counted in. */
export const unitOf = ({ sheet }: LocalFile): string => (sheet === undefined ? 'line' : 'row');

/** Where a row is in its landed file, such as `sheet "Prices", row 7`. */
export function placeIn(file: LocalFile, line: number | undefined, unit = unitOf(file)): string {
  const { member, sheet } = file;
  const parts = [
    member !== undefined && `member "${member}"`,
    sheet !== undefined && `sheet "${sheet}"`,
    line !== undefined && `${unit} ${line}`,
  ];
  return printable(parts.filter(Boolean).join(', '));
}

/** A file's name with what `placeIn` gives. */
export const nameAndPlace = (name: string, place?: string | null): string =>
  [printable(name), place].filter(Boolean).join(', ');

export function fileError(file: LocalFile, line: number | undefined, cause: string, unit = unitOf(file)): LoadError {
  return new LoadError(`${nameAndPlace(file.name, placeIn(file, line, unit))}: ${cause}`, file.name);
}

/** Adds the ways out that the message names, the likeliest first. */
export const suggesting = (error: LoadError, ...suggestions: Suggestion[]): LoadError => error.with({ suggestions });

/** Marks an error as one that a file with entirely different columns would cause, such as an error page. */
export const withColumns = (error: LoadError, columns: readonly string[]): LoadError => error.with({ columns });

/** Why a reader has found a row bad. */
export interface RowFault {
  reason: string;
  /** Unset if a setting drops such rows. It is called only for the first of a file. */
  explain?: () => LoadError;
}
