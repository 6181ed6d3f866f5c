import { DEFAULT_SCHEMA } from '../core/policy/tableFolder.js';
import { trimSlashes } from '../core/util/paths.js';
import { conditionProblem, parseRowCondition } from '../tables/spec/mergeCondition.js';
import { identityColumnProblem, isNoColumn, MODE_WORDS, targetNameProblem } from '../tables/spec/writeSettings.js';
import { mapping } from './section.js';
import type { Settings } from './valueTypes.js';
import * as types from './valueTypes.js';

const tableName = types.scalar('name', (value) => {
  const name = trimSlashes(value).replace(/^Tables\//i, '');
  const problem = targetNameProblem(name);
  if (problem) throw new types.InvalidValueError(`${types.quote(value)} cannot be a folder under Tables/: ${problem}.`);
  return name;
});

const tableSchema = types.scalar(
  'name or off',
  (value) => {
    if (/^(off|false|none)$/i.test(value)) return '';
    if (/^(on|true|yes)$/i.test(value))
      throw new types.InvalidValueError("This takes a schema's name, such as dbo, or off.");
    // Folders are case-sensitive, and schemas are not.
    if (value.toLowerCase() === DEFAULT_SCHEMA) return DEFAULT_SCHEMA;
    if (/^\w{1,128}$/.test(value)) return value;
    throw new types.InvalidValueError(
      `${types.quote(value)} is not a schema's name, which has only letters, digits and _.`,
    );
  },
  { type: ['string', 'boolean'] },
);

/** `off` is parsed as no name. */
const identityColumn = types.scalar(
  'name or off',
  (value) => {
    if (isNoColumn(value)) return '';
    const problem = identityColumnProblem(value);
    if (problem) throw new types.InvalidValueError(`${types.quote(value)} is refused: ${problem}.`);
    return value;
  },
  { type: ['string', 'boolean'] },
);

const rowCondition = types.scalar('SQL', (value) => {
  const problem = conditionProblem(value, parseRowCondition);
  if (problem) throw new types.InvalidValueError(problem);
  return value;
});

const historySettings = mapping(
  { DeleteFilterQuery: { type: types.text, meaning: 'Refused where a history could be kept. Use `Mode: snapshot`.' } },
  (values) => values,
);

export const loadMemory = types.number({ min: 1, max: 1_000_000, integer: true });

const names = types.listOf(types.text);

/** `a, b` means two columns, the same as `[a, b]`. */
const columnNames: types.ValueType<string[]> = {
  ...names,
  name: 'column, or a list',
  parse: (node, diagnostics) =>
    (node.kind === 'text' ? node.text.split(',') : names.parse(node, diagnostics))
      .map((name) => name.trim())
      .filter(Boolean),
};

export const TABLE_KEYS = {
  LoadTable: { type: types.flag, default: 'false', meaning: 'Load each pull into a Delta table in bronze.' },
  TableName: {
    type: tableName,
    otherwise: '`{ConnectionPrefix}_{object}`, in lower case',
    meaning: "The table's name. One such as `sales/orders` is its exact folder under `Tables/`.",
  },
  TableSchema: {
    type: tableSchema,
    otherwise: '`dbo`, if the lakehouse has schemas',
    meaning: 'The schema of a new table. An existing table stays where it is.',
  },
  ConnectionPrefix: { type: types.text, meaning: "The prefix of a table's default name." },
  Mode: {
    type: types.oneOf(...MODE_WORDS),
    otherwise: '`overwrite`, or `append` for an incremental object',
    meaning: "How a pull's rows are written to the table. `upsert` is the same as `merge`.",
  },
  PartitionBy: {
    type: columnNames,
    otherwise: 'the existing partition columns',
    meaning: "The table's partition columns.",
  },
  MergeCondition: {
    type: types.text,
    meaning: 'merge: which row a new one replaces, as in `src.id = tgt.id`. It overrides `UpsertKeyColumns`.',
  },
  UpsertKeyColumns: {
    type: columnNames,
    otherwise: 'the primary key',
    meaning: 'merge: the key columns. One that neither the files nor the table have is left out, and reported.',
  },
  SequenceBy: {
    type: types.text,
    otherwise: 'the later file wins',
    meaning: 'merge: the column of a [change feed](history.md#change-feeds) whose highest value wins for each key.',
  },
  DeleteWhen: {
    type: rowCondition,
    meaning: "merge: the condition for a row that deletes its key from the table, as in `op = 'D'`.",
  },
  KeepHistory: {
    type: types.flag,
    otherwise: 'no history, and a report if there is a history table',
    meaning: "Keep every state of the table's rows in a [history table](history.md#history-tables). It needs a key.",
  },
  HistorySettings: { type: historySettings, meaning: "EasyFabric's options for the history table." },
  BronzeKeyViolationAction: {
    type: types.text,
    otherwise: 'a repeated key stops the delivery',
    meaning: '`keepone` keeps only the last of the rows of one delivery that have the same key.',
  },
  IdentityColumn: {
    type: identityColumn,
    meaning:
      "A column that [numbers the rows](tables.md#identity-column), such as `'{tablename}ID'`. A merge keeps the numbers.",
  },
  OnSameName: {
    type: types.oneOf('append', 'replace'),
    otherwise: '`append` for one fixed name, and `replace` with a filter',
    meaning: 'Whether an incremental file with a known name is a new delivery, or a correction of the earlier file.',
  },
  DecryptionKeySecret: {
    type: types.listOf(types.secretName),
    meaning: 'The secret that holds the private key for [PGP files](formats.md#encrypted-files), or a list of them.',
  },
  VacuumDays: {
    type: types.number({ min: 0, max: 36_500, off: true }),
    default: 'off',
    meaning: "Delete the table's replaced data files after this many days. That limits time travel.",
  },
  LoadMemoryMB: { type: loadMemory, otherwise: "the main file's", meaning: "The memory limit of this object's loads." },
  SnapshotKeyColumns: {
    type: columnNames,
    meaning: 'snapshot: a pull replaces the rows that have the same values in these columns as one of the new rows.',
  },
} satisfies Settings;
