import { Fields, Literal, type Value } from './records.js';

// An API's answer wraps its records in an object. Loaded as it is, that object would be one row.

const words = (names: string) => new RegExp(`^(${names.replace(/\s+/g, '|')})$`);

const PAGING =
  words(String.raw`page(no|num|number|size|index|info|token|count)? paging pagination (per|current|last)page
  totalpages (next|prev|previous)(page|link|url|cursor|token|offset|pagetoken)? cursor continuation(token)? hasmore
  hasnext(page)? odata\w+ startat maxresults`);
const ENVELOPE = words(String.raw`(total)?(count|size|results|records|items)? offset limit skip start links? meta(data)?
  (request|trace|correlation)id status success ok done object kind url errors? message`);
const RECORD_LIST = words('data results? records rows value');

const lettersOf = (name: string) => name.toLowerCase().replace(/[^a-z]/g, '');

/** The steps to the first array of objects. */
function stepsToList({ pairs }: Fields): string[] | undefined {
  for (const [name, value] of pairs) {
    const isList =
      Array.isArray(value) &&
      value.every((item) => item instanceof Fields || (RECORD_LIST.test(name) && Array.isArray(item)));
    const rest = value instanceof Fields ? stepsToList(value) : isList ? [] : undefined;
    if (rest) return [name, ...rest];
  }
  return undefined;
}

/** The path to the first array of objects, without the leading `$`. */
export const listWithin = (record: Fields): string | undefined =>
  stepsToList(record)
    ?.map((name) => (/^\w+$/.test(name) ? `.${name}` : `['${name}']`))
    .join('');

/** Whether all members are objects or arrays: records keyed by id, or columns as arrays, as pandas writes them. */
export const hasOnlyContainers = ({ pairs }: Fields): boolean =>
  pairs.length > 0 && pairs.every(([, value]) => value instanceof Fields || Array.isArray(value));

/** Whether the object is a page of records, and not a record with a list in it, such as an order with its lines. */
export function isPage(record: Fields): boolean {
  const [list] = stepsToList(record) ?? [];
  if (list === undefined) return false;
  // A page is a number in an API's answer, and a name in a record of a click.
  const page = record.pairs.find(([name]) => name.toLowerCase() === 'page')?.[1];
  const isNamedPage = typeof page === 'string' && !/^\d+$/.test(page);
  const others = record.pairs.map(([name]) => name).filter((name) => name !== list);
  const isId = (name: string) =>
    /(^|[_\s-])id$/i.test(name.replace(/(?<=[a-z])I[dD]$/, '_id')) && !ENVELOPE.test(lettersOf(name));
  const isNumberedData = page instanceof Literal && RECORD_LIST.test(lettersOf(list));
  if (isNamedPage || (others.some(isId) && !isNumberedData)) return false;
  const names = others.map(lettersOf);
  return (
    RECORD_LIST.test(lettersOf(list)) ||
    names.some((name) => PAGING.test(name)) ||
    names.every((name) => ENVELOPE.test(name))
  );
}

/** The names at every depth, with those of each list's first item. */
export function fieldNames(value: Value | undefined): string[] {
  if (Array.isArray(value)) return fieldNames(value[0]);
  return value instanceof Fields ? value.pairs.flatMap(([name, inner]) => [name, ...fieldNames(inner)]) : [];
}
