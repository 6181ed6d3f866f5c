import type { WriteSettings } from '../core/model/tableSettings.js';
import { sum } from '../core/util/statistics.js';
import type { DataFile } from './delta/actions.js';
import { checkPartitions, writeDataFiles, type NewFile } from './delta/dataFiles.js';
import { DATA_FILE, DataScan, type Layout } from './delta/scan.js';
import type { Snapshot } from './delta/snapshot.js';
import { quoteName, quotePath, quoteText } from './duck.js';
import type { Lakehouse } from './lakehouse.js';
import { findColumn, inLayout, layoutAfter } from './layout.js';
import { conditionError, keyNames, matchOf, requireKeys, type Match } from './match.js';
import { FILE_POSITION, type ReadCounts, type ReadTarget, type Rows } from './read/rows.js';
import {
  byKey,
  bySourceFile,
  lastOfEachKey,
  NEW_ROW,
  ofLatestFile,
  refuseRepeatedKeys,
  withoutKeysOf,
  type Replacement,
} from './replace.js';
import { SOURCE_FILE } from './sourceFiles.js';
import { columnKey } from './spec/readSettings.js';

/** New rows, from files or from another table. */
export interface RowSource {
  /** The file names, indexed by `FILE_POSITION`. */
  names: readonly string[];
  /** Whether each file is a separate delivery. */
  separate: boolean;
  /** Later deliveries that are in the table already. Where a key is in both, their row stays. */
  later?: RowSource;
  /** Same contract as `readFiles`. */
  read<T>(target: ReadTarget, consume: (rows: Rows) => Promise<T>): Promise<{ result: T; counts: ReadCounts }>;
}

/** What a commit will do. */
export interface Change {
  layout: Layout;
  added: NewFile[];
  removed: DataFile[];
  /** The data files that the change depends on. It stays valid for a later table version if these are unchanged. */
  dependsOn(files: readonly DataFile[]): readonly DataFile[];
  /** By position: each file's rows, and the table's rows that it replaces as a correction. */
  files: { rows: number; replaces: number }[];
  counts: ReadCounts & {
    /** Rows that were replaced by rows of a later file. */
    superseded: number;
    droppedForRepeatedKey: number;
    /** The number of new rows in the data files, according to their footers. */
    written: number;
  };
}

interface Staged {
  layout: Layout;
  /** A relation that can be scanned again. */
  rows: string;
  /** Says which of the table's rows are replaced. */
  match?: Match;
  /** Says which new rows have the same key, if only one of them is kept. */
  unique?: Match;
  /** The table's columns that the new rows do not have. */
  missingColumns: string[];
}

type Written = Pick<Change, 'added' | 'removed' | 'dependsOn'> & { written: number; replaces?: Map<string, number> };

const rowsIn = (files: readonly NewFile[]) => sum(files.map(({ rows }) => rows));
const parquetAt = (...paths: string[]) => `read_parquet([${paths.map(quotePath).join()}], hive_partitioning = false)`;

/** Computes, in the scratch folder, the change that writes new rows to one table version in one mode. */
export class ChangePlanner {
  /** Set once the files' columns are known, even if the plan then fails. */
  shapes: Rows['shapes'] = [];
  private readonly target: ReadTarget;

  constructor(
    private readonly lakehouse: Lakehouse,
    private readonly snapshot: Snapshot,
    private readonly write: WriteSettings,
    private readonly rowSource: RowSource,
  ) {
    this.target = {
      fields: snapshot.fields,
      keys: [...keyNames(write), ...(write.partitionBy ?? snapshot.partitionBy)],
    };
  }

  async plan(): Promise<Change> {
    const { lakehouse, snapshot, write, rowSource } = this;
    const isCorrecting = write.mode === 'append' && rowSource.separate && findColumn(snapshot.fields, SOURCE_FILE);
    const corrections = isCorrecting ? bySourceFile(rowSource.names) : undefined;
    const dependsOn: Change['dependsOn'] = (files) =>
      write.mode === 'overwrite' ? files : (corrections?.candidates(files) ?? []);
    const onlyAdds = write.mode === 'overwrite' || (write.mode === 'append' && dependsOn(snapshot.files).length === 0);
    const adding = (added: NewFile[]): Written => ({
      added,
      removed: [...dependsOn(snapshot.files)],
      dependsOn,
      written: rowsIn(added),
    });

    const { result, counts } = await rowSource.read(this.target, async (rows) => {
      this.shapes = rows.shapes;
      const blank = rows.shapes.every(({ columns }) => columns.length === 0);
      // If the files have no columns, partitioning a new table waits until a load has some.
      const layout = layoutAfter(snapshot, rows.columns, blank ? { mode: write.mode } : write);
      // Fast path: a typical load goes from the source files to the table's Parquet files in one pass.
      if (!onlyAdds || layout.partitionBy.length > 0 || write.keepsOnePerKey) return this.stage(rows, layout, blank);
      return { layout, added: await writeDataFiles(lakehouse, layout, inLayout(rows, layout)) };
    });
    const { layout } = result;
    const changeOf = (
      { written, replaces, ...files }: Written,
      rows: number[],
      superseded = 0,
      droppedForRepeatedKey = 0,
    ): Change => ({
      layout,
      ...files,
      files: rowSource.names.map((name, position) => ({
        rows: rows[position] ?? 0,
        replaces: replaces?.get(name) ?? 0,
      })),
      counts: { ...counts, superseded, droppedForRepeatedKey, written },
    });
    if ('added' in result) return changeOf(adding(result.added), await this.rowsPerSource(result.added));

    await checkPartitions(lakehouse, layout, result.rows);
    try {
      const perFile = await this.rowsPerFile(result.rows);
      const perDelivery = rowSource.separate || write.mode === 'merge';
      const unique = result.unique ? lastOfEachKey(result.rows, result.unique, perDelivery) : result.rows;
      const uniqueRows = result.unique ? await this.count(unique) : sum(perFile);
      const newest = await this.newestRows(unique, result);
      const superseded = newest === unique ? 0 : uniqueRows - (await this.count(newest));
      const written = onlyAdds
        ? adding(await writeDataFiles(lakehouse, layout, `FROM ${newest}`))
        : await this.replace({ ...result, rows: newest }, corrections);
      return changeOf(written, perFile, superseded, sum(perFile) - uniqueRows);
    } catch (error) {
      throw write.mode === 'merge' && write.mergeCondition !== undefined ? conditionError(error) : error;
    }
  }

  private async stage(rows: Rows, layout: Layout, blank: boolean): Promise<Staged> {
    const { write } = this;
    const present = new Set(rows.columns.map(({ name }) => columnKey(name)));
    const given = layout.fields.filter(({ name }) => present.has(columnKey(name)));
    const isKeyed = !blank && (write.mode === 'merge' || write.mode === 'snapshot');
    const match = isKeyed ? matchOf(write, given, layout.fields) : undefined;
    if (match) requireKeys(match, rows, this.rowSource.names);
    const byPrimaryKey = () =>
      write.primaryKey?.length
        ? matchOf({ mode: 'merge', primaryKey: write.primaryKey }, given, layout.fields)
        : undefined;
    const unique = write.keepsOnePerKey ? (write.mode === 'merge' ? match : byPrimaryKey()) : undefined;
    const missingColumns = layout.fields.filter((field) => !given.includes(field)).map(({ name }) => name);
    return { layout, rows: await this.copyToScratch(rows, layout), match, unique, missingColumns };
  }

  private async copyToScratch(rows: Rows, layout: Layout): Promise<string> {
    const path = this.lakehouse.scratchPath();
    await this.lakehouse.duck.run(
      `COPY (SELECT *, row_number() OVER () AS ${NEW_ROW} FROM (${inLayout(rows, layout)}))
       TO ${quoteText(path)} (FORMAT parquet)`,
    );
    return parquetAt(path);
  }

  /** The rows that no later delivery replaces. */
  private async newestRows(rows: string, { match, layout }: Staged): Promise<string> {
    const { lakehouse, write, rowSource } = this;
    if (!match) return rows;
    if (write.mode === 'merge') await refuseRepeatedKeys(lakehouse.duck, rows, match, rowSource.names);
    // The files of one delivery form one snapshot together, so they do not replace each other's rows.
    const laterWins = rowSource.names.length > 1 && (write.mode === 'merge' || rowSource.separate);
    const newest = laterWins ? ofLatestFile(rows, match) : rows;
    const later = await rowSource.later?.read(this.target, (laterRows) => this.copyToScratch(laterRows, layout));
    return later ? withoutKeysOf(newest, later.result, match) : newest;
  }

  private async replace(
    { layout, match, rows, missingColumns }: Staged,
    corrections: Replacement | undefined,
  ): Promise<Written> {
    const { lakehouse, snapshot, write } = this;
    const replacement = match ? await byKey(lakehouse.duck, rows, match) : corrections;
    const dependsOn: Change['dependsOn'] = (files) => replacement?.candidates(files) ?? [];
    const candidates = dependsOn(snapshot.files);
    const scan = await DataScan.of(lakehouse, snapshot.folder, layout, candidates);
    const join = replacement?.join ?? '(SELECT 1) ON false';
    const hits = await lakehouse.duck.all<{ position: number; name: string; replaced: string }>(
      `SELECT ${DATA_FILE} AS position, ${corrections ? `tgt.${SOURCE_FILE}` : "''"} AS name, count(*) AS replaced
       FROM (${scan.sql(candidates)}) tgt SEMI JOIN ${join} GROUP BY ALL`,
    );
    const removed = [...new Set(hits.flatMap(({ position }) => candidates[position] ?? []))];
    const replaces = new Map<string, number>();
    for (const { name, replaced } of hits) replaces.set(name, (replaces.get(name) ?? 0) + Number(replaced));
    const old = `(${scan.sql(removed)})`;
    const kept = (await this.count(old)) - sum([...replaces.values()]);

    const columns = layout.fields.map(({ name }) => quoteName(name)).join();
    const isMerge = match && write.mode === 'merge';
    const incoming = isMerge && removed.length > 0 ? withValuesKept(rows, old, join, missingColumns) : rows;
    const added = await writeDataFiles(
      lakehouse,
      layout,
      `SELECT ${columns} FROM (SELECT tgt.* FROM ${old} tgt ANTI JOIN ${join}) UNION ALL SELECT ${columns} FROM ${incoming}`,
    );
    return { added, removed, dependsOn, written: rowsIn(added) - kept, replaces };
  }

  private async rowsPerSource(added: readonly NewFile[]): Promise<number[]> {
    const { names } = this.rowSource;
    if (names.length === 1 || added.length === 0) return [rowsIn(added)];
    const rows = await this.countBy(SOURCE_FILE, parquetAt(...added.map(({ local }) => local)));
    return names.map((name) => rows.get(name) ?? 0);
  }

  private async rowsPerFile(staged: string): Promise<number[]> {
    const rows = await this.countBy(FILE_POSITION, staged);
    return this.rowSource.names.map((_, position) => rows.get(position) ?? 0);
  }

  private async countBy(column: string, relation: string): Promise<Map<unknown, number>> {
    const rows = await this.lakehouse.duck.all(
      `SELECT ${column} AS value, count(*) AS total FROM ${relation} GROUP BY 1`,
    );
    return new Map(rows.map(({ value, total }) => [value, Number(total)]));
  }

  private async count(relation: string): Promise<number> {
    const [row] = await this.lakehouse.duck.all<{ total: string }>(`SELECT count(*) AS total FROM ${relation}`);
    return Number(row?.total);
  }
}

/** As in Spark, a merged row keeps its old values in the columns that the new rows do not have. */
function withValuesKept(newRows: string, old: string, join: string, missingColumns: readonly string[]): string {
  if (missingColumns.length === 0) return newRows;
  const names = missingColumns.map(quoteName);
  return `(
    SELECT later.* REPLACE (${names.map((name) => `earlier.${name} AS ${name}`).join()}) FROM ${newRows} later LEFT JOIN (
      SELECT DISTINCT ON (src.${NEW_ROW}) src.${NEW_ROW}, ${names.map((name) => `tgt.${name}`).join()} FROM ${old} tgt JOIN ${join}
    ) earlier USING (${NEW_ROW}))`;
}
