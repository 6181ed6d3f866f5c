import type { BadRowsChange } from '../core/model/badRows.js';
import { LoadError, type LoadResult, type UndoRecord } from '../core/model/loads.js';
import type { Logger } from '../core/model/ports.js';
import type { Origin, Removal, UndoPlan, UndoRequest } from '../core/model/undo.js';
import { count } from '../core/util/text.js';
import { addRows } from './addRows.js';
import { BadRowsTable } from './badRowsTable.js';
import { TableCommit, type Planned, type Upload } from './commit.js';
import { tablePartOf, withoutDeletedKeys } from './deletedKeys.js';
import { fileKey, type DataFile } from './delta/actions.js';
import { changeFilesBetween } from './delta/changeFeed.js';
import { DeltaLog } from './delta/log.js';
import type { Snapshot } from './delta/snapshot.js';
import { nullCountsOf, rowsInLog } from './delta/statistics.js';
import { isSameType, newField, type Field } from './delta/types.js';
import { Draft } from './draft.js';
import { quoteName } from './duck.js';
import { completePlan, followCommit } from './followCommit.js';
import { isDelivered } from './identity.js';
import { columnsKeptFrom, takeKeptValuesAgain } from './keptValues.js';
import { transferAll, type Lakehouse } from './lakehouse.js';
import { findColumn } from './layout.js';
import { matchOf, type Match } from './match.js';
import { Numbering } from './numbering.js';
import { resultOf, type Receipt } from './receipt.js';
import { keepRejectedRows } from './rejectedRows.js';
import { isOf, removeRows } from './removeRows.js';
import type { ObjectTable } from './replay.js';
import { rowsOfTable, rowSourceOfTable } from './rowSources.js';
import { assumedMatch, rowsWithoutRunId } from './rowsWithoutRunId.js';
import { RowVersions, type UndoDraft } from './rowVersions.js';
import { LOADED_AT, RUN_ID, SOURCE_FILE } from './sourceFiles.js';
import { upkeepAfterCommit } from './upkeep/maintain.js';

/** Applies a ruling to a draft of the table. */
export class Undo implements UndoDraft {
  readonly replaced: UndoDraft['replaced'] = new Map();
  readonly writes: UndoRecord['writes'][number][] = [];
  readonly runRows: UndoRecord['runRows'][number][] = [];
  /** The new files of rejected rows and of bad rows. */
  readonly keptFiles: DataFile[] = [];
  rowsOut = 0;

  constructor(
    readonly draft: Draft,
    private readonly table: ObjectTable,
    private readonly plan: UndoPlan,
  ) {}

  async run(): Promise<void> {
    const { draft, table, plan } = this;
    const before = await this.findReplacedFiles();
    if (draft.snapshot.metadata) {
      const { fields, partitionBy } = draft.layout;
      const withRunId = findColumn(fields, RUN_ID) ? fields : [...fields, newField(RUN_ID, 'string')];
      await draft.apply({ layout: { fields: withRunId, partitionBy }, added: [], removed: [] });
    }
    for (const removal of plan.removals) await this.remove(removal);
    for (const addition of plan.additions) {
      const { write, runRows, replaced, badRowsFiles = [] } = await addRows(this, { table, plan }, addition);
      this.keptFiles.push(...badRowsFiles);
      if (write) this.writes.push({ runId: addition.runId, write });
      this.runRows.push(...runRows);
      this.rowsOut += replaced;
    }
    await this.dropEmptyColumns(plan.removals.flatMap(({ addedColumns }) => addedColumns));

    const [first] = this.writes;
    const replacedFiles = [...this.replaced].flatMap(([path, file]) => (file ? path : []));
    const obsoleteFiles = before.filter((path) => !this.replaced.has(path));
    if (first) first.write = { ...first.write, replacedFiles, obsoleteFiles };
  }

  /** Call it after `run`. A file that was loaded again has the bad rows of that load. */
  get badRows(): BadRowsChange {
    const { leaving, arriving } = this.plan.badRows;
    const added = arriving.flatMap(({ runId, name, kept }) => {
      const { write } =
        this.writes.find(
          (each) => each.runId === runId && each.write.kind === 'load' && each.write.names?.includes(name),
        ) ?? {};
      return (write ? write.badRows?.find((each) => each.name === name) : kept) ?? [];
    });
    return { removed: leaving, added };
  }

  private async findReplacedFiles(): Promise<string[]> {
    const { lakehouse, old } = this.draft;
    const stats = await transferAll(
      this.plan.replacedFiles,
      ({ path }) => lakehouse.store.stat(`${old.folder}/${path}`),
      0,
    );
    const lost = this.plan.replacedFiles.filter(({ isRequired }, n) => isRequired && !stats[n]);
    if (lost[0])
      throw new LoadError(
        `The rows that it replaced would be lost: ${count(lost.length, 'file')} that kept them, such as ${old.folder}/${lost[0].path}, ` +
          'are gone, as after KeepLandedDays.',
      );
    for (const [n, { path }] of this.plan.replacedFiles.entries()) if (stats[n]) this.replaced.set(path, undefined);
    return [...this.replaced.keys()];
  }

  private matchOf(write: Removal['write'], origin: Origin): Match | undefined {
    if (write.mode !== 'merge' && write.mode !== 'snapshot') return undefined;
    const { fields } = this.draft.layout;
    const columns = this.plan.columnsOf(origin);
    return matchOf(write, columns ? columns.flatMap((name) => findColumn(fields, name) ?? []) : fields, fields);
  }

  private async remove(removal: Removal): Promise<void> {
    const { draft, table, plan } = this;
    const { lakehouse } = draft;
    const { runId, names, write, withoutRunId } = removal;
    const recorded: UndoRecord['writes'][number] = { runId, write: { kind: 'undo', names } };
    this.writes.push(recorded);
    const origin = { runId, name: names[0] ?? '' };
    // Files without a column leave no trace.
    if (!findColumn(draft.layout.fields, SOURCE_FILE) || plan.columnsOf(origin)?.length === 0) return;
    const match = withoutRunId ? assumedMatch(removal, () => this.matchOf(write, origin)) : this.matchOf(write, origin);
    const versions = await RowVersions.ofFiles(this, names);
    const rows = withoutRunId
      ? await rowsWithoutRunId(draft, versions, { table, plan, removal, match }, withoutRunId)
      : { isOwn: `(${isOf(removal)})` };
    // Later loads of an earlier release may have replaced some of its rows without keeping them.
    if (write.mode === 'append' || write.mode === 'overwrite' || (withoutRunId?.isLast ?? true)) {
      const files = await keepRejectedRows(
        draft,
        { plan, removal, match },
        `(FROM ${versions.sql} WHERE ${rows.isOwn})`,
      );
      this.keptFiles.push(...files);
      recorded.write.rejectedFiles = files.map(({ path }) => path);
    }
    const kept = match && columnsKeptFrom(plan, plan.columnsOf(origin) ?? draft.layout.fields.map(({ name }) => name));
    const keyed =
      write.mode === 'merge' && kept?.length
        ? await lakehouse.toScratch(`FROM ${versions.sql} WHERE ${rows.isOwn}`)
        : undefined;
    const numbering = await Numbering.of(lakehouse, draft.snapshot, { ...write, identityColumn: table.identityColumn });
    const isNumbered = numbering && findColumn(draft.layout.fields, numbering.field.name);
    this.rowsOut += await removeRows(
      this,
      versions,
      { plan, removal, match, numbering: isNumbered && numbering },
      rows,
    );
    if (keyed && match && kept) await takeKeptValuesAgain(this, plan, { origin, match, keyed, columns: kept });
    if (write.mode === 'overwrite') await this.restoreOverwritten(removal);
  }

  /** An overwrite keeps no replaced rows, because the version before it has them all, or else one landed delivery. */
  private async restoreOverwritten({ version, previousRunId }: Removal): Promise<void> {
    const { draft, plan } = this;
    const { lakehouse, old } = draft;
    const before =
      version === undefined ? undefined : await new DeltaLog(lakehouse, old.folder).readableSnapshot(version - 1);
    if (!before?.metadata) return;
    const [next] = plan.additions;
    const origins = await this.originsIn(before);
    const isRight = ({ runId, name }: { runId: string | null; name: string }) =>
      runId === null
        ? next?.hasUnmarkedRows === true && next.runId === previousRunId
        : plan.isAccepted({ runId, name });
    if (!origins.every(isRight) || (next && !origins.some(({ runId }) => (runId ?? next.runId) === next.runId))) return;
    const isEmpty = draft.snapshot.files.length === 0;
    const write = isEmpty
      ? ({ mode: 'overwrite', partitionBy: before.partitionBy } as const)
      : ({ mode: 'append' } as const);
    await draft.load(await rowSourceOfTable(lakehouse, before), write);
  }

  /** Those of the rows that Landfall has written. */
  private async originsIn(table: Snapshot): Promise<{ runId: string | null; name: string }[]> {
    const { lakehouse } = this.draft;
    if (!findColumn(table.fields, LOADED_AT) || !findColumn(table.fields, SOURCE_FILE)) return [];
    const runId = findColumn(table.fields, RUN_ID) ? RUN_ID : 'NULL';
    return lakehouse.duck.all(
      `SELECT DISTINCT ${runId} AS runId, ${SOURCE_FILE} AS name FROM (${(await rowsOfTable(lakehouse, table)).sql})
       WHERE ${LOADED_AT} IS NOT NULL AND ${SOURCE_FILE} IS NOT NULL`,
    );
  }

  /** A column that only the removed files had goes with them. */
  private async dropEmptyColumns(added: readonly string[]): Promise<void> {
    const { draft } = this;
    const { fields, partitionBy } = draft.layout;
    const candidates = fields.filter(
      (field) => isDelivered(field) && added.includes(field.name) && !partitionBy.includes(field.name),
    );
    const isFilled = ({ name }: Field) =>
      draft.snapshot.files.some((file) => {
        const { rows, nulls } = nullCountsOf(file);
        return (nulls.get(name) ?? rows) < rows;
      });
    const unsure = candidates.filter((field) => !isFilled(field));
    const isEmpty = withoutDeletedKeys(draft.snapshot).files.length === 0;
    if (isEmpty || unsure.length === 0 || unsure.length === fields.filter(isDelivered).length) return;
    const { sql } = await RowVersions.of(this, draft.snapshot.files);
    const [found] = await draft.lakehouse.duck.all<{ filled: string[] }>(
      `SELECT [${unsure.map(({ name }) => `count(${quoteName(name)})`).join()}] AS filled FROM ${sql}`,
    );
    const empty = unsure.filter((_, n) => found?.filled[n] === '0');
    await draft.apply({
      layout: { fields: fields.filter((field) => !empty.includes(field)), partitionBy },
      added: [],
      removed: [],
    });
  }
}

/** Takes the rows of rejected deliveries out of the table, and puts those of approved ones in, as one commit. */
export async function undoInTable(
  lakehouse: Lakehouse,
  table: ObjectTable,
  request: UndoRequest & { logger?: Logger },
): Promise<LoadResult> {
  const { once, audits, logger } = request;
  let receipt: Receipt = { format: 1, mode: table.mode, rows: 0 };
  const badRowsTable = new BadRowsTable(lakehouse, table, logger);

  async function plan(old: Snapshot, upload: Upload): Promise<Planned | undefined> {
    const undo = new Undo(new Draft(lakehouse, old, upload, old.files), table, request.plan);
    await undo.run();
    const { changes, snapshot } = undo.draft;
    receipt = {
      ...receipt,
      rows: rowsInLog(withoutDeletedKeys(snapshot).files),
      replaced: undo.rowsOut,
      undo: { audits, writes: undo.writes, runRows: undo.runRows },
      badRows: await badRowsTable.check(undo.badRows),
    };
    const changeFiles = await upload(await changeFilesBetween(lakehouse, old, tablePartOf(changes)));
    await request.beforeCommit();
    if (changes.layout.fields.length === 0) return undefined;
    const replacedFiles = [...undo.replaced.values(), ...undo.keptFiles].flatMap((file) => file ?? []);
    // Rows that another program appends meanwhile come after the ruling, unless it changes the columns under them.
    const isRelaid =
      !old.fields.every(({ name, type }) => isSameType(findColumn(changes.layout.fields, name)?.type ?? '', type)) ||
      old.partitionBy.join() !== changes.layout.partitionBy.join();
    const removed = new Set(changes.removed.map(fileKey));
    const dependsOn: Planned['dependsOn'] = (all) => all.filter((file) => isRelaid || removed.has(fileKey(file)));
    return { ...changes, changeFiles, replacedFiles, dependsOn, receipt };
  }

  const folder = `Tables/${table.name}`;
  const { snapshot, planned } = await new TableCommit(lakehouse, {
    folder,
    operation: 'merge',
    plan: completePlan(lakehouse, table, 'merge', plan),
    once,
    logger,
  }).run();
  if (planned) await followCommit(lakehouse, table, { ...receipt, once, logger });
  if (planned) await upkeepAfterCommit(lakehouse, snapshot, table, logger);
  return resultOf(table.name, receipt, snapshot.version, planned ? once.version : once.after);
}
