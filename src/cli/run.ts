import { loadConfig } from '../config/load.js';
import { createLogger } from '../runtime/logger.js';
import { createProcessor } from '../runtime/processor.js';
import { actionLine, EXIT, print, printJson, type CommonOptions } from './output.js';

export async function run({ config: files, json }: CommonOptions, stopped: Promise<void>): Promise<number> {
  const config = loadConfig(files);
  const logger = createLogger(config.logLevel, json ? 'json' : 'text');
  const processor = createProcessor(config, { logger });
  const ended = processor.actions$.forEach((action) => (json ? printJson(action) : print(actionLine(action))));
  await processor.start();
  try {
    await Promise.race([stopped, ended]);
  } finally {
    await processor.stop();
  }
  logger.info({}, 'Stopped.');
  return EXIT.done;
}
