import { LoadError } from '../core/model/loads.js';
import type { WriteSettings } from '../core/model/tableSettings.js';
import { listSome } from '../core/util/text.js';
import { hasFeature } from './delta/features.js';
import type { Layout } from './delta/scan.js';
import type { Snapshot } from './delta/snapshot.js';
import {
  deltaTypeOf,
  duckTypeOf,
  fitsIn,
  isFloating,
  isSameType,
  newField,
  typeName,
  withZones,
  type Field,
} from './delta/types.js';
import { quoteName } from './duck.js';
import { keepsColumnTypes } from './keepColumnTypes.js';
import { retyping, typeForBoth } from './read/retyping.js';
import { FILE_POSITION, type Column, type Rows } from './read/rows.js';
import { cleanColumnName, columnKey } from './spec/readSettings.js';

export const findColumn = <T extends { name: string }>(columns: readonly T[], name: string): T | undefined =>
  columns.find((column) => columnKey(column.name) === columnKey(name));

export const missingColumnError = (setting: string, name: string, among: readonly { name: string }[]): LoadError =>
  new LoadError(
    `${setting} names ${name}, and there is no such column. The columns are: ${listSome(among, (column) => column.name)}.`,
  );

function byKey<T extends { name: string }>(columns: readonly T[]): Map<string, T> {
  const keyed = new Map<string, T>();
  for (const column of columns) {
    const duplicate = keyed.get(columnKey(column.name));
    if (duplicate)
      throw new LoadError(`The columns "${duplicate.name}" and "${column.name}" would have the same name.`);
    keyed.set(columnKey(column.name), column);
  }
  return keyed;
}

function fieldsAfter(snapshot: Snapshot, columns: readonly Column[], isRewritten: boolean): Field[] {
  const fields = byKey(snapshot.fields);
  // Raising the protocol of a table could lock out the programs that read it.
  const takesLocalTimes = !snapshot.protocol || hasFeature(snapshot, 'timestampNtz');
  const isKept = keepsColumnTypes(snapshot);
  for (const [key, column] of byKey(columns)) {
    const [field, given] = [fields.get(key), deltaTypeOf(column.type)];
    if (field && isSameType(withZones(given), withZones(field.type))) continue;
    const type = takesLocalTimes ? given : withZones(given);
    if (!field) fields.set(key, newField(cleanColumnName(column.name), type));
    else if (isRewritten && !isKept) fields.set(key, { ...field, type });
    else if (!fitsIn(type, field.type) && !(isKept && field.type === 'string')) {
      const { hint, suggestion } = retyping(field.name, typeForBoth(field.type, type), true);
      throw new LoadError(
        `The column ${field.name} is ${typeName(field.type)} in ${snapshot.folder}, and ${typeName(type)} in the new rows. ${hint}`,
        undefined,
        { suggestions: [suggestion] },
      );
    }
  }
  return [...fields.values()];
}

function partitionsAmong(fields: readonly Field[], wanted: readonly string[]): string[] {
  const names = wanted.map((name) => {
    const field = findColumn(fields, name);
    if (!field) throw missingColumnError('PartitionBy', name, fields);
    if (typeof field.type !== 'string' || field.type === 'binary' || isFloating(field.type))
      throw new LoadError(`A table cannot be partitioned by ${field.name}, which is ${typeName(field.type)}.`);
    return field.name;
  });
  if (fields.every(({ name }) => names.includes(name))) throw new LoadError('PartitionBy cannot include every column.');
  return [...new Set(names)];
}

/** The table's columns and partitions after these rows are written. No column is ever dropped. */
export function layoutAfter(snapshot: Snapshot, columns: readonly Column[], write: WriteSettings): Layout {
  const isRewritten = write.mode === 'overwrite' || snapshot.files.length === 0;
  const fields = fieldsAfter(snapshot, columns, isRewritten);
  const partitionBy = partitionsAmong(fields, write.partitionBy ?? snapshot.partitionBy);
  const sorted = (names: string[]) => names.toSorted().join(', ') || 'nothing';
  if (isRewritten) return { fields, partitionBy };
  if (sorted(partitionBy) === sorted(snapshot.partitionBy)) return { fields, partitionBy: snapshot.partitionBy };
  throw new LoadError(
    `${snapshot.folder} is partitioned by ${sorted(snapshot.partitionBy)}, and PartitionBy says ${sorted(partitionBy)}. ` +
      'Only Mode overwrite can change that.',
  );
}

/** A SELECT of the rows with the table's column names and types, plus `FILE_POSITION` and `more`. */
export function inLayout({ sql, columns }: Rows, { fields, partitionBy }: Layout, ...more: string[]): string {
  const given = byKey(columns);
  const select = fields.map(({ name, type }) => {
    const column = given.get(columnKey(name));
    const value = `CAST(${column ? quoteName(column.name) : 'NULL'} AS ${duckTypeOf(type)})`;
    // Delta treats an empty partition value as null, and keys must compare the same way as when they are read back.
    return `${type === 'string' && partitionBy.includes(name) ? `nullif(${value}, '')` : value} AS ${quoteName(name)}`;
  });
  return `SELECT ${[...select, FILE_POSITION, ...more].join()} FROM (${sql})`;
}
