import { quoteValue } from '../../core/util/text.js';
import { fileError, MAX_ROW_BYTES, MAX_VALUES, ROW_TOO_LONG, TOO_MANY_VALUES } from './messages.js';
import type { ReadContext } from './readContext.js';
import { Fields, RecordWriter, type Value } from './records.js';
import type { NumberedFile } from './rows.js';
import { localName, parseXml } from './xmlEvents.js';
import { findRowPath, refuseOtherRecords } from './xmlOutline.js';

interface Element {
  name: string;
  attributes: [string, string][];
  children: Element[];
  text: string;
  /** Only the CDATA text, which keeps its leading and trailing spaces. */
  cdata: string;
}

/** Spark's name for the text of an element that also has attributes or children. */
const TEXT_FIELD = '_VALUE';
const MAX_ENVELOPE_ITEMS = 20;

const textIn = ({ text, cdata }: Element): string | null =>
  (text.trim() === cdata.trim() ? cdata : text.trim()) || null;

const valueOf = (element: Element): Value =>
  element.children.length + element.attributes.length === 0 ? textIn(element) : fieldsOf(element);

function fieldsOf(element: Element): Fields {
  const groups = new Map<string, [Element, ...Element[]]>();
  for (const child of element.children) {
    const group = groups.get(child.name);
    if (group) group.push(child);
    else groups.set(child.name, [child]);
  }
  const pairs = element.attributes.map(([name, value]): [string, Value] => [
    groups.has(name) ? `_${name}` : name,
    value,
  ]);
  for (const [name, group] of groups) {
    const [first] = group;
    if (group.length > 1) pairs.push([name, group.map(valueOf)]);
    else if (first.children.length > 0) pairs.push([name, fieldsOf(first)]);
    else {
      // Attributes get their own columns, so that a price is a number with or without a currency attribute.
      pairs.push([name, textIn(first)]);
      for (const [attribute, value] of first.attributes) pairs.push([`${name}_${attribute}`, value]);
    }
  }
  const text = textIn(element);
  if (text !== null) pairs.push([TEXT_FIELD, text]);
  return new Fields(pairs);
}

/** Refuses the root as the only row if the whole file would end up in one cell. */
function refuseWrapper({ pairs }: Fields, file: NumberedFile, line: number): void {
  const [name = '', value] = pairs[0] ?? [];
  if (pairs.length === 1 && Array.isArray(value))
    throw fileError(
      file,
      line,
      `The root element is not a row: it contains only a list. Set RowTag to ${quoteValue(name)}.`,
    );
}

export async function readXml(context: ReadContext, file: NumberedFile): Promise<void> {
  const { rowTag } = context.settings;
  const wanted =
    rowTag === undefined ? await findRowPath(context, file) : rowTag.toLowerCase().split('/').map(localName);
  const envelope = new Set<string>();
  // Dates and counts change with each delivery. A number that could be an HTTP error is kept.
  const noteOutsideRows = (name: string, value: string) => {
    const text = value.trim();
    if (text === '' || envelope.size >= MAX_ENVELOPE_ITEMS) return;
    envelope.add(/^\d/.test(text) && !/^[45]\d\d$/.test(text) ? name : `${name}=${text.slice(0, 60)}`);
  };
  const writer = new RecordWriter(context, file);
  const path: string[] = [];
  /** The current row element and the open elements inside it. */
  const open: Element[] = [];
  let [rowLine, rowSize, rowValues] = [0, 0, 0];
  const grow = (characters: number) => {
    if ((rowSize += characters) > MAX_ROW_BYTES) throw fileError(file, rowLine, `${ROW_TOO_LONG} Check RowTag.`);
  };

  await parseXml(context, file, {
    open(name, attributes, line) {
      path.push(name.toLowerCase());
      if (open.length === 0) {
        if (!wanted?.every((step, index) => step === path.at(index - wanted.length))) {
          for (const [key, value] of attributes) noteOutsideRows(`${name.toLowerCase()}/@${key}`, value);
          return;
        }
        [rowLine, rowSize, rowValues] = [line, 0, 0];
      }
      if ((rowValues += 1 + attributes.length) > MAX_VALUES)
        throw fileError(file, rowLine, `${TOO_MANY_VALUES} Check RowTag.`);
      grow(attributes.reduce((sum, [key, value]) => sum + key.length + value.length, `<${name}></${name}>`.length));
      const element = { name, attributes, children: [], text: '', cdata: '' };
      open.at(-1)?.children.push(element);
      open.push(element);
    },
    text(text, isCdata) {
      const element = open.at(-1);
      if (!element) {
        noteOutsideRows(path.at(-1) ?? '', text);
        return;
      }
      grow(text.length);
      element.text += text;
      if (isCdata) element.cdata += text;
    },
    close() {
      path.pop();
      const element = open.pop();
      const row = element && open.length === 0 ? fieldsOf(element) : undefined;
      if (row && path.length === 0) refuseWrapper(row, file, rowLine);
      if (row && row.pairs.length > 0) writer.write(row, rowLine);
    },
  });
  if (rowTag !== undefined && rowLine === 0) await refuseOtherRecords(context, file, rowTag);
  Object.assign(context.catalog.shapeOf(file), {
    envelope: [...envelope],
    lacksRowElement: rowLine === 0,
    detected: { rowTag: wanted?.slice(-2).join('/') },
  });
  writer.finish();
}
