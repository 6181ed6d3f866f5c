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

const NOT_RECORDS = words('errors? warnings? messages? links?');

/** The arrays of objects, the one that is most likely to have the rows first. */
function listsIn({ pairs }: Fields): { steps: string[]; rank: number }[] {
  const lists = pairs.flatMap(([name, value]) => {
    if (value instanceof Fields) return listsIn(value).map(({ steps, rank }) => ({ steps: [name, ...steps], rank }));
    const isList =
      Array.isArray(value) &&
      value.every((item) => item instanceof Fields || (RECORD_LIST.test(name) && Array.isArray(item)));
    return isList ? { steps: [name], rank: NOT_RECORDS.test(lettersOf(name)) ? -1 : value.length } : [];
  });
  return lists.sort((a, b) => b.rank - a.rank);
}

/** The paths to those arrays, without the leading `$`. */
export const listsWithin = (record: Fields): string[] =>
  listsIn(record).map(({ steps }) => steps.map((name) => (/^\w+$/.test(name) ? `.${name}` : `['${name}']`)).join(''));

/** Whether all members are objects or arrays: records keyed by id, or columns as arrays, as pandas writes them. */
export const hasOnlyContainers = ({ pairs }: Fields): boolean =>
  pairs.length > 0 && pairs.every(([, value]) => value instanceof Fields || Array.isArray(value));

/** Whether the object is a page of records, and not a record with a list in it, such as an order with its lines. */
export function isPage(record: Fields): boolean {
  const list = listsIn(record)[0]?.steps[0];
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
