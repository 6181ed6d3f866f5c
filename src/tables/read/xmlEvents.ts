import { textOf } from './fileText.js';
import { fileError, MAX_NESTING, TOO_DEEP } from './messages.js';
import type { ReadContext } from './readContext.js';
import type { LocalFile } from './rows.js';
import { NO_ATTRIBUTES, XmlParser, type Attributes } from './xmlParser.js';

interface XmlEvents {
  /** Names come without their namespace prefix. */
  open(name: string, attributes: [string, string][], line: number): void;
  text?(text: string, isCdata: boolean): void;
  close(): void;
}

export const localName = (name: string): string => name.slice(name.indexOf(':') + 1);

const SCHEMA_HINTS = 'http://www.w3.org/2001/XMLSchema-instance';

const HINTS: [RegExp, string][] = [
  [/entity/i, 'An & is written as &amp;, and entities from a DOCTYPE are not read.'],
  [/unclosed root|unexpected end/i, 'The file may be cut off.'],
  [/buffer/i, 'A name, an attribute or a comment can have at most 64,000 characters.'],
];

export async function parseXml(context: ReadContext, file: LocalFile, events: XmlEvents): Promise<void> {
  const refuse = (cause: string) => fileError(file, parser.line, cause);
  let depth = 0;
  let roots = 0;
  // Namespace declarations and schema hints are not data. .NET uses the prefix i: for the hints instead of xsi:.
  const notData = new Set(['xmlns', 'xsi']);
  const isData = (key: string) => key !== 'xmlns' && !notData.has(key.slice(0, Math.max(key.indexOf(':'), 0)));
  function dataIn(attributes: Attributes): [string, string][] {
    const all = Object.entries(attributes as Record<string, string>);
    for (const [key, value] of all) if (value === SCHEMA_HINTS && key.startsWith('xmlns:')) notData.add(localName(key));
    return all.filter(([key]) => isData(key)).map(([key, value]) => [localName(key), value]);
  }
  const parser: XmlParser = new XmlParser({
    open(name, attributes) {
      if (depth === 0 && ++roots > 1) throw refuse('This is not valid XML: it has a second root element.');
      if (++depth > MAX_NESTING) throw refuse(TOO_DEEP);
      events.open(localName(name), attributes === NO_ATTRIBUTES ? [] : dataIn(attributes), parser.line);
    },
    text: (text, isCdata) => events.text?.(text, isCdata),
    close() {
      depth--;
      events.close();
    },
    error(cause) {
      const [, hint = ''] = HINTS.find(([pattern]) => pattern.test(cause)) ?? [];
      throw refuse(`This is not valid XML: ${cause}. ${hint}`.trim());
    },
  });
  for await (const chunk of textOf(context, file, { isXml: true })) parser.write(chunk);
  parser.close();
}
