import { randomUUID } from 'node:crypto';
import { LoadError } from '../../core/model/loads.js';
import { quoteName, quoteText } from '../duck.js';
import { isNumeric } from '../spec/columnTypes.js';
import { columnKey } from '../spec/readSettings.js';
import { currencyIn, isPointOrThousands } from './convert.js';
import type { ReadContext } from './readContext.js';
import { FILE_POSITION, RESCUED, type Rows } from './rows.js';
import { ofPosition, type Scan } from './scan.js';
import { isMisfit, type TypedCell, type TypedScans } from './typedScans.js';

/** Why a scan stopped. Each is the text of a DuckDB error. */
export const STOPS = {
  invalidValue: 'Landfall refuses a value',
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
}

const stop = (reason: keyof typeof STOPS) => `error('${STOPS[reason]}')`;

/**
 * The scans of one load as one typed relation. Each counter is a DuckDB sequence that advances during the scan, so the
 * files are read only once.
 */
export class Relation {
  private readonly prefix = randomUUID();
  private readonly counters = new Set<string>();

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
    for (const counter of this.counters) await duck.run(`CREATE SEQUENCE ${this.sequence(counter)}`);
    return { sql: `SELECT * FROM (${selects.join(' UNION ALL BY NAME ')})`, columns };
  }

  /** Call this after the scan. */
  async counts(): Promise<{ read: number; nullKeys: number }> {
    const sequences = await this.context.duck.all<{ name: string; value: string | null }>(
      'SELECT sequence_name AS name, last_value AS value FROM duckdb_sequences()',
    );
    const values = new Map(sequences.map(({ name, value }) => [name, Number(value)]));
    const counted = (counter: string) => values.get(this.prefix + counter) ?? 0;
    const read = this.typed.scans.reduce((sum, { rows = 0 }) => sum + rows, counted('read'));
    return { read, nullKeys: counted('nullKey') };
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
    const lacksKey = this.typed.lacksKey(scan);
    // Use one CASE, because its branches run in order, and each only for the rows that reach it.
    const steps = [
      scan.isBlank && `WHEN ${scan.isBlank} THEN false`,
      scan.isRefused && `WHEN ${scan.isRefused} THEN ${stop('invalidValue')}`,
      scan.rows === undefined && `WHEN ${this.count('read')} THEN false`,
      lacksKey && `WHEN ${lacksKey} THEN ${this.count('nullKey')}`,
    ].filter(Boolean);
    const filter = steps.length > 0 ? `WHERE CASE ${steps.join(' ')} ELSE true END` : '';
    const { landedPositions } = this.context;
    const hasMembers = landedPositions.some((landed, position) => landed !== position);
    const landed = hasMembers ? ofPosition(landedPositions.map(String), scan.file) : scan.file;
    return `SELECT ${[...values, `${landed} AS ${FILE_POSITION}`].join()} FROM ${scan.from} ${filter}`;
  }

  private checked({ value, type, isEmpty, text, isStrict, mayGroupWithPoints }: TypedCell): string {
    const { rescuesDates, trustsPoints } = this.allowances;
    if (!text || (!isStrict && rescuesDates)) return value;
    const mayBeAmount =
      isNumeric(type) && !this.typed.survey ? `WHEN ${currencyIn(text)} IS NOT NULL THEN ${stop('unsurveyed')}` : '';
    const checked = `coalesce(${value}, CASE WHEN ${isEmpty} THEN NULL ${mayBeAmount} ELSE ${stop(isStrict ? 'invalidValue' : 'strayDate')} END)`;
    if (!mayGroupWithPoints || trustsPoints) return checked;
    return `CASE WHEN ${isPointOrThousands(text)} THEN ${stop('pointOrThousands')} ELSE ${checked} END`;
  }

  /** SQL that increments the counter and evaluates to false. */
  private count(counter: string): string {
    this.counters.add(counter);
    return `nextval(${quoteText(this.sequence(counter))}) < 0`;
  }

  private sequence(counter: string): string {
    return quoteName(this.prefix + counter);
  }
}
