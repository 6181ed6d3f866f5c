import { escapeLiteral } from '../../core/util/pattern.js';
import { countLineBreaks } from './fileText.js';
import { isBlank, type GridRow } from './grid/cells.js';
import { fileError, MAX_CELLS, MAX_ROW_BYTES, ROW_TOO_LONG, suggesting } from './messages.js';
import type { LocalFile } from './rows.js';

export interface Dialect {
  delimiter: string;
  /** Empty if cells are never quoted. */
  quote: string;
  escape: string;
  multiline?: boolean;
  /** A record whose first line matches is left out. */
  skipRows?: RegExp;
  /** Whether a space after the delimiter is part of the delimiter. */
  isSpaced?: boolean;
}

export interface CsvRecord extends GridRow {
  /** The character offsets in the file of this record and of the next. */
  start: number;
  end: number;
}

export const QUOTES_ARE_TEXT = 'If quotes are ordinary text in this file, set Quote: none.';
export const NO_QUOTES = { settings: { Quote: 'none' } };

/**
 * Splits CSV the same way as DuckDB, and tracks the line of each record. It reads the header of every file, and all of
 * a file that DuckDB refuses: either to locate the error, or because the file is valid (mixed line endings, for
 * example).
 */
export class CsvSplitter {
  private text = '';
  private at = 0;
  private dropped = 0;
  private line = 1;
  private isComplete = false;
  private followsEmptyRow = false;
  /** An unfinished record is parsed again from its start, so that waits until there is twice as much of it. */
  private awaitedLength = 0;
  private readonly cellEnd: RegExp;
  private readonly lineEnd = /\r\n?|\n|$/g;
  private readonly quoteOrEscape: RegExp;

  constructor(
    private readonly file: LocalFile,
    private readonly dialect: Dialect,
  ) {
    this.cellEnd = new RegExp(`${escapeLiteral(dialect.delimiter)}|\\r\\n?|\\n|$`, 'g');
    const [quote, escape] = [escapeLiteral(dialect.quote), escapeLiteral(dialect.escape)];
    this.quoteOrEscape = new RegExp(`${escape}(?:${quote}|${escape})|${quote}${quote}|${quote}`, 'g');
  }

  /** Yields the records that this chunk completes. */
  *split(chunk: string, isLast: boolean): Generator<CsvRecord> {
    this.dropped += this.at;
    this.text = this.text.slice(this.at) + chunk;
    this.at = 0;
    this.isComplete = isLast;
    if (!isLast && this.text.length < this.awaitedLength) return;
    for (let record; this.at < this.text.length && (record = this.nextRow());) yield record;
    this.awaitedLength = Math.min(2 * (this.text.length - this.at), MAX_ROW_BYTES + 1);
    if (this.text.length - this.at > MAX_ROW_BYTES)
      throw fileError(this.file, this.line, `${ROW_TOO_LONG} A quote may have been left open.`);
  }

  private nextRow(): CsvRecord | undefined {
    const { text, lineEnd, dialect } = this;
    if (!dialect.skipRows) return this.nextRecord();
    lineEnd.lastIndex = this.at;
    const { 0: ending, index } = lineEnd.exec(text) ?? { 0: '', index: text.length };
    if (!this.isComplete && index + ending.length === text.length) return undefined;
    const line = text.slice(this.at, index);
    if (!dialect.skipRows.test(line)) return this.nextRecord();
    // A skipped line need not be valid, and its cells only show whether it looks like data.
    const unquoted = line.replace(/"([^"]*)"/g, (_, cell: string) => cell.replaceAll(dialect.delimiter, ''));
    return this.record(unquoted.split(dialect.delimiter, MAX_CELLS), index, index + ending.length, this.line, true);
  }

  /** Moves past a record whose text ends at `textEnd`, on `lastLine`. */
  private record(cells: string[], textEnd: number, end: number, lastLine: number, isSkipped = false): CsvRecord {
    const { line, followsEmptyRow } = this;
    const [text, start] = [this.text.slice(this.at, textEnd), this.dropped + this.at];
    this.followsEmptyRow = isSkipped ? followsEmptyRow : cells.every(isBlank);
    this.at = end;
    this.line = lastLine + 1;
    return { cells, line, text, start, end: this.dropped + end, followsEmptyRow, isSkipped };
  }

  private nextRecord(): CsvRecord | undefined {
    const { text, cellEnd } = this;
    const { delimiter, quote } = this.dialect;
    const cells: string[] = [];
    let { at, line } = this;
    for (;;) {
      const opening = text[at] === ' ' && !delimiter.startsWith(' ') ? at + 1 : at;
      const quoted = text[opening] === quote ? this.quotedCell(opening + 1, line) : null;
      if (quoted === undefined) return undefined;
      cellEnd.lastIndex = at = quoted?.end ?? at;
      const { 0: ending, index } = cellEnd.exec(text) ?? { 0: '', index: text.length };
      if (!this.isComplete && index + ending.length === text.length) return undefined;
      const plain = text.slice(at, index);
      if (quoted) line += this.checkQuoted(quoted.cell, plain, line);
      if (cells.push(quoted?.cell ?? plain) > MAX_CELLS)
        throw fileError(this.file, this.line, `The row has more than ${MAX_CELLS} cells, which is the limit.`);
      at = index + ending.length;
      if (ending !== delimiter) return this.record(cells, index, at, line);
      if (this.dialect.isSpaced && text[at] === ' ') at++;
    }
  }

  private quotedCell(from: number, line: number): { cell: string; end: number } | undefined {
    const { text, quoteOrEscape } = this;
    const { quote, escape } = this.dialect;
    let isEscaped = false;
    for (let at = (quoteOrEscape.lastIndex = from); quoteOrEscape.test(text); at = quoteOrEscape.lastIndex) {
      const end = quoteOrEscape.lastIndex;
      const before = end - 2 >= at ? text[end - 2] : undefined;
      if (before === quote || before === escape) isEscaped = true;
      else {
        const written = text.slice(from, end - 1);
        return { cell: isEscaped ? this.unescaped(written) : written, end };
      }
    }
    if (!this.isComplete) return undefined;
    throw suggesting(
      fileError(this.file, line, `A quote is never closed. The file may be cut off. ${QUOTES_ARE_TEXT}`),
      NO_QUOTES,
    );
  }

  private unescaped(written: string): string {
    const { quote, escape } = this.dialect;
    if (escape === quote) return written.split(quote + quote).join(quote);
    return written.replace(this.quoteOrEscape, (pair) => pair.slice(1));
  }

  /** Returns the number of line breaks in the cell. */
  private checkQuoted(cell: string, after: string, line: number): number {
    const breaks = countLineBreaks(cell);
    if (breaks > 0 && this.dialect.multiline === false)
      throw suggesting(
        fileError(
          this.file,
          line,
          'A quoted cell continues past the end of the line. If it should, set Multiline: true.',
        ),
        { settings: { Multiline: true } },
      );
    if (isBlank(after)) return breaks;
    const { escape, quote } = this.dialect;
    const cause = `Text follows the quote that closes a cell. A quote inside a cell is written as ${escape}${quote}.`;
    if (cell.endsWith('\\') && escape !== '\\') {
      const error = fileError(this.file, line, `${cause} This one follows a backslash, so set Escape: '\\'.`);
      throw suggesting(error, { settings: { Escape: '\\' } });
    }
    const error = fileError(this.file, line, `${cause} Check the file, Escape and Delimiter. ${QUOTES_ARE_TEXT}`);
    throw suggesting(error, NO_QUOTES);
  }
}
