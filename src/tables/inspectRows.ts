import type { Auditor } from '../core/model/loads.js';
import type { FileProfile } from '../core/model/profile.js';
import type { WriteSettings } from '../core/model/tableSettings.js';
import { among } from '../core/policy/baseline.js';
import { sum } from '../core/util/statistics.js';
import type { Change, RowSource } from './change.js';
import type { ChangePlanner } from './changePlanner.js';
import type { Duck } from './duck.js';
import { matchOf } from './match.js';
import { profileRows, rowDigests } from './profileRows.js';
import { FILE_POSITION } from './read/rows.js';
import { describeRepeatedKey, repeatedKeys } from './repeatedKeys.js';
import { isData } from './sourceFiles.js';
import { feedColumns } from './spec/writeSettings.js';

type Inspected = Pick<FileProfile, 'values' | 'rowsDigest' | 'repeatedKey'>;

interface Inspecting {
  table: WriteSettings;
  rowSource: RowSource;
  planner: ChangePlanner;
  needs: Auditor['needs'];
}

/** What the checks want to know of the new rows themselves, by the position of each delivery's first file. */
export async function inspectRows(
  duck: Duck,
  change: Change,
  { table, rowSource, planner, needs }: Inspecting,
): Promise<Inspected[]> {
  const { newRows: relation, layout, files, upserts } = change;
  if (relation === undefined) return [];
  const { separate } = rowSource;
  const namesOf = (shapes: typeof planner.shapes) => among(shapes.flatMap(({ columns }) => columns));
  const isDelivered = namesOf(planner.shapes);
  const fields = layout.fields.filter((field) => isData(field) && isDelivered(field.name));
  const delivery = separate && files.length > 1 ? FILE_POSITION : '0::INTEGER';
  const sizesOf = (perFile: number[]) => (separate ? perFile : [sum(perFile)]);
  const rows = { relation, delivery, fields, sizes: sizesOf(files.map((file) => file.rows)) };
  // The mix of inserts, updates and deletions in a change feed says nothing about its values.
  const isOfFeed = among(feedColumns(table).map(({ name }) => name));
  const profiled = upserts
    ? {
        relation: upserts.rows,
        delivery,
        fields: fields.filter(({ name }) => !isOfFeed(name)),
        sizes: sizesOf(upserts.perFile),
      }
    : rows;
  const has = separate ? planner.shapes.map((shape) => namesOf([shape])) : [isDelivered];
  const profiles = needs.profiles
    ? await profileRows(duck, profiled, (at, column) => has[at]?.(column) ?? false)
    : undefined;
  const digests = needs.digests ? await rowDigests(duck, rows) : undefined;
  const inspected = rows.sizes.map((_, at): Inspected => ({ values: profiles?.get(at), rowsDigest: digests?.get(at) }));

  const { primaryKey = [], keepsOnePerKey, sequenceBy } = table;
  if (!needs.keys || keepsOnePerKey || sequenceBy !== undefined || primaryKey.length === 0) return inspected;
  const match = matchOf({ mode: 'merge', primaryKey }, layout.fields, layout.fields);
  for (const [at, repeated] of (await repeatedKeys(duck, relation, match, delivery)).entries()) {
    // Finding the lines reads all the files again.
    const loading = { match, layout, rowSource, target: at === 0 ? planner.target : undefined };
    Object.assign(inspected[repeated.part] ?? {}, { repeatedKey: await describeRepeatedKey(duck, repeated, loading) });
  }
  return inspected;
}
