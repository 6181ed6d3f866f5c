import type { Suggestion } from '../../core/model/suggestion.js';
import { quoteValue } from '../../core/util/text.js';
import { digitsOf, fitsIn, isFloating, typeName, type DeltaType } from '../delta/types.js';
import { MAX_DECIMAL_DIGITS } from '../spec/columnTypes.js';

// The advice for a column whose type does not hold a value.

/** A type that holds the values of both. A decimal gets room to grow, so that the next delivery fits too. */
export function typeForBoth(a: DeltaType, b: DeltaType): string {
  const [first, second] = [digitsOf(a), digitsOf(b)];
  if (!(first ?? isFloating(a)) || !(second ?? isFloating(b))) return 'string';
  if (!first || !second) return 'double';
  const [whole, places] = [Math.max(first[0], second[0]), Math.max(first[1], second[1])];
  if (fitsIn(a, 'long') && fitsIn(b, 'long')) return 'bigint';
  if (whole + places > MAX_DECIMAL_DIGITS) return 'string';
  return `decimal(${whole + places <= 18 ? 18 : MAX_DECIMAL_DIGITS},${places})`;
}

/** `isInTable`: the table has another type, which only a rebuild changes without losing the earlier rows. */
export function retyping(column: string, type: DeltaType, isInTable = false): { hint: string; suggestion: Suggestion } {
  const name = typeName(type).replace(' ', '');
  const rebuild = isInTable
    ? ' Then run landfall load with --rebuild, which reads the earlier deliveries in that type too.'
    : '';
  return {
    hint: `Under Columns, give ${quoteValue(column)} the SourceDataType '${name}'. With OtherColumns: keep, the others need not be listed.${rebuild}`,
    suggestion: { column, settings: { SourceDataType: name } },
  };
}
