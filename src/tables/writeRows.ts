import type { TableWrite } from '../core/ledger/audits.js';
import { LoadError, TableMovedError, type LoadResult } from '../core/model/loads.js';
import type { Logger } from '../core/model/ports.js';
import { ChangePlanner } from './changePlanner.js';
import { TableCommit, type Planned, type Upload } from './commit.js';
import type { Snapshot } from './delta/snapshot.js';
import { rowMismatch, rowsDropped, schemaChanged } from './findings.js';
import { otherLedgers } from './inspectTable.js';
import { withKeptTypesAdvice } from './keepColumnTypes.js';
import type { Lakehouse } from './lakehouse.js';
import { findColumn } from './layout.js';
import { Numbering } from './numbering.js';
import { resultOf, type Once, type Receipt } from './receipt.js';
import { review, reviewFailure, type Reviewed } from './review.js';
import { upkeepAfterCommit } from './upkeep/maintain.js';

interface WriteRequest extends Reviewed {
  /** The table's folder in the lakehouse. */
  folder: string;
  once?: Once;
  firstFile?: string;
  /** For the ledger. */
  settings?: Pick<TableWrite, 'read' | 'write'>;
  logger?: Logger;
}

/** Writes the rows to the scratch folder, has them reviewed, and only then uploads and commits them. */
export async function writeRows(lakehouse: Lakehouse, request: WriteRequest): Promise<LoadResult> {
  const { folder, table, rowSource, once, firstFile, settings, logger } = request;
  const { mode } = table;
  let receipt: Receipt = { format: 1, mode, rows: 0 };
  async function plan(snapshot: Snapshot, upload: Upload): Promise<Planned> {
    if (
      once?.after === 0 &&
      mode !== 'overwrite' &&
      snapshot.files.length > 0 &&
      otherLedgers(snapshot, once.appId).length > 0
    )
      throw new TableMovedError(`another ledger has loaded ${folder}`);
    const numbering = await Numbering.of(lakehouse, snapshot, table);
    const planner = new ChangePlanner({ lakehouse, snapshot, write: table, rowSource, numbering });
    const change = await planner.plan().catch((error: unknown) => {
      if (!(error instanceof LoadError)) throw error;
      reviewFailure(request, snapshot, planner.shapes, error);
      throw withKeptTypesAdvice(snapshot, error);
    });
    const { counts, layout, replacedFiles = [], changeFiles = [] } = change;
    receipt = {
      format: 1,
      firstFile,
      write: settings && {
        kind: 'load',
        ...settings,
        columns: change.mergedColumns,
        addedColumns: layout.fields.flatMap(({ name }) => (findColumn(snapshot.fields, name) ? [] : name)),
        replacedFiles: replacedFiles.map(({ add }) => add.path),
      },
      mode,
      rows: counts.written,
      replaced: counts.replaced,
      rowMismatch: rowMismatch(counts),
      rowsDropped: rowsDropped([counts]),
      schemaChanged: schemaChanged(snapshot, change),
      ...(await review(request, snapshot, planner.shapes, change)),
    };
    const uploaded = { added: await upload(change.added), changeFiles: await upload(changeFiles) };
    return { ...change, ...uploaded, replacedFiles: await upload(replacedFiles), receipt };
  }
  const { snapshot } = await new TableCommit(lakehouse, { folder, operation: mode, plan, once, logger }).run();
  const result = resultOf(table.name, receipt, snapshot.version, once?.version ?? 0);
  await upkeepAfterCommit(lakehouse, snapshot, table, logger);
  return result;
}
