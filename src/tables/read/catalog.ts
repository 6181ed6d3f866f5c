import type { FileShape } from '../../core/model/profile.js';
import type { ColumnSettings, ColumnType, ReadSettings } from '../../core/model/tableSettings.js';
import { listSome, quoteValue } from '../../core/util/text.js';
import { typeName, withZones, type Field } from '../delta/types.js';
import { MAX_COLUMNS, activeColumns, cleanColumnName, columnKey } from '../spec/readSettings.js';
import { fileError, withColumns } from './messages.js';
import type { LocalFile, NumberedFile } from './rows.js';

export interface TableColumn extends Pick<
  ColumnSettings,
  'type' | 'isPrimaryKey' | 'dateFormat' | 'nullValues' | 'trueValues' | 'falseValues'
> {
  position: number;
  name: string;
  /** The type that the table has for it. Text is converted to that, unless `type` is set. */
  tableType?: Field['type'];
  /** The group of `PathColumns` that has its values. */
  pathGroup?: string;
}

/** The type to convert text to. Undefined for a nested type, and for a new column with no listed type. */
export const textTypeOf = ({ type, tableType }: TableColumn): ColumnType | undefined =>
  type ?? (typeof tableType === 'string' ? (typeName(withZones(tableType)).replace(' ', '') as ColumnType) : undefined);

const RESERVED = '_landfall_';
const MAX_REMEMBERED_NAMES = 10 * MAX_COLUMNS;

const lettersOf = (name: string) => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');

/** A repeated name becomes `x_1`, `x_2` and so on, without taking a name that the header has itself. */
function withoutRepeats(names: readonly string[]): string[] {
  const taken = new Set(names.map(columnKey));
  const lastNumbers = new Map<string, number>();
  return names.map((name) => {
    let number = (lastNumbers.get(columnKey(name)) ?? -1) + 1;
    const numbered = () => (number === 0 ? name : `${cleanColumnName(name)}_${number}`);
    while (number > 0 && taken.has(columnKey(numbered()))) number++;
    lastNumbers.set(columnKey(name), number);
    taken.add(columnKey(numbered()));
    return numbered();
  });
}

/**
 * The columns of one load: those listed in `Columns`, or else all columns of its files, with the first spelling seen.
 */
export class Catalog {
  readonly columns: TableColumn[] = [];
  /** Those that the files must have. */
  readonly listed: readonly TableColumn[];
  private readonly shapes = new Map<number, FileShape>();
  private readonly tableTypes: ReadonlyMap<string, Field['type']>;
  private readonly byKey = new Map<string, TableColumn>();
  /** A cache, because every JSON and XML record looks up its field names again. */
  private readonly bySpelling = new Map<string, TableColumn | null>();
  /** The groups of `PathColumns`, by column key. */
  private readonly pathGroups: ReadonlyMap<string, string>;

  constructor(
    private readonly settings: ReadSettings,
    fields: readonly Field[],
  ) {
    this.tableTypes = new Map(fields.map(({ name, type }) => [columnKey(name), type]));
    this.pathGroups = new Map(settings.pathColumns?.groups.map((group) => [columnKey(group), group]));
    this.listed = activeColumns(settings)
      .map(({ source, ...rest }) => this.add(source, rest))
      .filter(({ pathGroup }) => pathGroup === undefined);
  }

  /** Returns the columns of the path. Call it after the files are read, so that those not listed come last. */
  addPathColumns(): TableColumn[] {
    const inactive = this.settings.columns.flatMap(({ source, isInactive }) => (isInactive ? columnKey(source) : []));
    return [...this.pathGroups].flatMap(([key, group]) => (inactive.includes(key) ? [] : this.ensure(group)));
  }

  /** Whether the table has a column of this name. */
  isInTable(name: string): boolean {
    return this.tableTypes.has(columnKey(name));
  }

  /** The readers fill this in. */
  shapeOf({ position }: Pick<NumberedFile, 'position'>): FileShape {
    const shape = this.shapes.get(position) ?? { columns: [] };
    this.shapes.set(position, shape);
    return shape;
  }

  /** Returns the column with this name, and adds it if it is not listed. */
  ensure(name: string): TableColumn {
    return this.byKey.get(columnKey(name)) ?? this.add(name, { isPrimaryKey: false });
  }

  /** Returns undefined for a name that `Columns` does not list. */
  find(name: string, file: LocalFile, line?: number): TableColumn | undefined {
    const known = this.bySpelling.get(name);
    if (known !== undefined) return known ?? undefined;
    if (this.pathGroups.has(columnKey(name)))
      throw fileError(
        file,
        line,
        `It has the column ${quoteValue(name)}, which PathColumns also gives. Rename the group in the pattern.`,
      );
    const column = this.listed.length > 0 ? this.byKey.get(columnKey(name)) : this.ensure(columnKey(name) ? name : '_');
    if (column?.name.toLowerCase().startsWith(RESERVED))
      throw fileError(
        file,
        line,
        `The column ${quoteValue(name)} cannot be loaded: the prefix ${RESERVED} is reserved for Landfall.`,
      );
    if (this.columns.length > MAX_COLUMNS)
      throw fileError(file, line, `A table can have at most ${MAX_COLUMNS} columns. List the Columns that you need.`);
    if (this.bySpelling.size < MAX_REMEMBERED_NAMES) this.bySpelling.set(name, column ?? null);
    return column;
  }

  /** Maps each name in a header to its column. The header must have all listed columns. */
  match(header: readonly string[], file: NumberedFile, line?: number): (TableColumn | undefined)[] {
    const names = withoutRepeats(header.map((name, position) => (columnKey(name) === '' ? `_c${position}` : name)));
    const columns = names.map((name) => this.find(name, file, line));
    const found = new Set(columns.filter((column) => column !== undefined));
    const missing = this.listed.filter((column) => !found.has(column));
    if (missing.length > 0) throw missingColumnsError(missing, names, file, line);
    this.shapeOf(file).columns = [...found].map(({ name }) => name);
    return columns;
  }

  /**
   * A listed field that no record has may be optional. It is an error if the field is a key, if the file spells it
   * differently, or if all listed fields are missing.
   */
  checkFields(found: ReadonlySet<TableColumn>, unlisted: readonly string[], file: NumberedFile): void {
    this.shapeOf(file).columns = [...found].map(({ name }) => name);
    const others = new Set(unlisted.map(lettersOf));
    const absent = this.listed.filter((column) => !found.has(column));
    const missing = absent.filter(
      ({ name, isPrimaryKey }) => found.size === 0 || isPrimaryKey || others.has(lettersOf(name)),
    );
    if (missing.length > 0)
      throw missingColumnsError(missing, [...unlisted, ...[...found].map(({ name }) => name)], file);
  }

  private add(name: string, rest: Omit<TableColumn, 'position' | 'name'>): TableColumn {
    const tableType = this.tableTypes.get(columnKey(name));
    const pathGroup = this.pathGroups.get(columnKey(name));
    const column = { position: this.columns.length, name: cleanColumnName(name), tableType, pathGroup, ...rest };
    this.columns.push(column);
    this.byKey.set(columnKey(name), column);
    return column;
  }
}

export const duplicateColumnError = (name: string, file: LocalFile, line?: number): Error =>
  fileError(
    file,
    line,
    `The column ${quoteValue(name)} appears twice (case and spaces are ignored). Rename one, or list Columns without it.`,
  );

function missingColumnsError(
  missing: readonly TableColumn[],
  present: readonly string[],
  file: LocalFile,
  line?: number,
): Error {
  const names = listSome(
    missing,
    ({ name, isPrimaryKey }) => `${isPrimaryKey ? 'key ' : ''}column ${quoteValue(name)}`,
  );
  const cause = `It has no ${names}, which Columns lists. It has ${listSome(present, quoteValue) || 'none'}.`;
  return withColumns(fileError(file, line, cause), present);
}
