import { MAX_DECIMAL_DIGITS } from '../spec/columnTypes.js';
import { cleanColumnName } from '../spec/readSettings.js';

export const TIMESTAMP = 'TIMESTAMP WITH TIME ZONE';

const NEAREST: Record<string, string> = {
  UTINYINT: 'SMALLINT',
  USMALLINT: 'INTEGER',
  UINTEGER: 'BIGINT',
  UBIGINT: 'DECIMAL(20,0)',
  HUGEINT: 'DECIMAL(38,0)',
  UHUGEINT: 'DECIMAL(38,0)',
};

const QUOTED_NAME = /"((?:[^"]|"")*)" /g;
/** A field's name is followed by a space, and a type never is. */
const NAME_OR_TYPE = /"(?:[^"]|"")*" |("NULL"|\w+(?: WITH TIME ZONE)?)(?:\('(?:[^']|'')*'\))?(?=[[,)]|$)/g;
const KEPT = /^(\d+|BOOLEAN|TINYINT|SMALLINT|INTEGER|BIGINT|FLOAT|DOUBLE|VARCHAR|BLOB|DATE)$/;

/** The closest type in Delta protocol 1/2. A type with no equivalent, such as a time of day, becomes text. */
export function deltaCompatible(type: string): string {
  const names = [...type.matchAll(QUOTED_NAME)].map(([, name = '']) => name);
  if (names.some((name) => cleanColumnName(name) !== name)) return 'VARCHAR';
  return type.replace(NAME_OR_TYPE, (whole, inner?: string) => {
    if (inner === undefined || KEPT.test(inner)) return whole;
    return inner.startsWith('TIMESTAMP') ? TIMESTAMP : (NEAREST[inner] ?? 'VARCHAR');
  });
}

export const isNumberType = (type: string): boolean =>
  /^(U?(TINY|SMALL|BIG)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\))$/.test(type);

const WIDENING = [
  ['TINYINT', 'SMALLINT', 'INTEGER', 'BIGINT'],
  ['FLOAT', 'DOUBLE'],
];

/** Returns the type that can store every value of both types, if one of them can. */
export function widerType(a: string, b: string): string | undefined {
  if (a === b) return a;
  const [first, second] = [a, b].map((type) => /^DECIMAL\((\d+),(\d+)\)$/.exec(type)?.slice(1).map(Number));
  if (first && second) {
    const places = Math.max(first[1] ?? 0, second[1] ?? 0);
    const digits = places + Math.max(...[first, second].map(([all = 0, own = 0]) => all - own));
    return digits <= MAX_DECIMAL_DIGITS ? `DECIMAL(${digits},${places})` : undefined;
  }
  const chain = WIDENING.find((types) => types.includes(a) && types.includes(b));
  return chain?.findLast((type) => type === a || type === b);
}
