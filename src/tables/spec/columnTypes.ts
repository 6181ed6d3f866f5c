import type { ColumnType } from '../../core/model/tableSettings.js';

/** If a name means different types in Spark and SQL Server, as `float` and `tinyint` do, the wider type is used. */
const NAMES: [ColumnType, string][] = [
  ['string', 'string str text ntext varchar nvarchar char nchar uniqueidentifier uuid guid time'],
  ['boolean', 'boolean bool bit'],
  ['byte', 'byte'],
  ['short', 'short smallint tinyint int16'],
  ['integer', 'integer int int32'],
  ['long', 'long bigint int64'],
  ['float', 'real float32'],
  ['double', 'double float float64'],
  ['decimal(38,18)', 'decimal numeric number'],
  ['decimal(19,4)', 'money smallmoney'],
  ['date', 'date'],
  ['timestamp', 'timestamp datetime datetime2 smalldatetime datetimeoffset'],
  ['binary', 'binary varbinary'],
];

export const MAX_DECIMAL_DIGITS = 38;

/** Parses a `SourceDataType`. A length, as in `varchar(50)`, is ignored. */
export function parseColumnType(written: string): ColumnType | undefined {
  const text = written.toLowerCase().replace(/\s/g, '');
  const [, name = '', size, places = '0'] = /^([a-z\d]+?)(?:type)?(?:\((\d+|max|)(?:,(\d+))?\))?$/.exec(text) ?? [];
  const type = NAMES.find(([, names]) => names.split(' ').includes(name))?.[0];
  if (!type?.startsWith('decimal') || !size) return type;
  const [digits, scale] = [Number(size), Number(places)];
  return digits >= 1 && digits <= MAX_DECIMAL_DIGITS && scale <= digits ? `decimal(${digits},${scale})` : undefined;
}

export const isNumeric = (type: ColumnType | undefined): boolean =>
  /^(byte|short|integer|long|float|double|decimal)/.test(type ?? '');

export const isTemporal = (type: ColumnType | undefined): type is 'date' | 'timestamp' =>
  type === 'date' || type === 'timestamp';
