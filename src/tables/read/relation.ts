import { randomUUID } from 'node:crypto';
import { LoadError } from '../../core/model/loads.js';
import { duckTypeOf } from '../delta/types.js';
import { quoteName, quoteText } from '../duck.js';
import { isTemporal } from '../spec/columnTypes.js';
import type { TableColumn } from './catalog.js';
import { convert, type Conversion } from './convert.js';
import { quoteValue } from './messages.js';
import { deltaCompatible, widerType } from './parquetTypes.js';
import type { ReadContext } from './readContext.js';
import { FILE_POSITION, type Rows } from './rows.js';
import type { Scan } from './scan.js';

/** Marks the error of a scan that stopped at an invalid value. */
export const INVALID_VALUE_MARKER = 'Landfall refuses a value';

export interface InvalidValue {
  column: TableColumn;
  file: number;
  line: string | null;
  text: string;
}

/** The type of a Parquet column that contains only nulls. */
const UNTYPED = '"NULL"';

/**
 * The scans of one load as one typed relation. Each counter is a DuckDB sequence that advances during the scan, so the
 * files are read only once.
 */
export class Relation {
  private readonly prefix = randomUUID();
  private readonly counters = new Set<string>();

  constructor(
    private readonly context: ReadContext,
    private readonly scans: readonly Scan[],
  ) {}

  async open(): Promise<Omit<Rows, 'fileColumns'>> {
    const columns = this.context.catalog.columns.map((column) => ({ name: column.name, type: this.typeOf(column) }));
    // This empty SELECT sets the column order, and the type of a column that no file has.
    const outline = [...columns, { name: FILE_POSITION, type: 'INTEGER' }].map(
      ({ name, type }) => `CAST(NULL AS ${type}) AS ${quoteName(name)}`,
    );
    const selects = [`SELECT ${outline.join()} WHERE false`, ...this.scans.map((scan) => this.select(scan))];
    for (const counter of this.counters) await this.context.duck.run(`CREATE SEQUENCE ${this.sequence(counter)}`);
    return { sql: `SELECT * FROM (${selects.join(' UNION ALL BY NAME ')})`, columns };
  }

  /** Call this after the scan. */
  async counts(): Promise<{ read: number; nullKeys: number; nullDates: [TableColumn, number][] }> {
    const sequences = await this.context.duck.all<{ name: string; value: string | null }>(
      'SELECT sequence_name AS name, last_value AS value FROM duckdb_sequences()',
    );
    const values = new Map(sequences.map(({ name, value }) => [name, Number(value)]));
    const counted = (counter: string) => values.get(this.prefix + counter) ?? 0;
    return {
      read: this.scans.reduce((sum, { rows = 0 }) => sum + rows, counted('read')),
      nullKeys: counted('nullKey'),
      nullDates: this.context.catalog.listed
        .map((column): [TableColumn, number] => [column, counted(`date${column.position}`)])
        .filter(([, amount]) => amount > 0),
    };
  }

  /** Whether an invalid value fails the load. An invalid key is never silently set to null. */
  isStrict({ type, isPrimaryKey }: TableColumn): boolean {
    return !isTemporal(type) || isPrimaryKey || this.context.settings.onNullDate === 'stop';
  }

  /** Scans again to find the first value in these columns that is invalid for its type. */
  async firstInvalidValue(columns: readonly TableColumn[]): Promise<InvalidValue | undefined> {
    const found: InvalidValue[] = [];
    for (const scan of this.scans) {
      const conversions = [...this.conversions(scan)].filter(([column, { text }]) => text && columns.includes(column));
      if (conversions.length === 0) continue;
      const cases = conversions.map(
        ([{ position }, { value, isEmpty, text = '' }]) =>
          `WHEN (${value}) IS NULL AND NOT ${isEmpty} THEN { position: ${position}, text: ${text} }`,
      );
      const [row] = await this.context.duck.all<Omit<InvalidValue, 'column'> & { position: number }>(
        `SELECT file, line, invalid.position, invalid.text FROM (
          SELECT ${scan.file} AS file, ${scan.line ?? 'NULL'} AS line, CASE ${cases.join(' ')} END AS invalid
          FROM ${scan.from} WHERE NOT (${this.lacksKey(scan) ?? 'false'})
        ) WHERE invalid IS NOT NULL ${scan.line ? 'ORDER BY file, line' : ''} LIMIT 1`,
      );
      const column = columns.find(({ position }) => position === row?.position);
      if (row && column) found.push({ ...row, column });
    }
    return found.sort((a, b) => a.file - b.file)[0];
  }

  private typeOf(column: TableColumn): string {
    if (column.type) return duckTypeOf(column.type);
    let chosen: { type: string; scan: Scan } | undefined;
    for (const scan of this.scans) {
      const own = scan.cells.get(column)?.type ?? UNTYPED;
      if (own === UNTYPED) continue;
      const type = widerType(chosen?.type ?? deltaCompatible(own), deltaCompatible(own));
      if (chosen && !type) {
        const where = ({ firstFile }: Scan) => (firstFile === undefined ? 'a text file' : quoteValue(firstFile));
        const conflict = `${chosen.type} in ${where(chosen.scan)} and ${own} in ${where(scan)}`;
        const hint = 'Give it a SourceDataType under Columns.';
        throw new LoadError(`The column ${quoteValue(column.name)} is ${conflict}. ${hint}`, scan.firstFile);
      }
      if (type && type !== chosen?.type) chosen = { type, scan };
    }
    return chosen?.type ?? 'VARCHAR';
  }

  private conversions({ cells }: Scan): Map<TableColumn, Conversion> {
    const typed = [...cells].filter(([, { type }]) => type !== UNTYPED);
    return new Map(typed.map(([column, cell]) => [column, convert(cell, column.type, this.context.settings)]));
  }

  private lacksKey({ cells }: Scan): string | undefined {
    const { settings, catalog } = this.context;
    const tests = catalog.listed
      .filter(({ isPrimaryKey }) => isPrimaryKey && settings.ignoreNullKey)
      .map((column) => {
        const cell = cells.get(column);
        return cell ? convert(cell, column.type, settings).isEmpty : 'true';
      });
    return tests.length > 0 ? tests.join(' OR ') : undefined;
  }

  private select(scan: Scan): string {
    const values = [...this.conversions(scan)].map(
      ([column, conversion]) => `${this.checked(column, conversion)} AS ${quoteName(column.name)}`,
    );
    const lacksKey = this.lacksKey(scan);
    // Use one CASE, because its branches run in order, and each only for the rows that reach it.
    const steps = [
      scan.isBlank && `WHEN ${scan.isBlank} THEN false`,
      scan.isRefused && `WHEN ${scan.isRefused} THEN error('${INVALID_VALUE_MARKER}')`,
      scan.rows === undefined && `WHEN ${this.count('read')} THEN false`,
      lacksKey && `WHEN ${lacksKey} THEN ${this.count('nullKey')}`,
    ].filter(Boolean);
    const filter = steps.length > 0 ? `WHERE CASE ${steps.join(' ')} ELSE true END` : '';
    return `SELECT ${[...values, `${scan.file} AS ${FILE_POSITION}`].join()} FROM ${scan.from} ${filter}`;
  }

  private checked(column: TableColumn, { value, isEmpty, text }: Conversion): string {
    const isStrict = this.isStrict(column);
    if (!text || (!isStrict && this.context.settings.onNullDate === 'silent')) return value;
    const refuse = `error('${INVALID_VALUE_MARKER}')`;
    const isRefused = isStrict ? 'true' : this.count(`date${column.position}`);
    return `coalesce(${value}, CASE WHEN ${isEmpty} THEN NULL WHEN ${isRefused} THEN ${refuse} END)`;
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
