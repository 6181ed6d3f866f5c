import { LoadError, RepeatedKeyError } from '../core/model/loads.js';
import type { UnclearTimes } from '../core/model/profile.js';
import { rowsIn } from '../core/policy/baseline.js';
import { sum } from '../core/util/statistics.js';
import type { Change, Target } from './change.js';
import { withDeletedColumn, withoutDeletions } from './deletedKeys.js';
import { checkPartitions, writeDataFiles, type NewFile } from './delta/dataFiles.js';
import type { Layout } from './delta/scan.js';
import type { Snapshot } from './delta/snapshot.js';
import { rowsInLog } from './delta/statistics.js';
import { countRows, parquetAt, quoteName, quoteText } from './duck.js';
import { withIdentity, withoutColumn } from './identity.js';
import { keepsColumnTypes } from './keepColumnTypes.js';
import { findColumn, inLayout, layoutAfter } from './layout.js';
import { conditionError, matchOf, requireKeys, type Match } from './match.js';
import { describeUnclearKeys } from './read/invalidValues.js';
import { FILE_POSITION, RESCUED, type Rows } from './read/rows.js';
import { bySourceFile, lastOfEachKey, NEW_ROW, ofEarlierFiles, ofLatestFile, withoutKeysOf } from './replace.js';
import { describeRepeatedKey, repeatedKeys } from './repeatedKeys.js';
import { replaceRows, type Planning, type Replaced, type Staged } from './replaceRows.js';
import { requireSequence } from './sequence.js';
import { DELETED, isData, SOURCE_FILE } from './sourceFiles.js';
import { columnKey } from './spec/readSettings.js';
import { feedColumns, keyNames } from './spec/writeSettings.js';

/** `unique` says which new rows have the same key, if only one of them is kept. */
type NewRows = Staged & { unique?: Match };

/** Marks the rows that delete their key. They are kept for good, so they lose the values that order nothing. */
function withDeletions(rows: string, match: Match, givenColumns: readonly string[]): string {
  const { deletes, columns, feedColumns } = match;
  if (deletes === undefined) return rows;
  const needed = [...columns, ...feedColumns.map(({ name }) => name)];
  const cleared = givenColumns.filter((name) => !needed.includes(name)).map(quoteName);
  const values = cleared.map((name) => `, if(${deletes}, NULL, src.${name}) AS ${name}`);
  return `SELECT * REPLACE (nullif(${deletes}, false) AS ${DELETED} ${values.join('')}) FROM (${rows}) src`;
}

/** Computes, in the scratch folder, the change that writes new rows to one table version in one mode. */
export class ChangePlanner {
  /** Set once the files' columns are known, even if the plan then fails. */
  shapes: Rows['shapes'] = [];
  readonly target: Target;

  constructor(
    private readonly planning: Planning,
    /** For a draft, the real table. A column keeps the type that it has there, unless Columns gives it another. */
    table?: Snapshot,
  ) {
    const { snapshot, write, numbering } = planning;
    const typeHints = table?.fields.filter(({ name }) => name !== RESCUED) ?? [];
    this.target = {
      fields: withoutColumn([...typeHints, ...snapshot.fields], numbering?.field),
      keys: [...keyNames(write), ...(write.partitionBy ?? snapshot.partitionBy)],
      deleteWhen: write.deleteWhen,
      keepsTypes: keepsColumnTypes(snapshot),
    };
  }

  async plan(): Promise<Change> {
    const { numbering } = this.planning;
    numbering?.reserve();
    const change = await this.planRows();
    return numbering?.complete(change) ?? change;
  }

  private async planRows(): Promise<Change> {
    const { lakehouse, snapshot, write, rowSource, numbering } = this.planning;
    const isCorrecting = write.mode === 'append' && rowSource.corrects && findColumn(snapshot.fields, SOURCE_FILE);
    const corrections = isCorrecting ? bySourceFile(rowSource) : undefined;
    const dependsOn: Change['dependsOn'] = (files) =>
      write.mode === 'overwrite' ? files : (corrections?.candidates(files) ?? []);
    const onlyAdds = write.mode === 'overwrite' || (write.mode === 'append' && dependsOn(snapshot.files).length === 0);
    const adding = (added: NewFile[]): Replaced => {
      const removed = [...dependsOn(snapshot.files)];
      return { added, removed, dependsOn, written: rowsIn(added), replaced: rowsInLog(removed) };
    };

    const { result, counts } = await rowSource.read(this.target, async (rows) => {
      this.shapes = rows.shapes;
      const blank = rows.shapes.every(({ columns }) => columns.length === 0);
      // If the files have no columns, partitioning a new table waits until a load has some.
      const laidOut = layoutAfter(snapshot, rows.columns, blank ? { mode: write.mode } : write);
      const layout = write.deleteWhen === undefined || blank ? laidOut : withDeletedColumn(laidOut);
      numbering?.refuseAmong(rows.columns);
      if (numbering) return this.stage(rows, withIdentity(layout, numbering.field), blank);
      // Fast path: a typical load goes from the source files to the table's Parquet files in one pass.
      if (!onlyAdds || layout.partitionBy.length > 0 || write.keepsOnePerKey) return this.stage(rows, layout, blank);
      return { layout, added: await writeDataFiles(lakehouse, layout, inLayout(rows, layout)) };
    });
    const { layout } = result;
    const changeOf = (done: Replaced, rows: number[], superseded = 0, kept = rows): Change => {
      const { written, replaced, outranked = 0, ofFile, ...changed } = done;
      const files = rowSource.names.map((name, position) => ({
        rows: rows[position] ?? 0,
        repeatedKeys: (rows[position] ?? 0) - (kept[position] ?? 0),
        replaces: 0,
        ...ofFile?.(name, position),
      }));
      const droppedForRepeatedKey = sum(rows) - sum(kept);
      const more = { superseded: superseded + outranked, droppedForRepeatedKey, written, replaced };
      const mergedColumns = write.mode === 'merge' && 'givenColumns' in result ? result.givenColumns : undefined;
      const newRows = sum(rows) === 0 ? undefined : 'added' in result ? this.withPositions(result.added) : result.rows;
      return { layout, ...changed, newRows, mergedColumns, files, counts: { ...counts, ...more } };
    };
    if ('added' in result) {
      const paths = result.added.map(({ local }) => local);
      const isKnown = rowSource.names.length === 1 || paths.length === 0;
      const perFile = isKnown ? [rowsIn(result.added)] : await this.rowsPerFile(parquetAt(...paths), SOURCE_FILE);
      return changeOf(adding(result.added), perFile);
    }

    const partitions = await checkPartitions(lakehouse, layout, result.rows);
    try {
      const perFile = await this.rowsPerFile(result.rows);
      const perDelivery = rowSource.separate || write.mode === 'merge';
      const sequence = result.match?.sequence;
      if (sequence) await requireSequence(lakehouse.duck, result.rows, sequence, rowSource.names);
      const last = result.unique ? lastOfEachKey(result.rows, result.unique, perDelivery) : result.rows;
      const unique = sequence ? await lakehouse.toScratch(`FROM ${last}`) : last;
      // Several changes to one key are what a change feed is for, so they do not count as dropped.
      const kept = result.unique && !sequence ? await this.rowsPerFile(unique) : perFile;
      const newest = await this.newestRows(unique, result, counts.unclearTimes);
      const superseded = newest === unique && !sequence ? 0 : sum(kept) - (await countRows(lakehouse.duck, newest));
      if (!onlyAdds) {
        const earlier =
          superseded > 0 && result.match && this.isLaterWinning ? ofEarlierFiles(unique, result.match) : undefined;
        const staged = { ...result, rows: newest, superseded: earlier };
        const change = changeOf(await replaceRows(this.planning, staged, partitions), perFile, superseded, kept);
        if (feedColumns(write).length === 0) return change;
        const rows = withoutDeletions(unique, layout);
        return { ...change, upserts: { rows, perFile: await this.rowsPerFile(rows) } };
      }
      const numbered = (await numbering?.numberAdded(newest, layout)) ?? newest;
      const added = await writeDataFiles(lakehouse, layout, `FROM ${numbered}`, { partitionCount: partitions });
      return changeOf(adding(added), perFile, superseded, kept);
    } catch (error) {
      throw write.mode === 'merge' && write.mergeCondition !== undefined
        ? conditionError('MergeCondition', error)
        : error;
    }
  }

  private async stage(rows: Rows, layout: Layout, blank: boolean): Promise<NewRows> {
    const { write, rowSource } = this.planning;
    const present = new Set(rows.columns.map(({ name }) => columnKey(name)));
    // A listed column that the headers lack is read as null. A record may leave a field out because it is null.
    const isLacking = (name: string) =>
      rows.shapes.every(({ lacks = [], inEveryRecord }) => !inEveryRecord && findColumn(lacks, name));
    const given = layout.fields.filter(({ name }) => present.has(columnKey(name)) && !isLacking(name));
    const isKeyed = !blank && (write.mode === 'merge' || write.mode === 'snapshot');
    const match = isKeyed ? matchOf(write, given, layout.fields) : undefined;
    if (match) requireKeys(match, rows, rowSource.names);
    const byPrimaryKey = () =>
      write.primaryKey?.length
        ? matchOf({ mode: 'merge', primaryKey: write.primaryKey }, given, layout.fields)
        : undefined;
    const unique =
      write.keepsOnePerKey || match?.sequence ? (write.mode === 'merge' ? match : byPrimaryKey()) : undefined;
    const missingColumns = layout.fields
      .filter((field) => !given.includes(field) && field.name !== DELETED)
      .map(({ name }) => name);
    const givenColumns = given.filter(isData).map(({ name }) => name);
    let staged = await this.copyToScratch(rows, layout);
    // In a step of its own, so that its errors are not taken for the file's.
    if (match?.deletes !== undefined)
      staged = await this.planning.lakehouse
        .toScratch(withDeletions(`FROM ${staged}`, match, givenColumns))
        .catch((error: unknown) => {
          throw conditionError('DeleteWhen', error);
        });
    return { layout, rows: staged, match, unique, givenColumns, missingColumns };
  }

  private copyToScratch(rows: Rows, layout: Layout): Promise<string> {
    return this.planning.lakehouse.toScratch(
      `SELECT *, row_number() OVER () AS ${NEW_ROW} FROM (${inLayout(rows, layout)})`,
    );
  }

  /** The files of one delivery form one snapshot together, so they do not replace each other's rows. */
  private get isLaterWinning(): boolean {
    const { write, rowSource } = this.planning;
    return rowSource.names.length > 1 && (write.mode === 'merge' || rowSource.separate);
  }

  /** The rows that no later delivery replaces. */
  private async newestRows(
    rows: string,
    { match, layout }: Staged,
    unclear: readonly UnclearTimes[] = [],
  ): Promise<string> {
    const { lakehouse, write, rowSource } = this.planning;
    if (!match) return rows;
    const [repeated] =
      write.mode === 'merge' && !match.sequence ? await repeatedKeys(lakehouse.duck, rows, match, FILE_POSITION) : [];
    if (repeated) {
      const message = await describeRepeatedKey(lakehouse.duck, repeated, {
        match,
        layout,
        rowSource,
        target: this.target,
      });
      const cause = `${message} A merge allows each key only once per file.`;
      const file = rowSource.names[repeated.position];
      const clockChange = describeUnclearKeys(unclear, repeated.position, this.target.keys, rowSource.names);
      // To keep one of the rows would lose a reading.
      if (clockChange) throw new LoadError(`${cause} ${clockChange}`, file);
      const advice =
        'To load it, add a column to the key. An object, but no table job, can also keep the last with BronzeKeyViolationAction: keepone.';
      throw new RepeatedKeyError(`${cause} ${advice}`, file);
    }
    const newest = this.isLaterWinning ? ofLatestFile(rows, match) : rows;
    if (match.sequence) return newest;
    const later = await rowSource.later?.read(this.target, (laterRows) => this.copyToScratch(laterRows, layout));
    return later ? withoutKeysOf(newest, later.result, match) : newest;
  }

  private withPositions(files: readonly NewFile[]): string {
    const { names } = this.planning.rowSource;
    const rows = parquetAt(...files.map(({ local }) => local));
    if (names.length === 1) return `(SELECT *, 0 AS ${FILE_POSITION} FROM ${rows})`;
    const positions = names.map((name, position) => `(${quoteText(name)}, ${position})`);
    return `(SELECT * FROM ${rows} JOIN (VALUES ${positions.join()}) files(${SOURCE_FILE}, ${FILE_POSITION}) USING (${SOURCE_FILE}))`;
  }

  /** By position. The files are told apart by that or, in data files, by their names. */
  private async rowsPerFile(relation: string, column = FILE_POSITION): Promise<number[]> {
    const { lakehouse, rowSource } = this.planning;
    const found = await lakehouse.duck.all(`SELECT ${column} AS file, count(*) AS total FROM ${relation} GROUP BY 1`);
    const rows = new Map(found.map(({ file, total }) => [file, Number(total)]));
    return rowSource.names.map((name, position) => rows.get(column === FILE_POSITION ? position : name) ?? 0);
  }
}
