import { LoadError } from '../core/model/loads.js';
import type { WriteSettings } from '../core/model/tableSettings.js';
import { baseName } from '../core/util/paths.js';
import type { Layout } from './delta/scan.js';
import { isInteger, newField, typeName, type Field } from './delta/types.js';
import { findColumn } from './layout.js';
import { isData, SOURCE_FILE } from './sourceFiles.js';
import { cleanColumnName, columnKey } from './spec/readSettings.js';
import { keyNames, TABLE_NAME_FIELD } from './spec/writeSettings.js';

// The rules of an identity column. Delta's own needs writer version 6, so this one is a plain column of integers.

/**
 * The column's metadata holds the highest number that was ever given. That outlives the rows, and makes two loads
 * conflict if both give numbers.
 */
const HIGH_WATER_MARK = 'landfall.identity.highWaterMark';

const markOf = ({ metadata }: Field) => (metadata as Partial<Record<string, string>>)[HIGH_WATER_MARK];

export const highWaterMarkOf = (field: Field): bigint => BigInt(markOf(field) ?? 0);

export const withHighWaterMark = (field: Field, highest: bigint): Field => ({
  ...field,
  metadata: { ...field.metadata, [HIGH_WATER_MARK]: String(highest) },
});

/** Whether the column's values come from deliveries. */
export const isDelivered = (field: Field): boolean => isData(field) && markOf(field) === undefined;

/** The table's identity column, which it may not have yet. */
export function identityField(write: WriteSettings, folder: string, fields: readonly Field[]): Field | undefined {
  if (!write.identityColumn) return undefined;
  const name = cleanColumnName(write.identityColumn.replace(TABLE_NAME_FIELD, () => baseName(folder)));
  const field = findColumn(fields, name) ?? newField(name, 'long');
  if (isInteger(field.type)) return field;
  throw new LoadError(
    `IdentityColumn names ${field.name}, which is ${typeName(field.type)} in ${folder}. Give it another name.`,
  );
}

export const withoutColumn = (fields: readonly Field[], column: Field | undefined): Field[] =>
  fields.filter(({ name }) => !column || columnKey(name) !== columnKey(column.name));

/** The column comes first, where the log's statistics always cover it. */
export function withIdentity({ fields, partitionBy }: Layout, identity: Field): Layout {
  if (partitionBy.includes(identity.name))
    throw new LoadError(`A table cannot be partitioned by ${identity.name}, which is its IdentityColumn.`);
  return { fields: [identity, ...withoutColumn(fields, identity)], partitionBy };
}

/**
 * The lists of columns by which a row is recognised as one that it replaces, in the order in which they are tried. Only
 * columns that both rows have can count.
 */
export function recognisedBy(write: WriteSettings, before: readonly Field[], after: readonly Field[]): Field[][] {
  const shared = after.filter(({ name }) => findColumn(before, name));
  const among = (names: readonly string[] = []) => names.flatMap((name) => findColumn(shared, name) ?? []);
  const content = shared.filter(isDelivered);
  const keys = (write.mode === 'merge' ? keyNames(write) : (write.primaryKey ?? [])).filter((name) =>
    findColumn(after, name),
  );
  const key = among(keys).length === keys.length ? among(keys) : [];
  // In these modes a key may occur again, in another file or another snapshot.
  const scope = among(write.mode === 'append' ? [SOURCE_FILE] : write.mode === 'snapshot' ? write.snapshotKeys : []);
  const lists = write.mode === 'append' ? [content, key] : [key.length > 0 ? key : content];
  return lists.filter(({ length }) => length > 0).map((list) => [...list, ...scope]);
}
