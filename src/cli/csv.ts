import { stringify } from 'csv-stringify/sync';
import { printable } from '../core/util/text.js';

/** A spreadsheet that splits on ";" would otherwise find a formula in the middle of a name. */
const SAFETY = { escape_formulas: true, quoted_match: /;/, cast: { string: printable } };

export const csvText = (rows: object[], columns: string[]): string =>
  stringify(rows, { header: true, columns, ...SAFETY });
