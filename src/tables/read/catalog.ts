import type { ColumnType, ReadSettings } from '../../core/model/tableSettings.js';
import { listSome } from '../../core/util/text.js';
import { cleanColumnName, columnKey, MAX_COLUMNS } from '../spec/readSettings.js';
import { fileWarning, fileError, quoteValue } from './messages.js';
import type { LocalFile, NumberedFile } from './rows.js';

export interface TableColumn {
  position: number;
  name: string;
  type?: ColumnType;
  isPrimaryKey: boolean;
}

const RESERVED = '_landfall_';
const MAX_REMEMBERED_NAMES = 10 * MAX_COLUMNS;

const lettersOf = (name: string) => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');

/**
 * The columns of one load: those listed in `Columns`, or else all columns of its files, with the first spelling seen.
 */
export class Catalog {
  readonly columns: TableColumn[] = [];
  readonly listed: readonly TableColumn[];
  /** The columns that each file has, keyed by the file's position. */
  readonly ofFile = new Map<number, ReadonlySet<TableColumn>>();
  private readonly byKey = new Map<string, TableColumn>();
  /** A cache, because every JSON and XML record looks up its field names again. */
  private readonly bySpelling = new Map<string, TableColumn | null>();

  constructor({ columns }: ReadSettings) {
    this.listed = columns.map(({ source, type, isPrimaryKey }) => this.add(source, { type, isPrimaryKey }));
  }

  /** Returns the column with this name, and adds it if it is not listed. */
  ensure(name: string): TableColumn {
    return this.byKey.get(columnKey(name)) ?? this.add(name, { isPrimaryKey: false });
  }

  /** Returns undefined for a name that `Columns` does not list. */
  find(name: string, file: LocalFile, line?: number): TableColumn | undefined {
    const known = this.bySpelling.get(name);
    if (known !== undefined) return known ?? undefined;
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
    const names = header.map((name, position) => (columnKey(name) === '' ? `_c${position}` : name));
    const found = new Set<TableColumn>();
    const columns = names.map((name) => {
      const column = this.find(name, file, line);
      if (column && found.size === found.add(column).size) throw duplicateColumnError(name, file, line);
      return column;
    });
    const missing = this.listed.filter((column) => !found.has(column));
    if (missing.length > 0) throw missingColumnsError(missing, names, file, line);
    this.ofFile.set(file.position, found);
    return columns;
  }

  /**
   * A listed field that no record has may be optional, so it only gives a warning. It is an error if the field is a
   * key, if the file spells it differently, or if all listed fields are missing.
   */
  checkFields(found: ReadonlySet<TableColumn>, unlisted: readonly string[], file: NumberedFile): string | undefined {
    this.ofFile.set(file.position, found);
    const others = new Set(unlisted.map(lettersOf));
    const absent = this.listed.filter((column) => !found.has(column));
    const missing = absent.filter(
      ({ name, isPrimaryKey }) => found.size === 0 || isPrimaryKey || others.has(lettersOf(name)),
    );
    if (missing.length > 0)
      throw missingColumnsError(missing, [...unlisted, ...[...found].map(({ name }) => name)], file);
    if (absent.length === 0) return undefined;
    const cause = `No record has ${listSome(absent, ({ name }) => quoteValue(name))}, which Columns lists, so null is loaded.`;
    return fileWarning(file, unlisted.length > 0 ? `${cause} Not listed: ${listSome(unlisted, quoteValue)}.` : cause);
  }

  private add(name: string, rest: Pick<TableColumn, 'type' | 'isPrimaryKey'>): TableColumn {
    const column = { position: this.columns.length, name: cleanColumnName(name), ...rest };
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
  return fileError(
    file,
    line,
    `It has no ${names}, which Columns lists. It has ${listSome(present, quoteValue) || 'none'}.`,
  );
}
