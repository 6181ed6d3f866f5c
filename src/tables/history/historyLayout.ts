import { STAMP_COLUMN } from '../../core/policy/historyStamp.js';
import { hasFeature } from '../delta/features.js';
import type { Layout } from '../delta/scan.js';
import type { Snapshot } from '../delta/snapshot.js';
import { fitsIn, newField, withZones, type DeltaType, type Field } from '../delta/types.js';
import { isDelivered } from '../identity.js';
import { keepsColumnTypes } from '../keepColumnTypes.js';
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

export const holds = (wider: DeltaType, type: DeltaType): boolean =>
  wider === 'string' || fitsIn(withZones(type), withZones(wider));

/** The history keeps its columns and gets the table's new ones. Only a history that Landfall created changes a type. */
export function historyLayout(history: Snapshot, table: Snapshot): Layout {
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
export const historyColumns = ({ fields }: Layout, table: Snapshot): HistoryColumn[] =>
  fields
    .filter((field) => !findColumn([field], STAMP_COLUMN))
    .map((field) => {
      const source = findColumn(table.fields, field.name);
      return { field, source, isCompared: source ? isDelivered(source) : FROM_TABLE in field.metadata };
    });
