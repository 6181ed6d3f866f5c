import { MAX_SKIPPED_ROWS } from '../tables/spec/readSettings.js';
import {
  badRowLimit,
  cellQuote,
  columns,
  dateFormat,
  decimal,
  delimiter,
  encoding,
  escape,
  fileType,
  jsonPath,
  pathColumns,
  sheet,
  texts,
} from './readTypes.js';
import type { Settings, ValueType } from './valueTypes.js';
import * as types from './valueTypes.js';
import { tryParse } from './written.js';

const rowsToSkip = types.number({ min: 0, max: MAX_SKIPPED_ROWS, integer: true });

export const READ_KEYS = {
  FileType: {
    type: fileType,
    otherwise: "by the file's extension",
    meaning:
      'How a file, or a member of a zip file, is read into its table. Gzip, zip and workbooks are known by their first bytes.',
  },
  Encoding: {
    type: encoding,
    default: 'utf-8',
    meaning:
      'The encoding of CSV, JSON and XML, such as `windows-1252`. A byte order mark overrides it, and if it is not set, so does an XML declaration.',
  },
  Delimiter: {
    type: delimiter,
    default: ',',
    meaning:
      'CSV: the separator between cells. `tab` is a tab. If it is not set, the extension or the header can name another.',
  },
  Header: { type: types.flag, default: 'true', meaning: 'CSV and Excel: whether a row names the columns.' },
  HeaderRows: {
    type: types.number({ min: 1, max: 5, integer: true }),
    default: '1',
    meaning: 'CSV and Excel: the number of rows of the header. The names above a column are joined.',
  },
  AllowShortRows: {
    type: types.flag,
    default: 'false',
    meaning: 'CSV: whether a row may lack its last cells, which are then null.',
  },
  Multiline: {
    type: types.flag,
    default: 'true',
    meaning:
      'CSV: whether a quoted cell may contain a line break. If it is not set, a cell whose lines look like rows is refused.',
  },
  Quote: { type: cellQuote, default: '"', meaning: 'CSV: the character around a quoted cell.' },
  Escape: { type: escape, default: '"', meaning: 'CSV: the character that escapes a quote in a quoted cell.' },
  SkipRows: { type: types.pattern, meaning: 'CSV and Excel: leave out each line or row in which this is found.' },
  SkipFirstRows: {
    type: rowsToSkip,
    meaning:
      'CSV and Excel: the number of rows before the data, apart from the header. `0` says that the first row is data.',
  },
  SkipLastRows: {
    type: rowsToSkip,
    meaning: 'CSV and Excel: the number of rows after the data. `0` says that the last row is data.',
  },
  NullValues: { type: texts, meaning: "Texts that are null, such as `[NA, '#N/A']`." },
  TrueValues: { type: texts, meaning: 'More texts that are true in a boolean column, such as `[X]`.' },
  FalseValues: { type: texts, meaning: "More texts that are false in a boolean column. `['']` is an empty cell." },
  Decimal: {
    type: decimal,
    otherwise: 'a point, and `1,234` is refused',
    meaning: 'The decimal separator of numbers that are written as text.',
  },
  Dateformat: {
    type: dateFormat,
    default: 'yyyy-MM-dd',
    meaning:
      'The Spark date pattern of `date` and `timestamp` columns, or `epoch_seconds` or `epoch_millis`. If it has no time, a value may still end in one.',
  },
  TimestampZone: {
    type: types.timeZone,
    otherwise: '`TimeZone`',
    meaning: 'The zone of a timestamp that has none. It also decides the day of a timestamp that is read as a date.',
  },
  SilverDateConversionViolationAction: {
    type: types.oneOf('continue', 'stop', 'silent'),
    default: 'continue',
    meaning:
      'Whether a date that does not match `Dateformat` is reported, fails the load, or silently becomes null. Setting it switches the `Dates` check off.',
  },
  JsonPath: { type: jsonPath, otherwise: 'the top level', meaning: 'JSON: where the records are, as `$.rows`.' },
  JsonCorruptRecordsMode: {
    type: types.oneOf('FAILFAST', 'DROPMALFORMED', 'PERMISSIVE'),
    default: 'FAILFAST',
    meaning: 'JSON: whether a corrupt record fails the load, is dropped, or is kept in `_corrupt_record`.',
  },
  RowTag: {
    type: types.text,
    otherwise: 'the element that repeats',
    meaning: 'XML: the name of the element that is one row.',
  },
  Sheet: {
    type: sheet,
    otherwise: 'the first visible sheet',
    meaning: 'Excel: the sheet to load. All sheets that match a pattern are loaded as one table.',
  },
  MemberFilter: {
    type: types.pattern,
    otherwise: 'all data files',
    meaning: "Zip: load the members in whose base name this is found. A pattern with a `/` sees the member's path.",
  },
  PathColumns: {
    type: pathColumns,
    meaning: "A pattern that is searched for in a file's path below `SourceFolder`. Each named group becomes a column.",
  },
  Columns: {
    type: columns,
    otherwise: 'all columns of the files',
    meaning: "Selects the table's columns and sets their types.",
  },
  OtherColumns: {
    type: types.oneOf('drop', 'keep'),
    default: 'drop',
    meaning: 'Whether the columns that `Columns` does not list are left out, or loaded as text.',
  },
  MaxBadRows: {
    type: badRowLimit,
    otherwise: 'none',
    meaning: 'A delivery with up to this many bad rows, such as `10` or `0.1%`, is loaded without them.',
  },
  IgnoreNullKey: {
    type: types.flag,
    default: 'true',
    meaning: 'Drop a row in which a part of the primary key is empty.',
  },
} satisfies Settings;

/** An invalid value becomes undefined and falls back to the default, like a value that was reported as an error. */
const lenient = (type: ValueType<unknown>): ValueType<unknown> => ({
  ...type,
  schema: { anyOf: [type.schema, {}] },
  parse: (node) => tryParse(type, node),
});

/** EasyFabric files have these keys for its own loader, so they are validated only if the object loads a table. */
export const LENIENT_READ_KEYS = Object.fromEntries(
  Object.entries(READ_KEYS).map(([key, setting]) => [key, { ...setting, type: lenient(setting.type) }]),
) as typeof READ_KEYS;
