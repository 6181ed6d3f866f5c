import sax from 'sax';

export type Attributes = Record<string, string | undefined>;

interface XmlHandlers {
  /** The name has its namespace prefix. */
  open(name: string, attributes: Attributes): void;
  text(text: string, isCdata: boolean): void;
  close(): void;
  /** May take whole elements from `start` on by itself, and returns where they end. Their lines are not counted. */
  takeChildren?(text: string, start: number): number;
  /** It must throw. */
  error(cause: string): never;
}

const LETTER = String.raw`A-Za-z_\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u02ff\u0370-\u037d\u037f-\u1fff\u3001-\ud7ff`;
const NAME = String.raw`[${LETTER}][${LETTER}\d:.-]*`;
const TEXT = '[^<&]*';
/** Text and then an end tag, an empty element, or a start tag, with its text and end tag if it has no children. */
const PLAIN = new RegExp(
  String.raw`(${TEXT})<(?:/(${NAME})>|(${NAME})((?: ${NAME}="[^"<&]*")*) ?(?:(/)>|>(?:(${TEXT})</\3>)?))`,
  'y',
);
export const NO_ATTRIBUTES: Attributes = Object.freeze({});

/** Of two attributes with one name, sax keeps the first. */
function attributesIn(text: string): Attributes {
  const attributes: Attributes = {};
  for (let at = 1; at < text.length;) {
    const equals = text.indexOf('=', at);
    const end = text.indexOf('"', equals + 2);
    attributes[text.slice(at, equals)] ??= text.slice(equals + 2, end);
    at = end + 2;
  }
  return attributes;
}

/** The fields of a sax parser that its types leave out. */
type Sax = sax.SAXParser & { state: number; textNode: string; tags: unknown[] };
const { TEXT: IN_TEXT } = (sax as unknown as { STATE: { TEXT: number } }).STATE;

/**
 * A streaming XML parser. sax takes one character at a time, so plain tags are matched here, and sax gets only the rest,
 * including every error. A DOCTYPE is ignored, so no entity is expanded and nothing is fetched.
 */
export class XmlParser {
  private readonly sax = sax.parser(true, { position: true }) as Sax;
  /** The open elements that sax has not seen. */
  private readonly unseen: string[] = [];
  private isReplaying = false;
  private endedInReturn = false;

  constructor(private readonly on: XmlHandlers) {
    const parser = this.sax;
    parser.onerror = ({ message }) => on.error((message.split('\n')[0] ?? '').replace(/\.$/, ''));
    parser.onopentag = ({ name, attributes }) => {
      if (!this.isReplaying) on.open(name, attributes as Attributes);
    };
    parser.onclosetag = () => on.close();
    parser.ontext = (text) => on.text(text, false);
    parser.oncdata = (text) => on.text(text, true);
  }

  /** The line of the last tag, from 1. */
  get line(): number {
    return this.sax.line + 1;
  }

  write(chunk: string): void {
    const parser = this.sax;
    // XML requires every line ending to be read as a line feed, and sax leaves that to its caller.
    const rest = chunk.slice(this.endedInReturn && chunk.startsWith('\n') ? 1 : 0);
    const text = rest.includes('\r') ? rest.replace(/\r\n?/g, '\n') : rest;
    this.endedInReturn = chunk.endsWith('\r');
    for (let at = 0; at < text.length;) {
      if (parser.state === IN_TEXT && parser.textNode === '' && parser.tags.length > 0) at = this.takePlain(text, at);
      if (at === text.length) return;
      this.replay();
      const start = at;
      at = text.indexOf('>', at) + 1 || text.length;
      parser.write(text.slice(start, at));
    }
  }

  close(): void {
    this.sax.close();
  }

  private replay(): void {
    this.isReplaying = true;
    for (const name of this.unseen.splice(0)) this.sax.write(`<${name}>`);
    this.isReplaying = false;
  }

  /** Returns where the plain tags end. */
  private takePlain(text: string, start: number): number {
    const { on, unseen } = this;
    let [at, lineFeed] = [start, -1];
    const countLines = (end: number) => {
      if (lineFeed < 0) lineFeed = text.indexOf('\n', start) + 1 || Infinity;
      for (; lineFeed <= end; lineFeed = text.indexOf('\n', lineFeed) + 1 || Infinity) this.sax.line++;
    };
    for (;;) {
      at = on.takeChildren?.(text, at) ?? at;
      PLAIN.lastIndex = at;
      const found = PLAIN.exec(text);
      if (!found) return at;
      const { 1: before, 2: ended, 3: name, 4: attributes, 5: empty, 6: content } = found;
      if (name === undefined && ended !== unseen.at(-1)) return at;
      at = PLAIN.lastIndex;
      if (before) on.text(before, false);
      countLines(content ? at - content.length - (name?.length ?? 0) - '</>'.length : at);
      if (name === undefined) unseen.pop();
      else on.open(name, attributes ? attributesIn(attributes) : NO_ATTRIBUTES);
      if (content) {
        countLines(at);
        on.text(content, false);
      }
      if (name !== undefined && empty === undefined && content === undefined) unseen.push(name);
      else on.close();
    }
  }
}
