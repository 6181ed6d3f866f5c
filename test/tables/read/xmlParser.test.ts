import fc from 'fast-check';
import sax from 'sax';
import { expect, it, vi } from 'vitest';
import { XmlParser } from '../../../src/tables/read/xmlParser.js';

const name = fc.constantFrom('a', 'ab', 'x:Größe', 'a-1.b');
const attributes = fc
  .array(
    fc.constantFrom(' k="1"', ' k="2"', ' v="a>b=c"', " q='1'", ' e=""', ' n="a\nb"', ' m="&amp;"', '\n w = "1"'),
    { maxLength: 2 },
  )
  .map((all) => all.join(''));
const text = fc.constantFrom(
  '',
  'a',
  ' ',
  '\n',
  'a\nb',
  '>',
  '&lt;',
  '&nbsp;',
  '<![CDATA[<a>]]>',
  '<!-- <a> -->',
  '<?p <a>?>',
);
const { element } = fc.letrec<{ element: string }>((tie) => ({
  element: fc
    .tuple(name, attributes, fc.option(fc.array(fc.oneof({ maxDepth: 4 }, text, tie('element')), { maxLength: 4 })))
    .map(([tag, all, inner]) => (inner ? `<${tag}${all}>${inner.join('')}</${tag}>` : `<${tag}${all}/>`)),
}));

/** Neighbouring texts are joined, since either parser may split one. */
function eventsOf(parse: (note: (...event: unknown[]) => void) => void): unknown[] {
  const events: unknown[][] = [];
  try {
    parse((...event) => {
      const last = events.at(-1);
      if (last && event[0] === 'text' && last[0] === 'text') last[1] += String(event[1]);
      else events.push(event);
    });
  } catch (error) {
    events.push(['error', (error as Error).message]);
  }
  return events;
}

const bySax = (xml: string) =>
  eventsOf((note) => {
    const parser = sax.parser(true, { position: true });
    parser.onopentag = (tag) => note('open', tag.name, { ...tag.attributes }, parser.line + 1);
    parser.onclosetag = () => note('close');
    parser.ontext = parser.oncdata = (each) => note('text', each);
    parser.onerror = ({ message }) => {
      throw new Error(`${message.split('\n')[0].replace(/\.$/, '')} ${parser.line + 1}`);
    };
    parser.write(xml).close();
  });

const byOurs = (xml: string, size: number) =>
  eventsOf((note) => {
    const parser: XmlParser = new XmlParser({
      open: (tag, all) => note('open', tag, { ...all }, parser.line),
      close: () => note('close'),
      text: (each) => note('text', each),
      error(cause) {
        throw new Error(`${cause} ${parser.line}`);
      },
    });
    for (let at = 0; at < xml.length; at += size) parser.write(xml.slice(at, at + size));
    parser.close();
  });

it('gives the events, lines and errors of sax, wherever a document is split or damaged', () => {
  const damage = fc.option(fc.tuple(fc.nat(), fc.constantFrom('', '<', '>', '&', '"', '</a>', '</r>')), { freq: 2 });
  fc.assert(
    fc.property(fc.array(element, { maxLength: 5 }), fc.constantFrom(7, 30, 1000), damage, (elements, size, change) => {
      const whole = `<?xml version="1.0"?>\n<r>${elements.join('\n')}</r>\n`;
      const at = (change?.[0] ?? 0) % whole.length;
      const xml = change ? whole.slice(0, at) + change[1] + whole.slice(at + 1) : whole;
      expect(byOurs(xml, size)).toEqual(bySax(xml));
    }),
    { seed: 1, numRuns: 3000 },
  );
});

it('gives sax no plain element', () => {
  const write = vi.spyOn(sax.SAXParser.prototype, 'write');
  byOurs(`<r>${'<a k="1">\n<b>1</b><c/></a>'.repeat(50)}</r>`, Infinity);
  expect(write.mock.calls.flat()).toEqual(['<r>', '</r>', null]);
  write.mockRestore();
});
