import { isoTime, MINUTE_MS } from '../../core/util/time.js';
import { describeDuration } from '../../core/util/timeText.js';
import type { LogRecord } from '../records.js';
import { findLogs, type LogFile } from './findLogs.js';
import type { LogProblem } from './logProblem.js';
import { mergeByTime } from './mergeByTime.js';
import { chunksOf, openLog } from './openLog.js';
import { readLog } from './readLog.js';

export interface ReadOptions {
  /** Holds every record in memory. */
  sort?: boolean;
  stdin?: AsyncIterable<Uint8Array>;
  onProblem: (problem: LogProblem) => void;
  onWarning: (message: string) => void;
  onIgnored: (reason: string) => void;
}

const ignore = () => undefined;

export const IGNORE_PROBLEMS: ReadOptions = { onProblem: ignore, onWarning: ignore, onIgnored: ignore };

/** Event Grid does not guarantee order, so events are often a few minutes out of order. */
const FAR_OUT_OF_ORDER_MS = 10 * MINUTE_MS;
const PEEK_BYTES = 2 * 1024;

/** Ignores problems, because they are reported when the file is read in full. */
async function firstTimeOf(path: string): Promise<number> {
  const handlers = { ignored: ignore, problem: ignore, warning: ignore };
  for await (const batch of readLog(chunksOf(path, PEEK_BYTES), handlers)) {
    if (batch[0]) return batch[0].atMs;
  }
  return -Infinity;
}

export function outOfOrderWarner(onWarning: ReadOptions['onWarning']) {
  let latestMs = -Infinity;
  let hasWarned = false;
  return ({ atMs }: LogRecord, { name }: Pick<LogFile, 'name'>): void => {
    latestMs = Math.max(latestMs, atMs);
    if (hasWarned || latestMs - atMs <= FAR_OUT_OF_ORDER_MS) return;
    hasWarned = true;
    onWarning(
      `${name} is out of order: an event at ${isoTime(atMs)} follows one that is ${describeDuration(latestMs - atMs)} ` +
        'later, so it counts as arriving late. To replay in time order, use --sort.',
    );
  };
}

async function* readFiles(files: readonly LogFile[], options: ReadOptions): AsyncGenerator<readonly LogRecord[]> {
  const inputs: (LogFile & { startMs: number })[] = [];
  for (const { name, kind } of files) {
    inputs.push({ name, kind, startMs: files.length > 1 && kind === 'file' ? await firstTimeOf(name) : -Infinity });
  }
  const open = (file: LogFile) =>
    readLog(openLog(file, options.stdin), {
      ignored: options.onIgnored,
      problem: (line, message) => options.onProblem({ file: file.name, line, message }),
      warning: (message) => options.onWarning(`${file.name}: ${message}`),
    });
  if (!options.sort) {
    yield* mergeByTime(inputs, open, outOfOrderWarner(options.onWarning));
    return;
  }

  const records: LogRecord[] = [];
  for await (const batch of mergeByTime(inputs, open, () => undefined)) records.push(...batch);
  yield records.sort((a, b) => a.atMs - b.atMs);
}

/** Streams the records of files, folders and `-`, merged by time. A missing path throws immediately. */
export const readLogs = (paths: readonly string[], options: ReadOptions): AsyncIterable<readonly LogRecord[]> =>
  readFiles(findLogs(paths, options.onWarning), options);
