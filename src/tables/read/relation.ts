import { randomUUID } from 'node:crypto';
import { LoadError } from '../../core/model/loads.js';
import { quoteName, quoteText } from '../duck.js';
import { isNumeric } from '../spec/columnTypes.js';
import { columnKey } from '../spec/readSettings.js';
import { currencyIn, isPointOrThousands } from './convert.js';
import { landedSql, placeSql } from './places.js';
import type { ReadContext } from './readContext.js';
import { FILE_POSITION, PLACE, RESCUED, type Rows } from './rows.js';
import type { Scan } from './scan.js';
import { isMisfit, type TypedCell, type TypedScans } from './typedScans.js';

/** Why a scan stopped. Each is the text of a DuckDB error. */
export const STOPS = {
  badRow: 'Landfall found a bad row',
  doubtfulRow: 'Landfall must parse a row itself',
  strayDate: 'Landfall found a stray date',
  pointOrThousands: 'Landfall found an ambiguous point',
  unsurveyed: 'Landfall must see the whole column',
};

/** The first scan assumes clean files, and stops where they are not. These say how a later scan goes on. */
export interface Allowances {
  /** A stray date becomes null, and keeps its text in `RESCUED`. */
  rescuesDates?: boolean;
  /** Other values have shown that 1.500 is one and a half. */
  trustsPoints?: boolean;
  /** The bad rows have been collected, and are left out. */
  skipsBadRows?: boolean;
  /** The rows have `PLACE`. */
  hasPlaces?: boolean;
}

const stop = (reason: keyof typeof STOPS) => `error('${STOPS[reason]}')`;

/**
 * The scans of one load as one typed relation. A DuckDB sequence counts the rows during the scan, so the files are read
 * only once.
 */
export class Relation {
  private readonly counter = randomUUID();

  constructor(
    private readonly context: ReadContext,
    private readonly typed: TypedScans,
    private readonly allowances: Allowances,
  ) {}

  /** `hasRescued`: the table has that column. The rows then have it too, or a merge would keep its old values. */
  async open(hasRescued: boolean): Promise<Omit<Rows, 'shapes'>> {
    const { catalog, duck } = this.context;
    const columns = catalog.columns.map((column) => ({ name: column.name, type: this.typed.typeOf(column) }));
    const isTaken = columns.some(({ name }) => columnKey(name) === RESCUED);
    if (isTaken && this.allowances.rescuesDates)
      throw new LoadError(
        `Landfall needs the column ${RESCUED} for a date that it cannot read. List the others under Columns.`,
      );
    if (!isTaken && (hasRescued || this.allowances.rescuesDates)) columns.push({ name: RESCUED, type: 'VARCHAR' });
    await duck.fitColumns(columns.length);
    // This empty SELECT sets the column order, and the type of a column that no file has.
    const outline = [...columns, { name: FILE_POSITION, type: 'INTEGER' }].map(
      ({ name, type }) => `CAST(NULL AS ${type}) AS ${quoteName(name)}`,
    );
    const selects = [`SELECT ${outline.join()} WHERE false`, ...this.typed.scans.map((scan) => this.select(scan))];
    await duck.run(`CREATE SEQUENCE ${quoteName(this.counter)}`);
    return { sql: `SELECT * FROM (${selects.join(' UNION ALL BY NAME ')})`, columns };
  }

  /** Call this after the scan. */
  async rowsRead(): Promise<number> {
    const [counted] = await this.context.duck.all<{ value: string | null }>(
      `SELECT last_value AS value FROM duckdb_sequences() WHERE sequence_name = ${quoteText(this.counter)}`,
    );
    return this.typed.scans.reduce((sum, { rows = 0 }) => sum + rows, Number(counted?.value ?? 0));
  }

  private select(scan: Scan): string {
    const cells = this.typed.cellsOf(scan, this.typed.survey ? undefined : stop('unsurveyed'));
    const values = cells.map((cell) => `${this.checked(cell)} AS ${quoteName(cell.column.name)}`);
    const rescued = cells.filter(({ text, isStrict }) => text && !isStrict && this.allowances.rescuesDates);
    if (rescued.length > 0) {
      const pairs = rescued.map(
        (cell) => `${quoteText(cell.column.name)}, CASE WHEN ${isMisfit(cell)} THEN ${cell.text ?? ''} END`,
      );
      // A merge patch leaves out the members that are null.
      values.push(`nullif(json_merge_patch('{}', json_object(${pairs.join()}))::VARCHAR, '{}') AS ${RESCUED}`);
    }
    if (this.allowances.hasPlaces) values.push(`${placeSql(this.context, scan)} AS ${PLACE}`);
    // Use one CASE, because its branches run in order, and each only for the rows that reach it.
    const steps = [
      scan.isBlank && `WHEN ${scan.isBlank} THEN false`,
      scan.isRefused && `WHEN ${scan.isRefused} THEN ${stop('doubtfulRow')}`,
      scan.rows === undefined && `WHEN nextval(${quoteText(quoteName(this.counter))}) < 0 THEN false`,
      this.allowances.skipsBadRows
        ? `WHEN ${this.typed.isBad(scan)} THEN false`
        : `WHEN ${this.typed.isBad(scan, true)} THEN ${stop('badRow')}`,
    ].filter(Boolean);
    const landed = `${landedSql(this.context, scan.file)} AS ${FILE_POSITION}`;
    return `SELECT ${[...values, landed].join()} FROM ${scan.from} WHERE CASE ${steps.join(' ')} ELSE true END`;
  }

  private checked({ value, type, isEmpty, text, isStrict, mayGroupWithPoints }: TypedCell): string {
    const { rescuesDates, trustsPoints } = this.allowances;
    if (!text || (!isStrict && rescuesDates)) return value;
    const mayBeAmount =
      isNumeric(type) && !this.typed.survey ? `WHEN ${currencyIn(text)} IS NOT NULL THEN ${stop('unsurveyed')}` : '';
    const checked = `coalesce(${value}, CASE WHEN ${isEmpty} THEN NULL ${mayBeAmount} ELSE ${stop(isStrict ? 'badRow' : 'strayDate')} END)`;
    if (!mayGroupWithPoints || trustsPoints) return checked;
    return `CASE WHEN ${isPointOrThousands(text)} THEN ${stop('pointOrThousands')} ELSE ${checked} END`;
  }
}
