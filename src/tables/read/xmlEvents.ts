import sax from 'sax';
import { textOf } from './fileText.js';
import { fileError, MAX_NESTING, TOO_DEEP } from './messages.js';
import type { ReadContext } from './readContext.js';
import type { LocalFile } from './rows.js';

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

/** Streams a file through `events`. A DOCTYPE is ignored, so no entity is expanded and nothing is fetched. */
export async function parseXml(context: ReadContext, file: LocalFile, events: XmlEvents): Promise<void> {
  const parser = sax.parser(true, { position: true });
  const refuse = (cause: string) => fileError(file, parser.line + 1, cause);
  let depth = 0;
  let roots = 0;
  // Namespace declarations and schema hints are not data. .NET uses the prefix i: for the hints instead of xsi:.
  const notData = new Set(['xmlns', 'xsi']);
  const isData = (key: string) => key !== 'xmlns' && !notData.has(key.slice(0, Math.max(key.indexOf(':'), 0)));
  parser.onerror = ({ message }) => {
    const [cause = ''] = message.split('\n');
    const [, hint = ''] = HINTS.find(([pattern]) => pattern.test(cause)) ?? [];
    throw refuse(`This is not valid XML: ${cause.replace(/\.$/, '')}. ${hint}`.trim());
  };
  parser.onopentag = ({ name, attributes }) => {
    if (depth === 0 && ++roots > 1) throw refuse('This is not valid XML: it has a second root element.');
    if (++depth > MAX_NESTING) throw refuse(TOO_DEEP);
    const all = Object.entries(attributes as Record<string, string>);
    for (const [key, value] of all) if (value === SCHEMA_HINTS && key.startsWith('xmlns:')) notData.add(localName(key));
    const data = all.filter(([key]) => isData(key));
    events.open(
      localName(name),
      data.map(([key, value]) => [localName(key), value]),
      parser.line + 1,
    );
  };
  parser.onclosetag = () => {
    depth--;
    events.close();
  };
  parser.ontext = (text) => events.text?.(text, false);
  parser.oncdata = (text) => events.text?.(text, true);

  // XML requires every line ending to be read as a line feed, and sax leaves that to its caller.
  let endedInReturn = false;
  for await (const chunk of textOf(context, file, { isXml: true })) {
    parser.write(chunk.slice(endedInReturn && chunk.startsWith('\n') ? 1 : 0).replace(/\r\n?/g, '\n'));
    endedInReturn = chunk.endsWith('\r');
    await context.stage.flush();
  }
  parser.close();
}
