import { sum } from '../core/util/statistics.js';
import type { DataFile } from './delta/actions.js';
import { partitionsIn, writeDataFiles } from './delta/dataFiles.js';
import { ROW_IN_FILE } from './delta/deletionVectors.js';
import { DATA_FILE, DataScan, type Layout } from './delta/scan.js';
import type { Draft } from './draft.js';
import { quoteName } from './duck.js';
import { BY_FILE, BY_RUN, scanReplacedRows, WAS_LIVE, writeReplacedRows } from './replacedRows.js';
import { filesWithSources } from './sourceFiles.js';

/** The columns that identify a row among the versions. */
export const ROW_ID = `${DATA_FILE}, ${ROW_IN_FILE}`;

/** The SQL condition for the versions that are among these. */
export const isAmong = (rows: string): string => `(${ROW_ID}) IN (SELECT ${ROW_ID} FROM ${rows})`;

/** The draft of an undo, with the files of replaced rows that belong to it. */
export interface UndoDraft {
  draft: Draft;
  /** By their paths in the table's folder. The value is set for a file that the undo has written. */
  replaced: Map<string, DataFile | undefined>;
}

/** Some of a table's rows, together with the replaced ones. A row is in the table if its `BY_FILE` is null. */
export class RowVersions {
  private constructor(
    private readonly undo: UndoDraft,
    private readonly scan: DataScan,
    private readonly paths: readonly string[],
    /** The replaced rows, whose `DATA_FILE` counts on from that of the table's. */
    private readonly replaced: string | undefined,
  ) {}

  static async of(undo: UndoDraft, files: readonly DataFile[]): Promise<RowVersions> {
    const { lakehouse, snapshot, layout } = undo.draft;
    const scan = await DataScan.of(lakehouse, snapshot.folder, layout, files);
    const paths = [...undo.replaced.keys()];
    const rows = paths.length > 0 ? await scanReplacedRows(lakehouse, snapshot.folder, layout, paths) : undefined;
    const replaced = rows && `SELECT * REPLACE (${DATA_FILE} + ${files.length} AS ${DATA_FILE}) FROM ${rows}`;
    return new RowVersions(undo, scan, paths, replaced);
  }

  /** All rows of these source files are among them. */
  static ofFiles(undo: UndoDraft, names: readonly string[]): Promise<RowVersions> {
    return RowVersions.of(undo, filesWithSources(undo.draft.snapshot.files, names));
  }

  /** A relation of the table's columns, `BY_RUN`, `BY_FILE`, `WAS_LIVE` and `ROW_ID`. */
  get sql(): string {
    const live = `SELECT *, NULL::VARCHAR AS ${BY_RUN}, NULL::VARCHAR AS ${BY_FILE}, true AS ${WAS_LIVE}
      FROM (${this.scan.sql(this.scan.files, true)})`;
    return `(${this.replaced ? `${live} UNION ALL BY NAME ${this.replaced}` : live})`;
  }

  /**
   * Takes out the rows for which `isGone` is true, and adds those of `incoming`: to the table, or as replaced rows.
   * Returns how many have left the table.
   */
  async change(isGone: string, incoming: string, layout: Layout = this.undo.draft.layout): Promise<number> {
    const { draft, replaced } = this.undo;
    const { lakehouse } = draft;
    const { files } = this.scan;
    const counted = await lakehouse.duck.all<{ position: number; isWhole: boolean; gone: string }>(
      `SELECT ${DATA_FILE}::INTEGER AS position, bool_and(is_gone) AS isWhole, count_if(is_gone) AS gone
       FROM (SELECT ${DATA_FILE}, coalesce(${isGone}, false) AS is_gone FROM ${this.sql}) GROUP BY 1 HAVING bool_or(is_gone)`,
    );
    const positions = counted.map(({ position }) => position);
    const columns = [...layout.fields.map(({ name }) => quoteName(name)), BY_RUN, BY_FILE, WAS_LIVE].join();
    const rowsAfter = (isLive: boolean) => {
      const partly = counted.flatMap(({ position, isWhole }) =>
        !isWhole && position < files.length === isLive ? position : [],
      );
      const isKept =
        partly.length > 0 ? `${DATA_FILE} IN (${partly.join()}) AND NOT coalesce(${isGone}, false)` : 'false';
      const ofPlace = `${BY_FILE} IS ${isLive ? '' : 'NOT'} NULL`;
      return `SELECT ${columns} FROM ${this.sql} WHERE ${ofPlace} AND ${isKept}
        UNION ALL SELECT ${columns} FROM ${incoming} WHERE ${ofPlace}`;
    };
    const removed = positions.flatMap((position) => files[position] ?? []);
    const added = await writeDataFiles(lakehouse, layout, rowsAfter(true), { partitionCount: partitionsIn(removed) });
    const written = await draft.upload(await writeReplacedRows(lakehouse, layout, rowsAfter(false)));
    await draft.apply({ layout, added, removed });
    for (const position of positions) replaced.delete(this.paths[position - files.length] ?? '');
    for (const file of written) replaced.set(file.path, file);
    return sum(counted.map(({ position, gone }) => (position < files.length ? Number(gone) : 0)));
  }
}
