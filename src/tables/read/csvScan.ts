import { quotePath, quoteText } from '../duck.js';
import { MAX_COLUMNS } from '../spec/readSettings.js';
import type { TableColumn } from './catalog.js';
import type { CsvLayout } from './csvLayout.js';
import { repeatedHeader } from './grid/findTable.js';
import { MAX_LABEL_LENGTH, TOTAL_LABEL } from './grid/labels.js';
import { positionAmong, textCell, type Scan } from './scan.js';

/** The characters that `String.trim` removes, so that both parsers agree on which rows are empty. */
const BLANK = String.raw`[\s\v\pZ\x{feff}]*`;

/** Files with the same layout, which DuckDB parses in one scan. */
export interface CsvGroup {
  layout: CsvLayout;
  columns: (TableColumn | undefined)[];
  skipsHeader: boolean;
  /** The character that every line ending has. */
  lineEnd: string;
  refusesTotals: boolean;
  paths: string[];
  positions: number[];
}

/** DuckDB removes the backslash from `"C:\temp"`, and handles spaces and longer delimiters differently. */
export const suitsDuckDb = ({ dialect, names, header, rows }: CsvLayout): boolean =>
  header.length <= 1 &&
  (rows[0]?.cells ?? names).length <= MAX_COLUMNS &&
  !dialect.isSpaced &&
  dialect.escape === dialect.quote &&
  /^[\t!-~][!-~]?$/.test(dialect.delimiter + dialect.quote) &&
  dialect.delimiter.length === 1 &&
  rows.every(({ cells }) => cells.length === rows[0]?.cells.length && cells.length >= names.length);

/**
 * SQL that is true for an empty row or a repeated header. For nearly every row, a cheap test of the first cell decides.
 */
function isSkippedRow(joined: string, header: readonly string[] = []): string {
  const isEmpty = `regexp_full_match(${joined}, '${BLANK}|\\x1a')`;
  const [first, ...others] = header.map((name) => quoteText(name));
  if (!first) return `CASE WHEN c0 BETWEEN '!' AND '~' THEN false ELSE ${isEmpty} END`;
  const tests = [`c0 IN (${first}, chr(65279) || ${first})`, ...others.map((name, at) => `c${at + 1} = ${name}`)];
  return `CASE WHEN c0 BETWEEN '!' AND '~' AND c0 <> ${first} THEN false
    WHEN ${tests.join(' AND ')} THEN true ELSE ${isEmpty} END`;
}

/** SQL that is true for every row that the slower parser might refuse, and for few others. That parser then decides. */
function isDoubtful({ layout, lineEnd, refusesTotals }: CsvGroup, cells: readonly string[]): string | undefined {
  const { dialect, names } = layout;
  const breaks = cells.map((cell) => `contains(${cell}, ${quoteText(lineEnd)})`);
  const couldBeRows = (cell: string) =>
    `len(string_split(${cell}, ${quoteText(dialect.delimiter)})) >= ${cells.length}`;
  // The pattern is slow, and the first cell is often an id or a date. A label that starts with a digit has a space.
  const isLabel = `CASE WHEN c0 BETWEEN '0' AND ':' AND NOT contains(c0, ' ') THEN false
    WHEN suffix(c0, ' Total') THEN true ELSE strlen(c0) < ${MAX_LABEL_LENGTH} AND regexp_full_match(c0, ${quoteText(`(?i)${TOTAL_LABEL}`)}) END`;
  const tests = [
    ...cells.slice(names.length).map((cell) => `WHEN ${cell} <> '' THEN true`),
    refusesTotals && `WHEN ${isLabel} THEN true`,
    dialect.multiline === false && `WHEN regexp_matches(concat(${cells.join()}), '[\\r\\n]') THEN true`,
    ...(dialect.multiline === undefined && dialect.quote !== ''
      ? cells.map((cell, at) => `WHEN ${breaks[at] ?? ''} AND ${couldBeRows(cell)} THEN true`)
      : []),
  ].filter(Boolean);
  return tests.length > 0 ? `CASE ${tests.join(' ')} ELSE false END` : undefined;
}

export function csvScan(group: CsvGroup): Scan {
  const { layout, columns, skipsHeader, paths, positions } = group;
  const { delimiter, quote } = layout.dialect;
  const cells = (layout.rows[0]?.cells ?? layout.names).map((_, index) => `c${index}`);
  const cellOf = (index: number) => textCell(`nullif(c${index}, '')`);
  // DuckDB ignores an extra cell if it is null. With this nullstr no cell is null, so the scan fails instead.
  return {
    from: `read_csv([${paths.map(quotePath).join()}], auto_detect = false, header = ${String(skipsHeader)},
      delim = ${quoteText(delimiter)}, quote = ${quoteText(quote)}, escape = ${quoteText(quote)}, strict_mode = true,
      compression = 'none', nullstr = ${quoteText('\n')}, allow_quoted_nulls = false, hive_partitioning = false,
      columns = { ${cells.map((cell) => `${cell}: 'VARCHAR'`).join()} })`,
    cells: new Map(columns.flatMap((column, index) => (column ? [[column, cellOf(index)]] : []))),
    file: positionAmong(positions),
    isBlank: isSkippedRow(`concat(${cells.join()})`, repeatedHeader(layout)[0]),
    isRefused: isDoubtful(group, cells),
  };
}
