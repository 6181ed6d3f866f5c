import { setFlagsFromString } from 'node:v8';
import type { Config } from '../config/load.js';
import { UsageError } from '../core/util/errors.js';
import { redact } from '../core/util/redact.js';
import { count, printable } from '../core/util/text.js';
import { readLogs, type ReadOptions } from '../replay/logs/readLogs.js';
import type { Records } from '../replay/records.js';
import { EXIT } from './output.js';

const PROBLEMS_SHOWN = 100;
const REASONS_KEPT = 100;

export const say = (line: string): void => void process.stderr.write(`${printable(redact(line))}\n`);

/** A replay makes garbage so fast that V8 would let the heap grow to four times what is in use. */
const SMALL_HEAP = ['--heap-growing-percent=35', '--semi-space-growth-factor=1', '--no-allocation-site-pretenuring'];

/** The logs that a command was given, and what could not be read of them. */
export class LogInput {
  /** Sound events that change no file, by reason. */
  readonly ignored = new Map<string, number>();
  private problems = 0;

  async open(
    config: Config,
    logs: string[],
    { sort, recorded }: { sort?: boolean; recorded?: boolean },
  ): Promise<Records> {
    if (logs.length > 0 === (recorded === true)) {
      throw new UsageError('Name the logs to read (- is standard input), or else give --recorded.');
    }
    for (const flag of SMALL_HEAP) setFlagsFromString(flag);
    const options: ReadOptions = {
      sort,
      onWarning: (message) => say(`warning: ${message}`),
      onIgnored: (reason) => {
        const seen = this.ignored.get(reason);
        if (seen !== undefined || this.ignored.size < REASONS_KEPT) this.ignored.set(reason, (seen ?? 0) + 1);
      },
      onProblem: ({ file, line, message }) => {
        if (++this.problems <= PROBLEMS_SHOWN) say(`${file}:${line}: ${message}`);
      },
    };
    if (!recorded) return readLogs(logs, options);
    const [{ Resources }, { readRecorded }] = await Promise.all([
      import('../runtime/resources.js'),
      import('../replay/recorded.js'),
    ]);
    return readRecorded(new Resources({ ...config, diagnostics: [] }).state, options);
  }

  /** Says how much was passed over, and gives the exit status. */
  close(): number {
    if (this.problems === 0) return EXIT.done;
    const shown = this.problems > PROBLEMS_SHOWN ? `, of which the first ${PROBLEMS_SHOWN} are shown` : '';
    say(`Passed over ${count(this.problems, 'bad line')}${shown}. The rest was replayed.`);
    return EXIT.failed;
  }
}
