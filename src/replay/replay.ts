import { requireLoaded, type Config } from '../config/load.js';
import type { Action } from '../core/model/actions.js';
import { UsageError } from '../core/util/errors.js';
import { givenTime } from '../core/util/timeText.js';
import { isEventStream, type EventStream } from '../streams/eventStream.js';
import { runReplay } from './engine.js';
import type { LogProblem, ReadOptions } from './logs/logListener.js';
import { readEvents } from './logs/readEvents.js';
import { readLogs } from './logs/readLogs.js';
import type { Records } from './records.js';
import type { UnmatchedEvents } from './unmatched.js';

export interface ReplayOptions {
  /** Earlier events only set up the existing files. Text with no offset is UTC. */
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

type Log = string | readonly string[] | readonly object[] | EventStream;

function recordsOfLog(log: Log, options: ReadOptions, untilMs?: number): Records {
  if (isEventStream(log)) return readEvents(log, options, untilMs);
  const items: unknown = typeof log === 'string' ? [log] : log;
  if (!Array.isArray(items)) {
    throw new UsageError('A replay takes paths, or events in an array, an observable or an async iterable.');
  }
  return items.every((item) => typeof item === 'string') ? readLogs(items, options) : readEvents(items, options);
}

/** Runs log files, or the caller's own events, through the pipeline: offline, on virtual time. */
export async function replay(config: Config, log: Log, options: ReplayOptions = {}): Promise<ReplayResult> {
  const actions: Action[] = [];
  const problems: LogProblem[] = [];
  const warnings: string[] = [];
  const readOptions: ReadOptions = {
    sort: options.sort,
    onProblem: (problem) => problems.push(problem),
    onWarning: (warning) => warnings.push(warning),
    onIgnored: () => undefined,
  };
  const untilMs = givenTime('until', options.until);
  const { unmatched } = await runReplay(requireLoaded(config), recordsOfLog(log, readOptions, untilMs), {
    fromMs: givenTime('from', options.from),
    untilMs,
    isStream: isEventStream(log),
    onAction: options.onAction ?? ((action) => actions.push(action)),
  });
  return { actions, unmatched: unmatched.all(), problems, warnings };
}
