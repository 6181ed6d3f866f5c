import { LoadError, type RebuildRequest, type RebuildResult } from '../core/model/loads.js';
import type { Logger } from '../core/model/ports.js';
import type { TableSettings } from '../core/model/tableSettings.js';
import { keptRows } from '../core/policy/baseline.js';
import { groupBy } from '../core/util/collections.js';
import { sum } from '../core/util/statistics.js';
import { isoTime } from '../core/util/time.js';
import type { Change } from './change.js';
import { ChangePlanner } from './changePlanner.js';
import { newMetadata, TableCommit, type Planned, type Upload } from './commit.js';
import { tombstoneOf, type DataFile } from './delta/actions.js';
import { Snapshot } from './delta/snapshot.js';
import { rowsInLog } from './delta/statistics.js';
import { nullDates, rowMismatch, rowsDropped, schemaChanged } from './findings.js';
import { withIdentity } from './identity.js';
import type { Lakehouse } from './lakehouse.js';
import { findCopies, type FoundDelivery } from './landedCopies.js';
import { Numbering } from './numbering.js';
import { RESCUED } from './read/rows.js';
import { resultOf, type Receipt } from './receipt.js';
import { rowSourceOfFiles, rowSourceOfTable } from './rowSources.js';
import { SOURCE_FILE } from './sourceFiles.js';
import { primaryKeyOf } from './spec/readSettings.js';
import { upkeepAfterCommit } from './upkeep/maintain.js';

type Request = RebuildRequest & { separate: boolean; logger?: Logger };

const MAX_BATCH_FILES = 500;
const MAX_BATCH_BYTES = 256e6;

/** Appended deliveries do not affect each other, so many can share one scan. In the other modes, those of one run do. */
function batchesOf(
  deliveries: readonly FoundDelivery[],
  { mode, keepsOnePerKey }: TableSettings,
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
    if (!fits || files + delivery.stored.length > MAX_BATCH_FILES || bytes + delivery.bytes > MAX_BATCH_BYTES) {
      batches.push([]);
      [files, bytes] = [0, 0];
    }
    batches.at(-1)?.push(delivery);
    files += delivery.stored.length;
    bytes += delivery.bytes;
  }
  return batches;
}

/** Applies the loads, one by one, to a table that exists only in memory and in uncommitted data files. */
async function draftOf(
  lakehouse: Lakehouse,
  table: TableSettings,
  old: Snapshot,
  upload: Upload,
  batches: FoundDelivery[][],
  { keeps, separate, onUnreadable, onProgress }: Request,
) {
  const write = { ...table, primaryKey: primaryKeyOf(table.read), partitionBy: table.partitionBy ?? old.partitionBy };
  const oldNumbering = await Numbering.of(lakehouse, old, write);
  // A column keeps the type that it has now, unless Columns gives it another.
  const typeHints = old.fields.filter(({ name }) => name !== RESCUED);
  const snapshot = new Snapshot(old.folder);
  const total = sum(batches.map(({ length }) => length));
  const loads: Change['counts'][] = [];
  const runRows: [runId: string, name: string, rows: number][] = [];
  let lastColumns: string[] | undefined;
  let firstNullDates: string | undefined;
  let done = 0;

  async function apply({ layout, added, removed }: Pick<Change, 'layout' | 'added' | 'removed'>): Promise<void> {
    snapshot.apply(0, [
      { metaData: newMetadata(snapshot, layout, 0) },
      ...removed.map((file) => ({ remove: tombstoneOf(file, true) })),
      ...(await upload(added)).map((add) => ({ add })),
    ]);
    await lakehouse.clearScratch();
  }

  async function load(batch: readonly FoundDelivery[]): Promise<void> {
    const files = batch.flatMap(({ runId, stored }) => stored.map((file) => ({ ...file, runId })));
    const deliveredMs = batch.at(-1)?.deliveredMs;
    const rowSource = rowSourceOfFiles(lakehouse, files, table.read, { separate, deliveredMs });
    const numbering = await Numbering.of(lakehouse, snapshot, write, oldNumbering?.field);
    const planner = new ChangePlanner({ lakehouse, snapshot, write, rowSource, numbering }, typeHints);
    const change = await planner.plan();
    await apply(change);
    const byName = groupBy(files, ({ name }) => name);
    for (const [position, counted] of change.files.entries()) {
      const { runId = '', name = '' } = files[position] ?? {};
      // Rows are counted by name.
      if (byName.get(name)?.length === 1) runRows.push([runId, name, keptRows(counted)]);
    }
    loads.push(change.counts);
    if (table.read.onNullDate !== 'silent') firstNullDates ??= nullDates(change.counts, rowSource.names);
    const last = planner.shapes.findLast(({ columns }) => columns.length > 0);
    lastColumns = last?.inEveryRecord ?? last?.columns ?? lastColumns;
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
      if (!onUnreadable || error.file === undefined) throw new LoadError(`In the run ${only.runId}: ${error.message}`);
      onUnreadable(only, error);
    }
    onProgress?.((done += batch.length), total);
  }

  if (keeps === 'all') snapshot.apply(0, old.actions(Infinity));
  if (keeps === 'foreign') {
    const rowSource = await rowSourceOfTable(lakehouse, old, `${SOURCE_FILE} IS NULL`);
    const append = { mode: 'append', partitionBy: old.partitionBy } as const;
    await apply(await new ChangePlanner({ lakehouse, snapshot, write: append, rowSource }).plan());
  }
  for (const batch of batches) await tryLoad(batch);
  // Give the rows the numbers that they have in the old table.
  if (oldNumbering && snapshot.metadata) {
    const added = await oldNumbering.restore(snapshot);
    const layout = withIdentity(snapshot, oldNumbering.field);
    await apply({ layout, added: added ?? [], removed: added ? snapshot.files : [] });
  }
  // The first finding of each kind stands for the others, apart from dropped rows.
  const mismatch = loads.map(rowMismatch).find(Boolean);
  const findings = { rowMismatch: mismatch, nullDates: firstNullDates, rowsDropped: rowsDropped(loads) };
  return { snapshot, findings, lastColumns, runRows };
}

/** Loads the deliveries into an empty table, and replaces the real one with that in one commit. */
export async function rebuildTable(
  lakehouse: Lakehouse,
  table: TableSettings,
  request: Request,
): Promise<RebuildResult> {
  const { once, dryRun, logger } = request;
  const batches = batchesOf(await findCopies(lakehouse.store, request), table, request.separate);
  const receipt: Receipt = { format: 1, mode: table.mode, rows: 0 };
  let read: Pick<RebuildResult, 'lastColumns' | 'runRows'> = {};

  async function plan(old: Snapshot, upload: Upload): Promise<Planned | undefined> {
    const store: Upload = dryRun ? (files) => lakehouse.keepLocal(old.folder, files) : upload;
    const draft = await draftOf(lakehouse, table, old, store, batches, request);
    read = { lastColumns: draft.lastColumns, runRows: draft.runRows };
    const { files, metadata } = draft.snapshot;
    const { fields, partitionBy } = metadata ? draft.snapshot : old;
    const layout = { fields, partitionBy };
    Object.assign(receipt, draft.findings, {
      rows: rowsInLog(files),
      replaced: rowsInLog(old.files),
      schemaChanged: schemaChanged(old, { layout }),
    });
    await request.beforeCommit?.();
    if (dryRun || fields.length === 0) return undefined;
    const without = (some: readonly DataFile[], others: readonly DataFile[]) => {
      const paths = new Set(others.map(({ path }) => path));
      return some.filter(({ path }) => !paths.has(path));
    };
    return {
      layout,
      added: without(files, old.files),
      removed: without(old.files, files),
      dependsOn: (all) => all,
      receipt,
    };
  }

  const folder = `Tables/${table.name}`;
  const commit = new TableCommit(lakehouse, { folder, operation: 'overwrite', plan, once, logger });
  const { snapshot, planned } = await commit.run();
  const result = resultOf(table.name, receipt, snapshot.version, planned ? once.version : once.after);
  if (planned) await upkeepAfterCommit(lakehouse, snapshot, table, logger);
  return { ...result, ...read };
}
