import type { Config } from '../config/load.js';
import { createLogger } from '../runtime/logger.js';
import { Resources } from '../runtime/resources.js';
import type { CommonOptions } from './output.js';

/** A command's stores, with a log in the format of its output. Copies are interrupted once it is `stopped`. */
export function resourcesFor(config: Config, { json }: CommonOptions, stopped?: Promise<void>): Resources {
  const resources = new Resources(config, { logger: createLogger(config.logLevel, json ? 'json' : 'text') });
  void stopped?.then(() => resources.interruption.abort());
  return resources;
}
