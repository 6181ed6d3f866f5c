import { Tokenizer, TokenizerError, TokenType } from '@streamparser/json';
import { quoteCell } from '../../core/util/cells.js';
import type { JsonStep } from '../spec/jsonPath.js';
import { MAX_NESTING, MAX_ROW_BYTES, MAX_VALUES, ROW_TOO_LONG, TOO_DEEP, TOO_MANY_VALUES } from './messages.js';
import { Fields, Literal, type Value } from './records.js';

/** The message has only the cause. The caller adds the file and the line. */
export class JsonError extends Error {}

/** Keeps a number as text, because a double would lose digits. */
class ExactTokenizer extends Tokenizer {
  numeral = '';

  protected override parseNumber(text: string): number {
    this.numeral = text;
    return 0;
  }

  /** Whether it is between two tokens, and not inside a string. The library has no public way to ask. */
  get isBetweenTokens(): boolean {
    return (this as unknown as { state: number }).state === 0;
  }
}

/** Python writes these, although JSON has no such numbers. */
const NOT_FINITE = /(NaN|-?Infinity)/;
const MAY_START_ONE = /((?<!Na)Na?|-?I[a-z]{0,6}|-)$/;

interface OpenContainer {
  isArray: boolean;
  /** The key or index of the member that is being read. */
  key: string | number;
  /** `path` leads to the records, `list` contains them, and `record` is a record or a part of one. */
  role: 'path' | 'list' | 'record' | 'other';
  built?: Fields | Value[];
  /** Whether the path has been followed to its end inside it. */
  hasReachedPath?: boolean;
}

type Expected = 'value' | 'first value' | 'key' | 'first key' | 'colon' | 'comma';

/**
 * Finds the records at a path, in one JSON document or in a sequence of them. It keeps one record in memory at a time.
 */
export class JsonRecords {
  /** The line that is being read. */
  line = 1;

  private expected: Expected = 'value';
  private readonly open: OpenContainer[] = [];
  private readonly tokenizer = new ExactTokenizer({ separator: '' });
  /** The end of the last text, if a word may have been cut in two there. */
  private held = '';
  private recordLine = 1;
  private recordValues = 0;
  /** Characters since the start of the current record or, outside a record, since the last token. */
  private bufferedLength = 0;

  constructor(
    private readonly path: readonly JsonStep[],
    private readonly on: {
      record(value: Value, line: number, isListed: boolean): void;
      pathMissing(isInOnePart: boolean): void;
    },
  ) {
    this.tokenizer.onToken = ({ token, value }) => this.take(token, value);
  }

  /** Whether it is between two documents, if the last text ended a line. */
  get isIdle(): boolean {
    return this.open.length === 0;
  }

  /** Whether it is after a comma in the list of records. It can then skip whole items, each with its comma. */
  get isBetweenItems(): boolean {
    const isAfterComma = this.expected === 'value' && this.held === '' && this.tokenizer.isBetweenTokens;
    return isAfterComma && this.open.at(-1)?.role === 'list';
  }

  /** `text` may contain a line break only at its end. */
  write(text: string): void {
    const whole = this.held + text;
    this.held = MAY_START_ONE.exec(whole.slice(-8))?.[0] ?? '';
    for (const [index, part] of whole
      .slice(0, whole.length - this.held.length)
      .split(NOT_FINITE)
      .entries()) {
      if (index % 2 === 0 || !this.tokenizer.isBetweenTokens) this.tokenize(() => this.tokenizer.write(part));
      else this.take(TokenType.NUMBER, (this.tokenizer.numeral = part));
    }
    this.bufferedLength += text.length;
    if (this.bufferedLength > MAX_ROW_BYTES)
      throw new JsonError(`${ROW_TOO_LONG} If the rows are inside it, set JsonPath.`);
    if (text.endsWith('\n')) this.line++;
  }

  end(): void {
    this.tokenize(() => this.tokenizer.write(this.held));
    this.tokenize(() => this.tokenizer.end());
    if (this.open.length > 0) throw new JsonError('The JSON ends before it is complete. The file may be cut off.');
  }

  private tokenize(step: () => void): void {
    try {
      step();
    } catch (error) {
      if (!(error instanceof TokenizerError)) throw error;
      const character = /^Unexpected "(.+?)" at/s.exec(error.message)?.[1];
      throw character ? unexpected(character) : new JsonError('The JSON ends inside a value. The file may be cut off.');
    }
  }

  private take(token: TokenType, value: unknown): void {
    const { expected } = this;
    const parent = this.open.at(-1);
    if (parent?.role !== 'record') this.bufferedLength = 0;
    const isClosing = token === TokenType.RIGHT_BRACE || token === TokenType.RIGHT_BRACKET;
    if (isClosing) {
      const mayClose = expected === 'comma' || expected.startsWith('first');
      if (!mayClose || parent?.isArray !== (token === TokenType.RIGHT_BRACKET)) throw unexpected(String(value));
      this.open.pop();
      // An empty container at a wildcard means that there are no records, not that the path is wrong.
      const isEmptyAtWildcard = expected !== 'comma' && this.path[this.open.length] === null;
      if (parent.role === 'path') this.leavePath(parent.hasReachedPath === true || isEmptyAtWildcard);
      this.complete(parent.built);
    } else if (parent && expected === 'comma' && token === TokenType.COMMA) {
      if (typeof parent.key === 'number') parent.key++;
      this.expected = parent.isArray ? 'value' : 'key';
    } else if (parent && expected.endsWith('key') && token === TokenType.STRING) {
      parent.key = String(value);
      this.expected = 'colon';
    } else if (expected === 'colon' && token === TokenType.COLON) this.expected = 'value';
    else if (expected.endsWith('value') && token !== TokenType.COMMA && token !== TokenType.COLON)
      this.begin(token, value, parent);
    else throw unexpected(token === TokenType.NUMBER ? this.tokenizer.numeral : String(value));
  }

  private begin(token: TokenType, value: unknown, parent?: OpenContainer): void {
    const isArray = token === TokenType.LEFT_BRACKET;
    const isContainer = isArray || token === TokenType.LEFT_BRACE;
    const role = this.roleOf(isArray, isContainer, parent);
    if (role === 'record' && parent?.role !== 'record') [this.recordLine, this.recordValues] = [this.line, 0];
    if (role === 'record' && ++this.recordValues > MAX_VALUES)
      throw new JsonError(`${TOO_MANY_VALUES} If the rows are inside it, set JsonPath.`);
    if (!isContainer) {
      if (role === 'path' && parent?.isArray !== false) this.leavePath(false);
      const text = token === TokenType.NUMBER ? this.tokenizer.numeral : String(value);
      const scalar = token === TokenType.STRING ? text : token === TokenType.NULL ? null : new Literal(text);
      this.complete(role === 'record' ? scalar : undefined);
      return;
    }
    const built = role !== 'record' ? undefined : isArray ? [] : new Fields();
    if (this.open.push({ isArray, key: isArray ? 0 : '', role, built }) > MAX_NESTING) throw new JsonError(TOO_DEEP);
    this.expected = isArray ? 'first value' : 'first key';
  }

  private roleOf(isArray: boolean, isContainer: boolean, parent?: OpenContainer): OpenContainer['role'] {
    if (parent && parent.role !== 'path') return parent.role === 'other' ? 'other' : 'record';
    const depth = this.open.length;
    const step = this.path[depth - 1];
    if (parent && step !== null && step !== (typeof parent.key === 'string' ? parent.key.toLowerCase() : parent.key))
      return 'other';
    if (depth < this.path.length) return 'path';
    if (parent) parent.hasReachedPath ||= isContainer;
    if (isArray) return 'list';
    return isContainer || depth === 0 ? 'record' : 'other';
  }

  /** Each document, and each item that a wildcard selects, must have the rest of the path. */
  private leavePath(hasReachedPath: boolean): void {
    const parent = this.open.at(-1);
    if (parent) parent.hasReachedPath ||= hasReachedPath;
    if (!hasReachedPath && (!parent || this.path[this.open.length - 1] === null)) this.on.pathMissing(!!parent);
  }

  /** `value` is undefined if it is not part of a record. */
  private complete(value: Value | undefined): void {
    const parent = this.open.at(-1);
    if (value !== undefined) {
      if (parent?.built instanceof Fields) parent.built.pairs.push([String(parent.key), value]);
      else if (parent?.built) parent.built.push(value);
      else this.on.record(value, this.recordLine, parent?.role === 'list');
    }
    this.expected = parent ? 'comma' : 'value';
  }
}

const unexpected = (text: string) => new JsonError(`This is not valid JSON: ${quoteCell(text)} is not expected here.`);
