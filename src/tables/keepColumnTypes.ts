import type { LoadError } from '../core/model/loads.js';
import type { ColumnType, ReadSettings } from '../core/model/tableSettings.js';
import type { DeltaLog } from './delta/log.js';
import type { Snapshot } from './delta/snapshot.js';
import type { Field } from './delta/types.js';
import { columnKey, nameInTable } from './spec/readSettings.js';

// Other programs rely on the types of a table that Landfall did not create.

/** A table property, because the log forgets who created a table. */
export const KEEP_COLUMN_TYPES = 'landfall.keepColumnTypes';

export const keepsColumnTypes = (table: Snapshot): boolean => table.isSet(KEEP_COLUMN_TYPES);

/** Sets the property, for the next commit to save, if this is Landfall's first write to another program's table. */
export async function noteCreator(log: DeltaLog, table: Snapshot): Promise<void> {
  if (!table.metadata || table.hasLandfallTxn || table.property(KEEP_COLUMN_TYPES) !== undefined) return;
  const actions = (await log.read(0)) ?? (await log.read(table.version));
  if (!actions?.some(({ commitInfo }) => commitInfo?.engineInfo === 'Landfall'))
    table.setProperty(KEEP_COLUMN_TYPES, 'true');
}

/** Advice to give a column another type would have no effect by itself. */
export function withKeptTypesAdvice(table: Snapshot, error: LoadError): LoadError {
  const { marked, suggestions } = error;
  if (!keepsColumnTypes(table) || !suggestions.some(({ settings }) => 'SourceDataType' in settings)) return error;
  const advice = `Landfall did not create ${table.folder}, so its types change only once its property ${KEEP_COLUMN_TYPES} is false.`;
  return error.with({ marked: `${marked} ${advice}` });
}

/** Gives each typed column the type that the table has for it, so that a text column gets the file's own text. */
export function withTableTypes(settings: ReadSettings, fields: readonly Field[]): ReadSettings {
  const types = new Map(fields.map(({ name, type }) => [columnKey(name), type]));
  const columns = settings.columns.map((column) => {
    const type = types.get(columnKey(nameInTable(column)));
    return column.type && typeof type === 'string' && type !== 'timestamp_ntz'
      ? { ...column, type: type as ColumnType }
      : column;
  });
  return { ...settings, columns };
}
