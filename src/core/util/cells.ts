import { listSome, quoteValue } from './text.js';

// A cell may be personal data, and a ledger entry can never be deleted. So a message that quotes one is written with two
// wordings between marks. `printable` escapes the marks in a supplier's text.

const [START, OR, END] = ['\x01', '\x02', '\x03'];
const MARKED = new RegExp(`${START}([^${OR}]*)${OR}([^${END}]*)${END}`, 'g');

/** `31.12.2026` has the shape `99.99.9999`, and `Anna` has `Aaaa`. */
export const shapeOf = (text: string): string =>
  text.replace(/(\p{N})|(\p{Lu})|[\p{L}\p{M}\p{So}]/gu, (_, digit, upper) => (digit ? '9' : upper ? 'A' : 'a'));

export const eitherWording = (withCells: string, without: string): string => START + withCells + OR + without + END;

const quoteShape = (text: string) => quoteValue(shapeOf(text.slice(0, 200)));

export const quoteCell = (text: string): string =>
  eitherWording(quoteValue(text), text.trim() === '' ? quoteValue(text) : `a value shaped ${quoteShape(text)}`);

export const listCells = (texts: readonly string[]): string =>
  eitherWording(
    listSome(texts, quoteValue),
    `${texts.length === 1 ? 'a value' : 'values'} shaped ${listSome(texts, quoteShape)}`,
  );

/** The wording for whatever is stored, logged or sent. */
export const hideCells = (marked: string): string =>
  marked.replace(MARKED, (_, _shown, hidden: string, at: number) =>
    /[.:] $/.test(marked.slice(0, at)) ? hidden.charAt(0).toUpperCase() + hidden.slice(1) : hidden,
  );

/** The wording for a person who has asked. */
export const showCells = (marked: string): string => marked.replace(MARKED, '$1');

/** Records can be keyed by an address or a number, so even the name of a column may be a cell. */
export const mayBeCell = (name: string): boolean => /\w@\w|\d{5}/.test(name);

export const quoteColumn = (name: string): string => (mayBeCell(name) ? quoteCell(name) : quoteValue(name));
