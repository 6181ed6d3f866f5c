import { stat } from 'node:fs/promises';
import { describeError } from '../../core/util/errors.js';
import { sum } from '../../core/util/statistics.js';
import { quoteValue } from '../../core/util/text.js';
import { duckTypeOf } from '../delta/types.js';
import { isResourceError, quoteName, quotePath, quoteText } from '../duck.js';
import { MAX_DECIMAL_DIGITS } from '../spec/columnTypes.js';
import { columnKey } from '../spec/readSettings.js';
import type { TableColumn } from './catalog.js';
import { fileError } from './messages.js';
import { deltaCompatible, isNumberType, widerType } from './parquetTypes.js';
import type { ReadContext } from './readContext.js';
import { ownName, type NumberedFile } from './rows.js';
import { UNTYPED, positionAmong, type Cell, type Scan } from './scan.js';

interface Group {
  /** The spelling and type of every column, including those that are not loaded. */
  types: Map<string, string>;
  cells: Scan['cells'];
  files: NumberedFile[];
  rows: number;
}

interface Described {
  column_name: string;
  column_type: string;
}

/** Real files repeat short values millions of times, and those stay small in the table too. */
const LONG_VALUE_BYTES = 1000;
const PATH = '_landfall_path';

const scanOf = (files: readonly NumberedFile[], options = ''): string =>
  `read_parquet([${files.map(({ path }) => quotePath(path)).join()}], hive_partitioning = false, union_by_name = true${options})`;

/** Reads the Parquet files of one load. Files whose common columns have the same spelling and type share one scan. */
export class ParquetReader {
  private readonly groups: Group[] = [];
  private readonly firstTypes = new Map<TableColumn, string>();

  constructor(private readonly context: ReadContext) {}

  async add(file: NumberedFile): Promise<void> {
    if ((await stat(file.path)).size === 0) return;
    const path = quotePath(file.path);
    const described = await this.query<Described>(file, `DESCRIBE FROM ${scanOf([file])}`);
    const names = described.map((column) => column.column_name);
    const columns = this.context.catalog.match(names, file);
    const [footer] = await this.query<{ rows: string; tooLong: string[] | null; localTimes: string[] | null }>(
      file,
      `SELECT num_rows AS rows,
        (SELECT list(name) FROM parquet_schema(${path}) WHERE precision > ${MAX_DECIMAL_DIGITS}) AS tooLong,
        (SELECT list(name) FROM parquet_schema(${path}) WHERE logical_type LIKE '%isAdjustedToUTC=0%') AS localTimes
      FROM parquet_file_metadata(${path})`,
    );
    // DuckDB would read it as a double.
    const tooLong = footer?.tooLong?.find((name) => columns[names.indexOf(name)] ?? !names.includes(name));
    if (tooLong !== undefined) {
      const cause = `The decimal ${quoteValue(tooLong)} has more than the ${MAX_DECIMAL_DIGITS} digits that Delta supports.`;
      throw fileError(file, undefined, `${cause} Ask the supplier to send it as text, or list Columns without it.`);
    }

    await this.countExpansion(
      file,
      described.filter((_, index) => columns[index]),
    );

    const cells: [TableColumn, Cell][] = [];
    const types: [string, string][] = [];
    for (const [index, { column_name: name, column_type: own }] of described.entries()) {
      const column = columns[index];
      const type = column ? await this.typeOf(file, name, own, column) : own;
      const isLocalTime = footer?.localTimes?.includes(name);
      const sql = type === own || type === UNTYPED ? quoteName(name) : `CAST(${quoteName(name)} AS ${type})`;
      if (column) cells.push([column, { sql, type, isLocalTime }]);
      types.push([columnKey(name), [name, own, type, isLocalTime].join()]);
    }
    let group = this.groups.find((other) => types.every(([key, type]) => (other.types.get(key) ?? type) === type));
    if (!group) this.groups.push((group = { types: new Map(), cells: new Map(), files: [], rows: 0 }));
    for (const [key, type] of types) group.types.set(key, type);
    for (const [column, cell] of cells) group.cells.set(column, cell);
    group.files.push(file);
    group.rows += Number(footer?.rows);
  }

  get scans(): Scan[] {
    return this.groups.map(({ types, cells, files, rows }) => {
      const positions = files.map(({ position }) => position);
      const byPath = `[${positions.join()}][list_position([${files.map(({ path }) => quoteText(path)).join()}], ${PATH})]`;
      // A column with this name hides DuckDB's built-in column that identifies the file.
      const hidesIndex = types.has('file_index');
      return {
        from: scanOf(files, hidesIndex ? `, filename = '${PATH}'` : ''),
        cells,
        file: hidesIndex ? byPath : positionAmong(positions),
        line: 'try_cast(file_row_number AS BIGINT) + 1',
        raw: `to_json({${[...cells].map(([{ name }, { sql }]) => `${quoteText(name)}: ${sql}`).join()}})::VARCHAR`,
        rows,
        firstFile: files[0]?.name,
      };
    });
  }

  /** Reads every value of every file, to find a file that has a valid footer but damaged data. */
  async refuseDamaged(): Promise<void> {
    for (const file of this.groups.flatMap(({ files }) => files))
      await this.query(file, `SELECT max(hash(*COLUMNS(*))) FROM ${scanOf([file])}`);
  }

  /** Counts the uncompressed pages, and each use of a long value that a dictionary stores once. */
  private async countExpansion(file: NumberedFile, loaded: readonly Described[]): Promise<void> {
    const expansion = this.context.expansions[file.position];
    const chunks = await this.query<{ name: string; bytes: number; atMost: number }>(
      file,
      `SELECT path_in_schema AS name, sum(total_uncompressed_size)::DOUBLE AS bytes,
        sum(CASE WHEN encodings SIMILAR TO '.*(DICTIONARY|DELTA_BYTE).*' AND total_uncompressed_size > ${LONG_VALUE_BYTES}
          THEN total_uncompressed_size::DOUBLE * num_values ELSE 0 END) AS atMost
      FROM parquet_metadata(${quotePath(file.path)}) GROUP BY 1`,
    );
    expansion?.add(sum(chunks.map(({ bytes }) => bytes)));
    const types = new Map(loaded.map(({ column_name: name, column_type: type }) => [name, type]));
    const texts = chunks.filter(
      ({ name, atMost }) => atMost > 0 && /^(VARCHAR|JSON|BLOB)$/.test(types.get(name) ?? ''),
    );
    if (!expansion || expansion.allows(sum(texts.map(({ atMost }) => atMost)))) return;
    const sums = texts.map(({ name }) => {
      const length = `${types.get(name) === 'BLOB' ? 'octet_length' : 'strlen'}(${quoteName(name)})`;
      return `sum(greatest(${length} - ${LONG_VALUE_BYTES}, 0))::DOUBLE`;
    });
    const [row] = await this.query<{ bytes: number[] }>(
      file,
      `SELECT [${sums.join()}] AS bytes FROM ${scanOf([file])}`,
    );
    expansion.add(sum(row?.bytes ?? []));
  }

  /**
   * Writers choose a type by the values at hand: any for a column of nulls, and a double for whole numbers with a null
   * among them. So the column takes the type that the table or an earlier file has, if no value changes by it.
   */
  private async typeOf(file: NumberedFile, name: string, own: string, column: TableColumn): Promise<string> {
    const [type, first] = [deltaCompatible(own), this.firstTypes.get(column)];
    if (first === undefined) this.firstTypes.set(column, type);
    const wanted = column.tableType === undefined ? first : duckTypeOf(column.tableType);
    if (column.type !== undefined || wanted === undefined || wanted === type) return own;
    if (column.tableType === undefined && widerType(type, wanted)) return own;
    const isNumber = isNumberType(own) && isNumberType(wanted);
    const value = quoteName(name);
    const isSame = isNumber
      ? `try_cast(try_cast(${value} AS ${wanted}) AS ${own}) IS NOT DISTINCT FROM ${value}`
      : `${value} IS NULL`;
    const changed = await this.query(file, `SELECT 1 FROM ${scanOf([file])} WHERE NOT (${isSame}) LIMIT 1`);
    return changed.length > 0 ? own : isNumber ? wanted : UNTYPED;
  }

  private async query<Row>(file: NumberedFile, sql: string): Promise<Row[]> {
    const { duck } = this.context;
    try {
      return await duck.all<Row>(sql);
    } catch (error) {
      if (duck.signal?.aborted || isResourceError(error)) throw error;
      const [cause] = describeError(error).replaceAll(file.path, ownName(file)).split(' LINE ');
      throw fileError(file, undefined, `It cannot be read as Parquet. Check the file and FileType. ${cause ?? ''}`);
    }
  }
}
