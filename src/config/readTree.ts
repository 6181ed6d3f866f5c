import { readFileSync, statSync } from 'node:fs';
import * as yaml from 'yaml';
import { describeError } from '../core/util/errors.js';
import { markedEncoding } from '../encoding.js';
import type { Diagnostics, Location } from './diagnostics.js';
import { maskReferences, unmaskReferences } from './environment.js';
import type { Field, Node } from './tree.js';

export const MAX_FILE_BYTES = 4 * 1024 * 1024;
export const MAX_DEPTH = 32;
/** Counted with every alias expanded. */
export const MAX_VALUES = 1_000_000;

const TOO_DEEP = `Values are nested more than ${MAX_DEPTH} deep.`;

class Refusal extends Error {
  constructor(
    readonly offset: number,
    message: string,
  ) {
    super(message);
  }
}

const HINTS: Partial<Record<yaml.ErrorCode, string>> = {
  BAD_DQ_ESCAPE: "A backslash means an escape inside double quotes. Put a pattern in single quotes: '^a\\.csv$'.",
  TAB_AS_INDENT: 'A tab cannot indent YAML. Use spaces.',
  BLOCK_AS_IMPLICIT_KEY: 'This is not valid YAML. Check the indentation, and put a value that holds ": " in quotes.',
  TAG_RESOLVE_FAILED: 'A value cannot start with "!". Put it in single quotes.',
};

/** The parser's messages can quote the text after a colon, and that text could be a secret. */
const explain = ({ code, message }: yaml.YAMLError): string =>
  HINTS[code] ??
  `This is not valid YAML: ${message.replace(/: .*/s, '')}. A value with [ { * : or # in it needs single quotes.`;

class TreeBuilder {
  private readonly anchors = new Map<string, { node: Node; values: number }>();
  private values = 0;

  constructor(
    private readonly text: string,
    private readonly locate: (offset: number) => Location,
  ) {}

  build(source: unknown, depth: number, near: number): Node {
    if (!yaml.isNode(source)) return { kind: 'text', at: this.locate(near), text: '', quoted: false };
    const offset = source.range?.[0] ?? near;
    if (depth > MAX_DEPTH) throw new Refusal(offset, TOO_DEEP);
    if (yaml.isAlias(source)) {
      const anchor = this.anchors.get(source.source);
      if (!anchor) throw new Refusal(offset, 'A value that starts with * is an alias, and this one has no anchor.');
      this.count(anchor.values, offset);
      return anchor.node;
    }
    const before = this.values;
    this.count(1, offset);
    const node = this.convert(source, depth, offset);
    if (source.anchor) this.anchors.set(source.anchor, { node, values: this.values - before });
    return node;
  }

  private convert(source: yaml.Scalar | yaml.YAMLMap | yaml.YAMLSeq, depth: number, offset: number): Node {
    const at = this.locate(offset);
    if (yaml.isScalar(source)) {
      const text = unmaskReferences(String(source.value));
      const bareSymbol =
        text === '' ? /^ *([|>]|#\S*) *(?:[\r\n#]|$)/.exec(this.text.slice(offset, offset + 80))?.[1] : undefined;
      return { kind: 'text', at, text, quoted: source.type !== 'PLAIN', ...(bareSymbol && { bareSymbol }) };
    }
    if (yaml.isSeq(source)) {
      return { kind: 'list', at, items: source.items.map((item) => this.build(item, depth + 1, offset)) };
    }
    const own: Field[] = [];
    const inherited: Field[] = [];
    for (const pair of source.items) {
      const keyOffset = yaml.isNode(pair.key) ? (pair.key.range?.[0] ?? offset) : offset;
      const key = this.build(pair.key, depth + 1, keyOffset);
      const value = this.build(pair.value, depth + 1, keyOffset);
      if (key.kind !== 'text') throw new Refusal(keyOffset, 'A key must be a word. Put a value with { or [ in quotes.');
      if (key.text !== '<<') own.push({ key: key.text.trim(), at: key.at, value });
      else {
        for (const base of value.kind === 'list' ? value.items : [value]) {
          if (base.kind !== 'map') throw new Refusal(keyOffset, '"<<" takes a mapping, or a list of mappings.');
          for (const field of base.fields) inherited.push(field);
        }
      }
    }
    const taken = new Set(own.map(({ key }) => key.toLowerCase()));
    const isNew = ({ key }: Field) => taken.size < taken.add(key.toLowerCase()).size;
    return { kind: 'map', at, fields: [...inherited.filter(isNew), ...own] };
  }

  private count(values: number, offset: number): void {
    this.values += values;
    if (this.values > MAX_VALUES) throw new Refusal(offset, `Its aliases expand to more than ${MAX_VALUES} values.`);
  }
}

function readText(file: string): string {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats) throw new Refusal(0, 'The file does not exist.');
  if (stats.isDirectory()) throw new Refusal(0, 'This is a folder. Name the file in it.');
  if (stats.size > MAX_FILE_BYTES) {
    throw new Refusal(0, `The file has ${stats.size} bytes, and the limit is ${MAX_FILE_BYTES}. Split it.`);
  }
  const bytes = readFileSync(file);
  try {
    return new TextDecoder(markedEncoding(bytes), { fatal: true }).decode(bytes);
  } catch {
    throw new Refusal(0, 'The file is not UTF-8 text. Save it as UTF-8.');
  }
}

/** Depth is checked as the text is parsed: a file of nothing but brackets would otherwise take gigabytes. */
function* tokensOf(text: string, lines: yaml.LineCounter): Generator<yaml.CST.Token> {
  const parser = new yaml.Parser(lines.addNewLine);
  lines.addNewLine(0);
  for (const lexeme of new yaml.Lexer().lex(text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > 2 * MAX_DEPTH) throw new Refusal(parser.offset, TOO_DEEP);
  }
  yield* parser.end();
}

function parseDocument(text: string, lines: yaml.LineCounter): yaml.Document | undefined {
  const composer = new yaml.Composer({ schema: 'failsafe', uniqueKeys: false });
  const [document, second] = composer.compose(tokensOf(text, lines), true, text.length);
  // Later errors usually follow from the first.
  const problem = document?.errors[0] ?? document?.warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED');
  if (problem) throw new Refusal(problem.pos[0], explain(problem));
  if (second)
    throw new Refusal(second.range[0], 'A file holds one YAML document. Remove the second "---", or split the file.');
  return document;
}

/** Reads a YAML or JSON file with the line of every value. Returns nothing if it has reported an error. */
export function readTree(file: string, diagnostics: Diagnostics): Node | undefined {
  const lines = new yaml.LineCounter();
  const locate = (offset: number) => ({ file, line: Math.max(lines.linePos(offset).line, 1) });
  try {
    const text = maskReferences(readText(file).replace(/\r(?!\n)/g, '\n'));
    return new TreeBuilder(text, locate).build(parseDocument(text, lines)?.contents, 0, 0);
  } catch (error) {
    diagnostics.error(locate(error instanceof Refusal ? error.offset : 0), undefined, describeError(error));
    return undefined;
  }
}
