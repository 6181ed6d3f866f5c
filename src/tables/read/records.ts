import { quoteValue } from '../../core/util/text.js';
import { isNumeric } from '../spec/columnTypes.js';
import { MAX_COLUMNS, columnKey } from '../spec/readSettings.js';
import { duplicateColumnError, textTypeOf, type Catalog, type TableColumn } from './catalog.js';
import { fileError } from './messages.js';
import type { ReadContext } from './readContext.js';
import type { NumberedFile } from './rows.js';
import type { RowSink } from './stage.js';

/** A JSON number, `true` or `false`, as it was written. */
export class Literal {
  constructor(readonly text: string) {}
}

/** A list of pairs, so that the order is kept and a duplicate name can be detected. */
export class Fields {
  constructor(readonly pairs: [string, Value][] = []) {}
}

export type Value = string | null | Literal | Fields | Value[];

export function toJson(value: Value): string {
  if (value instanceof Literal) return value.text;
  if (value instanceof Fields)
    return `{${value.pairs.map(([name, inner]) => `${JSON.stringify(name)}:${toJson(inner)}`).join()}}`;
  return Array.isArray(value) ? `[${value.map(toJson).join()}]` : JSON.stringify(value);
}

/**
 * A number of JSON or Excel has a decimal point, but its cell will be parsed using Decimal. If Decimal is unset, a fourth
 * decimal place stops the point from being mistaken for a thousands separator.
 */
export const numberAsText = (number: string, decimal: string | undefined): string =>
  decimal ? number.replace('.', decimal) : number.at(-4) === '.' && /\d{3}$/.test(number) ? `${number}0` : number;

/** Whether a listed name, such as `customer.name`, may refer to a nested field. */
export const listsNestedFields = ({ listed }: Catalog): boolean =>
  listed.some(({ sourceNames }) => sourceNames.some((name) => name.includes('.')));

/** Converts the records of one JSON or XML file to rows. A nested value is stored as JSON text. */
export class RecordWriter {
  records = 0;
  /** The number of records that have each column. */
  private readonly found = new Map<TableColumn, number>();
  hasValue = false;
  /** The names of the fields, and whether each is loaded or at the top level. */
  private readonly names = new Map<string, boolean>();
  private readonly descends: boolean;

  constructor(
    private readonly context: ReadContext,
    private readonly file: NumberedFile,
    private readonly sink: RowSink = context.stage,
  ) {
    this.descends = listsNestedFields(context.catalog);
  }

  write(record: Fields, line: number): void {
    const row: (string | null)[] = [];
    this.fill(row, record, '', line);
    // A short record becomes a long row if other records have many fields.
    this.context.expansions[this.file.position]?.add((row.length - record.pairs.length) * 'null,'.length);
    this.sink.add(this.file, line, row, () => toJson(record));
    this.records++;
  }

  /** Counts records that went to the sink unparsed. Each has these fields, and at most others that some record lacked. */
  count(records: number, names: readonly string[]): void {
    this.records += records;
    for (const column of names.flatMap((name) => this.context.catalog.find(name, this.file) ?? []))
      this.found.set(column, (this.found.get(column) ?? 0) + records);
  }

  finish(): void {
    const { catalog } = this.context;
    if (this.records === 0) return;
    catalog.checkFields(new Set(this.found.keys()), this.names, this.file);
    const shape = catalog.shapeOf(this.file);
    shape.inEveryRecord = [...this.found].flatMap(([{ name }, records]) => (records === this.records ? name : []));
    shape.isAllNull = !this.hasValue;
    for (const column of this.found.keys()) this.sink.include(column);
  }

  private fill(row: (string | null)[], { pairs }: Fields, prefix: string, line: number): void {
    for (const [key, value] of pairs) {
      const name = prefix + key;
      const column = this.context.catalog.find(name, this.file, line, prefix !== '');
      if (this.names.size < 2 * MAX_COLUMNS) this.names.set(name, prefix === '' || column !== undefined);
      if (column) {
        if (row[column.position] !== undefined) throw duplicateColumnError(name, this.file, line);
        row[column.position] = this.cellOf(value, column);
        this.found.set(column, (this.found.get(column) ?? 0) + 1);
        this.hasValue ||= value !== null;
      }
      if (this.descends && value instanceof Fields) this.fill(row, value, `${name}.`, line);
      else if (this.descends && Array.isArray(value) && value.length > 0) this.refusePathIntoList(name, line);
    }
  }

  /** Especially in XML, a single element in most rows can be a list in some. The list's values would be lost. */
  private refusePathIntoList(list: string, line: number): void {
    const start = `${columnKey(list)}.`;
    const column = this.context.catalog.listed.find(({ sourceNames }) =>
      sourceNames.some((name) => columnKey(name).startsWith(start)),
    );
    if (!column) return;
    const hint = `List ${quoteValue(list)} itself to load it as JSON text, or make its items the rows.`;
    throw fileError(
      this.file,
      line,
      `${quoteValue(list)} is a list, so ${quoteValue(column.name)} is not a single value. ${hint}`,
    );
  }

  private cellOf(value: Value, column: TableColumn): string | null {
    if (value === null || typeof value === 'string') return value;
    const type = textTypeOf(column);
    // Python writes NaN for a missing value of any type.
    if (value instanceof Literal && value.text === 'NaN' && type !== 'double' && type !== 'float') return null;
    if (!(value instanceof Literal && isNumeric(type))) return toJson(value);
    return numberAsText(value.text, this.context.settings.decimal);
  }
}
