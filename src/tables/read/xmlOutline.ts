import { listSome, quoteValue } from '../../core/util/text.js';
import { MAX_COLUMNS, activeColumns, columnKey, sourceNames } from '../spec/readSettings.js';
import { fileError, suggesting, withColumns } from './messages.js';
import type { ReadContext } from './readContext.js';
import type { LocalFile } from './rows.js';
import { parseXml } from './xmlEvents.js';

/** A summary of all elements that have the same path. */
interface Outline {
  name: string;
  /** Names in lower case, from the root. */
  path: string[];
  attributes: Set<string>;
  children: Map<string, Outline>;
  repeats: boolean;
  hasText: boolean;
  /** How many such elements have begun, and how many of its parent's had at the last one. */
  count: number;
  lastParent?: number;
}

const MAX_PATHS = 10 * MAX_COLUMNS;

const outline = (name: string, path: string[]): Outline => ({
  name,
  path,
  attributes: new Set(),
  children: new Map(),
  repeats: false,
  hasText: false,
  count: 0,
});

const hasFields = ({ attributes, children }: Outline) => attributes.size + children.size > 0;
const fieldKeys = ({ attributes, children }: Outline) => [...attributes, ...children.keys()].map(columnKey);
const descendants = (parent: Outline): Outline[] =>
  [...parent.children.values()].flatMap((child) => [child, ...descendants(child)]);

async function outlineOf(context: ReadContext, file: LocalFile): Promise<Outline> {
  const document = outline('', []);
  const open = [document];
  let names = 0;
  await parseXml(context, file, {
    open(name, attributes, line) {
      const [parent, key] = [open.at(-1) ?? document, name.toLowerCase()];
      let element = parent.children.get(key);
      if (!element) {
        parent.children.set(key, (element = outline(name, [...parent.path, key])));
        names++;
      }
      names -= element.attributes.size;
      for (const [attribute] of attributes) element.attributes.add(attribute);
      names += element.attributes.size;
      if (names > MAX_PATHS) throw fileError(file, line, `It has more than ${MAX_PATHS} kinds of element. Set RowTag.`);
      element.repeats ||= element.lastParent === parent.count;
      element.lastParent = parent.count;
      element.count++;
      open.push(element);
    },
    text(text) {
      (open.at(-1) ?? document).hasText ||= text.trim() !== '';
    },
    close: () => void open.pop(),
  });
  return document;
}

/** The elements that have the highest number of listed columns. */
function byColumns(elements: readonly Outline[], { settings }: ReadContext): Outline[] {
  const wanted = new Set(
    activeColumns(settings)
      .flatMap(sourceNames)
      .flatMap((source) => [source, ...source.split('.', 1)].map(columnKey)),
  );
  const hits = elements.map((element) => fieldKeys(element).filter((key) => wanted.has(key)).length);
  const maxHits = Math.max(0, ...hits);
  return elements.filter((_, index) => maxHits > 0 && hits[index] === maxHits);
}

/** Descends through wrappers to the element that repeats, or that is clearly the only row. */
function byShape(parent: Outline): Outline | undefined {
  const children = [...parent.children.values()];
  const [row, otherRow] = children.filter((child) => hasFields(child) || child.repeats);
  if (!row || otherRow) return undefined;
  if (row.repeats) return hasFields(row) || children.length === 1 ? row : undefined;
  const inner = [...row.children.values()];
  const isWrapper = inner.length === 1 && inner.every((child) => hasFields(child) && !child.hasText);
  if (isWrapper) return row.attributes.size === 0 ? byShape(row) : undefined;
  // One element around a list could be a single row with its lines, or the wrapper of the rows.
  return children.length === 1 && !inner.some((child) => child.repeats && hasFields(child)) ? row : undefined;
}

const isInside = (inner: Outline, outer: Outline) => outer.path.every((step, index) => step === inner.path[index]);

/** Whether another element has the row's name, or only fields that the row has. Such rows would be left out. */
function hasLookalike(row: Outline, elements: readonly Outline[]): boolean {
  const fields = new Set(fieldKeys(row));
  const isAlike = (other: Outline) =>
    other.path.at(-1) === row.path.at(-1) ||
    (other.path.length === row.path.length && fieldKeys(other).every((key) => fields.has(key)));
  return elements.some((other) => hasFields(other) && !isInside(other, row) && !isInside(row, other) && isAlike(other));
}

/** For a file that has no `RowTag` element. Any lesser content, such as an error, is left to the `Empty` check. */
export async function refuseOtherRecords(context: ReadContext, file: LocalFile, rowTag: string): Promise<void> {
  const elements = descendants(await outlineOf(context, file));
  if (!elements.some(({ repeats }) => repeats)) return;
  const cause = `It has no element ${quoteValue(rowTag)}, which RowTag names, but it has other records.`;
  throw withColumns(fileError(file, undefined, cause), elements.flatMap(fieldKeys));
}

/** Detects the path of the row element when `RowTag` is not set. Returns undefined if no element could be one. */
export async function findRowPath(context: ReadContext, file: LocalFile): Promise<string[] | undefined> {
  const elements = descendants(await outlineOf(context, file));
  const [root] = elements;
  if (!root || !elements.slice(1).some((each) => each.hasText || each.attributes.size > 0)) return undefined;
  const listed = byColumns(elements, context);
  const row = listed.length === 1 ? listed[0] : byShape(root);
  if (
    row &&
    !hasLookalike(row, elements) &&
    listed.every((each) => each.path.length >= row.path.length && each.path[row.path.length - 1] === row.path.at(-1))
  )
    return row.path;
  const likely = (listed.length > 1 ? listed : elements.filter(hasFields)).toSorted((a, b) => +b.repeats - +a.repeats);
  const names = [...new Set(likely.map(({ name }) => name))];
  const cause = `It is not clear which element is a row. Set RowTag to its name: one of ${listSome(names, quoteValue)}.`;
  const error = withColumns(fileError(file, undefined, cause), elements.flatMap(fieldKeys));
  throw suggesting(error, ...names.map((RowTag) => ({ settings: { RowTag } })));
}
