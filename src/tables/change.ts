import type { WriteSettings } from '../core/model/tableSettings.js';
import { sum } from '../core/util/statistics.js';
import type { DataFile } from './delta/actions.js';
import { checkPartitions, writeDataFiles, type NewFile } from './delta/dataFiles.js';
import { DATA_FILE, DataScan, type Layout } from './delta/scan.js';
import type { Snapshot } from './delta/snapshot.js';
import { quoteName, quotePath, quoteText } from './duck.js';
import type { Lakehouse } from './lakehouse.js';
import { inLayout, layoutAfter, findColumn } from './layout.js';
import { conditionError, matchOf, requireKeys, type Match } from './match.js';
import type { ReadCounts, Rows } from './read/rows.js';
import { byKey, bySourceFile, ofLatestFile, refuseRepeatedKeys, type Replacement } from './replace.js';
import { SOURCE_FILE } from './sourceFiles.js';
import { columnKey } from './spec/readSettings.js';

/** New rows, from files or from another table. */
export interface RowSource {
  /** The file names, indexed by `FILE_POSITION`. */
  names: readonly string[];
  /** Whether each file is a separate delivery. */
  separate: boolean;
  /** Same contract as `readFiles`. */
  read<T>(consume: (rows: Rows) => Promise<T>): Promise<{ result: T; counts: ReadCounts }>;
}

/** What a commit will do. */
export interface Change {
  layout: Layout;
  added: NewFile[];
  removed: DataFile[];
  /** The data files that the change depends on. It stays valid for a later table version if these are unchanged. */
  dependsOn(files: readonly DataFile[]): readonly DataFile[];
  counts: ReadCounts & {
    /** Rows that were replaced by rows of a later file. */
    superseded: number;
    /** The number of new rows in the data files, according to their footers. */
    written: number;
  };
}

interface Staged {
  layout: Layout;
  /** A relation that can be scanned again. */
  rows: string;
  match?: Match;
  /** The table's columns that the new rows do not have. */
  missingColumns: string[];
}

const NEW_ROW = '_landfall_row';

const rowsIn = (files: readonly NewFile[]) => sum(files.map(({ rows }) => rows));

/** Computes, in the scratch folder, the change that writes new rows to one table version in one mode. */
export class ChangePlanner {
  constructor(
    private readonly lakehouse: Lakehouse,
    private readonly snapshot: Snapshot,
    private readonly write: WriteSettings,
    private readonly rowSource: RowSource,
  ) {}

  async plan(): Promise<Change> {
    const { lakehouse, snapshot, write, rowSource } = this;
    const isCorrecting = write.mode === 'append' && rowSource.separate && findColumn(snapshot.fields, SOURCE_FILE);
    const corrections = isCorrecting ? bySourceFile(rowSource.names) : undefined;
    const dependsOn: Change['dependsOn'] = (files) =>
      write.mode === 'overwrite' ? files : (corrections?.candidates(files) ?? []);
    const onlyAdds = write.mode === 'overwrite' || (write.mode === 'append' && dependsOn(snapshot.files).length === 0);

    const { result, counts } = await rowSource.read(async (rows) => {
      const blank = rows.fileColumns.every((names) => names.length === 0);
      // If the files have no columns, partitioning a new table waits until a load has some.
      const layout = layoutAfter(snapshot, rows.columns, blank ? { mode: write.mode } : write);
      // Fast path: a typical load goes from the source files to the table's Parquet files in one pass.
      if (!onlyAdds || layout.partitionBy.length > 0) return this.stage(rows, layout, blank);
      return { layout, added: await writeDataFiles(lakehouse, layout, inLayout(rows, layout)) };
    });
    const { layout } = result;
    if ('rows' in result) await checkPartitions(lakehouse, layout, result.rows);
    if ('rows' in result && !onlyAdds) {
      return this.replace(result, corrections, counts).catch((error: unknown) => {
        throw write.mode === 'merge' && write.mergeCondition !== undefined ? conditionError(error) : error;
      });
    }
    const added = 'added' in result ? result.added : await writeDataFiles(lakehouse, layout, `FROM ${result.rows}`);
    const removed = [...dependsOn(snapshot.files)];
    return { layout, added, removed, dependsOn, counts: { ...counts, superseded: 0, written: rowsIn(added) } };
  }

  private async stage(rows: Rows, layout: Layout, blank: boolean): Promise<Staged> {
    const present = new Set(rows.columns.map(({ name }) => columnKey(name)));
    const given = layout.fields.filter(({ name }) => present.has(columnKey(name)));
    const isKeyed = !blank && (this.write.mode === 'merge' || this.write.mode === 'snapshot');
    const match = isKeyed ? matchOf(this.write, given, layout.fields) : undefined;
    if (match) requireKeys(match, rows, this.rowSource.names);
    const path = this.lakehouse.scratchPath();
    await this.lakehouse.duck.run(
      `COPY (SELECT *, row_number() OVER () AS ${NEW_ROW} FROM (${inLayout(rows, layout)}))
       TO ${quoteText(path)} (FORMAT parquet)`,
    );
    const missingColumns = layout.fields.filter((field) => !given.includes(field)).map(({ name }) => name);
    return { layout, rows: `read_parquet(${quotePath(path)}, hive_partitioning = false)`, match, missingColumns };
  }

  private async replace(staged: Staged, corrections: Replacement | undefined, counts: ReadCounts): Promise<Change> {
    const { lakehouse, snapshot, write, rowSource } = this;
    const { layout, match } = staged;
    const isMerge = match && write.mode === 'merge';
    if (isMerge) await refuseRepeatedKeys(lakehouse.duck, staged.rows, match, rowSource.names);
    // The files of one delivery form one snapshot together, so they do not replace each other's rows.
    const laterWins = match && rowSource.names.length > 1 && (isMerge === true || rowSource.separate);
    const newRows = laterWins ? ofLatestFile(staged.rows, match) : staged.rows;
    const superseded = laterWins ? (await this.count(staged.rows)) - (await this.count(newRows)) : 0;

    const replacement = match ? await byKey(lakehouse.duck, newRows, match) : corrections;
    const dependsOn: Change['dependsOn'] = (files) => replacement?.candidates(files) ?? [];
    const candidates = dependsOn(snapshot.files);
    const scan = await DataScan.of(lakehouse, snapshot.folder, layout, candidates);
    const join = replacement?.join ?? '(SELECT 1) ON false';
    const hits = await lakehouse.duck.all<{ position: number; replaced: string }>(
      `SELECT ${DATA_FILE} AS position, count(*) AS replaced FROM (${scan.sql(candidates)}) tgt SEMI JOIN ${join} GROUP BY ALL`,
    );
    const removed = hits.flatMap(({ position }) => candidates[position] ?? []);
    const old = `(${scan.sql(removed)})`;
    const kept = (await this.count(old)) - sum(hits.map(({ replaced }) => Number(replaced)));

    const columns = layout.fields.map(({ name }) => quoteName(name)).join();
    const incoming =
      isMerge && removed.length > 0 ? withValuesKept(newRows, old, join, staged.missingColumns) : newRows;
    const added = await writeDataFiles(
      lakehouse,
      layout,
      `SELECT ${columns} FROM (SELECT tgt.* FROM ${old} tgt ANTI JOIN ${join}) UNION ALL SELECT ${columns} FROM ${incoming}`,
    );
    return { layout, added, removed, dependsOn, counts: { ...counts, superseded, written: rowsIn(added) - kept } };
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
