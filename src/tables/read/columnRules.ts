import type { ColumnType } from '../../core/model/tableSettings.js';
import type { Cell } from './scan.js';
import type { Conversion, TextFormat } from './convert.js';
import { quoteText } from '../duck.js';
import { isNumeric, isTemporal } from '../spec/columnTypes.js';
import { DEFAULT_READ_SETTINGS } from '../spec/readSettings.js';
import type { TableColumn } from './catalog.js';
import { convert } from './convert.js';
import { textCell } from './scan.js';

type Converted = Conversion & { cell: Cell; type?: ColumnType; format: TextFormat };

/** One way in which a cell can make its row bad. `test` and `text` are SQL. */
export interface CellRule {
  column: TableColumn;
  reason: string;
  test: string;
  text: string;
}

/** SQL for a value of the configuration, in the column's type and zone. */
function literal(text: string, { type, format }: Converted): string {
  if (isNumeric(type)) return type === 'float' ? `${text}::FLOAT` : text;
  const plain = { ...DEFAULT_READ_SETTINGS, timeZone: format.timeZone, deliveredMs: format.deliveredMs };
  return isTemporal(type) || type === 'boolean'
    ? convert(textCell(quoteText(text)), type, plain).value
    : quoteText(text);
}

/** Those that `Columns` gives. `cell` is unset if the scan has no such column. `isDelivered` is SQL: the row's file has it. */
export function rulesOf(column: TableColumn, cell: Converted | undefined, isDelivered: string): CellRule[] {
  const { isRequired, min, max, allowedValues } = column;
  const text = cell ? `coalesce(${cell.cell.sql}::VARCHAR, '')` : "''";
  const rule = (reason: string, test: string) => [{ column, reason, test: `coalesce(${test}, false)`, text }];
  const isNull = cell ? `${cell.isEmpty}${cell.type === 'boolean' ? ` AND (${cell.value}) IS NULL` : ''}` : 'true';
  const ofNull = isRequired ? rule('is empty, and IsNullable is false', `${isDelivered} AND ${isNull}`) : [];
  if (!cell) return ofNull;
  const value = `(${cell.value})`;
  // A day as the last one includes all its times.
  const last = cell.type === 'timestamp' && max?.length === 'yyyy-MM-dd'.length ? `${max} 23:59:59.999999` : max;
  const isTyped = column.type !== undefined && column.type !== 'string' && column.type !== 'binary';
  const allowed = allowedValues?.map((each) => (isTyped ? literal(each, cell) : quoteText(each)));
  return [
    ...ofNull,
    ...(min === undefined ? [] : rule(`is below its Min, ${min}`, `${value} < ${literal(min, cell)}`)),
    ...(last === undefined ? [] : rule(`is above its Max, ${max ?? ''}`, `${value} > ${literal(last, cell)}`)),
    ...(allowed
      ? rule(
          'is not among its AllowedValues',
          `NOT ${cell.isEmpty} AND ${value}${isTyped ? '' : '::VARCHAR'} NOT IN (${allowed.join()})`,
        )
      : []),
  ];
}
