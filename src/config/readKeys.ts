import { FILE_TYPES } from '../core/model/tableSettings.js';
import { columns, dateFormat, decimal, delimiter, encoding, escape, jsonPath } from './readTypes.js';
import * as types from './valueTypes.js';
import type { Settings, ValueType } from './valueTypes.js';
import { tryParse } from './written.js';

/**
 * EasyFabric files have these keys for EasyFabric's own loader, so they are validated only if the object loads a table.
 */
function validatedLater<T>(type: ValueType<T>): ValueType<T> & { strict: ValueType<T> } {
  return {
    ...type,
    strict: type,
    schema: { anyOf: [type.schema, {}] },
    // An invalid value becomes undefined and falls back to the default, like a value that was reported as an error.
    parse: (node) => tryParse(type, node) as T,
  };
}

export const isValidatedLater = (type: ValueType<unknown>): boolean => 'strict' in type;

export const READ_KEYS = {
  FileType: {
    type: validatedLater(types.oneOf(...FILE_TYPES)),
    otherwise: "by the file's extension",
    meaning: 'How a file is read into its table.',
  },
  Encoding: {
    type: validatedLater(encoding),
    default: 'utf-8',
    meaning: 'The encoding of CSV, JSON and XML, such as `windows-1252` or `utf-16`.',
  },
  Delimiter: {
    type: validatedLater(delimiter),
    default: ',',
    meaning: 'CSV: the separator between cells. `tab` is a tab.',
  },
  Header: { type: validatedLater(types.flag), default: 'true', meaning: 'CSV: whether a row names the columns.' },
  Multiline: {
    type: validatedLater(types.flag),
    default: 'true',
    meaning: 'CSV: whether a quoted cell may contain a line break.',
  },
  Escape: {
    type: validatedLater(escape),
    default: '"',
    meaning: 'CSV: the character that escapes a quote in a quoted cell.',
  },
  Decimal: {
    type: validatedLater(decimal),
    otherwise: 'a point, and `1,234` is refused',
    meaning: 'The decimal separator of numbers that are written as text.',
  },
  Dateformat: {
    type: validatedLater(dateFormat),
    default: 'yyyy-MM-dd',
    meaning:
      'The Spark date pattern of `date` and `timestamp` columns. If it has no time, a value may still end in one.',
  },
  SilverDateConversionViolationAction: {
    type: validatedLater(types.oneOf('continue', 'stop', 'silent')),
    default: 'continue',
    meaning: 'Whether a date that does not match `Dateformat` is reported, fails the load, or silently becomes null.',
  },
  JsonPath: {
    type: validatedLater(jsonPath),
    otherwise: 'the top level',
    meaning: 'JSON: where the records are, as `$.rows`.',
  },
  JsonCorruptRecordsMode: {
    type: validatedLater(types.oneOf('FAILFAST', 'DROPMALFORMED', 'PERMISSIVE')),
    default: 'FAILFAST',
    meaning: 'JSON: whether a corrupt record fails the load, is dropped, or is kept in `_corrupt_record`.',
  },
  RowTag: {
    type: validatedLater(types.text),
    otherwise: 'the element that repeats',
    meaning: 'XML: the name of the element that is one row.',
  },
  Columns: {
    type: validatedLater(columns),
    otherwise: 'all columns of the files',
    meaning: "Selects the table's columns and sets their types.",
  },
  IgnoreNullKey: {
    type: validatedLater(types.flag),
    default: 'true',
    meaning: 'Drop a row in which a part of the primary key is empty.',
  },
} satisfies Settings;
