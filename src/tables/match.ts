import { LoadError } from '../core/model/loads.js';
import type { WriteSettings } from '../core/model/tableSettings.js';
import { quoteCell } from '../core/util/cells.js';
import { listSome } from '../core/util/text.js';
import type { Field } from './delta/types.js';
import { quoteName, quoteText } from './duck.js';
import { findColumn, missingColumnError } from './layout.js';
import { likelyNewName } from './read/columnNames.js';
import type { Rows } from './read/rows.js';
import {
  parseMergeCondition,
  parseRowCondition,
  type MergeCondition,
  type Side,
  type Token,
} from './spec/mergeCondition.js';
import { columnKey } from './spec/readSettings.js';
import { feedColumns, keyNames } from './spec/writeSettings.js';

interface Key {
  /** The key's name in messages. */
  label: string;
  /** SQL for the key's value in a new row. */
  sql: string;
  nullSafe: boolean;
  /** Set if the key compares the same column on both sides, so that the table's statistics apply. */
  field?: Field;
}

/** Defines which table rows (`tgt`) a new row (`src`) replaces. The strings are SQL. */
export interface Match {
  on: string;
  /** Whether `tgt` would replace `src`, if that is not the same. */
  reversedOn?: string;
  keys: Key[];
  /** Whether a new row has a key. A row without a key replaces nothing. */
  hasKey: string;
  targetHasKey: string;
  /** The key of a row of `alias` as one value, which is null if it has none. `isTarget` is SQL for the row's side. */
  keyOf(alias: string, isTarget: string): string;
  /** The columns that each file must have. */
  requiredColumns: Field[];
  /** The table's columns that `on` refers to. */
  columns: string[];
  /** The column whose highest value wins. */
  sequence?: Field;
  /** Whether a new row deletes its key. */
  deletes?: string;
  /** The columns of those two, which each file must have too. */
  feedColumns: (Field & { setting: string })[];
}

const ALIASES = { source: 'src', target: 'tgt' };

function keyColumns(write: WriteSettings, given: readonly Field[], fields: readonly Field[]): readonly string[] {
  const candidates = keyNames(write);
  if (write.mode === 'snapshot') return candidates;
  const found = candidates.filter((name) => findColumn(given, name));
  if (found.length === 0) throw missingColumnError('The key', candidates.join(' or '), given);
  // The list may have keys of other tables, but a slip in one of this table's would merge different rows.
  const others = given
    .map(({ name }) => name)
    .filter((name) => !candidates.some((key) => columnKey(key) === columnKey(name)));
  for (const name of candidates.filter((each) => !findColumn(fields, each))) {
    const likely = likelyNewName(name, others, false);
    if (likely !== undefined)
      throw new LoadError(
        `UpsertKeyColumns names ${name}, and the rows have ${likely}. Correct that name, or remove it.`,
      );
  }
  const lacking = candidates.find((name) => !found.includes(name) && findColumn(fields, name));
  if (lacking === undefined) return found;
  throw new LoadError(
    `UpsertKeyColumns names ${lacking}, which the table has and the new rows lack, so different rows would be merged into one. ` +
      `Their columns are: ${listSome(given, ({ name }) => name)}.`,
  );
}

const onColumns = (names: readonly string[]): MergeCondition => ({
  keys: names.map((column) => ({
    source: [{ side: 'source', column }],
    target: [{ side: 'target', column }],
    nullSafe: true,
  })),
  filters: [],
});

/** `given` is the subset of the table's `fields` that the new rows have. */
export function matchOf(write: WriteSettings, given: readonly Field[], fields: readonly Field[]): Match {
  const text = write.mode === 'merge' ? write.mergeCondition : undefined;
  const condition = text === undefined ? onColumns(keyColumns(write, given, fields)) : parseMergeCondition(text);

  function fieldOf({ side, column }: { side: Side; column: string }): Field {
    const among = side === 'source' ? given : fields;
    const field = findColumn(among, column);
    if (!field) throw missingColumnError(text === undefined ? 'SnapshotKeyColumns' : 'MergeCondition', column, among);
    return field;
  }
  const fieldsIn = (tokens: Token[]) => tokens.flatMap((token) => ('side' in token ? [fieldOf(token)] : []));
  function tokenSql(token: Token, alias?: string): string {
    if ('side' in token) return `${alias ?? ALIASES[token.side]}.${quoteName(fieldOf(token).name)}`;
    return 'text' in token ? quoteText(token.text) : token.sql;
  }
  const sqlOf = (tokens: Token[], alias?: string) => `(${tokens.map((token) => tokenSql(token, alias)).join(' ')})`;

  const keys = condition.keys.map(({ source, target, nullSafe }): Key => {
    const [field] = fieldsIn(source);
    const isPlain = source.length === 1 && target.length === 1 && field === fieldsIn(target)[0];
    const label = fieldsIn(source)
      .map(({ name }) => name)
      .join('+');
    return { label, sql: sqlOf(source), nullSafe, field: isPlain ? field : undefined };
  });
  function hasKey(side: Side, alias?: string): string {
    const notNull = (some: MergeCondition['keys']) => some.map((key) => `${sqlOf(key[side], alias)} IS NOT NULL`);
    return write.mode === 'merge' && text === undefined
      ? `(${notNull(condition.keys).join(' OR ')})`
      : `(${['true', ...notNull(condition.keys.filter(({ nullSafe }) => !nullSafe))].join(' AND ')})`;
  }
  function on(aliases: Record<Side, string>): string {
    const sql = (tokens: Token[]) =>
      `(${tokens.map((token) => tokenSql(token, 'side' in token ? aliases[token.side] : undefined)).join(' ')})`;
    const equal = condition.keys.map(
      ({ source, target, nullSafe }) => `${sql(source)} ${nullSafe ? 'IS NOT DISTINCT FROM' : '='} ${sql(target)}`,
    );
    return [...equal, ...condition.filters.map(sql)].join(' AND ');
  }
  const ofFeed = feedColumns(write).map(({ name, setting }) => {
    const field = findColumn(given, name);
    if (!field) throw missingColumnError(setting, name, given);
    return { ...field, setting };
  });
  const isSymmetric = condition.filters.length === 0 && keys.every(({ field }) => field);
  return {
    on: on(ALIASES),
    reversedOn: isSymmetric ? undefined : on({ source: ALIASES.target, target: ALIASES.source }),
    sequence: ofFeed.find(({ setting }) => setting === 'SequenceBy'),
    deletes: write.deleteWhen && `coalesce(${sqlOf(parseRowCondition(write.deleteWhen))}::BOOLEAN, false)`,
    feedColumns: ofFeed,
    keys,
    hasKey: hasKey('source'),
    targetHasKey: hasKey('target'),
    keyOf(alias, isTarget) {
      const values = condition.keys.map(
        ({ source, target }, n) => `key${n}: if(${isTarget}, ${sqlOf(target, alias)}, ${sqlOf(source, alias)})`,
      );
      return `if(if(${isTarget}, ${hasKey('target', alias)}, ${hasKey('source', alias)}), {${values.join()}}, NULL)`;
    },
    requiredColumns: condition.keys.flatMap(({ source }) => fieldsIn(source)),
    columns: fieldsIn(
      [...condition.keys.flatMap(({ source, target }) => [source, target]), ...condition.filters].flat(),
    ).map(({ name }) => name),
  };
}

/** In a load of several files, a file without a key column would otherwise look like a file with null keys. */
export function requireKeys(match: Match, { shapes }: Rows, names: readonly string[]): void {
  const required = [...match.requiredColumns.map(({ name }) => ({ name, setting: 'key' })), ...match.feedColumns];
  for (const [position, { columns }] of shapes.entries()) {
    const missing = required.find(({ name }) => !columns.some((column) => columnKey(column) === columnKey(name)));
    const name = names[position];
    if (missing && columns.length > 0)
      throw new LoadError(`${name ?? 'A file'} lacks the ${missing.setting} column ${missing.name}.`, name);
  }
}

/** DuckDB validates a condition's types and syntax. This converts its error to a LoadError. */
export function conditionError(setting: string, error: unknown): unknown {
  const [, reason] = /^(?:Binder|Parser|Conversion|Catalog) Error: (.*)/.exec((error as Error).message) ?? [];
  if (reason === undefined) return error;
  const marked = reason.replace(/(?<=string )'(.*)'(?= to )/, (_, cell: string) => quoteCell(cell));
  return new LoadError(`${setting} cannot be applied: ${marked}`);
}
