import type { Loaded } from '../../core/ledger/facts.js';
import { findingsIn } from '../../core/model/loads.js';
import type { FileStore, Logger } from '../../core/model/ports.js';
import { describeError } from '../../core/util/errors.js';
import { count } from '../../core/util/text.js';
import { lazyCredential, type CredentialSource } from '../../storage/identity.js';
import { locateTable } from '../../storage/locateTable.js';
import { loadFiles } from '../../tables/loader.js';
import { LocalProject } from '../localProject.js';
import type { LibraryValues, LoggingLevel } from './libraryKeys.js';
import { LoadLog } from './loadLog.js';
import type { LoadedTable, RunOptions } from './options.js';
import { loadSettingsOf, placeOf, tableOf, type OptionValues } from './optionValues.js';

export interface InputContext {
  lakehouse: FileStore;
  project: LocalProject;
  credential: CredentialSource;
  settings: LibraryValues;
  log: LoadLog;
  signal?: AbortSignal;
}

/** Finds or fetches a load's files, has them loaded, and cleans up after that. */
export type Input = (
  context: InputContext,
  load: (from: FileStore, files: readonly { name: string; path: string }[]) => Promise<Loaded>,
) => Promise<LoadedTable>;

/** Without a logger of the caller's, warnings go to the process, so that they are still visible. */
function loggerFor(log: LoadLog, given: Logger | undefined): Logger {
  const at =
    (method: keyof Logger, level: LoggingLevel) =>
    (fields: object, message: string): void => {
      const detail = JSON.stringify(fields);
      log.add(level, `${message} ${detail}`);
      if (given) given[method](fields, message);
      else if (method === 'warn' || method === 'error') process.emitWarning(message, { detail });
    };
  return {
    debug: at('debug', 'DEBUG'),
    info: at('info', 'INFO'),
    warn: at('warn', 'WARNING'),
    error: at('error', 'ERROR'),
  };
}

/** `source` names the input in the log. */
export async function runLoad(
  source: string,
  input: Input,
  values: OptionValues,
  options: RunOptions,
): Promise<LoadedTable> {
  const settings = loadSettingsOf(values);
  const credential = lazyCredential(options.credential);
  const project = new LocalProject(credential, settings.keyVaultUrl);
  const lakehouse = project.open((values.Bronze === undefined ? undefined : placeOf(values.Bronze)) ?? project.bronze);
  const log = new LoadLog(lakehouse, settings, String(values.TableName));
  const [{ signal }, logger] = [options, loggerFor(log, options.logger)];
  try {
    log.add('INFO', `Loading ${source}.`);
    const named = tableOf(values);
    const table = { ...named, name: await locateTable(lakehouse, named) };
    return await input({ lakehouse, project, credential, settings, log, signal }, async (from, found) => {
      const files = found.map(({ name, path }) => ({ name, path }));
      for (const { name } of files) log.add('DEBUG', `Reading ${name}.`);
      const { loaded } = await loadFiles({ lakehouse, table, from, files, signal, logger });
      log.add('INFO', `Loaded ${count(loaded.rows, 'row')} (${loaded.mode}) as version ${loaded.version}.`);
      for (const finding of findingsIn(loaded)) {
        log.add('WARNING', finding);
        // Warn too, because a script may never look at the result.
        process.emitWarning(`${table.name}: ${finding}`);
      }
      return loaded;
    });
  } catch (error) {
    log.add('ERROR', describeError(error));
    throw error;
  } finally {
    await log.write();
  }
}
