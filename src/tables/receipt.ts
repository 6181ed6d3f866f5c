import * as z from 'zod';
import type { LoadRecord } from '../core/ledger/audits.js';
import type { LoadRequest, LoadResult, UndoRecord } from '../core/model/loads.js';
import { hideCells } from '../core/util/cells.js';
import type { DeltaAction } from './delta/actions.js';

/** The record that Landfall stores in each of its commits, under `commitInfo.landfall`. */
const RECEIPT = z.object({
  format: z.literal(1),
  firstFile: z.string().optional(),
  record: z.custom<LoadRecord>().optional(),
  write: z.custom<LoadResult['write']>().optional(),
  undo: z.custom<UndoRecord>().optional(),
  badRows: z.custom<LoadResult['badRows']>().optional(),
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

/** A receipt is stored, and its findings are sent. */
export const withoutCells = (receipt: Receipt): Receipt => ({
  ...receipt,
  ...Object.fromEntries(
    (['nullDates', 'schemaChanged', 'rowsDropped'] as const).map((key) => [
      key,
      receipt[key] && hideCells(receipt[key]),
    ]),
  ),
});

/** The result of the commit that made this version, and left the application at this `txn`. */
export function resultOf(table: string, receipt: Receipt, version: number, txn: number): LoadResult {
  const { record, write, undo, firstFile, replaced, badRows, ...loaded } = receipt;
  const given = Object.entries(loaded).filter(
    ([key, value]: [string, unknown]) => key !== 'format' && value !== undefined,
  );
  return {
    loaded: { table, ...(Object.fromEntries(given) as typeof loaded), version },
    txn,
    record,
    write,
    undo,
    firstFile,
    replaced,
    badRows,
  };
}

export const receiptIn = (actions: readonly DeltaAction[]): Receipt | undefined =>
  RECEIPT.safeParse(actions.find(({ commitInfo }) => commitInfo)?.commitInfo?.landfall).data;
