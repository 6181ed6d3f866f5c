import type { UnclearTimes } from '../../core/model/profile.js';
import { offer, type Suggestion } from '../../core/model/suggestion.js';
import { quoteCell } from '../../core/util/cells.js';
import { count, listSome, quoteValue } from '../../core/util/text.js';
import { isNumeric, isTemporal } from '../spec/columnTypes.js';
import { columnKey } from '../spec/readSettings.js';
import { POINT_OR_THOUSANDS } from './convert.js';
import type { FoundValue } from './findValues.js';
import { nameAndPlace } from './messages.js';
import { retyping, typeForBoth } from './retyping.js';

interface Explanation {
  cause: string;
  suggestions: Suggestion[];
}

const withDecimal = (cause: string, ...marks: string[]): Explanation => ({
  cause,
  suggestions: marks.map((Decimal) => ({ settings: { Decimal } })),
});

const AMBIGUOUS_POINT = 'Its point may mark decimals or thousands. Set Decimal to "." or to ",".';

/** What other languages and SAP write for true and for false. */
const BOOLEANS = [
  ['X', ''],
  ['ja', 'nein'],
  ['ja', 'nee'],
  ['J', 'N'],
  ['wahr', 'falsch'],
  ['oui', 'non'],
  ['-1', '0'],
];

const valueIn = ({ cell: { column }, text }: FoundValue) =>
  `${quoteCell(text)} in the column ${quoteValue(column.name)}${column.pathGroup === undefined ? '' : ', which PathColumns takes from the path,'}`;

export const describeUnsettledPoint = (found: FoundValue): Explanation =>
  withDecimal(`${valueIn(found)} is ambiguous. ${AMBIGUOUS_POINT}`, '.', ',');

function asNull({ text, cell: { column, format } }: FoundValue): Explanation {
  const settings = { NullValues: [...format.nullValues, text.trim()] };
  const cause = 'If it means that there is no value, list it under NullValues.';
  return { cause, suggestions: [{ settings, ...(column.nullValues && { column: column.sourceNames[0] }) }] };
}

function withType({ cell: { column } }: FoundValue, cause: string, type: string): Explanation {
  const { hint, suggestion } = retyping(column.sourceNames[0] ?? '', type, column.tableType !== undefined);
  return { cause: `${cause} ${hint}`, suggestions: [suggestion] };
}

function aboutNumber(found: FoundValue, type: string): Explanation[] {
  const [text, { decimal }] = [found.text.trim().replace('−', '-'), found.cell.format];
  const [separator, other] = decimal === ',' ? [',', '.'] : ['.', ','];
  const asText = withType(found, 'If the value is right, load the column as a string.', 'string');
  const noting = (cause: string) => [{ ...asText, cause: `${cause} ${asText.cause}` }];
  if (/\p{Sc}/u.test(text) && /\d/.test(text))
    return noting('A column can have one currency sign, before or after its numbers.');
  if (!/^[-+(]?[\s.,']*\d[\d\s.,']*(e[-+]?\d+)?[-)]?$/i.test(text))
    return /\d/.test(text) ? [asText, asNull(found)] : [asNull(found), asText];
  if (decimal === undefined && /^[-+(]?[1-9]\d{0,2},\d{3}[-)]?$/.test(text))
    return [withDecimal('Its comma may mark decimals or thousands. Set Decimal to "," or to ".".', ',', '.')];
  if (decimal === undefined && new RegExp(`^${POINT_OR_THOUSANDS}$`).test(text))
    return [withDecimal(AMBIGUOUS_POINT, '.', ',')];
  const isOnce = (mark: string) => text.indexOf(mark) === text.lastIndexOf(mark);
  const isGrouped = (mark: string) => new RegExp(`^\\D?[1-9]\\d{0,2}(\\${mark}\\d{3})+\\D?$`).test(text);
  const endsInOther = text.lastIndexOf(other) > text.lastIndexOf(separator) && isOnce(other) && !isGrouped(other);
  if (endsInOther || (!isOnce(separator) && isGrouped(separator)))
    return [
      withDecimal(`Decimal is "${separator}". If "${other}" marks the decimals, set Decimal: "${other}".`, other),
    ];
  if (!isOnce(separator)) return noting(`Decimal is "${separator}", which can appear only once in a number.`);
  if (/e/i.test(text))
    return noting(
      /^(float|double)/.test(type) ? 'It is too large.' : 'A spreadsheet may have rounded it. Check the file.',
    );
  const [, whole, places = ''] =
    /^[-+(]?(\d{1,3}(?:[^\d#]\d{3})+|\d*)(?:#(\d*?)0*)?[-)]?$/.exec(text.replace(separator, '#')) ?? [];
  if (whole === undefined) return [asText];
  const digits = whole.replace(/\D/g, '').length + places.length;
  const own = places === '' && digits < 19 ? 'long' : `decimal(${digits},${places.length})`;
  const cause = 'It has more digits than that type holds, and nothing is rounded, so it needs a wider SourceDataType.';
  return [withType(found, cause, typeForBoth(type, own))];
}

function aboutBoolean(found: FoundValue): Explanation[] {
  const { trueValues = [], falseValues = [] } = found.cell.format;
  const [yes, no] =
    BOOLEANS.find((pair) => pair.some((word) => word.toLowerCase() === found.text.trim().toLowerCase())) ?? [];
  const cause = 'Use true or false, yes or no, 1 or 0, or list the words under TrueValues and FalseValues.';
  if (yes === undefined || no === undefined) return [{ cause, suggestions: [] }, asNull(found)];
  const suggestions = [{ settings: { TrueValues: [...trueValues, yes], FalseValues: [...falseValues, no] } }];
  return [{ cause: offer(suggestions).trim(), suggestions }];
}

/** Explains why a value does not fit. `patterns` are the date patterns that fit its column. */
export function describeInvalidValue(found: FoundValue, patterns: Suggestion[]): Explanation {
  const { column, format, type = 'string' } = found.cell;
  const ofTable = column.type ? '' : ', which the column has in the table';
  const correct =
    column.pathGroup === undefined
      ? 'If the value is right, correct the pattern.'
      : 'Give the column a Dateformat of its own under Columns.';
  const aboutDate =
    patterns.length > 0
      ? [{ cause: offer(patterns).trim(), suggestions: patterns }]
      : [{ cause: correct, suggestions: [] }, asNull(found)];
  const [what, ways] = isTemporal(type)
    ? [`is not a ${type} in the Dateformat ${format.dateFormat}`, aboutDate]
    : [`does not fit the type ${type}${ofTable}`, isNumeric(type) ? aboutNumber(found, type) : aboutBoolean(found)];
  return {
    cause: `${valueIn(found)} ${what}. ${ways.map(({ cause }) => cause).join(' ')}`,
    suggestions: ways.flatMap(({ suggestions }) => suggestions),
  };
}

export function describeUnclearTimes(found: readonly UnclearTimes[], names: readonly string[]): string | undefined {
  if (found.length === 0) return undefined;
  const values = listSome(
    found,
    ({ column, values, example, where, file }) =>
      `${count(values, 'value')} of ${quoteValue(column)} (such as ${quoteCell(example)} in ${nameAndPlace(names[file] ?? '', where)})`,
  );
  const effect = 'Each is read with the offset from before the change, so two readings can get one instant.';
  return `The clock of ${found[0]?.zone ?? ''} changes, and shows these times twice or never: ${values}. ${effect} Ask the supplier for UTC or an offset.`;
}

/** Says whether a key that `file` repeats may be two readings that got one instant. */
export function describeUnclearKeys(
  found: readonly UnclearTimes[],
  file: number,
  keys: readonly string[],
  names: readonly string[],
): string | undefined {
  const isKey = (column: string) => keys.some((key) => columnKey(key) === columnKey(column));
  return describeUnclearTimes(
    found.filter((times) => times.file === file && isKey(times.column)),
    names,
  );
}
