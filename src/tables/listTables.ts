import pLimit from 'p-limit';
import type { FileStore } from '../core/model/ports.js';
import { DEFAULT_SCHEMA } from '../core/policy/tableFolder.js';
import { UsageError } from '../core/util/errors.js';
import { trimSlashes } from '../core/util/paths.js';
import { compareText, listSome } from '../core/util/text.js';
import { isTable } from '../storage/locateTable.js';
import type { TableSearch } from './spec/tableJobs.js';

const MAX_CONCURRENT_LISTINGS = 8;

const lower = (names: readonly string[] | null | undefined) =>
  [names ?? []].flat().map((name) => trimSlashes(name.trim()).toLowerCase());

/** The Delta tables in `Tables/` and in its schemas, as paths from the lakehouse's root. Filters ignore case. */
export async function listTables(
  store: FileStore,
  { includeSchemas, excludeTables }: Partial<Omit<TableSearch, 'lakehouseName'>>,
): Promise<string[]> {
  const limit = pLimit(MAX_CONCURRENT_LISTINGS);
  const foldersIn = async (path: string) => (await limit(() => store.list(path))).folders;

  async function tablesIn(folder: string, schema?: string): Promise<{ path: string; schema: string; name: string }[]> {
    const found = (await foldersIn(folder)).map(async (name) => {
      const path = `${folder}/${name}`;
      if (await limit(() => isTable(store, path)))
        return [{ path, schema: (schema ?? DEFAULT_SCHEMA).toLowerCase(), name }];
      return schema === undefined ? tablesIn(path, name) : [];
    });
    return (await Promise.all(found)).flat();
  }

  const tables = await tablesIn('Tables');
  // An empty list would pass a misspelt name off as a success.
  if (tables.length === 0) throw new UsageError('The lakehouse has no Delta table under Tables/. Check its name.');
  const [included, excluded] = [lower(includeSchemas), lower(excludeTables)];
  const schemas = [...new Set(tables.map(({ schema }) => schema))].sort();
  if (included.length > 0 && !included.some((schema) => schemas.includes(schema)))
    throw new UsageError(
      `No table is in the schema ${included.join(' or ')}. There are: ${listSome(schemas, String)}.`,
    );
  const spellingsOf = ({ path, schema, name }: (typeof tables)[number]) =>
    lower([path, name, `${schema}.${name}`, `${schema}/${name}`]);
  const known = new Set(tables.flatMap(spellingsOf));
  const unknown = excluded.find((name) => !known.has(name));
  // The table that was meant would be copied.
  if (unknown !== undefined) throw new UsageError(`There is no table "${unknown}" to exclude. Check its name.`);
  return tables
    .filter(({ schema }) => included.length === 0 || included.includes(schema))
    .filter((table) => spellingsOf(table).every((spelling) => !excluded.includes(spelling)))
    .map(({ path }) => path)
    .sort(compareText);
}
