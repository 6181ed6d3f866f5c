import { STAMP_COLUMN } from '../../core/policy/historyStamp.js';
import type { DataFile } from '../delta/actions.js';
import { DataScan } from '../delta/scan.js';
import type { Snapshot } from '../delta/snapshot.js';
import { duckTypeOf } from '../delta/types.js';
import { countRows, quoteName } from '../duck.js';
import type { Lakehouse } from '../lakehouse.js';
import { findColumn } from '../layout.js';
import { matchOf } from '../match.js';
import { byKey } from '../replace.js';
import { LOADED_AT, RUN_ID, SOURCE_FILE } from '../sourceFiles.js';
import { exactTypeFor, requireFit, type HistoryColumn } from './historyLayout.js';

/** The data files that a table has lost and gained since some version. */
export interface FileChanges {
  removed: DataFile[];
  added: DataFile[];
}

/** Selects the rows that bring a history level with its table. Each has the history's columns, and `stamp` or its negative. */
export class HistoryStep {
  private readonly keyList: string;

  constructor(
    private readonly lakehouse: Lakehouse,
    private readonly table: Snapshot,
    private readonly columns: readonly HistoryColumn[],
    private readonly key: readonly string[],
    private readonly stamp: number,
  ) {
    this.keyList = key.map(quoteName).join();
  }

  /** `history` is a relation of all its rows. */
  async fromHistory(history: string): Promise<string> {
    const latest = await this.lakehouse.toScratch(
      `SELECT ${this.keyList}, max(abs(${STAMP_COLUMN})) AS ${STAMP_COLUMN} FROM ${history} GROUP BY ALL`,
    );
    const live = `(FROM ${history} a SEMI JOIN ${latest} b ON ${this.isSameKey} AND a.${STAMP_COLUMN} = b.${STAMP_COLUMN})`;
    const after = await this.stateOf(await this.rowsIn(this.table.files));
    return this.difference(await this.onePerKey(live, []), after, true);
  }

  /** The same, for a history that was level with the table before these changes. It does not read the history. */
  async fromFiles({ removed, added }: FileChanges): Promise<string> {
    const { lakehouse, table, key } = this;
    const [before, after] = [await this.rowsIn(removed), await this.rowsIn(added)];
    // A key may also have rows in the files that have stayed.
    const touched = `(SELECT ${this.keyList} FROM ${before} UNION ALL SELECT ${this.keyList} FROM ${after})`;
    const stayed = table.files.filter((file) => !added.includes(file));
    const match = matchOf({ mode: 'snapshot', snapshotKeys: key }, table.fields, table.fields);
    const near = stayed.length > 0 ? (await byKey(lakehouse.duck, touched, match, false)).candidates(stayed) : [];
    const others = await lakehouse.toScratch(
      `FROM ${await this.rowsIn(near)} a SEMI JOIN ${touched} b ON ${this.isSameKey}`,
    );
    const withOthers = (rows: string) => this.stateOf(`(FROM ${rows} UNION ALL FROM ${others})`);
    return this.difference(await withOthers(before), await withOthers(after), false);
  }

  private get isSameKey(): string {
    return this.key.map((name) => `a.${quoteName(name)} IS NOT DISTINCT FROM b.${quoteName(name)}`).join(' AND ');
  }

  private async rowsIn(files: readonly DataFile[]): Promise<string> {
    const { lakehouse, table } = this;
    return `(${await DataScan.rowsOf(lakehouse, table.folder, table, files)})`;
  }

  /** Sorts only the rows of repeated keys, which are few or none. Their content decides where `order` does not. */
  private async onePerKey(rows: string, order: readonly string[]): Promise<string> {
    const { lakehouse, keyList, isSameKey } = this;
    const repeated = await lakehouse.toScratch(`SELECT ${keyList} FROM ${rows} GROUP BY ALL HAVING count(*) > 1`);
    if ((await countRows(lakehouse.duck, repeated)) === 0) return rows;
    const content = this.columns.flatMap(({ source, isCompared }) =>
      source && isCompared ? quoteName(source.name) : [],
    );
    const newestFirst = [...order, `hash(${content.join()})`].map((sql) => `${sql} DESC NULLS LAST`);
    return `(SELECT a.* FROM ${rows} a ANTI JOIN ${repeated} b ON ${isSameKey} UNION ALL
      SELECT * FROM (SELECT a.* FROM ${rows} a SEMI JOIN ${repeated} b ON ${isSameKey})
      QUALIFY row_number() OVER (PARTITION BY ${keyList} ORDER BY ${newestFirst.join()}) = 1)`;
  }

  /** For each key of the table's `rows`, the latest delivery's row, in the history's columns and types. */
  private async stateOf(rows: string): Promise<string> {
    await requireFit(this.lakehouse.duck, this.columns, rows);
    const order = [RUN_ID, LOADED_AT, SOURCE_FILE].filter((name) => findColumn(this.table.fields, name));
    const values = this.columns.map(
      ({ field, source }) =>
        `CAST(${source ? quoteName(source.name) : 'NULL'} AS ${duckTypeOf(field.type)}) AS ${quoteName(field.name)}`,
    );
    return `(SELECT ${values.join()} FROM ${await this.onePerKey(rows, order)})`;
  }

  /** With `hasOtherSpellings`, the text of `before` may be another program's, such as 1.5 for 1.50. */
  private difference(before: string, after: string, hasOtherSpellings: boolean): string {
    const isSame = this.columns.flatMap(({ field, source, isCompared }) => {
      if (!isCompared) return [];
      const [old, next] = ['a', 'b'].map((alias) => `${alias}.${quoteName(field.name)}`) as [string, string];
      const type = hasOtherSpellings && field.type === 'string' && source ? exactTypeFor(source.type) : 'VARCHAR';
      const spelt = (value: string) =>
        type === 'VARCHAR' ? value : `coalesce(try_cast(${value} AS ${type})::VARCHAR, ${value})`;
      return `${spelt(old)} IS NOT DISTINCT FROM ${spelt(next)}`;
    });
    const names = this.columns.map(({ field }) => quoteName(field.name)).join();
    return `SELECT ${names}, ${this.stamp}::BIGINT AS ${STAMP_COLUMN} FROM ${after} b ANTI JOIN ${before} a ON ${[this.isSameKey, ...isSame].join(' AND ')}
      UNION ALL SELECT ${names}, -${this.stamp} FROM ${before} a ANTI JOIN ${after} b ON ${this.isSameKey}`;
  }
}
