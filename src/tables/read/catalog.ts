import type { LoadError } from '../../core/model/loads.js';
import type { FileShape } from '../../core/model/profile.js';
import { inWords } from '../../core/model/suggestion.js';
import type { ColumnSettings, ColumnType, ReadSettings } from '../../core/model/tableSettings.js';
import { isKnownHeader } from '../../core/policy/baseline.js';
import { listCells, quoteColumn } from '../../core/util/cells.js';
import { listSome, quoteValue } from '../../core/util/text.js';
import { typeName, withZones, type Field } from '../delta/types.js';
import {
  MAX_COLUMNS,
  activeColumns,
  cleanColumnName,
  columnKey,
  nameInTable,
  sourceNames,
} from '../spec/readSettings.js';
import { lettersOf, likelyNewName, withoutRepeats } from './columnNames.js';
import { fileError } from './messages.js';
import type { LocalFile, NumberedFile } from './rows.js';

export interface TableColumn extends Omit<ColumnSettings, 'source'> {
  position: number;
  /** In the table. */
  name: string;
  /** In files. The first is its `SourceColumn`. */
  sourceNames: readonly string[];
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

/** The columns of one load: those listed in `Columns`, or else all columns of its files, with the first spelling seen. */
export class Catalog {
  readonly columns: TableColumn[] = [];
  /** Those of `Columns` that are in the files. */
  readonly listed: readonly TableColumn[];
  /** Whether the columns that are not listed are left out. */
  readonly selects: boolean;
  private readonly shapes = new Map<number, FileShape>();
  private readonly tableTypes: ReadonlyMap<string, Field['type']>;
  /** By the keys of their names in files. */
  private readonly byKey = new Map<string, TableColumn>();
  private readonly inactive: ReadonlySet<string>;
  /** A cache, because every JSON and XML record looks up its field names again. */
  private readonly bySpelling = new Map<string, TableColumn | null>();
  /** The groups of `PathColumns`, by column key. */
  private readonly pathGroups: ReadonlyMap<string, string>;
  /** For each listed column that a file has lacked, the error for the last such file. */
  private readonly lacked = new Map<TableColumn, (missing: readonly TableColumn[]) => LoadError>();
  private readonly delivered = new Set<TableColumn>();

  /** With `hasHad`, which knows the names in earlier deliveries, a file may lack a listed column that is not a key. */
  constructor(
    settings: ReadSettings,
    fields: readonly Field[],
    private readonly hasHad?: (name: string) => boolean,
  ) {
    this.tableTypes = new Map(fields.map(({ name, type }) => [columnKey(name), type]));
    this.pathGroups = new Map(settings.pathColumns?.groups.map((group) => [columnKey(group), group]));
    this.inactive = new Set(
      settings.columns
        .filter(({ isInactive }) => isInactive)
        .flatMap(sourceNames)
        .map(columnKey),
    );
    this.listed = activeColumns(settings)
      .map((column) => this.add(nameInTable(column), sourceNames(column), column))
      .filter(({ pathGroup }) => pathGroup === undefined);
    this.selects = this.listed.length > 0 && !settings.keepsOtherColumns;
  }

  /** Returns the columns of the path. Call it after the files are read, so that those not listed come last. */
  addPathColumns(): TableColumn[] {
    return [...this.pathGroups].flatMap(([key, group]) => (this.inactive.has(key) ? [] : this.ensure(group)));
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
    return this.byKey.get(columnKey(name)) ?? this.add(cleanColumnName(name), [name], { isPrimaryKey: false });
  }

  /** Returns undefined for a name that is not loaded. A nested field is loaded only if it is listed. */
  find(name: string, file: LocalFile, line?: number, isNested = false): TableColumn | undefined {
    if (isNested) return this.byKey.get(columnKey(name));
    const known = this.bySpelling.get(name);
    if (known !== undefined) return known ?? undefined;
    if (this.pathGroups.has(columnKey(name)))
      throw fileError(
        file,
        line,
        `It has the column ${quoteValue(name)}, which PathColumns also gives. Rename the group in the pattern.`,
      );
    const isLeftOut = this.selects || this.inactive.has(columnKey(name));
    const column = this.byKey.get(columnKey(name)) ?? (isLeftOut ? undefined : this.addOther(name, file, line));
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

  /** Maps each name in a header to its column. */
  match(header: readonly string[], file: NumberedFile, line?: number): (TableColumn | undefined)[] {
    const names = withoutRepeats(header.map((name, position) => (columnKey(name) === '' ? `_c${position}` : name)));
    const columns = names.map((name) => this.find(name, file, line));
    const found = new Set<TableColumn>();
    for (const [at, column] of columns.entries())
      if (column && found.size === found.add(column).size) throw duplicateColumnError(names[at] ?? '', file, line);
    const missing = this.listed.filter((column) => !found.has(column));
    const errorFor = (some: readonly TableColumn[]) => this.missingColumnsError(some, names, file, line);
    const isHeaderless = missing.length === this.listed.length;
    if (missing.some(({ isPrimaryKey }) => isPrimaryKey || isHeaderless || !this.hasHad)) throw errorFor(missing);
    for (const column of missing) this.lacked.set(column, errorFor);
    this.note(file, found, names).lacks = missing.map(({ name, sourceNames }) => ({ name, sourceNames }));
    return columns;
  }

  /**
   * A listed field that no record has may be optional. It is an error if the field is a key, if the file spells it
   * differently, or if all listed fields are missing.
   */
  checkFields(found: ReadonlySet<TableColumn>, fields: ReadonlyMap<string, boolean>, file: NumberedFile): void {
    const names = [...fields.keys()];
    this.note(
      file,
      found,
      names.filter((name) => fields.get(name)),
    );
    const others = new Set(names.filter((name) => !this.isListed(name)).map(lettersOf));
    const absent = this.listed.filter((column) => !found.has(column));
    const missing = absent.filter(
      ({ sourceNames, isPrimaryKey }) =>
        absent.length === this.listed.length || isPrimaryKey || sourceNames.some((name) => others.has(lettersOf(name))),
    );
    if (missing.length > 0) throw this.missingColumnsError(missing, names, file);
  }

  /** Call it once all files are read. A name that no delivery has had is a mistake in `Columns`. */
  refuseUnknownColumns(): void {
    const isKnown = (column: TableColumn) =>
      this.delivered.has(column) ||
      column.tableType !== undefined ||
      column.sourceNames.some((name) => this.hasHad?.(name));
    const unknown = [...this.lacked].filter(([column]) => !isKnown(column));
    if (unknown[0]) throw unknown[0][1](unknown.map(([column]) => column));
  }

  private note(file: NumberedFile, found: ReadonlySet<TableColumn>, names: readonly string[]): FileShape {
    for (const column of found) this.delivered.add(column);
    const listedKeys = this.listed.flatMap(({ sourceNames }) => sourceNames.map(columnKey));
    const isUsed = (key: string) =>
      this.byKey.has(key) || this.inactive.has(key) || listedKeys.some((listed) => listed.startsWith(`${key}.`));
    return Object.assign(this.shapeOf(file), {
      columns: [...found].map(({ name }) => name),
      names: names.map(cleanColumnName),
      unlisted: names.filter((name) => this.selects && !isUsed(columnKey(name))).map(cleanColumnName),
    });
  }

  private isListed(name: string): boolean {
    const column = this.byKey.get(columnKey(name));
    return column !== undefined && this.listed.includes(column);
  }

  private addOther(name: string, file: LocalFile, line?: number): TableColumn {
    if (this.listed.some((column) => columnKey(column.name) === columnKey(name))) {
      const hint = 'List it under Columns, with a TargetColumn of its own or with IsActive: false.';
      throw fileError(
        file,
        line,
        `It has the column ${quoteValue(name)}, which is the TargetColumn of another. ${hint}`,
      );
    }
    return this.ensure(columnKey(name) ? name : '_');
  }

  private add(name: string, names: readonly string[], settings: Omit<ColumnSettings, 'source'>): TableColumn {
    const tableType = this.tableTypes.get(columnKey(name));
    const pathGroup = this.pathGroups.get(columnKey(names[0] ?? ''));
    const column = {
      ...settings,
      position: this.columns.length,
      name,
      sourceNames: names.map(cleanColumnName),
      tableType,
      pathGroup,
    };
    this.columns.push(column);
    for (const each of names) this.byKey.set(columnKey(each), column);
    return column;
  }

  /** Without a header, the names in the file are cells. One that is nearly a listed name shows little, though. */
  private missingColumnsError(
    missing: readonly TableColumn[],
    present: readonly string[],
    file: LocalFile,
    line?: number,
  ): LoadError {
    const others = present.filter((name) => !this.isListed(name));
    const isHeader = isKnownHeader(
      present.map(cleanColumnName),
      this.listed.flatMap(({ sourceNames }) => sourceNames),
    );
    const sourceOf = ({ sourceNames: [source = ''] }: TableColumn) => source;
    const names = listSome(
      missing,
      (column) => `${column.isPrimaryKey ? 'key ' : ''}column ${quoteValue(sourceOf(column))}`,
    );
    const source = missing.map(sourceOf)[0] ?? '';
    const fresh = others.filter((name) => !this.hasHad?.(cleanColumnName(name)));
    const likely = likelyNewName(source, fresh.length > 0 ? fresh : others, isHeader);
    const rename =
      likely === undefined
        ? []
        : [{ column: source, settings: { Aliases: [...(missing[0]?.sourceNames.slice(1) ?? []), likely] } }];
    const hint =
      likely !== undefined && rename[0]
        ? `It has ${quoteColumn(likely)}. If that is the same column, correct the SourceColumn, or set ${inWords(rename[0])}.`
        : isHeader || present.length === 0
          ? `If ${others.length > 0 ? 'it has another name, list that under its Aliases. If ' : ''}the supplier does not send it, remove it from Columns.`
          : `It has ${listCells(present)}. Its header may be missing.`;
    const error = fileError(file, line, `It has no ${names}, which Columns lists. ${hint}`);
    return error.with({ columns: present, suggestions: rename });
  }
}

export const duplicateColumnError = (name: string, file: LocalFile, line?: number): Error =>
  fileError(
    file,
    line,
    `The column ${quoteColumn(name)} appears twice (case and spaces are ignored, and Aliases count). Rename one, or list Columns without it.`,
  );
