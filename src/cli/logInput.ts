import { setFlagsFromString } from 'node:v8';
import { describeDiagnostic } from '../config/diagnostics.js';
import { loadConfig, type Config } from '../config/load.js';
import { UsageError } from '../core/util/errors.js';
import { count } from '../core/util/text.js';
import type { ReadOptions } from '../replay/logs/logListener.js';
import { readLogs } from '../replay/logs/readLogs.js';
import type { Records } from '../replay/records.js';
import { EXIT, printStderr } from './output.js';

const PROBLEMS_SHOWN = 100;
const MAX_REASONS = 100;

export const printWarning = (message: string): void => printStderr(`warning: ${message}`);

/** A misspelt key would silently change what a replay tests. */
export function printConfigWarnings({ diagnostics }: Config): void {
  for (const each of diagnostics) if (each.level === 'warning') printStderr(describeDiagnostic(each));
}

export function loadForReplay(files: string[] | undefined): Config {
  const config = loadConfig(files, { bronzeOptional: true });
  printConfigWarnings(config);
  return config;
}

/** Imported late, since a replay of files needs no store. The warnings have been printed already. */
export const quietResources = async (config: Config) =>
  new (await import('../runtime/resources.js')).Resources({ ...config, diagnostics: [] });

/** A replay creates garbage so fast that, by default, V8 would grow the heap to four times its live size. */
const SMALL_HEAP_FLAGS = ['--heap-growing-percent=35', '--semi-space-growth-factor=1'];

/** Opens the logs given to a command, and counts what could not be read. */
export class LogInput {
  /** Counts of valid events that change no file, by reason. */
  readonly ignored = new Map<string, number>();
  private problems = 0;

  async open(
    config: Config,
    logs: string[],
    { sort, recorded }: { sort?: boolean; recorded?: boolean },
  ): Promise<Records> {
    if (logs.length > 0 === (recorded === true)) {
      throw new UsageError('Give either the logs to read (- is standard input) or --recorded.');
    }
    for (const flag of SMALL_HEAP_FLAGS) setFlagsFromString(flag);
    const options: ReadOptions = {
      sort,
      onWarning: printWarning,
      onIgnored: (reason) => {
        const seen = this.ignored.get(reason);
        if (seen !== undefined || this.ignored.size < MAX_REASONS) this.ignored.set(reason, (seen ?? 0) + 1);
      },
      onProblem: ({ file, line, message }) => {
        if (++this.problems <= PROBLEMS_SHOWN) printStderr(`${file}:${line}: ${message}`);
      },
    };
    if (!recorded) return readLogs(logs, options);
    const { readRecorded } = await import('../replay/recorded.js');
    return readRecorded((await quietResources(config)).state, options);
  }

  /** Prints how many lines were skipped, and returns the exit status. */
  close(): number {
    if (this.problems === 0) return EXIT.done;
    const shown = this.problems > PROBLEMS_SHOWN ? `, of which the first ${PROBLEMS_SHOWN} are shown` : '';
    printStderr(`Skipped ${count(this.problems, 'bad line')}${shown}. The rest was replayed.`);
    return EXIT.failed;
  }
}
