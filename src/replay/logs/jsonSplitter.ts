import { parseJson } from '../../core/util/text.js';

/** The limit for one event, or one line of Landfall's event log. An array of them may have any length. */
export const MAX_VALUE_CHARACTERS = 8_000_000;
export const MAX_DEPTH = 2000;

/** A line this short cannot be nested too deeply, so it needs no scan. */
const SHORT_LINE = 2 * MAX_DEPTH;
const REST_OF_STRING = /["\\\n]/g;
const BLANK = ' \t\r\uFEFF';

interface OpenValue {
  line: number;
  /** Its text from earlier chunks. */
  text: string;
  /** Where it continues in this chunk. */
  start: number;
  brackets: string[];
  inString: boolean;
  escaped: boolean;
  /** The last character outside strings that was not blank. */
  last: string;
  /** True if its first line has more than the opening brace, as in NDJSON. */
  compact: boolean;
}

/**
 * Finds the objects in JSON text, in any layout of lines and arrays, and passes each to `JSON.parse`. Streaming parsers
 * stop at the first error and do not count lines. This one continues with the next object.
 */
export class JsonSplitter {
  line = 1;
  private open?: OpenValue;
  private arrays = 0;
  private arrayLine = 0;
  private atLineStart = true;
  /** While text is being skipped, the characters that end the skip. */
  private skipTo?: string;
  private reportedLine = 0;
  /** True in the remainder of a broken multi-line object, which is not reported again. */
  private inBrokenObject = false;

  constructor(
    private readonly onValue: (value: unknown, line: number) => void,
    private readonly onProblem: (message: string, line: number) => void,
  ) {}

  write(text: string): void {
    for (let at = 0; at < text.length;)
      at = this.open ? this.stepInside(this.open, text, at) : this.stepOutside(text, at);
    if (!this.open) return;
    this.open.text += text.slice(this.open.start);
    this.open.start = 0;
  }

  end(): void {
    if (this.open) this.reject(this.open, 'the JSON is truncated');
    else if (this.arrays > 0 && this.reportedLine < this.arrayLine) {
      this.report(this.arrayLine, 'the array that starts here is never closed, so the log may be truncated');
    }
  }

  /** Takes one step outside any object, and returns the next position. */
  private stepOutside(text: string, at: number): number {
    const character = text.charAt(at);
    if (character === '\n') {
      this.line++;
      this.atLineStart = true;
      this.skipTo = undefined;
    } else if (this.skipTo?.includes(character) !== false && !BLANK.includes(character)) {
      this.skipTo = undefined;
      if (character === '{') return this.begin(text, at);
      if (character === '[') this.arrayLine = this.arrays++ === 0 ? this.line : this.arrayLine;
      else if (character === ']' && this.arrays > 0) this.arrays--;
      else if (character !== ',') this.skipInvalid();
    }
    return at + 1;
  }

  private skipInvalid(): void {
    if (!this.inBrokenObject && this.reportedLine < this.line) this.report(this.line, 'not a JSON object');
    this.skipTo = this.arrays > 0 ? ',]' : '';
  }

  private begin(text: string, at: number): number {
    const lineEnd = this.atLineStart ? text.indexOf('\n', at) : -1;
    this.atLineStart = this.inBrokenObject = false;
    if (lineEnd !== -1 && lineEnd - at <= SHORT_LINE) {
      const line = text.slice(at, lineEnd).trimEnd();
      if (line.endsWith('}') && this.parse(line, this.line)) return lineEnd;
    }
    const state = { inString: false, escaped: false, last: '{', compact: false };
    this.open = { line: this.line, text: '', start: at, brackets: ['{'], ...state };
    return at + 1;
  }

  /** Takes one step inside an object, and returns the next position. */
  private stepInside(open: OpenValue, text: string, at: number): number {
    const character = text.charAt(at);
    if (open.text.length + at - open.start >= MAX_VALUE_CHARACTERS) {
      return this.rejectAndSkipLine(open, `it is longer than the limit of ${MAX_VALUE_CHARACTERS} characters`, at);
    }
    if (character === '\n') {
      this.line++;
      this.atLineStart = true;
      // A string cannot span lines, so a missing quote breaks only one object.
      open.inString = open.escaped = false;
      return at + 1;
    }
    if (open.inString) return inString(open, text, at);

    const startsLine = this.atLineStart;
    this.atLineStart = false;
    if (BLANK.includes(character)) return at + 1;
    if (character === '{' || character === '[') {
      const isMisplaced = open.last !== ':' && open.brackets.at(-1) === '{';
      if (isMisplaced || (startsLine && open.compact)) {
        this.reject(open, 'the JSON is truncated');
        return at;
      }
      if (open.brackets.push(character) > MAX_DEPTH) {
        return this.rejectAndSkipLine(open, `it is nested deeper than the limit of ${MAX_DEPTH} levels`, at);
      }
    } else if (character === '}' || character === ']') {
      open.brackets.pop();
      if (open.brackets.length === 0) this.close(open, text.slice(open.start, at + 1));
    }
    open.inString = character === '"';
    open.compact ||= open.line === this.line;
    open.last = character;
    return at + 1;
  }

  private close(open: OpenValue, rest: string): void {
    this.open = undefined;
    if (!this.parse(open.text + rest, open.line)) this.reject(open, 'not valid JSON');
  }

  private parse(text: string, line: number): boolean {
    const value = parseJson(text);
    if (value !== undefined) this.onValue(value, line);
    return value !== undefined;
  }

  private rejectAndSkipLine(open: OpenValue, reason: string, at: number): number {
    this.reject(open, `${reason}, so the rest of line ${this.line} is skipped`);
    this.skipTo = '';
    return at;
  }

  private reject(open: OpenValue, message: string): void {
    this.open = undefined;
    this.inBrokenObject = !open.compact;
    this.report(open.line, message);
  }

  private report(line: number, message: string): void {
    this.reportedLine = line;
    this.onProblem(message, line);
  }
}

function inString(open: OpenValue, text: string, at: number): number {
  const character = text.charAt(at);
  if (open.escaped) open.escaped = false;
  else if (character === '\\') open.escaped = true;
  else if (character === '"') open.inString = false;
  else {
    REST_OF_STRING.lastIndex = at;
    return REST_OF_STRING.test(text) ? REST_OF_STRING.lastIndex - 1 : text.length;
  }
  return at + 1;
}
