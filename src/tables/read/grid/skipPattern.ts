import { compilePattern, escapeLiteral } from '../../../core/util/pattern.js';
import { isBlank, isValue, widthOf, type GridRow } from './cells.js';
import { isTrailerWord, mayLabelTotal, totalWordIn } from './labels.js';

const MAX_ALTERNATIVES = 8;
const MAX_TRIED_COLUMNS = 20;
const MAX_LINE_LENGTH = 200;

/** Patterns for rows like this one, the most general first: by its label or first words, by an empty cell, or by its text. */
function* patternsFor(row: GridRow, delimiter: string): Generator<string> {
  const { cells, text } = row;
  // A configuration loses white space at the end of a value.
  const separator = escapeLiteral(delimiter).replaceAll('\t', '\\t').replaceAll(' ', '\\x20');
  const inCell = delimiter.length === 1 ? `[^${separator}]*` : '.*';
  const [cell, quote] = text.includes('"') ? [`("[^"]*"|${inCell})`, '"?'] : [inCell, ''];
  // The line of a sheet starts at column A, wherever its table starts.
  const emptyCells = /^,*/.exec(text)?.[0].length ?? 0;
  const margin = ','.repeat(Math.max(emptyCells - cells.findIndex((each) => !isBlank(each)), 0));
  const upTo = (column: number) =>
    `^${margin}${column > 1 ? `(${cell}${separator}){${column}}` : (cell + separator).repeat(column)}`;
  const labelled = cells.findIndex(mayLabelTotal);
  const word = totalWordIn(cells[labelled] ?? '');
  if (word !== undefined) {
    const [before, after] = (cells[labelled] ?? '').split(word);
    yield `${upTo(labelled)}${before ? inCell : quote}${word}${after ? inCell : quote}(${separator}|$)`;
  }
  // A pattern for an empty cell would also take later rows of data, so it is for rows that have no words of their own.
  const first = cells.findIndex((each) => !isBlank(each));
  const opening = /^[^:\d]+:|^\p{L}[^\s\d]*( [^\s\d]+)?/u.exec(cells[first] ?? '')?.[0];
  if (opening !== undefined && (word !== undefined || !cells.some(isValue))) {
    const rest = opening === cells[first] ? `${quote}(${separator}|$)` : '';
    yield `${upTo(first)}${quote}${escapeLiteral(opening)}${rest}`;
  }
  for (const [column, each] of cells.slice(0, MAX_TRIED_COLUMNS).entries())
    if (isBlank(each)) yield `${upTo(column)}${quote && '("")?'}${each && ' *'}${separator}`;
  // That line also ends at its last value.
  if (isBlank(cells.at(-1))) yield `${upTo(widthOf(row) - 1)}${cell}(${separator}${quote && '("")?'})*$`;
  if (text.length > MAX_LINE_LENGTH) return;
  if (/\p{L}/u.test(cells[0] ?? '')) yield `^${margin}${quote}${escapeLiteral(cells[0] ?? '')}${quote}${separator}`;
  yield `^${escapeLiteral(text).replace(/\d+/g, '\\d+')}$`;
  yield `^${escapeLiteral(text)}$`;
}

/** Whether the pattern has no words or numbers from a row, apart from those that mark a total or a trailer. */
export const hasOnlyLabels = (pattern: string): boolean =>
  (pattern.replace(/\\(x20|.)|\{\d+\}/g, ' ').match(/[\p{L}\p{N}]+/gu) ?? []).every(
    (word) => totalWordIn(word) === word || isTrailerWord(word),
  );

/** A value of SkipRows that matches all of `unwanted` and none of `kept`, if there is a short one. */
export function skipPattern(
  unwanted: readonly GridRow[],
  kept: readonly GridRow[],
  delimiter: string,
): string | undefined {
  const matcher = (source: string) => {
    const { regex } = compilePattern(source);
    return ({ text }: GridRow) => regex.test(text);
  };
  const chosen: string[] = [];
  for (let left = unwanted; left[0];) {
    const [row] = left;
    const pattern = [...patternsFor(row, delimiter)].find(
      (source) => matcher(source)(row) && !kept.some(matcher(source)),
    );
    if (pattern === undefined || chosen.push(pattern) > MAX_ALTERNATIVES) return undefined;
    const matches = matcher(pattern);
    left = left.filter((other) => !matches(other));
  }
  return chosen.join('|');
}
