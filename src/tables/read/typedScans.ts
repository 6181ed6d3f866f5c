import { LoadError } from '../../core/model/loads.js';
import type { UnclearTimes } from '../../core/model/profile.js';
import type { ColumnType } from '../../core/model/tableSettings.js';
import { quoteValue } from '../../core/util/text.js';
import { deltaTypeOf, duckTypeOf, typeName, withZones } from '../delta/types.js';
import { quoteText } from '../duck.js';
import { isTemporal } from '../spec/columnTypes.js';
import { parseRowCondition } from '../spec/mergeCondition.js';
import { columnKey } from '../spec/readSettings.js';
import { textTypeOf, type TableColumn } from './catalog.js';
import { rulesOf, type CellRule } from './columnRules.js';
import { convert, hasThreePlaces, type Conversion, type TextFormat } from './convert.js';
import { suggesting } from './messages.js';
import { deltaCompatible, widerType } from './parquetTypes.js';
import { retyping, typeForBoth } from './retyping.js';
import type { ReadContext } from './readContext.js';
import type { ReadTarget } from './rows.js';
import { ofPosition, UNTYPED, type Cell, type Scan } from './scan.js';

/** One column of one scan, with its conversion. */
export interface TypedCell extends Conversion {
  column: TableColumn;
  cell: Cell;
  /** Unset if the cell keeps its own type. */
  type?: ColumnType;
  format: TextFormat;
  /** Whether an invalid value makes its row bad. Otherwise it is a date, and becomes null. */
  isStrict: boolean;
  /** Whether 1.500 is ambiguous in it, in some of the scan's files. */
  mayGroupWithPoints: boolean;
}

/** What all the values of each column have shown. Files are given by their position. */
export interface Survey {
  columns: Map<TableColumn, { currencies: Map<number, string>; filesOfDays: number[] }>;
  unclearTimes: UnclearTimes[];
}

export const isMisfit = ({ value, isEmpty }: Conversion): string => `((${value}) IS NULL AND NOT ${isEmpty})`;

/** Decides the type of each column of a load, and how each scan's cells are converted to it. */
export class TypedScans {
  survey?: Survey;
  private readonly keys: ReadonlySet<string>;

  constructor(
    private readonly context: ReadContext,
    readonly scans: readonly Scan[],
    private readonly target: ReadTarget,
  ) {
    this.keys = new Set(target.keys.map(columnKey));
  }

  /** The DuckDB name of the column's type. */
  typeOf(column: TableColumn): string {
    if (column.type) return duckTypeOf(column.type);
    let chosen: { type: string; scan: Scan } | undefined;
    for (const scan of this.scans) {
      const cell = scan.cells.get(column);
      if (!cell || cell.type === UNTYPED) continue;
      const own = deltaCompatible(cell.type) === 'VARCHAR' ? this.typeOfText(column) : deltaCompatible(cell.type);
      const type = widerType(chosen?.type ?? own, own);
      if (chosen && !type) {
        const where = ({ firstFile }: Scan) => (firstFile === undefined ? 'a text file' : quoteValue(firstFile));
        const conflict = `${chosen.type} in ${where(chosen.scan)} and ${cell.type} in ${where(scan)}`;
        const { hint, suggestion } = retyping(
          column.sourceNames[0] ?? '',
          typeForBoth(deltaTypeOf(chosen.type), deltaTypeOf(own)),
        );
        throw suggesting(
          new LoadError(`The column ${quoteValue(column.name)} is ${conflict}. ${hint}`, scan.firstFile),
          suggestion,
        );
      }
      if (type && type !== chosen?.type) chosen = { type, scan };
    }
    return chosen?.type ?? duckTypeOf(column.tableType ?? 'string');
  }

  /** `unsettled` is SQL that stands for a time which only a survey can settle. */
  cellsOf({ cells, file }: Scan, unsettled?: string): TypedCell[] {
    const { settings, deliveredMs, mayGroupWithPoints: pointFiles } = this.context;
    return [...cells].flatMap(([column, cell]) => {
      if (cell.type === UNTYPED) return [];
      const type = deltaCompatible(cell.type) === 'VARCHAR' ? textTypeOf(column) : column.type;
      const { dateFormat = settings.dateFormat, nullValues = settings.nullValues } = column;
      const { trueValues = settings.trueValues, falseValues = settings.falseValues } = column;
      // A column without a zone takes a time as it is written.
      const isLocal = column.tableType === 'timestamp_ntz' && (type ?? 'timestamp') === 'timestamp';
      const format = {
        ...settings,
        dateFormat,
        nullValues,
        trueValues,
        falseValues,
        deliveredMs,
        ifUnclear: unsettled,
        isDayAtMidnight: unsettled,
        ...this.surveyed(column, file),
        ...(isLocal && { timeZone: 'UTC' }),
      };
      // A key that became null would replace the rows of every other null key.
      const isKey = column.isPrimaryKey || this.keys.has(columnKey(column.name));
      const isStrict =
        !isTemporal(type) ||
        isKey ||
        column.isRequired === true ||
        column.pathGroup !== undefined ||
        settings.onNullDate === 'stop';
      const mayGroupWithPoints =
        pointFiles.size > 0 && !settings.decimal && column.pathGroup === undefined && hasThreePlaces(type);
      return { ...convert(cell, type, format), column, cell, type, format, isStrict, mayGroupWithPoints };
    });
  }

  /** The keys for whose emptiness IgnoreNullKey drops a row, each with SQL that tests for it. */
  emptyKeys(scan: Scan): { column: TableColumn; isEmpty: string }[] {
    const { settings, catalog } = this.context;
    const keys = catalog.columns.filter(({ isPrimaryKey }) => isPrimaryKey && settings.ignoreNullKey);
    const cells = keys.length > 0 ? this.cellsOf(scan) : [];
    return keys.map((column) => ({ column, isEmpty: cells.find((cell) => cell.column === column)?.isEmpty ?? 'true' }));
  }

  /** SQL that is true for a row that is bad whatever its other values are. */
  isBroken(scan: Scan): string {
    const tests = [scan.fault && `${scan.fault} IS NOT NULL`, ...this.emptyKeys(scan).map(({ isEmpty }) => isEmpty)];
    return `(${tests.filter(Boolean).join(' OR ') || 'false'})`;
  }

  /** The cells whose value can make a row bad. */
  strictCells(scan: Scan): TypedCell[] {
    return this.cellsOf(scan).filter(({ text, isStrict }) => text && isStrict);
  }

  /** Those that `Columns` gives. A file that lacks a column altogether is for the `Columns` check to judge. */
  rulesOf(scan: Scan): CellRule[] {
    const { catalog, parts } = this.context;
    const ruled = catalog.columns.filter(
      ({ isRequired, min, max, allowedValues }) => isRequired ?? min ?? max ?? allowedValues,
    );
    const cells = ruled.length > 0 ? this.cellsOf(scan) : [];
    return ruled.flatMap((column) => {
      const has = parts.map((part) => String(!catalog.shapeOf(part).lacks?.some(({ name }) => name === column.name)));
      const cell = cells.find((each) => each.column === column);
      const rules = rulesOf(column, cell, ofPosition(has, scan.file));
      return rules.map((rule) => ({ ...rule, test: this.unlessDeleting(rule.test, cells) }));
    });
  }

  /** A deletion often has nothing but its key. A fault in the condition is named later, by the merge. */
  private unlessDeleting(test: string, cells: readonly TypedCell[]): string {
    if (this.target.deleteWhen === undefined) return test;
    const valueOf = (name: string) =>
      cells.find(({ column }) => columnKey(column.name) === columnKey(name))?.value ?? 'NULL';
    const sql = parseRowCondition(this.target.deleteWhen).map((token) =>
      'side' in token ? `(${valueOf(token.column)})` : 'text' in token ? quoteText(token.text) : token.sql,
    );
    return `(${test} AND try((${sql.join(' ')})::BOOLEAN) IS NOT TRUE)`;
  }

  /** With `typesFit`, it leaves out the test for a value that does not fit its type. */
  isBad(scan: Scan, typesFit = false): string {
    const misfits = typesFit ? [] : this.strictCells(scan).map(isMisfit);
    return `(${[this.isBroken(scan), ...this.rulesOf(scan).map(({ test }) => test), ...misfits].join(' OR ')})`;
  }

  /** The FROM and WHERE clauses for the rows of a scan whose values are read. */
  wholeRows(scan: Scan): string {
    return `FROM ${scan.from} WHERE NOT (${scan.isBlank ?? 'false'}) AND NOT ${this.isBroken(scan)}`;
  }

  private surveyed(column: TableColumn, file: string): Pick<TextFormat, 'currency' | 'isDayAtMidnight'> {
    const known = this.survey?.columns.get(column);
    if (!known) return {};
    const { currencies, filesOfDays } = known;
    const signs = this.context.parts.map((_, position) => quoteText(currencies.get(position) ?? ''));
    return {
      ...(currencies.size > 0 && { currency: ofPosition(signs, file) }),
      ...(filesOfDays.length > 0 && { isDayAtMidnight: `${file} IN (${filesOfDays.join()})` }),
    };
  }

  private typeOfText(column: TableColumn): string {
    const { name, tableType = 'string' } = column;
    if (typeof tableType === 'string') return duckTypeOf(withZones(tableType));
    const hint = 'To change its type, give it SourceDataType: string under Columns.';
    throw new LoadError(
      `The column ${quoteValue(name)} is ${typeName(tableType)} in the table, and text in the files. ${hint}`,
    );
  }
}
