import type { Config } from '../config/load.js';
import type { Action } from '../core/model/actions.js';
import { givenTime } from '../core/util/timeText.js';
import { runReplay } from './engine.js';
import type { LogProblem } from './logs/logListener.js';
import { readLogs, type ReadOptions } from './logs/readLogs.js';
import { recordsOf } from './logs/recordsOf.js';
import type { LogRecord } from './records.js';
import type { UnmatchedEvents } from './unmatched.js';

export interface ReplayOptions {
  /** Earlier events only fill the store. Text with no offset is UTC. */
  from?: Date | string;
  /** Inclusive. The default is when the last window has closed. */
  until?: Date | string;
  sort?: boolean;
  /** Takes each action as it happens. The result's `actions` then stays empty, so that memory stays small. */
  onAction?: (action: Action) => void;
}

export interface ReplayResult {
  actions: Action[];
  unmatched: UnmatchedEvents[];
  /** What could not be read. The rest was replayed. */
  problems: LogProblem[];
  warnings: string[];
}

function inMemory(events: readonly unknown[], { sort, onProblem, onIgnored }: ReadOptions): LogRecord[][] {
  const records = events.flatMap((event, index) =>
    recordsOf(event, { onIgnored, onProblem: (message) => onProblem({ file: '', line: index + 1, message }) }),
  );
  return [sort ? records.sort((a, b) => a.atMs - b.atMs) : records];
}

/** Runs log files, or events that are already parsed, through the pipeline: offline, on virtual time. */
export async function replay(
  config: Config,
  log: string | readonly string[] | readonly object[],
  options: ReplayOptions = {},
): Promise<ReplayResult> {
  const actions: Action[] = [];
  const problems: LogProblem[] = [];
  const warnings: string[] = [];
  const readOptions: ReadOptions = {
    sort: options.sort,
    onProblem: (problem) => problems.push(problem),
    onWarning: (warning) => warnings.push(warning),
    onIgnored: () => undefined,
  };
  const items: readonly unknown[] = typeof log === 'string' ? [log] : log;
  const records = items.every((item) => typeof item === 'string')
    ? readLogs(items, readOptions)
    : inMemory(items, readOptions);
  const { unmatched } = await runReplay(config, records, {
    fromMs: givenTime('from', options.from),
    untilMs: givenTime('until', options.until),
    onAction: options.onAction ?? ((action) => actions.push(action)),
  });
  return { actions, unmatched: unmatched.all(), problems, warnings };
}
