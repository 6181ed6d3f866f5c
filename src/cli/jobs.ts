import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { Diagnostics } from '../config/diagnostics.js';
import { readJobFile } from '../config/jobFile.js';
import { DEFAULT_FILE, loadConfig } from '../config/load.js';
import { place } from '../config/places.js';
import { InvalidValueError } from '../config/valueTypes.js';
import { findingsIn } from '../core/model/loads.js';
import type { FileStore } from '../core/model/ports.js';
import type { Place } from '../core/model/settings.js';
import { UsageError, describeError } from '../core/util/errors.js';
import { baseName, folderOf } from '../core/util/paths.js';
import { count } from '../core/util/text.js';
import { createLogger } from '../runtime/logger.js';
import { lazyCredential } from '../storage/identity.js';
import { locateTable } from '../storage/locateTable.js';
import { Secrets } from '../storage/secrets.js';
import { Stores } from '../storage/stores.js';
import { copyTable } from '../tables/copyTable.js';
import { listTables } from '../tables/listTables.js';
import { EXIT, printResult, type CommonOptions } from './output.js';

export interface JobsOptions extends CommonOptions {
  source?: string;
  target?: string;
  dryRun?: boolean;
  discover?: boolean;
  schema?: string[];
  exclude?: string[];
}

function parsePlace(flag: string, text: string | undefined): Place | undefined {
  if (text === undefined) return undefined;
  try {
    // A relative path is resolved against its file, so pretend that the file is in the working directory.
    return place.parse(
      { kind: 'text', text, quoted: true, at: { file: resolve(DEFAULT_FILE), line: 0 } },
      new Diagnostics(),
    );
  } catch (error) {
    throw error instanceof InvalidValueError ? new UsageError(`${flag}: ${error.message}`) : error;
  }
}

const locate = async (store: FileStore, path: string) =>
  folderOf(path) === 'Tables' ? `Tables/${await locateTable(store, { name: baseName(path) })}` : path;

/** Runs the jobs in order. A failed job does not stop the following ones. */
export async function jobs(path: string | undefined, options: JobsOptions, stopped: Promise<void>): Promise<number> {
  const { discover, schema, exclude } = options;
  if (path === undefined && !discover) throw new UsageError('Name a job file, or give --discover.');
  if ((schema ?? exclude) && !discover) throw new UsageError('--schema and --exclude work only with --discover.');
  const file = readJobFile(path === undefined ? undefined : resolve(path), discover);
  const hasConfig = options.config !== undefined || existsSync(DEFAULT_FILE);
  const config = hasConfig ? loadConfig(options.config, { bronzeOptional: true }) : undefined;
  const credential = lazyCredential(undefined);
  const stores = new Stores(new Secrets(config?.vaultUrl, credential), credential);
  function lakehouse(side: 'source' | 'target') {
    const found = parsePlace(`--${side}`, options[side]) ?? file[side] ?? config?.bronze;
    if (!found)
      throw new UsageError(`There is no ${side} lakehouse. Give --${side}, or set Bronze in ${DEFAULT_FILE}.`);
    return found;
  }
  const places = [lakehouse('source'), lakehouse('target')] as const;
  const [from, to] = [stores.own(places[0]), stores.own(places[1])];
  const names = (given?: string[]) => given?.flatMap((each) => each.split(','));
  const tables = discover && (await listTables(from, { includeSchemas: names(schema), excludeTables: names(exclude) }));
  const all = [...file.jobs, ...(tables ? file.jobsFor(tables, isDeepStrictEqual(...places)) : [])];
  if (discover && all.length === 0) throw new UsageError('Every table of the source is left out, so there is no job.');
  const logger = createLogger(config?.logLevel ?? 'info', options.json ? 'json' : 'text');
  const interruption = new AbortController();
  const { signal } = interruption;
  void stopped.then(() => interruption.abort(new Error('It was interrupted.')));

  let status: number = EXIT.done;
  for (const [index, { write, ...written }] of all.entries()) {
    let { source, target } = written;
    const printJob = (fields: object, text: string) => {
      const job = { job: index + 1, source, target, mode: write.mode, ...fields };
      printResult(options, [job], [`${job.job}  ${source} -> ${target}  ${write.mode}  ${text}`]);
    };
    try {
      [source, target] = [await locate(from, source), await locate(to, target)];
      if (options.dryRun) {
        printJob({ status: 'planned' }, 'planned');
        continue;
      }
      const endpoints = { source: { store: from, path: source }, target: { store: to, path: target } };
      const { rows, version, rowMismatch, nullDates, schemaChanged, columnsMissing } = await copyTable({
        ...endpoints,
        write,
        signal,
        logger,
      });
      const findings = { rowMismatch, nullDates, schemaChanged, columnsMissing };
      const done = `${count(rows, 'row')}, version ${version}`;
      printJob(
        { status: 'done', rows, version, ...findings },
        [done, findingsIn(findings).join(' ')].filter(Boolean).join('. '),
      );
    } catch (error) {
      printJob({ status: 'failed', error: describeError(error) }, `failed: ${describeError(error)}`);
      status = EXIT.failed;
    }
  }
  return status;
}
