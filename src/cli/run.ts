import { fromEvent } from 'rxjs';
import { createLogger } from '../runtime/logger.js';
import { Reloader } from '../runtime/reloader.js';
import { actionLine, EXIT, printResult, type CommonOptions } from './output.js';

export async function run({ config: files, json }: CommonOptions, stopped: Promise<void>): Promise<number> {
  const reloader = new Reloader(files, ({ logLevel }) => createLogger(logLevel, json ? 'json' : 'text'));
  const ended = reloader.actions$.forEach((action) => printResult({ json }, [action], [actionLine(action)]));
  await reloader.start(fromEvent(process, 'SIGHUP'));
  try {
    await Promise.race([stopped, ended]);
  } finally {
    await reloader.stop();
  }
  reloader.logger.info({}, 'Stopped.');
  return EXIT.done;
}
