import { isoTime, MINUTE_MS } from '../../core/util/time.js';
import { describeDuration } from '../../core/util/timeText.js';
import type { LogRecord } from '../records.js';
import { findLogs, type LogFile } from './findLogs.js';
import type { LogProblem } from './logListener.js';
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

/** Event Grid keeps no order, so a few minutes of disorder are usual. */
const FAR_OUT_OF_ORDER_MS = 10 * MINUTE_MS;
const GLANCE_BYTES = 2 * 1024;

/** Whatever is wrong with the file is said when it is read in earnest. */
async function firstTimeOf(path: string): Promise<number> {
  const unsaid = () => undefined;
  for await (const batch of readLog(chunksOf(path, GLANCE_BYTES), {
    ignored: unsaid,
    problem: unsaid,
    warning: unsaid,
  })) {
    if (batch[0]) return batch[0].atMs;
  }
  return -Infinity;
}

function disorderWatch(onWarning: ReadOptions['onWarning']) {
  let latestMs = -Infinity;
  let hasWarned = false;
  return ({ atMs }: LogRecord, { name }: LogFile): void => {
    latestMs = Math.max(latestMs, atMs);
    if (hasWarned || latestMs - atMs <= FAR_OUT_OF_ORDER_MS) return;
    hasWarned = true;
    onWarning(
      `${name} is out of order: an event of ${isoTime(atMs)} follows one that is ${describeDuration(latestMs - atMs)} ` +
        'later, so it counts as arriving late. To replay in order of time, use --sort.',
    );
  };
}

async function* readFiles(files: readonly LogFile[], options: ReadOptions): AsyncGenerator<readonly LogRecord[]> {
  const strands: (LogFile & { startMs: number })[] = [];
  for (const { name, kind } of files) {
    strands.push({ name, kind, startMs: files.length > 1 && kind === 'file' ? await firstTimeOf(name) : -Infinity });
  }
  const open = (file: LogFile) =>
    readLog(openLog(file, options.stdin), {
      ignored: options.onIgnored,
      problem: (line, message) => options.onProblem({ file: file.name, line, message }),
      warning: (message) => options.onWarning(`${file.name}: ${message}`),
    });
  if (!options.sort) {
    yield* mergeByTime(strands, open, disorderWatch(options.onWarning));
    return;
  }

  const records: LogRecord[] = [];
  for await (const batch of mergeByTime(strands, open, () => undefined)) records.push(...batch);
  yield records.sort((a, b) => a.atMs - b.atMs);
}

/** Streams the records of files, folders and `-`, merged by time. A path that is missing throws at once. */
export const readLogs = (paths: readonly string[], options: ReadOptions): AsyncIterable<readonly LogRecord[]> =>
  readFiles(findLogs(paths, options.onWarning), options);
