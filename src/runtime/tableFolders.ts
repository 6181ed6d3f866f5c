import type { ObjectSettings } from '../core/model/settings.js';
import type { TableSettings } from '../core/model/tableSettings.js';
import { possibleFolders } from '../core/policy/tableFolder.js';
import { groupBy } from '../core/util/collections.js';
import { LandfallError } from '../core/util/errors.js';
import { baseName } from '../core/util/paths.js';
import { isTable, locateTable } from '../storage/locateTable.js';
import { legalTableName } from '../tables/spec/writeSettings.js';
import type { Resources } from './resources.js';

// Spark's catalog is case-insensitive.
const isSameFolder = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();
const nameKey = ({ name }: TableSettings) => legalTableName(baseName(name)).toLowerCase();

/** Finds the objects' tables. Their folders depend on what the lakehouse holds, so `validate` cannot see every clash. */
export class TableFolders {
  private readonly namesakes: Map<string, { object: ObjectSettings; table: TableSettings }[]>;

  constructor(private readonly resources: Resources) {
    const loading = resources.config.objects.flatMap((object) => (object.table ? { object, table: object.table } : []));
    this.namesakes = groupBy(loading, ({ table }) => nameKey(table));
  }

  /** The table's folder under `Tables/`. It throws if another object has that folder, unless only this one has loaded it. */
  async locate(object: ObjectSettings, table: TableSettings, seenIn?: string): Promise<string> {
    const { bronze } = this.resources;
    const folder = seenIn ?? (await locateTable(bronze, table, this.lastLoaded(object)));
    const others = this.namesakes.get(nameKey(table))?.filter((other) => other.object.id !== object.id) ?? [];
    const hasLoaded = this.lastLoaded(object) === folder;
    // Another object's ledger can keep it in a table that its settings no longer name.
    const isUnknown = others.length > 0 && !hasLoaded && (await isTable(bronze, `Tables/${folder}`));
    for (const other of others) {
      if (!isUnknown && !possibleFolders(other.table).some((each) => isSameFolder(each, folder))) continue;
      await this.resources.ledgerOf(other.object).catchUp();
      const lastLoaded = this.lastLoaded(other.object);
      const theirs = await locateTable(bronze, other.table, lastLoaded);
      if (isSameFolder(theirs, folder) && (!hasLoaded || lastLoaded === theirs)) {
        throw new LandfallError(
          `${object.id} and ${other.object.id} would both load Tables/${folder}. Give one of them another TableName.`,
        );
      }
    }
    return folder;
  }

  private lastLoaded(object: ObjectSettings): string | undefined {
    return this.resources.ledgerOf(object).state.loads.last?.table;
  }
}
