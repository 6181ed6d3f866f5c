import { existsSync } from 'node:fs';
import { DEFAULT_FILE, loadConfig } from '../../config/load.js';
import type { Loaded } from '../../core/ledger/facts.js';
import { findingsIn } from '../../core/model/loads.js';
import type { Logger } from '../../core/model/ports.js';
import type { RuntimeOptions } from '../../runtime/runtimeOptions.js';
import { lazyCredential } from '../../storage/identity.js';
import { Secrets } from '../../storage/secrets.js';
import { Stores } from '../../storage/stores.js';
import { loadFiles } from '../../tables/loader.js';
import { findFiles } from './findFiles.js';
import { placeOf, tableOf, type OptionValues } from './optionValues.js';

/** Used when the caller passes no logger, so that its warnings are still visible. */
function processWarnings(): Logger {
  const warn: Logger['warn'] = (fields, message) => process.emitWarning(message, { detail: JSON.stringify(fields) });
  return { debug: () => undefined, info: () => undefined, warn, error: warn };
}

export async function runLoad(glob: string, { Bronze, ...values }: OptionValues, options: RunOptions): Promise<Loaded> {
  const table = tableOf(values);
  const given = Bronze === undefined ? undefined : placeOf(Bronze);
  const needsProject = !given || (given.kind === 'blob' && 'secret' in given.access);
  const project =
    needsProject && existsSync(DEFAULT_FILE) ? loadConfig(DEFAULT_FILE, { bronzeOptional: true }) : undefined;
  const credential = lazyCredential(options.credential);
  const stores = new Stores(new Secrets(project?.vaultUrl, credential), credential);
  const lakehouse = stores.own(given ?? project?.bronze ?? { kind: 'folder', path: process.cwd() });

  const { signal, logger = processWarnings() } = options;
  const { loaded } = await loadFiles({ lakehouse, table, ...(await findFiles(lakehouse, glob)), signal, logger });
  // Warn too, because a script may never look at the result.
  for (const finding of findingsIn(loaded)) process.emitWarning(`${table.name}: ${finding}`);
  return loaded;
}

export interface RunOptions extends Pick<RuntimeOptions, 'credential' | 'logger'> {
  signal?: AbortSignal;
}
