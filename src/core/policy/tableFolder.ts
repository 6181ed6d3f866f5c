import type { TableSettings } from '../model/tableSettings.js';
import { baseName, folderOf, joinPath } from '../util/paths.js';

// Where under `Tables/` a table is. In a lakehouse with schemas, Fabric can query only those in a schema's folder.

export type TableName = Pick<TableSettings, 'name' | 'schema' | 'rawName'>;

export const DEFAULT_SCHEMA = 'dbo';

const namesOf = ({ name, rawName }: TableName) => (rawName === undefined ? [name] : [name, rawName]);

/** Whether the settings can mean the table in this folder. */
export const isFolderOf = (table: TableName | undefined, folder: string): boolean =>
  table !== undefined && namesOf(table).some((name) => name === folder || name === baseName(folder));

export const newTableFolder = ({ name, schema }: TableName, hasSchemas: boolean): string =>
  name.includes('/') ? name : joinPath(schema ?? (hasSchemas ? DEFAULT_SCHEMA : ''), name);

/** Where EasyFabric keeps the history of the table in this folder. */
export const historyFolderOf = (folder: string): string =>
  folder.includes('/') ? `his/${baseName(folder)}` : `his_${folder}`;

/** Where the table may be, most likely first. One outside its `TableSchema` counts only if the ledger loaded it. */
export function possibleFolders(table: TableName, lastLoaded?: string): string[] {
  const named = [false, true].flatMap((hasSchemas) =>
    namesOf(table).map((name) => newTableFolder({ ...table, name }, hasSchemas)),
  );
  return [...new Set(lastLoaded !== undefined && isFolderOf(table, lastLoaded) ? [lastLoaded, ...named] : named)];
}

/** Why Fabric would not show the table where it is expected. `hasSchemas` is unset if that cannot be told. */
export function schemaMismatch(table: TableName, folder: string, hasSchemas: boolean | undefined): string | undefined {
  const depth = folder.split('/').length;
  const [name, usual] = [baseName(table.name), hasSchemas ? DEFAULT_SCHEMA : ''];
  const wrong = (how: string, schema: string) => `Tables/${folder} ${how}, and belongs in ${joinPath(schema, name)}`;
  if (depth > 2 && hasSchemas !== undefined) return wrong('is too deep for Fabric to find', usual);
  if (hasSchemas === true && depth === 1) return wrong('is outside a schema', table.schema || usual);
  if (hasSchemas === false && depth === 2) return wrong('is in a schema, in a lakehouse that has none', usual);
  if (table.schema !== undefined && folderOf(folder) !== folderOf(newTableFolder(table, false)))
    return wrong('does not follow TableSchema', table.schema);
  return undefined;
}
