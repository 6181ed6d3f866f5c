import { LoadError } from '../core/model/loads.js';
import type { WriteSettings } from '../core/model/tableSettings.js';
import { rowsIn } from '../core/policy/baseline.js';
import { LandfallError } from '../core/util/errors.js';
import { sum } from '../core/util/statistics.js';
import type { Change } from './change.js';
import type { DataFile } from './delta/actions.js';
import { writeDataFiles, type NewFile } from './delta/dataFiles.js';
import { DATA_FILE, DataScan, type Layout } from './delta/scan.js';
import type { Snapshot } from './delta/snapshot.js';
import { nullCountsOf, rangeTest } from './delta/statistics.js';
import { duckTypeOf, isSameType, type Field } from './delta/types.js';
import { countRows, quoteName } from './duck.js';
import { highWaterMarkOf, identityField, recognisedBy, withHighWaterMark, withIdentity } from './identity.js';
import type { Lakehouse } from './lakehouse.js';
import { findColumn } from './layout.js';
import { FILE_POSITION, type Column } from './read/rows.js';
import { NEW_ROW } from './replace.js';

const hashOf = (texts: readonly string[]) => `unhex(md5(to_json([${texts.join()}])))`;

/** A value as the text that it would have in the new type, if it can be converted. */
function textIn(old: Field, { type }: Field): string {
  const text = `${quoteName(old.name)}::VARCHAR`;
  return isSameType(old.type, type) ? text : `coalesce(TRY_CAST(${text} AS ${duckTypeOf(type)})::VARCHAR, ${text})`;
}

/** Gives the numbers of `IdentityColumn` to the rows of one change to one table version. */
export class Numbering {
  private highest: bigint;
  /** The table's files with rows from before the setting, or from another writer. */
  private unnumbered: DataFile[] = [];
  /** How many such rows there are. They get the numbers after `reservedAfter`. */
  private missing = 0n;
  private reservedAfter = 0n;
  private readonly column: string;

  private constructor(
    private readonly lakehouse: Lakehouse,
    private readonly snapshot: Snapshot,
    private readonly write: WriteSettings,
    private readonly known: Field,
  ) {
    this.highest = highWaterMarkOf(known);
    this.column = quoteName(known.name);
  }

  /** Undefined without an `IdentityColumn`. For the draft of a rebuild, `rebuilt` is the old table's column. */
  static async of(
    lakehouse: Lakehouse,
    snapshot: Snapshot,
    write: WriteSettings,
    rebuilt?: Field,
  ): Promise<Numbering | undefined> {
    const field = identityField(write, snapshot.folder, [...snapshot.fields, ...(rebuilt ? [rebuilt] : [])]);
    if (!field) return undefined;
    const numbering = new Numbering(lakehouse, snapshot, write, field);
    if (rebuilt) numbering.raiseTo(highWaterMarkOf(rebuilt));
    await numbering.survey();
    return numbering;
  }

  /** The column, with the mark that covers all numbers given so far. */
  get field(): Field {
    return withHighWaterMark(this.known, this.highest);
  }

  refuseAmong(columns: readonly Column[]): void {
    const clash = findColumn(columns, this.known.name);
    if (clash)
      throw new LoadError(`The new rows have a column ${clash.name} of their own. Give IdentityColumn another name.`);
  }

  /** Sets numbers aside for the table's rows that have none, so that they come before the new rows. */
  reserve(): void {
    this.reservedAfter = this.highest;
    this.highest += this.missing;
  }

  /**
   * Numbers staged rows, in their order. A row that has a number keeps it, and one that is recognised in `replaced`,
   * whose columns are `before`, takes that row's.
   */
  async number(rows: string, layout: Layout, replaced?: { rows: string; before: readonly Field[] }): Promise<string> {
    const { column, lakehouse } = this;
    const lists = replaced ? recognisedBy(this.write, replaced.before, withIdentity(layout, this.field).fields) : [];
    const keys = (text: (field: Field) => string) =>
      lists.map((list, n) => `${hashOf(list.map(text))} AS key${n}`).join();
    // Under a MergeCondition, two new rows can replace the same one.
    const isFirst = `row_number() OVER (PARTITION BY ${column} ORDER BY ${NEW_ROW}) = 1`;
    const own = this.write.mergeCondition === undefined ? column : `if(${isFirst}, ${column}, NULL)`;
    // Windows over whole rows would sort all their columns, so the numbers are worked out apart.
    let numbers = await lakehouse.toScratch(
      `SELECT ${NEW_ROW}, ${FILE_POSITION}, ${own} AS number, ${keys(({ name }) => `${quoteName(name)}::VARCHAR`)} FROM ${rows}`,
    );
    if (replaced && lists.length > 0) {
      const old = await lakehouse.toScratch(
        `SELECT ${column} AS number, ${keys((field) => textIn(findColumn(replaced.before, field.name) ?? field, field))}
         FROM ${replaced.rows} WHERE ${column} IS NOT NULL`,
      );
      for (const n of lists.keys()) numbers = await lakehouse.toScratch(inherited(numbers, old, `key${n}`));
    }
    const fresh = `(FROM ${numbers} WHERE number IS NULL)`;
    const all = await lakehouse.toScratch(
      `SELECT ${NEW_ROW}, number FROM ${numbers} WHERE number IS NOT NULL UNION ALL
       SELECT ${NEW_ROW}, ${this.highest} + row_number() OVER (ORDER BY ${FILE_POSITION}, ${NEW_ROW}) FROM ${fresh}`,
    );
    this.highest += BigInt(await countRows(lakehouse.duck, fresh));
    return `(SELECT staged.* REPLACE (numbers.number::${duckTypeOf(this.known.type)} AS ${column})
      FROM ${rows} staged JOIN ${all} numbers USING (${NEW_ROW}))`;
  }

  /** Numbers rows that replace none of the table's or, in an overwrite, all of them. */
  async numberAdded(rows: string, layout: Layout): Promise<string> {
    return this.number(rows, layout, this.write.mode === 'overwrite' ? await this.tableRows() : undefined);
  }

  /** Adds the new mark to a change, and numbers for the rows that the table had without one. */
  async complete(change: Change): Promise<Change> {
    const { lakehouse, snapshot, column } = this;
    const layout = withIdentity(change.layout, this.field);
    if (this.unnumbered.length === 0 || this.write.mode === 'overwrite') return { ...change, layout };
    const stale = this.unnumbered.filter((file) => !change.removed.includes(file));
    const files = [...stale, ...(await lakehouse.keepLocal(snapshot.folder, change.added))];
    const rows = await this.rowsOf(layout, files);
    const number = `(${this.reservedAfter} + row_number() OVER ())::${duckTypeOf(this.known.type)}`;
    return {
      ...change,
      layout,
      added: await this.rewrite(
        layout,
        rows,
        `FROM ${rows} WHERE ${column} IS NOT NULL UNION ALL
         SELECT * REPLACE (${number} AS ${column}) FROM ${rows} WHERE ${column} IS NULL`,
      ),
      removed: [...change.removed, ...stale],
      // They would lack the rows that got a number.
      changeFiles: undefined,
      dependsOn: (all) => all,
    };
  }

  /**
   * For a rebuild, whose draft has counted on from this table's mark. Returns the draft's files with the old numbers
   * given back, or undefined if there are none to give.
   */
  async restore(draft: Snapshot): Promise<NewFile[] | undefined> {
    const { column, highest } = this;
    const old = await this.tableRows();
    const drafted = findColumn(draft.fields, this.known.name);
    if (!old || !drafted || highWaterMarkOf(drafted) <= highest) {
      if (drafted) this.raiseTo(highWaterMarkOf(drafted));
      return undefined;
    }
    const rows = `(SELECT * EXCLUDE (${DATA_FILE}) FROM ${await this.rowsOf(draft, draft.files)})`;
    const kept = `(FROM ${rows} WHERE ${column} <= ${highest})`;
    const numbered = await this.number(
      `(SELECT * REPLACE (NULL::BIGINT AS ${column}), ${column} AS ${NEW_ROW}, 0 AS ${FILE_POSITION} FROM ${rows} WHERE ${column} > ${highest})`,
      draft,
      { ...old, rows: `(FROM ${old.rows} earlier ANTI JOIN ${kept} taken USING (${column}))` },
    );
    return this.rewrite(draft, rows, `FROM ${kept} UNION ALL BY NAME FROM ${numbered}`);
  }

  private raiseTo(number: bigint): void {
    if (number > this.highest) this.highest = number;
  }

  /** Reads only the files whose statistics allow a missing number, or one above the mark. */
  private async survey(): Promise<void> {
    const { lakehouse, snapshot, known, column } = this;
    const isReplaced = this.write.mode === 'overwrite';
    if (isReplaced && !findColumn(snapshot.fields, known.name)) return;
    const files = snapshot.files.filter(
      (file) =>
        nullCountsOf(file).nulls.get(known.name) !== 0 || rangeTest(file, known)(String(this.highest + 1n), 'Infinity'),
    );
    if (files.length === 0) return;
    const found = await lakehouse.duck.all<{ position: number; highest: string; missing: string }>(
      `SELECT ${DATA_FILE} AS position, coalesce(max(${column}), 0)::BIGINT AS highest, count(*) - count(${column}) AS missing
       FROM ${await this.rowsOf(withIdentity(snapshot, known), files)} GROUP BY 1`,
    );
    for (const { highest } of found) this.raiseTo(BigInt(highest));
    if (isReplaced) return;
    this.unnumbered = found.flatMap(({ position, missing }) => (missing === '0' ? [] : (files[position] ?? [])));
    this.missing = BigInt(sum(found.map(({ missing }) => Number(missing))));
  }

  private async tableRows(): Promise<{ rows: string; before: Field[] } | undefined> {
    const { files, fields } = this.snapshot;
    if (files.length === 0 || !findColumn(fields, this.known.name)) return undefined;
    return { rows: await this.rowsOf(this.snapshot, files), before: fields };
  }

  private async rowsOf(layout: Layout, files: readonly DataFile[]): Promise<string> {
    return `(${await DataScan.rowsOf(this.lakehouse, this.snapshot.folder, layout, files)})`;
  }

  private async rewrite(layout: Layout, rows: string, sql: string): Promise<NewFile[]> {
    const added = await writeDataFiles(this.lakehouse, layout, sql);
    if (rowsIn(added) === (await countRows(this.lakehouse.duck, rows))) return added;
    throw new LandfallError(`numbering ${this.snapshot.folder} would have changed its rows`);
  }
}

/** Gives each free number of `old` to a row with the same key. Rows with equal keys pair off in order. */
const inherited = (numbers: string, old: string, key: string) => `
  SELECT new.* EXCLUDE (nth) REPLACE (free.number AS number) FROM (
    SELECT *, row_number() OVER (PARTITION BY ${key} ORDER BY ${FILE_POSITION}, ${NEW_ROW}) AS nth
    FROM ${numbers} WHERE number IS NULL
  ) new LEFT JOIN (
    SELECT number, ${key}, row_number() OVER (PARTITION BY ${key} ORDER BY number) AS nth
    FROM ${old} earlier ANTI JOIN ${numbers} taken USING (number)
  ) free USING (${key}, nth)
  UNION ALL FROM ${numbers} WHERE number IS NOT NULL`;
