import pLimit from 'p-limit';
import { requireBronze } from '../config/load.js';
import type { ObjectSettings } from '../core/model/settings.js';
import type { TableSettings } from '../core/model/tableSettings.js';
import { schemaMismatch } from '../core/policy/tableFolder.js';
import { LandfallError } from '../core/util/errors.js';
import { count, listSome } from '../core/util/text.js';
import type { Resources } from '../runtime/resources.js';
import { TableFolders } from '../runtime/tableFolders.js';
import { describeServiceError } from '../storage/azureErrors.js';
import { hasSchemas, isTable } from '../storage/locateTable.js';
import { bronzeAuth, type Probe } from './probe.js';

const TABLES_AT_ONCE = 16;

async function tryTables(resources: Resources, objects: readonly ObjectSettings[], notes: string[]): Promise<string> {
  const { bronze, config } = resources;
  const place = requireBronze(config);
  const isWithSchemas = await hasSchemas(bronze);
  // Outside OneLake, tables may be in any folder.
  const known = isWithSchemas || (place.kind === 'blob' && place.oneLake) ? isWithSchemas : undefined;
  const folders = new TableFolders(resources);
  async function problemOf(object: ObjectSettings, table: TableSettings): Promise<string | undefined> {
    const ledger = resources.ledgerOf(object);
    await ledger.catchUp();
    const folder = await folders.locate(object, table);
    if (await isTable(bronze, `Tables/${folder}`)) {
      // Once it is being loaded, a failed load is reported.
      if (ledger.state.loads.last?.table !== folder)
        await (await import('../tables/inspectTable.js')).requireLoadable(bronze, folder);
      notes.push(...(await (await import('../tables/fabricColumns.js')).describeHiddenColumns(bronze, folder)));
    }
    return schemaMismatch(table, folder, known);
  }
  const found = await pLimit(TABLES_AT_ONCE).map(
    objects,
    async (object) => (object.table && (await problemOf(object, object.table).catch(describeServiceError))) ?? [],
  );
  if (found.flat().length > 0)
    throw new LandfallError(listSome([...new Set(found.flat())], (text) => text.replace(/\.$/, '')));
  return isWithSchemas ? 'each is in a schema' : 'the lakehouse has no schemas';
}

/** Whether the tables can be loaded, and Fabric can find them where they are. */
export function tableProbes(resources: Resources, objects: readonly ObjectSettings[]): Probe[] {
  const loading = objects.filter(({ table }) => table);
  if (loading.length === 0 || !resources.config.bronze) return [];
  const [target, auth] = [count(loading.length, 'table'), bronzeAuth(resources.config)];
  return [{ subject: 'tables', target, auth, run: (notes) => tryTables(resources, loading, notes) }];
}
