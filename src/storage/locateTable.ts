import type { FileStore } from '../core/model/ports.js';
import { DEFAULT_SCHEMA, newTableFolder, possibleFolders, type TableName } from '../core/policy/tableFolder.js';

export const isTable = async (store: FileStore, path: string): Promise<boolean> =>
  (await store.list(`${path}/_delta_log`, '', 1)).files.length > 0;

/** A lakehouse with schemas has the default one from the start. OneLake may not list by the start of a name. */
export const hasSchemas = async (store: FileStore): Promise<boolean> =>
  (await store.list('Tables')).folders.includes(DEFAULT_SCHEMA) && !(await isTable(store, `Tables/${DEFAULT_SCHEMA}`));

/** The table's folder under `Tables/`: the one that it has, or else the one for a new table. */
export async function locateTable(store: FileStore, table: TableName, lastLoaded?: string): Promise<string> {
  const folders = possibleFolders(table, lastLoaded);
  if (folders.length === 1) return newTableFolder(table, false);
  for (const folder of folders) if (await isTable(store, `Tables/${folder}`)) return folder;
  return newTableFolder(table, table.schema === undefined && (await hasSchemas(store)));
}
