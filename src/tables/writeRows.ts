import type { TableWrite } from '../core/ledger/audits.js';
import type { BadRowsChange } from '../core/model/badRows.js';
import { TableMovedError, type LoadResult, type TableHead } from '../core/model/loads.js';
import type { Logger } from '../core/model/ports.js';
import { correctsBadRows } from '../core/policy/badRows.js';
import { md5Of } from '../storage/bytes.js';
import { BadRowsTable, keepBadRows } from './badRowsTable.js';
import { TableCommit, type Planned, type Upload } from './commit.js';
import { asLines } from './delta/actions.js';
import { keepLastCommit, takeSnapshotAt } from './delta/lastCommits.js';
import type { Snapshot } from './delta/snapshot.js';
import { completePlan, followCommit } from './followCommit.js';
import { otherLedgers } from './inspectTable.js';
import type { Lakehouse } from './lakehouse.js';
import { findColumn } from './layout.js';
import { resultOf, withoutCells, type Once, type Receipt } from './receipt.js';
import { planAndReview, type Reviewed } from './review.js';
import { upkeepAfterCommit } from './upkeep/maintain.js';

interface WriteRequest extends Reviewed {
  /** The table's folder in the lakehouse. */
  folder: string;
  once?: Once;
  head?: TableHead;
  firstFile?: string;
  /** For the ledger. */
  settings?: Pick<TableWrite, 'read' | 'write'>;
  logger?: Logger;
}

function badRowsReplacedBy({ table, rowSource }: Reviewed): BadRowsChange['removed'] {
  if (table.mode === 'overwrite') return 'all';
  return correctsBadRows(table, rowSource.separate) && !rowSource.isLater
    ? rowSource.names.map((name) => ({ name }))
    : [];
}

/** Writes the rows to the scratch folder, has them reviewed, and only then uploads and commits them. */
export async function writeRows(lakehouse: Lakehouse, request: WriteRequest): Promise<LoadResult> {
  const { folder, table, rowSource, once, head, firstFile, settings, logger } = request;
  const { mode } = table;
  let receipt: Receipt = { format: 1, mode, rows: 0 };
  const badRowsTable = new BadRowsTable(lakehouse, table, logger);
  async function plan(snapshot: Snapshot, upload: Upload): Promise<Planned> {
    if (
      once?.after === 0 &&
      mode !== 'overwrite' &&
      snapshot.files.length > 0 &&
      otherLedgers(snapshot, once.appId).length > 0
    )
      throw new TableMovedError(`another ledger has loaded ${folder}`);
    const removed = badRowsReplacedBy(request);
    // The store answers while DuckDB works.
    const mayRemove = removed.length > 0 && badRowsTable.mayExist();
    const { change, findings } = await planAndReview(lakehouse, snapshot, request);
    const { counts, layout, replacedFiles = [], changeFiles = [] } = change;
    const bad = await keepBadRows(lakehouse, upload, counts, rowSource);
    const changesBadRows = bad.kept.length > 0 || (await mayRemove);
    receipt = withoutCells({
      format: 1,
      firstFile,
      write: settings && {
        kind: 'load',
        ...settings,
        columns: change.mergedColumns,
        addedColumns: layout.fields.flatMap(({ name }) => (findColumn(snapshot.fields, name) ? [] : name)),
        replacedFiles: replacedFiles.map(({ add }) => add.path),
        badRows: bad.kept.length > 0 ? bad.kept : undefined,
      },
      mode,
      rows: counts.written,
      replaced: counts.replaced,
      ...findings,
      badRows: changesBadRows ? await badRowsTable.check({ removed, added: bad.kept }) : undefined,
    });
    const uploaded = { added: await upload(change.added), changeFiles: await upload(changeFiles) };
    return { ...change, ...uploaded, replacedFiles: [...(await upload(replacedFiles)), ...bad.files], receipt };
  }
  const commit = { folder, operation: mode, plan: completePlan(lakehouse, table, mode, plan), once, logger };
  const { snapshot, actions } = await new TableCommit(lakehouse, commit).run(takeSnapshotAt(folder, head));
  const result = resultOf(table.name, receipt, snapshot.version, once?.version ?? 0);
  await followCommit(lakehouse, table, { ...receipt, once, logger });
  // Without a ledger, nothing can be undone.
  if (!settings)
    for (const path of new Set(receipt.badRows?.added.flatMap(({ paths }) => paths)))
      await lakehouse.store.delete(`${folder}/${path}`);
  await upkeepAfterCommit(lakehouse, snapshot, table, logger);
  // A compaction moves the snapshot past this commit.
  if (once && actions && snapshot.version === result.loaded.version)
    keepLastCommit({ snapshot, md5: await md5Of([asLines(actions)]) });
  return result;
}
