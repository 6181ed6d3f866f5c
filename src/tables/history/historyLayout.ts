import { LoadError } from '../../core/model/loads.js';
import { STAMP_COLUMN } from '../../core/policy/historyStamp.js';
import { quoteCell } from '../../core/util/cells.js';
import { quoteValue } from '../../core/util/text.js';
import { hasFeature } from '../delta/features.js';
import type { Layout } from '../delta/scan.js';
import type { Snapshot } from '../delta/snapshot.js';
import {
  digitsOf,
  duckTypeOf,
  fitsIn,
  newField,
  typeName,
  withZones,
  type DeltaType,
  type Field,
} from '../delta/types.js';
import { quoteName, type Duck } from '../duck.js';
import { isDelivered } from '../identity.js';
import { KEEP_COLUMN_TYPES, keepsColumnTypes } from '../keepColumnTypes.js';
import { findColumn } from '../layout.js';
import { typeForBoth } from '../read/retyping.js';
import { LOADED_AT } from '../sourceFiles.js';

/** In a column's metadata. Without it, a column that the table lacks may be EasyFabric's own, and is not compared. */
const FROM_TABLE = 'landfall.fromTable';

/** A column of the history, with the table's column that fills it. */
export interface HistoryColumn {
  field: Field;
  source?: Field;
  isCompared: boolean;
}

const holds = (wider: DeltaType, type: DeltaType): boolean =>
  wider === 'string' || fitsIn(withZones(type), withZones(wider));

/** The history keeps its columns and gets the table's new ones. Only a history that Landfall created changes a type. */
export function historyLayout(history: Snapshot, table: Layout): Layout {
  const fields = history.fields.map((field) => {
    const { type } = findColumn(table.fields, field.name) ?? field;
    if (holds(field.type, type) || keepsColumnTypes(history)) return field;
    return { ...field, type: typeForBoth(field.type, type).replace('bigint', 'long') };
  });
  const takesOwnColumns = !history.metadata || findColumn(fields, LOADED_AT) !== undefined;
  const takesLocalTimes = !history.metadata || hasFeature(history, 'timestampNtz');
  for (const field of table.fields) {
    if (findColumn([...fields, { name: STAMP_COLUMN }], field.name) || !(isDelivered(field) || takesOwnColumns))
      continue;
    const metadata = isDelivered(field) ? { [FROM_TABLE]: true } : {};
    fields.push({ ...newField(field.name, takesLocalTimes ? field.type : withZones(field.type)), metadata });
  }
  if (!history.metadata) fields.push(newField(STAMP_COLUMN, 'long'));
  return { fields, partitionBy: history.partitionBy };
}

/** All but the stamp. */
export const historyColumns = ({ fields }: Layout, table: Layout): HistoryColumn[] =>
  fields
    .filter((field) => !findColumn([field], STAMP_COLUMN))
    .map((field) => {
      const source = findColumn(table.fields, field.name);
      return { field, source, isCompared: source ? isDelivered(source) : FROM_TABLE in field.metadata };
    });

/** The type in which text is compared with a value of this one. A cast to the type itself could round. */
export const exactTypeFor = (type: DeltaType): string =>
  duckTypeOf(digitsOf(type) ? 'decimal(38,18)' : type === 'date' ? 'timestamp' : type);

/** Another program's history keeps its types, so they may be narrower than the table's. */
export const narrowerColumns = (columns: readonly HistoryColumn[]) =>
  columns.flatMap(({ source, ...column }) =>
    source && !holds(column.field.type, source.type) ? { ...column, source } : [],
  );

/** Throws if the history cannot hold a value of these rows of the table. */
export async function requireFit(duck: Duck, columns: readonly HistoryColumn[], rows: string): Promise<void> {
  for (const { field, source } of narrowerColumns(columns)) {
    const value = quoteName(source.name);
    const exact = source.type === 'string' ? exactTypeFor(field.type) : duckTypeOf(source.type);
    const fits = `try_cast(try_cast(${value} AS ${duckTypeOf(field.type)}) AS ${exact}) = try_cast(${value} AS ${exact})`;
    const [misfit] = await duck.all<{ text: string }>(
      `SELECT ${value}::VARCHAR AS text FROM ${rows} WHERE ${value} IS NOT NULL AND (${fits}) IS NOT TRUE LIMIT 1`,
    );
    if (misfit)
      throw new LoadError(
        `The history's column ${quoteValue(field.name)} is ${typeName(field.type)}, and cannot hold ${quoteCell(misfit.text)}. ` +
          `If that value is right, set the history table's property ${KEEP_COLUMN_TYPES} to false, and Landfall widens the column.`,
      );
  }
}

/** The columns of the key that the history has as text, and the table with another type. */
export const retypedKeys = (columns: readonly HistoryColumn[], key: readonly string[]) =>
  columns.flatMap(({ field, source }) =>
    source && field.type === 'string' && source.type !== 'string' && key.some((name) => findColumn([source], name))
      ? { field, source }
      : [],
  );

/** Throws if the history spells a key in its own way, as in 001. Each such key would be deleted, and start again as 1. */
export async function requireSameSpelling(
  duck: Duck,
  { field, source }: ReturnType<typeof retypedKeys>[number],
  history: string,
): Promise<void> {
  const spelt = `try_cast(key AS ${duckTypeOf(source.type)})::VARCHAR`;
  const live = `SELECT ${quoteName(field.name)} AS key FROM ${history} GROUP BY 1 HAVING max(${STAMP_COLUMN}) >= -min(${STAMP_COLUMN})`;
  // A few keys that the type cannot hold are rows that the table has lost. If all are such, the format differs.
  const [{ text } = {}] = await duck.all<{ text?: string | null }>(
    `SELECT min(key) FILTER (${spelt} <> key) AS own, coalesce(own, CASE WHEN count(${spelt}) = 0 THEN min(key) END) AS text FROM (${live})`,
  );
  if (typeof text === 'string')
    throw new LoadError(
      `The history's key ${quoteValue(field.name)} is text, and has ${quoteCell(text)}. The type ${typeName(source.type)} would make that another key. ` +
        'Remove the SourceDataType of that column.',
    );
}
