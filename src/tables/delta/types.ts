import { LoadError } from '../../core/model/loads.js';
import { quoteName } from '../duck.js';

export type DeltaType =
  | string
  | { type: 'struct'; fields: Field[] }
  | { type: 'array'; elementType: DeltaType; containsNull: boolean }
  | { type: 'map'; keyType: DeltaType; valueType: DeltaType; valueContainsNull: boolean };

export interface Field {
  name: string;
  type: DeltaType;
  nullable: boolean;
  metadata: object;
}

const DUCK_TYPES = new Map([
  ['string', 'VARCHAR'],
  ['boolean', 'BOOLEAN'],
  ['byte', 'TINYINT'],
  ['short', 'SMALLINT'],
  ['integer', 'INTEGER'],
  ['long', 'BIGINT'],
  ['float', 'FLOAT'],
  ['double', 'DOUBLE'],
  ['date', 'DATE'],
  ['timestamp', 'TIMESTAMP WITH TIME ZONE'],
  ['timestamp_ntz', 'TIMESTAMP'],
  ['binary', 'BLOB'],
]);

const DECIMAL = /^decimal\((\d+), ?(\d+)\)$/;
const INTEGER_DIGITS = new Map(Object.entries({ byte: 3, short: 5, integer: 10, long: 19 }));

export const typeName = (type: DeltaType): string => (typeof type === 'string' ? type : duckTypeOf(type).toLowerCase());

export const isInteger = (type: DeltaType): boolean => INTEGER_DIGITS.has(typeName(type));
export const isDecimal = (type: DeltaType): boolean => DECIMAL.test(typeName(type));
export const isFloating = (type: DeltaType): boolean => type === 'float' || type === 'double';

export const newField = (name: string, type: DeltaType): Field => ({ name, type, nullable: true, metadata: {} });

/** Changes the plain types and the field names inside a type. */
export function mapType(
  type: DeltaType,
  change: { plain?: (type: string) => string; name?: (field: Field) => string },
): DeltaType {
  const inner = (each: DeltaType) => mapType(each, change);
  if (typeof type === 'string') return change.plain?.(type) ?? type;
  if (type.type === 'array') return { ...type, elementType: inner(type.elementType) };
  if (type.type === 'map') return { ...type, keyType: inner(type.keyType), valueType: inner(type.valueType) };
  const fields = type.fields.map((field) => ({
    ...field,
    name: change.name?.(field) ?? field.name,
    type: inner(field.type),
  }));
  return { ...type, fields };
}

/** The type with `timestamp` for each `timestamp_ntz`. DuckDB runs in UTC, so a cast between the two keeps the digits. */
export const withZones = (type: DeltaType): DeltaType =>
  mapType(type, { plain: (plain) => (plain === 'timestamp_ntz' ? 'timestamp' : plain) });

export const hasLocalTimes = (type: DeltaType): boolean => !isSameType(type, withZones(type));

export function duckTypeOf(type: DeltaType): string {
  if (typeof type === 'string') {
    const known = DECIMAL.test(type) ? type.toUpperCase().replace(' ', '') : DUCK_TYPES.get(type);
    if (known === undefined) throw new LoadError(`The table has a column of type ${type}, which is not supported.`);
    return known;
  }
  if (type.type === 'array') return `${duckTypeOf(type.elementType)}[]`;
  if (type.type === 'map') return `MAP(${duckTypeOf(type.keyType)}, ${duckTypeOf(type.valueType)})`;
  return `STRUCT(${type.fields.map((field) => `${quoteName(field.name)} ${duckTypeOf(field.type)}`).join(', ')})`;
}

/** Parses a type as DuckDB prints it. */
export function deltaTypeOf(duckType: string): DeltaType {
  const tokens = duckType.match(/"(?:[^"]|"")*"|TIMESTAMP WITH TIME ZONE|DECIMAL\(\d+,\d+\)|\[\]|[^\s(),[]+|\S/g) ?? [];
  let position = 0;
  const next = () => tokens[position++] ?? '';

  function bracketed<T>(item: () => T): T[] {
    const items: T[] = [];
    while (next() !== ')') items.push(item());
    return items;
  }
  const field = () => newField(next().replace(/^"|"$/g, '').replaceAll('""', '"'), type());
  function element(word: string): DeltaType {
    if (word === 'STRUCT') return { type: 'struct', fields: bracketed(field) };
    if (word === 'MAP') {
      const [keyType = '', valueType = ''] = bracketed(type);
      return { type: 'map', keyType, valueType, valueContainsNull: true };
    }
    const known = word.startsWith('DECIMAL(')
      ? word.toLowerCase()
      : [...DUCK_TYPES].find((pair) => pair[1] === word)?.[0];
    if (known === undefined) throw new LoadError(`Delta has no type for ${duckType}.`);
    return known;
  }
  function type(): DeltaType {
    let read = element(next());
    for (; tokens[position] === '[]'; position++) read = { type: 'array', elementType: read, containsNull: true };
    return read;
  }
  return type();
}

/** The number of digits before and after the decimal point, for an integer or decimal type. */
export function digitsOf(type: DeltaType): [number, number] | undefined {
  const [, precision, scale] = DECIMAL.exec(typeName(type)) ?? [];
  if (precision !== undefined) return [Number(precision) - Number(scale), Number(scale)];
  const digits = INTEGER_DIGITS.get(typeName(type));
  return digits === undefined ? undefined : [digits, 0];
}

export const isSameType = (a: DeltaType, b: DeltaType): boolean => typeName(a) === typeName(b);

/** Whether every value of one type is also a value of the other. */
export function fitsIn(type: DeltaType, wider: DeltaType): boolean {
  if (isSameType(type, wider) || (type === 'float' && wider === 'double')) return true;
  const [from, to] = [digitsOf(type), digitsOf(wider)];
  if (!from || !to) return false;
  // A long has up to 19 digits, but cannot store every 19-digit number.
  return from[1] <= to[1] && (isInteger(wider) ? from[0] < to[0] : from[0] <= to[0]);
}
