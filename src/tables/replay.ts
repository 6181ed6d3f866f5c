import { isDeepStrictEqual } from 'node:util';
import { LoadError, type RebuildDelivery, type RebuildRequest } from '../core/model/loads.js';
import type { FileShape } from '../core/model/profile.js';
import type { LoadSettings, TableSettings } from '../core/model/tableSettings.js';
import { keptRows } from '../core/policy/baseline.js';
import { groupBy } from '../core/util/collections.js';
import { isoTime } from '../core/util/time.js';
import type { Change } from './change.js';
import type { Field } from './delta/types.js';
import type { Draft } from './draft.js';
import { nullDates } from './findings.js';
import { storedFilesOf, type FoundDelivery } from './landedCopies.js';
import { rowSourceOfDeliveries } from './rowSources.js';
import type { Sources } from './sourceFiles.js';

export type ObjectTable = TableSettings & {
  /** Whether each file is a separate delivery. */
  separate: boolean;
};

interface ReplayOptions extends Pick<RebuildRequest, 'onUnreadable' | 'onProgress'> {
  /** Its read settings are for the deliveries that bring none. */
  table: ObjectTable;
  write: LoadSettings;
  identity?: Field;
  /** Gets each load before the scratch folder is cleared. */
  onLoaded?: (change: Change, sources: Sources) => Promise<void>;
  keepsScratch?: boolean;
}

/** A merge that was approved despite a repeated key has kept the last row of it. */
export const withApprovals = (write: LoadSettings, deliveries: readonly RebuildDelivery[]): LoadSettings =>
  write.mode === 'merge' && deliveries.some(({ isCounted }) => isCounted) ? { ...write, keepsOnePerKey: true } : write;

/** The columns that the next delivery must have. */
export function lastColumnsOf(shapes: readonly FileShape[]): string[] | undefined {
  const last = shapes.findLast(({ columns }) => columns.length > 0);
  return last?.inEveryRecord ?? last?.columns;
}

export interface Replayed {
  counts: Change['counts'][];
  runRows: [runId: string, name: string, rows: number][];
  /** In a merge, by run. */
  columns: Map<string, readonly string[]>;
  /** Those of the last file that had any. */
  lastColumns?: readonly string[];
  /** The listed columns that some file has had, and those that some file has lacked. */
  had: Set<string>;
  lacked: Map<string, readonly string[]>;
  /** The names in the last file that had any. */
  lastNames?: readonly string[];
  /** The first such finding. */
  nullDates?: string;
}

const MAX_BATCH_FILES = 500;
const MAX_BATCH_BYTES = 256e6;

/** Appended deliveries do not affect each other, so many can share one scan. In the other modes, those of one run do. */
function batchesOf(
  deliveries: readonly FoundDelivery[],
  { mode, keepsOnePerKey }: LoadSettings,
  separate: boolean,
): FoundDelivery[][] {
  const batches: FoundDelivery[][] = [];
  let [files, bytes] = [0, 0];
  for (const delivery of deliveries) {
    const [first] = batches.at(-1) ?? [];
    const isSameMonth = first && isoTime(first.deliveredMs).slice(0, 7) === isoTime(delivery.deliveredMs).slice(0, 7);
    const isSameRun = first?.runId === delivery.runId;
    const sharesScan = isSameRun || !(delivery.isCounted || first?.isCounted);
    const fits = mode === 'append' ? isSameMonth && sharesScan && (separate || !keepsOnePerKey) : isSameRun;
    if (
      !fits ||
      !isDeepStrictEqual(first?.read, delivery.read) ||
      files + delivery.stored.length > MAX_BATCH_FILES ||
      bytes + delivery.bytes > MAX_BATCH_BYTES
    ) {
      batches.push([]);
      [files, bytes] = [0, 0];
    }
    batches.at(-1)?.push(delivery);
    files += delivery.stored.length;
    bytes += delivery.bytes;
  }
  return batches;
}

/** Loads landed deliveries into a draft, in their order and without checks. */
export async function replay(
  draft: Draft,
  deliveries: readonly FoundDelivery[],
  options: ReplayOptions,
): Promise<Replayed> {
  const { table, write, identity, onUnreadable, onProgress } = options;
  const { lakehouse } = draft;
  const { separate } = table;
  const replayed: Replayed = { counts: [], runRows: [], columns: new Map(), had: new Set(), lacked: new Map() };
  let done = 0;

  async function load(batch: readonly FoundDelivery[]): Promise<void> {
    const files = storedFilesOf(batch);
    const { read = table.read } = batch.at(-1) ?? {};
    const rowSource = rowSourceOfDeliveries(lakehouse, batch, table);
    const change = await draft.load(rowSource, withApprovals(write, batch), identity);
    await options.onLoaded?.(change, rowSource);
    if (!options.keepsScratch) await lakehouse.clearScratch();
    const byName = groupBy(files, ({ name }) => name);
    for (const [position, counted] of change.files.entries()) {
      const { runId = '', name = '' } = files[position] ?? {};
      // Rows are counted by name.
      if (byName.get(name)?.length === 1) replayed.runRows.push([runId, name, keptRows(counted)]);
      if (change.mergedColumns) replayed.columns.set(runId, change.mergedColumns);
    }
    replayed.counts.push(change.counts);
    if (read.onNullDate !== 'silent') replayed.nullDates ??= nullDates(change.counts, rowSource.names);
    for (const { columns, lacks = [], names } of change.shapes) {
      for (const name of columns) replayed.had.add(name);
      for (const { name, sourceNames } of lacks) replayed.lacked.set(name, sourceNames);
      if (names?.length) replayed.lastNames = names;
    }
    replayed.lastColumns = lastColumnsOf(change.shapes) ?? replayed.lastColumns;
  }

  async function tryLoad(batch: FoundDelivery[]): Promise<void> {
    try {
      await load(batch);
    } catch (error) {
      const [only, another] = batch;
      if (!(error instanceof LoadError) || !only) throw error;
      // Halving finds the delivery at fault, and separates files whose types do not go together in one scan.
      if (another)
        return tryLoad(batch.slice(0, batch.length >> 1)).then(() => tryLoad(batch.slice(batch.length >> 1)));
      if (!onUnreadable || error.file === undefined)
        throw new LoadError(`In the run ${only.runId}: ${error.message}`, error.file);
      onUnreadable(only, error);
    }
    onProgress?.((done += batch.length), deliveries.length);
  }

  for (const batch of batchesOf(deliveries, write, separate)) await tryLoad(batch);
  return replayed;
}
