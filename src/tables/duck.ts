import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import type { DuckDBConnection } from '@duckdb/node-api';
import { LoadError, ScratchFullError } from '../core/model/loads.js';
import { shapeOf } from '../core/util/cells.js';
import { describeError, LandfallError } from '../core/util/errors.js';
import { DEFAULT_MEMORY_MB } from './spec/writeSettings.js';

/** An in-memory DuckDB database. It runs one statement at a time, off the event loop. */
export type Duck = ReturnType<typeof openDuck>;

export const quoteName = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** DuckDB's parser stops at a NUL character, so NUL is written as `chr(0)`. */
export function quoteText(text: string): string {
  const parts = text.split('\0').map((part) => `'${part.replaceAll("'", "''")}'`);
  return parts.length === 1 ? parts.join('') : `(${parts.join(' || chr(0) || ')})`;
}

/** For `read_csv` and similar functions, which treat every path as a glob. */
export const quotePath = (path: string): string => quoteText(path.replace(/[*?[]/g, '[$&]'));

export const parquetAt = (...paths: string[]): string =>
  `read_parquet([${paths.map(quotePath).join()}], hive_partitioning = false)`;

export async function countRows(duck: Duck, relation: string): Promise<number> {
  const [row] = await duck.all<{ total: string }>(`SELECT count(*) AS total FROM ${relation}`);
  return Number(row?.total);
}

/** Whether DuckDB ran out of memory, disk space or file handles, as opposed to failing on the data. */
export const isResourceError = (error: unknown): boolean =>
  /^Out of Memory Error|No space left on device|Disk quota exceeded|Too many open files/i.test(describeError(error));

export const isOutOfMemory = (error: unknown): boolean => describeError(error).startsWith('Out of Memory Error');

/** A retry would meet the same limit on memory, so the load fails like one of a file that cannot be read. */
export function limitError(error: unknown, memoryMB: number): unknown {
  const text = describeError(error);
  // A full lakehouse is an outage, and is retried.
  if (error instanceof LandfallError) return error;
  if (/no space left on device|disk quota exceeded|failed to offload data block/i.test(text)) {
    const hint = 'Give that folder more room, or set TMPDIR. A higher LoadMemoryMB also needs less of it.';
    return new ScratchFullError(`The load ran out of scratch space in ${tmpdir()}. ${hint}`);
  }
  return isOutOfMemory(error)
    ? new LoadError(`The load needs more memory than LoadMemoryMB, which is ${memoryMB}. Raise it.`)
    : error;
}

/** Each thread has its own buffers, and on a larger machine one core is left for the event loop. */
const THREADS = Math.min(Math.max(availableParallelism() - 1, 2), 4);
/** Each thread reserves buffers for each column, however few rows there are, so wide rows get fewer threads. */
const MB_PER_COLUMN = 0.4;
const COLUMNS_OF_ALL_THREADS = 1500;
/** Each thread holds one row group in memory, and two more copies of a column while it compresses that. */
const ROW_GROUP_SHARE = { usual: 0.12, least: 0.04 };
/** An interrupt that arrives before the statement has started is lost, so it is repeated. */
const INTERRUPT_EVERY_MS = 50;

/** An error about data quotes the value. What the statement has too, such as a path, is no cell. */
function withoutCells(error: unknown, sql: string): unknown {
  if (!(error instanceof Error) || !/^(Conversion|Invalid Input|Out of Range) Error/.test(error.message)) return error;
  const [first = ''] = error.message.split('\n', 1);
  const shaped = (text: string) => (sql.includes(text.replace(/^['"]|['"]$/g, '')) ? text : shapeOf(text));
  return new Error(first.replace(/(?<!\w)'.*'(?!\w)|".*"|(?<!\w)['"].*|\d[\d.]{2,}/g, shaped));
}

async function importDuckDb() {
  try {
    // In the bundle, a CommonJS package has no other export.
    return (await import('@duckdb/node-api')).default;
  } catch (error) {
    throw new LoadError(
      `Tables need the optional package @duckdb/node-api, which could not be loaded (${describeError(error)}). ` +
        'Install Landfall again with "npm install --include=optional".',
    );
  }
}

async function connect(scratch: string, memoryMB: number, threads: number) {
  const { DuckDBInstance } = await importDuckDb();
  const instance = await DuckDBInstance.create(':memory:', {
    autoinstall_known_extensions: 'false',
    autoload_known_extensions: 'false',
    memory_limit: `${memoryMB}MB`,
    temp_directory: join(scratch, 'spill'),
    threads: String(threads),
    preserve_insertion_order: 'false',
    // DuckDB takes a scan with a schema for one row, and would hold a whole table in memory for a join. Without these,
    // it holds the right side, so a join must have its smaller side there.
    disabled_optimizers: 'join_order,build_side_probe_side',
  });
  const connection = await instance.connect();
  await connection.run(`SET TimeZone = 'UTC'`);
  return { instance, connection };
}

/**
 * The database starts with its first statement, since reading a table's log often needs none. Once `signal` is aborted, the
 * running statement and every later one reject with its reason. `savesMemory` gives up speed and large row groups.
 */
export function openDuck(scratch: string, signal?: AbortSignal, memoryMB = DEFAULT_MEMORY_MB, savesMemory = false) {
  const maxThreads = savesMemory ? 1 : THREADS;
  let started: Awaited<ReturnType<typeof connect>> | undefined;
  let starting: ReturnType<typeof connect> | undefined;

  async function interruptibly<T>(sql: string, statement: (connection: DuckDBConnection) => Promise<T>): Promise<T> {
    const { connection } = (started = await (starting ??= connect(scratch, memoryMB, maxThreads)));
    signal?.throwIfAborted();
    let repeat: NodeJS.Timeout | undefined;
    const interrupt = () => (repeat = setInterval(() => connection.interrupt(), INTERRUPT_EVERY_MS));
    signal?.addEventListener('abort', interrupt);
    try {
      return await statement(connection);
    } catch (error) {
      signal?.throwIfAborted();
      throw withoutCells(error, sql);
    } finally {
      signal?.removeEventListener('abort', interrupt);
      clearInterval(repeat);
    }
  }

  async function run(sql: string): Promise<void> {
    await interruptibly(sql, (connection) => connection.run(sql));
  }

  let widest = 0;
  return {
    /** A folder for temporary files. The caller that opened the database removes it. */
    scratch,
    signal,
    memoryMB,
    /** The most that one row group of a Parquet file may take while it is written. */
    rowGroupMB: Math.ceil(memoryMB * ROW_GROUP_SHARE[savesMemory ? 'least' : 'usual']),
    /** Makes room for rows of this many columns. */
    async fitColumns(columns: number) {
      if (columns <= widest) return;
      widest = columns;
      const threads = Math.min(Math.max(Math.floor(COLUMNS_OF_ALL_THREADS / columns), 1), maxThreads);
      const limitMB = memoryMB + Math.floor(columns * threads * MB_PER_COLUMN);
      await run(`SET threads = ${threads}; SET memory_limit = '${limitMB}MB'`);
    },
    run,
    /** Values are returned as JSON types: BIGINT, DECIMAL, dates and times are strings. */
    all: <Row = Record<string, unknown>>(sql: string) =>
      interruptibly(sql, async (connection) => (await connection.runAndReadAll(sql)).getRowObjectsJson() as Row[]),
    close() {
      started?.connection.closeSync();
      started?.instance.closeSync();
    },
  };
}
