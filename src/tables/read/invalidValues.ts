import type { ReadSettings } from '../../core/model/tableSettings.js';
import { count, listSome, printable } from '../../core/util/text.js';
import { isNumeric, isTemporal } from '../spec/columnTypes.js';
import { POINT_OR_THOUSANDS } from './convert.js';
import { quoteValue } from './messages.js';
import type { InvalidValue } from './relation.js';

function hintForNumber(text: string, type: string, { decimal }: ReadSettings): string | undefined {
  const [separator, other] = decimal === ',' ? [',', '.'] : ['.', ','];
  if (!/^[-+]?[\d\s.,']+(e[-+]?\d+)?$/i.test(text)) return undefined;
  if (decimal === undefined && /^[-+]?[1-9]\d{0,2},\d{3}$/.test(text))
    return 'Its comma may mark decimals or thousands. Set Decimal to "," or to ".".';
  if (decimal === undefined && new RegExp(`^${POINT_OR_THOUSANDS}$`).test(text))
    return 'Its point may mark decimals or thousands. Set Decimal to "." or to ",".';
  if (text.lastIndexOf(other) > text.lastIndexOf(separator))
    return `Decimal is "${separator}". If "${other}" marks the decimals, set Decimal: "${other}".`;
  if (text.indexOf(separator) !== text.lastIndexOf(separator))
    return `Decimal is "${separator}", which can appear only once in a number.`;
  if (/e/i.test(text) && !/^(float|double)/.test(type)) return 'A spreadsheet may have rounded it. Check the file.';
  return 'It has more digits than that type holds, and nothing is rounded. Give the column a wider SourceDataType.';
}

/** Explains why a value fails the load. */
export function describeInvalidValue(
  { column: { name, type = 'string' }, text }: InvalidValue,
  settings: ReadSettings,
): string {
  const value = `${quoteValue(text)} in the column ${quoteValue(name)}`;
  if (isTemporal(type))
    return `${value} is not a ${type} in the Dateformat ${settings.dateFormat}. Correct the pattern, or the file.`;
  const hint = isNumeric(type) ? hintForNumber(text.trim(), type, settings) : 'Use true or false, yes or no, 1 or 0.';
  return `${value} does not fit the type ${type}. ${hint ?? 'Correct the file, or load the column as a string.'}`;
}

export interface NullDates {
  column: string;
  amount: number;
  example?: { text: string; file: string };
}

export function describeNullDates(found: readonly NullDates[], { dateFormat }: ReadSettings): string {
  const columns = listSome(found, ({ column, amount, example }) => {
    const instance = example ? ` (such as ${quoteValue(example.text)} in ${printable(example.file)})` : '';
    return `${count(amount, 'value')} of ${quoteValue(column)}${instance}`;
  });
  return `The Dateformat ${dateFormat} did not match ${columns}, so null was loaded.`;
}
