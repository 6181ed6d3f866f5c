import type iconv from 'iconv-lite';
import { createRequire } from 'node:module';
import type { BadRowLimit } from '../core/model/badRows.js';
import { FILE_TYPES, type ColumnSettings } from '../core/model/tableSettings.js';
import { compilePattern } from '../core/util/pattern.js';
import { MAX_DECIMAL_DIGITS, parseColumnType } from '../tables/spec/columnTypes.js';
import { ruleProblem } from '../tables/spec/columnRules.js';
import { compileDatePattern, DatePatternError } from '../tables/spec/datePattern.js';
import { parseJsonPath } from '../tables/spec/jsonPath.js';
import { columnKey, MAX_COLUMNS, nameInTable, OWN_COLUMN, sourceNames } from '../tables/spec/readSettings.js';
import { mapping } from './section.js';
import * as types from './valueTypes.js';
import { InvalidValueError, quote, type ValueType } from './valueTypes.js';

const DELIMITER_WORDS = new Map(
  Object.entries({ '\\t': '\t', tab: '\t', comma: ',', semicolon: ';', pipe: '|', space: ' ' }),
);

function symbols(name: string, parse: (value: string, text: string) => string): ValueType<string> {
  const type = types.scalar(name, (value, { text, bareSymbol }) => {
    if (!bareSymbol) return parse(value, text);
    throw new InvalidValueError(`YAML reads ${bareSymbol} without quotes as an empty value. Write '${bareSymbol}'.`);
  });
  return { ...type, takesSymbols: true };
}

export const delimiter = symbols('text', (value, text) => {
  const characters = DELIMITER_WORDS.get(value.toLowerCase()) ?? text;
  if (/^[^"\r\n‘’“”]{1,4}$/.test(characters) && !/^(['`]).+\1$/.test(characters)) return characters;
  throw new InvalidValueError(
    `${quote(text)} cannot separate cells. Write one to four characters in quotes, such as ';', or tab.`,
  );
});

export const escape = symbols('character', (value) => {
  if (value.length === 1) return value;
  throw new InvalidValueError(`${quote(value)} is not one character. Write '"' or '\\', in single quotes.`);
});

export const cellQuote = symbols('character or none', (value) => {
  if (value.length === 1) return value;
  if (/^(none|off|false)$/i.test(value)) return 'none';
  throw new InvalidValueError(`${quote(value)} is not one character. Write '"', or none.`);
});

export const texts: ValueType<string[]> = {
  ...types.listOf(
    types.scalar('text', (value, { quoted }) => {
      if (value !== '' || quoted) return value;
      throw new InvalidValueError("An entry is empty. Put a value that starts with # in quotes, as in '#N/A'.");
    }),
  ),
  takesSymbols: true,
};

export const decimal = types.scalar('point or comma', (value) => {
  if (value === '.' || value === ',') return value;
  throw new InvalidValueError(`${quote(value)} is not a decimal separator. Write '.' or ',', in quotes.`);
});

export const encoding = types.scalar('encoding', (value) => {
  if (/^utf[-_ ]?8([-_ ]?(sig|bom))?$/i.test(value)) return 'utf-8';
  // Files labelled Latin-1 use the Windows euro sign and quotes at the positions of Latin-1's control characters.
  if (/^(latin[-_]?1|iso[-_]?8859[-_]1)$/i.test(value)) return 'windows-1252';
  // Loaded lazily, so that only configurations that set this key pay the start-up cost.
  const known = createRequire(import.meta.url)('iconv-lite') as typeof iconv;
  const name = value.toLowerCase();
  if (known.encodingExists(value) && !/^(hex|base64|binary)$/.test(name)) return name;
  throw new InvalidValueError(
    `${quote(value)} is not a known encoding. Use a name such as utf-8, windows-1252 or utf-16.`,
  );
});

export const dateFormat = types.scalar('date pattern', (value) => {
  try {
    compileDatePattern(value);
    return value;
  } catch (error) {
    if (!(error instanceof DatePatternError)) throw error;
    throw new InvalidValueError(`${quote(value)} cannot be used: ${error.message}. An example is dd-MM-yyyy HH:mm:ss.`);
  }
});

export const jsonPath = types.scalar('path', (value) => {
  if (parseJsonPath(value)) return value;
  throw new InvalidValueError(`${quote(value)} is not a path of keys, [0] and [*]. Write it as $.data.rows.`);
});

/** A space at the end of a pattern is a part of it. */
export const sheet = types.scalar(
  'name, position or pattern',
  (value, { text }) => (value.startsWith('^') ? types.compiled(text, compilePattern).source : value),
  { type: ['string', 'number'] },
);

export const fileType = types.refined(types.oneOf(...FILE_TYPES, 'xlsm', 'excel'), (word) =>
  word === 'xlsm' || word === 'excel' ? 'xlsx' : word,
);

function repeatedName(names: readonly string[]): string | undefined {
  const keys = new Set<string>();
  return names.find((name) => keys.size === keys.add(columnKey(name)).size);
}

export const pathColumns = types.refined(types.pattern, (pattern) => {
  // With an empty alternative any pattern matches, and a match has all its groups. The line break ends a comment.
  const groups = Object.keys(compilePattern(`${pattern.source}\n|`).regex.exec('')?.groups ?? {});
  if (groups.length === 0)
    throw new InvalidValueError(
      `${quote(pattern.source)} has no named group. Name one for each column, as in '^(?P<year>\\d{4})/'.`,
    );
  const repeated = repeatedName(groups);
  if (repeated) throw new InvalidValueError(`Two groups are named ${quote(repeated)}. Case is ignored.`);
  const reserved = groups.find((group) => OWN_COLUMN.test(group));
  if (reserved) throw new InvalidValueError(`Landfall needs the name ${quote(reserved)} itself. Rename that group.`);
  return { ...pattern, groups };
});

export const badRowLimit = types.scalar('number or percentage', (value): BadRowLimit => {
  if (/^\d{1,12}$/.test(value)) return { rows: Number(value) };
  const percent = Number(/^(\d*\.?\d+|0,\d+|\d+,\d\d?) ?%$/.exec(value)?.[1]?.replace(',', '.'));
  if (percent <= 100) return { percent };
  throw new InvalidValueError(
    `${quote(value)} is not a limit. Write a number of rows, as 10, or a share of them, as 0.1%.`,
  );
});

const columnName = types.scalar('name', (value) => {
  if (columnKey(value) === '')
    throw new InvalidValueError(`${quote(value)} has no character that a column name may have.`);
  return value;
});

const targetName = types.refined(columnName, (name) => {
  if (OWN_COLUMN.test(columnKey(name))) throw new InvalidValueError(`Landfall needs the name ${quote(name)} itself.`);
  return name;
});

const columnType = types.scalar('type', (value) => {
  const type = parseColumnType(value);
  if (type) return type;
  throw new InvalidValueError(
    `${quote(value)} is not a type. Use string, int, bigint, double, boolean, date, timestamp, ` +
      `or "decimal(18,2)" with up to ${MAX_DECIMAL_DIGITS} digits, in quotes if it is between { and }.`,
  );
});

const describedColumn = mapping(
  {
    SourceColumn: { type: types.text, otherwise: 'required', meaning: "The column's name in the file, in any case." },
    Aliases: { type: types.listOf(columnName), meaning: "The column's other names in files." },
    TargetColumn: { type: targetName, otherwise: '`SourceColumn`', meaning: "The column's name in the table." },
    SourceDataType: {
      type: columnType,
      otherwise: "text, or a Parquet file's own type",
      meaning: 'Such as `int`, `decimal(18,2)` or `date`.',
    },
    IsPrimaryKey: { type: types.flag, default: 'false', meaning: 'Whether it is a part of the key.' },
    IsNullable: {
      type: types.flag,
      default: 'true',
      meaning: '`false` makes a row bad if this column is null or blank.',
    },
    Min: {
      type: types.text,
      meaning: 'A row is bad if its value is below this number, or before this date, such as `2020-01-31`.',
    },
    Max: { type: types.text, meaning: 'A row is bad if its value is above this number, or after this date.' },
    AllowedValues: {
      type: texts,
      meaning: 'A row is bad if its value is neither null nor one of these. Text must match exactly.',
    },
    IsActive: { type: types.flag, default: 'true', meaning: '`false` leaves the column out.' },
    Dateformat: { type: dateFormat, otherwise: "the object's", meaning: "This column's date pattern." },
    NullValues: { type: texts, otherwise: "the object's", meaning: 'The texts that are null in this column.' },
    TrueValues: { type: texts, otherwise: "the object's", meaning: 'More texts that are true in this column.' },
    FalseValues: { type: texts, otherwise: "the object's", meaning: 'More texts that are false in this column.' },
  },
  (values, _, { at }): ColumnSettings => {
    const { SourceColumn: source = '', SourceDataType: type, IsPrimaryKey: isPrimaryKey, IsActive: isActive } = values;
    if (columnKey(source) === '') {
      throw new InvalidValueError(`The entry ${at.path ?? `on line ${at.line}`} has no SourceColumn.`);
    }
    if (isPrimaryKey && !isActive)
      throw new InvalidValueError(`${quote(source)} is a part of the primary key, so it cannot have IsActive: false.`);
    const own = {
      aliases: values.Aliases,
      target: values.TargetColumn,
      isRequired: !values.IsNullable || undefined,
      min: values.Min,
      max: values.Max,
      allowedValues: values.AllowedValues,
      dateFormat: values.Dateformat,
      nullValues: values.NullValues,
      trueValues: values.TrueValues,
      falseValues: values.FalseValues,
    };
    const problem = ruleProblem({ type, ...own });
    if (problem) throw new InvalidValueError(`In ${quote(source)}, ${problem}`);
    return { source, type, isPrimaryKey, ...own, ...(!isActive && { isInactive: true }) };
  },
);

export const columns: ValueType<ColumnSettings[]> = {
  name: 'list of mappings or names',
  keys: describedColumn.keys,
  schema: { type: 'array', items: { properties: (describedColumn.schema as { properties: object }).properties } },
  parse(node, diagnostics) {
    if (node.kind !== 'list')
      throw new InvalidValueError('This takes a list. Start each entry with "- SourceColumn: NAME".');
    if (node.items.length > MAX_COLUMNS)
      throw new InvalidValueError(`A table can have at most ${MAX_COLUMNS} columns.`);
    const listed = node.items.flatMap((item) => {
      const fields = item.kind === 'map' ? item.fields : [{ key: 'SourceColumn', at: item.at, value: item }];
      return describedColumn.parse({ kind: 'map', at: item.at, fields }, diagnostics) ?? [];
    });
    const duplicate = repeatedName(
      listed.flatMap((each) => [...new Map(sourceNames(each).map((name) => [columnKey(name), name])).values()]),
    );
    if (duplicate) throw new InvalidValueError(`${quote(duplicate)} is listed twice. Case and spaces are ignored.`);
    const clash = repeatedName(listed.filter(({ isInactive }) => !isInactive).map(nameInTable));
    if (clash)
      throw new InvalidValueError(`Two columns would be named ${quote(clash)} in the table. Change a TargetColumn.`);
    if (listed.length > 0 && listed.every(({ isInactive }) => isInactive))
      throw new InvalidValueError('Every entry has IsActive: false. List the columns to load too.');
    return listed;
  },
};
