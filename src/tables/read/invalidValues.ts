import { quoteValue } from '../../core/util/text.js';
import { isNumeric, isTemporal } from '../spec/columnTypes.js';
import { POINT_OR_THOUSANDS, type TextFormat } from './convert.js';
import type { FoundValue } from './findValues.js';

const AMBIGUOUS_POINT = 'Its point may mark decimals or thousands. Set Decimal to "." or to ",".';

const valueIn = ({ cell: { column }, text }: FoundValue) =>
  `${quoteValue(text)} in the column ${quoteValue(column.name)}${column.pathGroup === undefined ? '' : ', which PathColumns takes from the path,'}`;

export const describeUnsettledPoint = (found: FoundValue): string =>
  `${valueIn(found)} is ambiguous. ${AMBIGUOUS_POINT}`;

function hintForNumber(text: string, type: string, { decimal }: TextFormat): string | undefined {
  const [separator, other] = decimal === ',' ? [',', '.'] : ['.', ','];
  if (!/^[-+(]?[\d\s.,']+(e[-+]?\d+)?[-)]?$/i.test(text)) return undefined;
  if (decimal === undefined && /^[-+]?[1-9]\d{0,2},\d{3}$/.test(text))
    return 'Its comma may mark decimals or thousands. Set Decimal to "," or to ".".';
  if (decimal === undefined && new RegExp(`^${POINT_OR_THOUSANDS}$`).test(text)) return AMBIGUOUS_POINT;
  if (text.lastIndexOf(other) > text.lastIndexOf(separator))
    return `Decimal is "${separator}". If "${other}" marks the decimals, set Decimal: "${other}".`;
  if (text.indexOf(separator) !== text.lastIndexOf(separator))
    return `Decimal is "${separator}", which can appear only once in a number.`;
  if (/e/i.test(text) && !/^(float|double)/.test(type)) return 'A spreadsheet may have rounded it. Check the file.';
  return 'It has more digits than that type holds, and nothing is rounded. Give the column a wider SourceDataType.';
}

/** Explains why a value fails the load. */
export function describeInvalidValue(found: FoundValue): string {
  const { column, format, type = 'string' } = found.cell;
  const ofTable = column.type ? '' : ', which the column has in the table';
  const ifNull = 'If it means that there is no value, list it under NullValues.';
  if (isTemporal(type))
    return `${valueIn(found)} is not a ${type} in the Dateformat ${format.dateFormat}. ${column.pathGroup === undefined ? 'If the value is right, correct the pattern.' : 'Give the column a Dateformat of its own under Columns.'} ${ifNull}`;
  const hint = isNumeric(type)
    ? hintForNumber(found.text.trim(), type, format)
    : `Use true or false, yes or no, 1 or 0. ${ifNull}`;
  return `${valueIn(found)} does not fit the type ${type}${ofTable}. ${hint ?? `If the value is right, load the column as a string. ${ifNull}`}`;
}
