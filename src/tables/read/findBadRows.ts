import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { BadRowGroup, FileBadRows } from '../../core/model/badRows.js';
import { LoadError } from '../../core/model/loads.js';
import type { Suggestion } from '../../core/model/suggestion.js';
import { describeFault } from '../../core/policy/badRows.js';
import { quoteCell } from '../../core/util/cells.js';
import { parquetAt, quoteText } from '../duck.js';
import { isTemporal } from '../spec/columnTypes.js';
import type { TableColumn } from './catalog.js';
import { betterDateFormats } from './findValues.js';
import { describeInvalidValue } from './invalidValues.js';
import { nameAndPlace } from './messages.js';
import { landedSql, placeSql } from './places.js';
import type { ReadContext } from './readContext.js';
import { FILE_POSITION, LINES_PER_SHEET, type LocalFile, type ReadCounts } from './rows.js';
import type { Scan } from './scan.js';
import { isMisfit, type TypedCell, type TypedScans } from './typedScans.js';

const EXAMPLES = 3;
const EXAMPLE_LENGTH = 200;
const EMPTY_KEY = 'is empty, and is a part of the key';

interface Group extends Pick<BadRowGroup, 'reason' | 'rows' | 'examples'> {
  landed: number;
  /** The position of the first file that is read and has such a row. */
  file: number;
  /** The position of the column. */
  position: number | null;
}

const reasonOf = ({ type = 'string', format }: TypedCell) =>
  isTemporal(type) ? `is not a ${type} in the Dateformat ${format.dateFormat}` : `does not fit the type ${type}`;

/** SQL for a list of all that is wrong with a bad row. */
function faultsOf(typed: TypedScans, scan: Scan): string {
  const fault = (column: TableColumn | undefined, reason: string, text: string) =>
    `{ position: ${column?.position ?? 'NULL'}::INTEGER, reason: ${reason}, text: left(${text}, ${EXAMPLE_LENGTH}) }`;
  const raw = scan.raw ?? "''";
  const ofRow = [
    `WHEN ${scan.fault ?? 'NULL'} IS NOT NULL THEN [${fault(undefined, scan.fault ?? "''", raw)}]`,
    ...typed
      .emptyKeys(scan)
      .map(({ column, isEmpty }) => `WHEN ${isEmpty} THEN [${fault(column, quoteText(EMPTY_KEY), raw)}]`),
  ];
  const misfits = typed.strictCells(scan).map((cell) => ({ ...cell, test: isMisfit(cell), reason: reasonOf(cell) }));
  const ofCells = [...misfits, ...typed.rulesOf(scan)].map(
    ({ test, column, reason, text = '' }) => `CASE WHEN ${test} THEN ${fault(column, quoteText(reason), text)} END`,
  );
  const others = ofCells.length > 0 ? `ELSE list_filter([${ofCells.join()}], lambda fault: fault IS NOT NULL)` : '';
  return `CASE ${ofRow.join(' ')} ${others} END`;
}

/** Collects all bad rows of an exact read, and counts them by file, column and reason. */
export class BadRowFinder {
  private readonly patterns = new Map<TableColumn, Suggestion[]>();

  constructor(
    private readonly context: ReadContext,
    private readonly typed: TypedScans,
    private readonly landed: readonly LocalFile[],
  ) {}

  /** Undefined if there are none. */
  async find(): Promise<ReadCounts['badRows']> {
    const { context, typed } = this;
    const { duck, catalog } = context;
    const selects = typed.scans.map(
      (
        scan,
      ) => `SELECT ${scan.file} AS file, ${scan.line ?? 0} AS line, ${scan.raw ?? "''"} AS raw, ${faultsOf(typed, scan)} AS faults
        FROM ${scan.from} WHERE ${typed.isBad(scan)}`,
    );
    const path = join(duck.scratch, randomUUID());
    await duck.run(
      `COPY (${selects.join(' UNION ALL ')}) TO ${quoteText(path)} (FORMAT parquet, ROW_GROUP_SIZE_BYTES '${duck.rowGroupMB}MB')`,
    );
    const rows = `(SELECT *, ${landedSql(context, 'file')} AS landed FROM ${parquetAt(path)})`;
    const example = `{ "where": ${placeSql(context, { file: 'file', line: 'line' })}, text: text }`;
    const groups = await duck.all<Group>(
      `SELECT landed, position, reason, count(*)::DOUBLE AS rows, min(file) AS file,
         arg_min(${example}, (file, line), ${EXAMPLES}) AS examples
       FROM (SELECT landed, file, line, unnest(faults, recursive := true) FROM ${rows})
       GROUP BY landed, position, reason ORDER BY min((file, line)), position`,
    );
    if (groups.length === 0) return undefined;

    const [records, bad] = [
      await this.countByFile(
        typed.scans
          .map((scan) => `SELECT ${landedSql(context, scan.file)} AS landed FROM ${scan.from}`)
          .join(' UNION ALL '),
      ),
      await this.countByFile(`FROM ${rows}`),
    ];
    const files = this.landed.map(({ name }, at): FileBadRows => ({
      name,
      records: records.get(at) ?? 0,
      counted: bad.get(at) ?? 0,
      dropped: 0,
      groups: [],
    }));
    for (const group of groups) {
      const { landed, position, reason, rows: count, examples } = group;
      const [file, error] = [files[landed], await this.explain(group)];
      const explanation = error && { marked: error.marked, suggestions: error.suggestions };
      file?.groups.push({
        column: catalog.columns[position ?? -1]?.name,
        reason,
        rows: count,
        isDropped: !error,
        examples,
        explanation,
      });
      // A row that is dropped has no other fault.
      if (file && !error) [file.counted, file.dropped] = [file.counted - count, file.dropped + count];
    }
    const names = `[${catalog.columns.map(({ name }) => quoteText(name)).join()}]::VARCHAR[]`;
    const sql = `(SELECT landed AS ${FILE_POSITION}, line % ${LINES_PER_SHEET}::BIGINT AS line, (${names})[faults[1].position + 1] AS "column",
      faults[1].reason || ${this.partSql()} AS reason, raw FROM ${rows})`;
    return { files, sql };
  }

  /** A line number alone does not say which member or sheet it is in. */
  private partSql(): string {
    const place = placeSql(this.context, { file: 'file', line: 'line' });
    const isAmbiguous =
      this.context.parts.length > this.landed.length ||
      [...this.context.sheets.values()].some(({ names }) => names.length > 1);
    return isAmbiguous ? `' (' || ${place} || ')'` : "''";
  }

  private async countByFile(rows: string): Promise<Map<number, number>> {
    const found = await this.context.duck.all<{ landed: number; total: string }>(
      `SELECT landed, count(*) AS total FROM (${rows}) GROUP BY 1`,
    );
    return new Map(found.map(({ landed, total }) => [landed, Number(total)]));
  }

  /** Undefined for rows that a setting drops. */
  private async explain({ landed, file, position, reason, examples: [first] }: Group): Promise<LoadError | undefined> {
    const { context, typed, patterns } = this;
    if (position === null) return context.stage.faults.get(`${file}/${reason}`);
    const cell = typed.scans
      .flatMap((scan) =>
        typed.cellsOf({ ...scan, cells: new Map([...scan.cells].filter(([column]) => column.position === position)) }),
      )
      .find((each) => each.text && reasonOf(each) === reason);
    if (reason === EMPTY_KEY || !first) return undefined;
    const name = this.landed[landed]?.name ?? '';
    if (!cell) {
      const fault = describeFault({ column: context.catalog.columns[position]?.name, reason });
      const value = first.text.trim() === '' ? '' : ` It has ${quoteCell(first.text)}.`;
      return new LoadError(`${nameAndPlace(name, first.where)}: The column ${fault}.${value}`, name);
    }
    const { column, type } = cell;
    if (isTemporal(type) && !patterns.has(column))
      patterns.set(column, await betterDateFormats(context, typed, cell, first.text));
    const { cause, suggestions } = describeInvalidValue({ cell, file, text: first.text }, patterns.get(column) ?? []);
    const where = column.pathGroup === undefined ? first.where : '';
    return new LoadError(`${nameAndPlace(name, where)}: ${cause}`, name, { suggestions });
  }
}
