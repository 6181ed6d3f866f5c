import { z } from 'zod';
import type { Loaded } from '../core/ledger/facts.js';
import { LoadError, type LoadRequest } from '../core/model/loads.js';
import { count } from '../core/util/text.js';
import type { Change } from './change.js';
import type { DeltaAction } from './delta/actions.js';
import type { DeltaLog } from './delta/log.js';
import type { Snapshot } from './delta/snapshot.js';

/** The record that Landfall stores in each of its commits, under `commitInfo.landfall`. */
const RECEIPT = z.object({
  format: z.literal(1),
  /** Identifies the pull. A repeated request may also include files that were left out of the commit. */
  firstFile: z.string().optional(),
  mode: z.enum(['overwrite', 'append', 'merge', 'snapshot']),
  rows: z.number(),
  rowMismatch: z.string().optional(),
  nullDates: z.string().optional(),
});

export type Receipt = z.infer<typeof RECEIPT>;
export type Once = LoadRequest['once'] & { paths: string[] };
export type Outcome = Omit<Loaded, 'table'>;

export const outcomeOf = ({ mode, rows, rowMismatch, nullDates }: Receipt, version: number): Outcome => ({
  mode,
  rows,
  version,
  ...(rowMismatch !== undefined && { rowMismatch }),
  ...(nullDates !== undefined && { nullDates }),
});

export function rowMismatch(counts: Change['counts']): string | undefined {
  const { read, written, superseded } = counts;
  const dropped = counts.droppedForNullKey + counts.droppedAsCorrupt + superseded;
  if (read === written + dropped) return undefined;
  return `Of ${count(read, 'row')} read, ${written} went into the table and ${dropped} were dropped.`;
}

const receiptIn = (actions: readonly DeltaAction[]) =>
  RECEIPT.safeParse(actions.find(({ commitInfo }) => commitInfo)?.commitInfo?.landfall).data;

/**
 * Returns the outcome of a load that was already committed, or undefined if the log no longer goes back that far.
 * Throws if the log shows that these files were never loaded, because they would otherwise be skipped silently.
 */
export async function earlierOutcome(log: DeltaLog, snapshot: Snapshot, once: Once): Promise<Outcome | undefined> {
  for (let version = snapshot.version; version >= 0; version--) {
    const actions = await log.read(version);
    if (!actions) return undefined;
    const txn = actions.find((action) => action.txn?.appId === once.appId)?.txn;
    if (!txn || txn.version > once.version) continue;
    const receipt = receiptIn(actions);
    if (txn.version === once.version && receipt && once.paths.includes(receipt.firstFile ?? ''))
      return outcomeOf(receipt, version);
    break;
  }
  throw new LoadError(
    `${log.folder} already has load ${snapshot.txns.get(once.appId)?.version ?? 0} of ${once.appId}, so it cannot accept load ` +
      `${once.version}, whose files were never loaded. Was State reset or restored? Move the table away, or set another TableName.`,
  );
}
