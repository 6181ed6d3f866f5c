import { LoadError, type RebuildRequest, type RebuildResult } from '../core/model/loads.js';
import type { Logger } from '../core/model/ports.js';
import type { TableSettings, WriteSettings } from '../core/model/tableSettings.js';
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
import { outcomeOf, resultOf, type Receipt } from './receipt.js';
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

/** A table that exists only in memory and in uncommitted data files, to which the loads are applied one by one. */
class Draft {
  readonly snapshot: Snapshot;
  lastColumns?: string[];
  readonly runRows: [runId: string, name: string, rows: number][] = [];
  /** What the loads had to report. The first of each kind stands for the others, apart from dropped rows. */
  readonly findings: Pick<Receipt, 'nullDates' | 'rowMismatch'> = {};
  readonly dropped = { droppedForNullKey: 0, droppedAsCorrupt: 0, droppedForRepeatedKey: 0, skippedDataRows: 0 };

  constructor(
    private readonly lakehouse: Lakehouse,
    private readonly table: TableSettings,
    private readonly old: Snapshot,
    private readonly upload: Upload,
    private readonly write: WriteSettings,
    /** Of the old table. */
    private readonly numbering: Numbering | undefined,
  ) {
    this.snapshot = new Snapshot(old.folder);
  }

  async keep(rows: RebuildRequest['keeps']): Promise<void> {
    const { lakehouse, old, snapshot } = this;
    if (rows === 'all') snapshot.apply(0, old.actions(Infinity));
    if (rows !== 'foreign') return;
    const rowSource = await rowSourceOfTable(lakehouse, old, `${SOURCE_FILE} IS NULL`);
    await this.apply(
      await new ChangePlanner(lakehouse, snapshot, { mode: 'append', partitionBy: old.partitionBy }, rowSource).plan(),
    );
  }

  async load(batch: readonly FoundDelivery[], separate: boolean): Promise<void> {
    const { lakehouse, table, snapshot } = this;
    const files = batch.flatMap(({ stored }) => stored);
    const rowSource = rowSourceOfFiles(lakehouse, files, table.read, {
      separate,
      deliveredMs: batch.at(-1)?.deliveredMs,
    });
    // A column keeps the type that it has now, unless Columns gives it another.
    const planner = new ChangePlanner(
      lakehouse,
      snapshot,
      this.write,
      rowSource,
      await Numbering.of(lakehouse, snapshot, this.write, this.numbering?.field),
      this.old.fields.filter(({ name }) => name !== RESCUED),
    );
    const change = await planner.plan();
    await this.apply(change);
    const runIds = batch.flatMap(({ runId, stored }) => stored.map(() => runId));
    const byName = groupBy(files, ({ name }) => name);
    for (const [position, counted] of change.files.entries()) {
      const [runId = '', name = ''] = [runIds[position], files[position]?.name];
      // Rows are counted by name.
      if (byName.get(name)?.length === 1) this.runRows.push([runId, name, keptRows(counted)]);
    }
    const { counts } = change;
    for (const cause of Object.keys(this.dropped) as (keyof Draft['dropped'])[])
      this.dropped[cause] += counts[cause] ?? 0;
    this.findings.rowMismatch ??= rowMismatch(counts);
    if (table.read.onNullDate !== 'silent') this.findings.nullDates ??= nullDates(counts, rowSource.names);
    const last = planner.shapes.findLast(({ columns }) => columns.length > 0);
    this.lastColumns = last?.inEveryRecord ?? last?.columns ?? this.lastColumns;
  }

  /** Gives the rows the numbers that they have in the old table. */
  async restoreNumbers(): Promise<void> {
    const { snapshot, numbering } = this;
    if (!numbering || !snapshot.metadata) return;
    const added = await numbering.restore(snapshot);
    const layout = withIdentity(snapshot, numbering.field);
    await this.apply({ layout, added: added ?? [], removed: added ? snapshot.files : [] });
  }

  private async apply({ layout, added, removed }: Pick<Change, 'layout' | 'added' | 'removed'>): Promise<void> {
    const { snapshot } = this;
    snapshot.apply(0, [
      { metaData: newMetadata(snapshot, layout, 0) },
      ...removed.map((file) => ({ remove: tombstoneOf(file, true) })),
      ...(await this.upload(added)).map((add) => ({ add })),
    ]);
    await this.lakehouse.clearScratch();
  }
}

async function loadAll(
  draft: Draft,
  batches: FoundDelivery[][],
  { separate, onUnreadable, onProgress }: Request,
): Promise<void> {
  const total = sum(batches.map(({ length }) => length));
  let done = 0;
  const load = async (batch: FoundDelivery[]): Promise<void> => {
    try {
      await draft.load(batch, separate);
    } catch (error) {
      const [only, another] = batch;
      if (!(error instanceof LoadError) || !only) throw error;
      // Halving finds the delivery at fault, and separates files whose types do not go together in one scan.
      if (another) return load(batch.slice(0, batch.length >> 1)).then(() => load(batch.slice(batch.length >> 1)));
      if (!onUnreadable || error.file === undefined) throw new LoadError(`In the run ${only.runId}: ${error.message}`);
      onUnreadable(only, error);
    }
    onProgress?.((done += batch.length), total);
  };
  for (const batch of batches) await load(batch);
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
    const write = { ...table, primaryKey: primaryKeyOf(table.read), partitionBy: table.partitionBy ?? old.partitionBy };
    const store: Upload = dryRun ? (files) => lakehouse.keepLocal(old.folder, files) : upload;
    const draft = new Draft(lakehouse, table, old, store, write, await Numbering.of(lakehouse, old, write));
    await draft.keep(request.keeps);
    await loadAll(draft, batches, request);
    await draft.restoreNumbers();
    read = { lastColumns: draft.lastColumns, runRows: draft.runRows };
    const { files, metadata } = draft.snapshot;
    const { fields, partitionBy } = metadata ? draft.snapshot : old;
    const layout = { fields, partitionBy };
    Object.assign(receipt, draft.findings, {
      rowsDropped: rowsDropped(draft.dropped),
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

  const commit = new TableCommit(lakehouse, {
    folder: `Tables/${table.name}`,
    operation: 'overwrite',
    plan,
    once,
    logger,
  });
  const { snapshot, planned } = await commit.run();
  const outcome = outcomeOf(receipt, snapshot.version, planned ? once.version : once.after);
  if (planned) await upkeepAfterCommit(lakehouse, snapshot, table, logger);
  return { ...resultOf(table.name, outcome), ...read };
}
