import type { LoadResult, TableInspection } from '../core/model/loads.js';
import type { FileStore } from '../core/model/ports.js';
import { decodePath, type DataFile } from './delta/actions.js';
import { requireWritable } from './delta/features.js';
import { DeltaLog } from './delta/log.js';
import type { Snapshot } from './delta/snapshot.js';
import { nullCountsOf } from './delta/statistics.js';
import { withLakehouse, type Lakehouse } from './lakehouse.js';
import { receiptIn, resultOf } from './receipt.js';
import { LOADED_AT, SOURCE_FILE, SOURCES_TAG } from './sourceFiles.js';

/** The application ids of the ledgers, other than this one, that have loaded the table. The latest is last. */
export const otherLedgers = ({ txns }: Snapshot, appId: string): string[] =>
  [...txns.values()]
    .filter((txn) => txn.appId !== appId && txn.appId.startsWith('landfall:'))
    .sort((a, b) => (a.lastUpdated ?? 0) - (b.lastUpdated ?? 0))
    .map((txn) => txn.appId);

/** A notebook may write `_source_file` too. An earlier release left `_loaded_at` out of a wide table's statistics. */
function isStamped(file: DataFile): boolean {
  const { nulls } = nullCountsOf(file);
  return (
    nulls.get(SOURCE_FILE) === 0 &&
    (nulls.has(LOADED_AT) ? nulls.get(LOADED_AT) === 0 : Boolean(file.tags?.[SOURCES_TAG]))
  );
}

export async function inspectTable(
  lakehouse: Lakehouse,
  name: string,
  appId: string,
  after: number,
): Promise<TableInspection> {
  const log = new DeltaLog(lakehouse, `Tables/${name}`);
  const snapshot = await log.snapshot();
  const txn = snapshot.txns.get(appId)?.version ?? 0;
  let nextLoad: LoadResult | undefined;
  for (let version = snapshot.version; txn > after && version >= 0; version--) {
    const actions = await log.read(version);
    const own = actions?.find((action) => action.txn?.appId === appId)?.txn;
    if (!actions || (own && own.version <= after)) break;
    const receipt = own && receiptIn(actions);
    if (receipt) nextLoad = resultOf(name, receipt, version, own.version);
  }
  return {
    txn,
    otherLedgers: otherLedgers(snapshot, appId),
    hasRows: snapshot.files.length > 0,
    hasForeignRows: snapshot.files.some((file) => txn === 0 || !isStamped(file)),
    nextLoad,
  };
}

export async function missingFilesOf(lakehouse: Lakehouse, name: string): Promise<string[]> {
  const log = new DeltaLog(lakehouse, `Tables/${name}`);
  const find = async () => (await log.missingFiles(await log.snapshot())).map(({ path }) => decodePath(path));
  // OPTIMIZE and VACUUM may have removed them since the log was read.
  return (await find()).length > 0 ? find() : [];
}

/** Throws if the table has a feature that no load could continue. */
export const requireLoadable = (store: FileStore, name: string): Promise<void> =>
  withLakehouse(store, {}, async (lakehouse) => {
    requireWritable(await new DeltaLog(lakehouse, `Tables/${name}`).snapshot());
  });
