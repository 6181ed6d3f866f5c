import { stringify } from 'csv-stringify/sync';
import { printable } from '../core/util/text.js';

/** A spreadsheet that splits on ";" would otherwise find a formula in the middle of a name. */
const SAFETY = { escape_formulas: true, quoted_match: /;/ };
/** A list of names shares one cell. */
const cast = { string: printable, object: (names: object) => printable(Object.values(names).join(' | ')) };

export const printCsv = (columns: string[], rows: object[]): void =>
  void process.stdout.write(stringify(rows, { header: true, columns, cast, ...SAFETY }));
