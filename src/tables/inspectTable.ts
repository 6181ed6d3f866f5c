import type { LoadResult, TableInspection } from '../core/model/loads.js';
import type { FileStore } from '../core/model/ports.js';
import { requireWritable } from './delta/features.js';
import { DeltaLog } from './delta/log.js';
import type { Snapshot } from './delta/snapshot.js';
import { nullCountsOf } from './delta/statistics.js';
import { withLakehouse, type Lakehouse } from './lakehouse.js';
import { receiptIn, resultOf } from './receipt.js';
import { SOURCE_FILE } from './sourceFiles.js';

/** The application ids of the ledgers, other than this one, that have loaded the table. The latest is last. */
export const otherLedgers = ({ txns }: Snapshot, appId: string): string[] =>
  [...txns.values()]
    .filter((txn) => txn.appId !== appId && txn.appId.startsWith('landfall:'))
    .sort((a, b) => (a.lastUpdated ?? 0) - (b.lastUpdated ?? 0))
    .map((txn) => txn.appId);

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
    hasForeignRows: snapshot.files.some((file) => txn === 0 || nullCountsOf(file).nulls.get(SOURCE_FILE) !== 0),
    nextLoad,
  };
}

/** Throws if the table has a feature that no load could continue. */
export const requireLoadable = (store: FileStore, name: string): Promise<void> =>
  withLakehouse(store, {}, async (lakehouse) => {
    requireWritable(await new DeltaLog(lakehouse, `Tables/${name}`).snapshot());
  });
