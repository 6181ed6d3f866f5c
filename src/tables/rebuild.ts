import type { TableWrite } from '../core/ledger/audits.js';
import type { KeptBadRows } from '../core/model/badRows.js';
import {
  LoadError,
  type RebuildChanges,
  type RebuildDelivery,
  type RebuildRequest,
  type RebuildResult,
} from '../core/model/loads.js';
import type { Logger } from '../core/model/ports.js';
import type { LoadSettings } from '../core/model/tableSettings.js';
import { correctsBadRows } from '../core/policy/badRows.js';
import { groupBy } from '../core/util/collections.js';
import { sum } from '../core/util/statistics.js';
import { quoteValue } from '../core/util/text.js';
import { BadRowsTable, keepBadRows } from './badRowsTable.js';
import type { Change } from './change.js';
import { TableCommit, type Planned, type Upload } from './commit.js';
import { withoutDeletedKeys } from './deletedKeys.js';
import type { DataFile } from './delta/actions.js';
import { DeltaLog } from './delta/log.js';
import type { Snapshot } from './delta/snapshot.js';
import { rowsInLog } from './delta/statistics.js';
import { Draft } from './draft.js';
import { rowMismatch, rowsDropped, schemaChanged } from './findings.js';
import { completePlan, followCommit } from './followCommit.js';
import { withIdentity } from './identity.js';
import { keepsColumnTypes } from './keepColumnTypes.js';
import type { Lakehouse } from './lakehouse.js';
import { findCopies } from './landedCopies.js';
import { findColumn } from './layout.js';
import { Numbering } from './numbering.js';
import { likelyNewName } from './read/columnNames.js';
import { differences, foreignRowsIn, hasForeignChanges, isForeign, rowsByOrigin } from './rebuildChanges.js';
import { resultOf, withoutCells, type Receipt } from './receipt.js';
import { ReplacedRowsWriter } from './replacedRowsWriter.js';
import { replay, type ObjectTable, type Replayed } from './replay.js';
import { rowSourceOfTable } from './rowSources.js';
import type { Sources } from './sourceFiles.js';
import { upkeepAfterCommit } from './upkeep/maintain.js';

type Request = RebuildRequest & { write: LoadSettings; logger?: Logger };

/** Most runs have the columns of the last one. */
function columnsOf({ columns: byRun }: Replayed): Pick<TableWrite, 'columns' | 'otherColumns'> {
  const columns = [...byRun.values()].at(-1);
  const others = groupBy([...byRun], ([, each]) => each.join());
  others.delete(columns?.join() ?? '');
  return {
    columns,
    otherColumns: [...others.values()].map((runs) => [runs[0]?.[1] ?? [], runs.map(([runId]) => runId)]),
  };
}

/** Older deliveries may lack a listed column. A name that none has had is a mistake. */
function refuseUnknownColumns(
  { had, lacked, lastNames = [] }: Replayed,
  old: Snapshot,
  hasHad: (name: string) => boolean,
): void {
  const [name] =
    [...lacked].find(([name, names]) => !had.has(name) && !findColumn(old.fields, name) && !names.some(hasHad)) ?? [];
  if (name === undefined) return;
  const likely = likelyNewName(
    name,
    lastNames.filter((each) => !had.has(each)),
    true,
  );
  const hint = likely === undefined ? '' : ` The last one has ${quoteValue(likely)}.`;
  throw new LoadError(`Columns lists ${quoteValue(name)}, which no delivery has had.${hint} Nothing was rebuilt.`);
}

/** Loads the deliveries into an empty table, and replaces the real one with that in one commit. */
export async function rebuildTable(lakehouse: Lakehouse, table: ObjectTable, request: Request): Promise<RebuildResult> {
  const { once, dryRun, isOwn, onProgress, logger } = request;
  const unreadable = new Map<RebuildDelivery['files'], { runId: string; message: string }>();
  const onUnreadable: Request['onUnreadable'] =
    request.onUnreadable &&
    ((delivery, error) => {
      unreadable.set(delivery.files, { runId: delivery.runId, message: error.message });
      request.onUnreadable?.(delivery, error);
    });
  const deliveries = await findCopies(lakehouse.store, request.deliveries, onUnreadable);
  const badRowsTable = new BadRowsTable(lakehouse, table, logger);
  let receipt: Receipt = { format: 1, mode: table.mode, rows: 0 };
  let read: Pick<RebuildResult, 'lastColumns' | 'runRows' | 'write'> = {};

  async function plan(old: Snapshot, upload: Upload): Promise<Planned | undefined> {
    const store: Upload = dryRun ? (files) => lakehouse.keepLocal(old.folder, files) : upload;
    // A rebuild is also the cure for a lost data file.
    const readable = old.without(await new DeltaLog(lakehouse, old.folder).missingFiles(old));
    const groups = await rowsByOrigin(lakehouse, readable, isOwn);
    const draft = new Draft(lakehouse, old, store, keepsColumnTypes(old) ? [] : undefined);
    const isKeeping = request.keepsForeignRows && foreignRowsIn(groups) > 0;
    if (isKeeping) {
      const rows = await rowSourceOfTable(lakehouse, readable, isForeign(old, groups));
      await draft.load(rows, { mode: 'append', partitionBy: old.partitionBy });
    }

    const write = {
      ...request.write,
      identityColumn: table.identityColumn,
      partitionBy: table.partitionBy ?? old.partitionBy,
    };
    const numbering = await Numbering.of(lakehouse, readable, write);
    const identity = numbering?.field;
    const replaced = new ReplacedRowsWriter(draft, identity);
    if (!dryRun) await replaced.carryOver(request.replacedFiles);
    const bad = { kept: [] as KeptBadRows[], files: [] as DataFile[] };
    async function onLoaded({ replacedFiles = [], counts }: Change, sources: Sources): Promise<void> {
      if (dryRun) return;
      await replaced.add(replacedFiles);
      const { kept, files } = await keepBadRows(lakehouse, upload, counts, sources);
      bad.kept.push(...kept);
      bad.files.push(...files);
    }
    const replayed = await replay(draft, deliveries, { table, write, identity, onLoaded, onUnreadable, onProgress });
    if (request.hasHad) refuseUnknownColumns(replayed, old, request.hasHad);
    const loaded = deliveries.filter(({ files }) => !unreadable.has(files));
    const lastRuns = new Map(loaded.flatMap(({ runId, files }) => files.map(({ name }) => [name, runId])));
    const isCorrected = ({ runId, name }: KeptBadRows) =>
      correctsBadRows(write, table.separate) && lastRuns.get(name) !== runId;
    const replacedFiles = await replaced.finish();
    // Give the rows the numbers that they have in the old table.
    if (numbering && draft.snapshot.metadata) {
      const added = await numbering.restore(draft.snapshot);
      const layout = withIdentity(draft.snapshot, numbering.field);
      await draft.apply({ layout, added: added ?? [], removed: added ? draft.snapshot.files : [] });
    }

    const [changes, snapshot] = [draft.changes, withoutDeletedKeys(draft.snapshot)];
    const { counts, lastColumns, runRows, nullDates } = replayed;
    const paths = replacedFiles.map(({ path }) => path);
    read = {
      lastColumns,
      runRows,
      write: { kind: 'rebuild', write: request.write, ...columnsOf(replayed), replacedFiles: paths, badRows: bad.kept },
    };
    receipt = withoutCells({
      ...receipt,
      rows: rowsInLog(snapshot.files),
      replaced: rowsInLog(old.files),
      schemaChanged: schemaChanged(old, changes),
      // The first finding of each kind stands for the others, apart from dropped rows.
      rowMismatch: counts.map(rowMismatch).find(Boolean),
      nullDates,
      rowsDropped: rowsDropped(counts, table.name),
      badRows: await badRowsTable.check({ removed: 'all', added: bad.kept.filter((each) => !isCorrected(each)) }),
    });

    const loadedNames = new Set(runRows.map(([, name]) => name));
    const kept = isKeeping ? await rowsByOrigin(lakehouse, snapshot, isOwn) : [];
    // A table that was made anew from Landfall's rows has no log of what was left out.
    const isCopied = once.after === 0 && groups.some((group) => group.isOwn) && !old.hasLandfallTxn;
    const isChanged = request.hasForeignChanges || isCopied || (await hasForeignChanges(lakehouse, old));
    const rowsOf = (runId: string, files: RebuildDelivery['files']) =>
      sum(
        groups.map((group) =>
          group.isOwn && (group.runId || runId) === runId && files.some(({ name }) => name === group.name)
            ? group.rows
            : 0,
        ),
      );
    const found: RebuildChanges = {
      rowsBefore: sum(groups.map(({ rows }) => rows)),
      rowsAfter: receipt.rows,
      schemaChanged: receipt.schemaChanged,
      foreignRowsLost: foreignRowsIn(groups) - foreignRowsIn(kept),
      foreignRowsDoubled: foreignRowsIn(kept.filter(({ name }) => loadedNames.has(name))),
      ...(await differences(lakehouse, readable, snapshot)),
      hasForeignChanges: isChanged,
      unreadable: [...unreadable].map(([files, each]) => ({
        ...each,
        names: files.map(({ name }) => name),
        rows: rowsOf(each.runId, files),
      })),
    };
    await request.beforeCommit(found);
    if (dryRun || changes.layout.fields.length === 0) return undefined;
    return { ...changes, replacedFiles: [...replacedFiles, ...bad.files], dependsOn: (all) => all, receipt };
  }

  const folder = `Tables/${table.name}`;
  const commit = new TableCommit(lakehouse, {
    folder,
    operation: 'overwrite',
    plan: completePlan(lakehouse, table, 'overwrite', plan),
    once,
    logger,
  });
  const { snapshot, planned } = await commit.run();
  const result = resultOf(table.name, receipt, snapshot.version, planned ? once.version : once.after);
  if (planned) await followCommit(lakehouse, table, { ...receipt, once, logger });
  if (planned) await upkeepAfterCommit(lakehouse, snapshot, table, logger);
  return { ...result, ...read };
}
