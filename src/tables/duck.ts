import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { LoadError } from '../core/model/loads.js';
import { describeError } from '../core/util/errors.js';

/** An in-memory DuckDB database. It runs one statement at a time, off the event loop. */
export interface Duck {
  /** A folder for temporary files. The caller that opened the database removes it. */
  readonly scratch: string;
  readonly signal: AbortSignal | undefined;
  run(sql: string): Promise<void>;
  /** Values are returned as JSON types: BIGINT, DECIMAL, dates and times are strings. */
  all<Row = Record<string, unknown>>(sql: string): Promise<Row[]>;
  close(): void;
}

export const quoteName = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** DuckDB's parser stops at a NUL character, so NUL is written as `chr(0)`. */
export function quoteText(text: string): string {
  const parts = text.split('\0').map((part) => `'${part.replaceAll("'", "''")}'`);
  return parts.length === 1 ? parts.join('') : `(${parts.join(' || chr(0) || ')})`;
}

/** For `read_csv` and similar functions, which treat every path as a glob. */
export const quotePath = (path: string): string => quoteText(path.replace(/[*?[]/g, '[$&]'));

/** Whether DuckDB ran out of memory, disk space or file handles, as opposed to failing on the data. */
export const isResourceError = (error: unknown): boolean =>
  /^Out of Memory Error|No space left on device|Too many open files/.test(describeError(error));

const MEMORY_LIMIT_MB = 400;
/** Each thread has its own buffers, and on a larger machine one core is left for the event loop. */
const THREADS = Math.min(Math.max(availableParallelism() - 1, 2), 4);
/** An interrupt that arrives before the statement has started is lost, so it is repeated. */
const INTERRUPT_EVERY_MS = 50;

async function importDuckDb() {
  try {
    return await import('@duckdb/node-api');
  } catch (error) {
    throw new LoadError(
      `Tables need the optional package @duckdb/node-api, which could not be loaded (${describeError(error)}). ` +
        'Install Landfall again with "npm install --include=optional".',
    );
  }
}

/** Once `signal` is aborted, the running statement and every later one reject with its reason. */
export async function openDuck(scratch: string, signal?: AbortSignal): Promise<Duck> {
  const { DuckDBInstance } = await importDuckDb();
  const instance = await DuckDBInstance.create(':memory:', {
    autoinstall_known_extensions: 'false',
    autoload_known_extensions: 'false',
    memory_limit: `${MEMORY_LIMIT_MB}MB`,
    temp_directory: join(scratch, 'spill'),
    threads: String(THREADS),
    preserve_insertion_order: 'false',
  });
  const connection = await instance.connect();

  async function interruptibly<T>(statement: () => Promise<T>): Promise<T> {
    signal?.throwIfAborted();
    let repeat: NodeJS.Timeout | undefined;
    const interrupt = () => (repeat = setInterval(() => connection.interrupt(), INTERRUPT_EVERY_MS));
    signal?.addEventListener('abort', interrupt);
    try {
      return await statement();
    } catch (error) {
      signal?.throwIfAborted();
      throw error;
    } finally {
      signal?.removeEventListener('abort', interrupt);
      clearInterval(repeat);
    }
  }

  await connection.run(`SET TimeZone = 'UTC'`);
  return {
    scratch,
    signal,
    async run(sql) {
      await interruptibly(() => connection.run(sql));
    },
    all: <Row>(sql: string) =>
      interruptibly(async () => (await connection.runAndReadAll(sql)).getRowObjectsJson() as Row[]),
    close() {
      connection.closeSync();
      instance.closeSync();
    },
  };
}
