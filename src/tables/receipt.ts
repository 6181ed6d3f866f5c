import { z } from 'zod';
import type { LoadRecord } from '../core/ledger/audits.js';
import type { LoadRequest, LoadResult } from '../core/model/loads.js';
import type { DeltaAction } from './delta/actions.js';
import type { DeltaLog } from './delta/log.js';
import type { Snapshot } from './delta/snapshot.js';

/** The record that Landfall stores in each of its commits, under `commitInfo.landfall`. */
const RECEIPT = z.object({
  format: z.literal(1),
  firstFile: z.string().optional(),
  record: z.custom<LoadRecord>().optional(),
  mode: z.enum(['overwrite', 'append', 'merge', 'snapshot']),
  rows: z.number(),
  replaced: z.number().optional(),
  rowMismatch: z.string().optional(),
  nullDates: z.string().optional(),
  schemaChanged: z.string().optional(),
  rowsDropped: z.string().optional(),
  columnsMissing: z.string().optional(),
});

export type Receipt = z.infer<typeof RECEIPT>;
export type Once = LoadRequest['once'];

/** A commit, with the version that it made and its `txn`. */
export type Outcome = Omit<Receipt, 'format'> & { version: number; txn: number };

export function outcomeOf(receipt: Receipt, version: number, txn: number): Outcome {
  const given = Object.entries(receipt).filter(
    ([key, value]: [string, unknown]) => key !== 'format' && value !== undefined,
  );
  return { ...(Object.fromEntries(given) as Receipt), version, txn };
}

export function resultOf(table: string, { txn, record, firstFile, replaced, ...loaded }: Outcome): LoadResult {
  return { loaded: { table, ...loaded }, txn, record, firstFile, replaced };
}

const receiptIn = (actions: readonly DeltaAction[]) =>
  RECEIPT.safeParse(actions.find(({ commitInfo }) => commitInfo)?.commitInfo?.landfall).data;

/** The application's first commit after `once.after`, or undefined if the log no longer has any. */
export async function earlierOutcome(
  log: DeltaLog,
  snapshot: Snapshot,
  once: Omit<Once, 'version'>,
): Promise<Outcome | undefined> {
  let first: Outcome | undefined;
  for (let version = snapshot.version; version >= 0; version--) {
    const actions = await log.read(version);
    if (!actions) break;
    const txn = actions.find((action) => action.txn?.appId === once.appId)?.txn;
    if (txn && txn.version <= once.after) break;
    const receipt = txn && receiptIn(actions);
    if (receipt) first = outcomeOf(receipt, version, txn.version);
  }
  return first;
}
