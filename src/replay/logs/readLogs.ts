import { createReadStream } from 'node:fs';
import { isoTime, MINUTE_MS } from '../../core/util/time.js';
import { describeDuration } from '../../core/util/timeText.js';
import type { LogRecord } from '../records.js';
import { chunksOf } from './chunksOf.js';
import { findLogs, type LogFile } from './findLogs.js';
import { listenerFor, type ReadOptions } from './logListener.js';
import { mergeByTime } from './mergeByTime.js';
import { readLog } from './readLog.js';

const ignore = () => undefined;

export const IGNORE_PROBLEMS: ReadOptions = { onProblem: ignore, onWarning: ignore, onIgnored: ignore };

/** Event Grid does not guarantee order, so events are often a few minutes out of order. */
const FAR_OUT_OF_ORDER_MS = 10 * MINUTE_MS;
const PEEK_BYTES = 2 * 1024;

/** Ignores problems, because they are reported when the file is read in full. */
async function firstTimeOf(path: string): Promise<number> {
  for await (const batch of readLog(chunksOf(path, PEEK_BYTES), listenerFor(path, IGNORE_PROBLEMS))) {
    if (batch[0]) return batch[0].atMs;
  }
  return -Infinity;
}

export function outOfOrderWarner({ onWarning }: ReadOptions) {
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

const bytesOf = ({ name, kind }: LogFile) =>
  kind === 'stdin' ? process.stdin : kind === 'pipe' ? createReadStream(name) : chunksOf(name);

async function* sorted(batches: AsyncIterable<readonly LogRecord[]>): AsyncIterable<readonly LogRecord[]> {
  const records: LogRecord[] = [];
  for await (const batch of batches) records.push(...batch);
  yield records.sort((a, b) => a.atMs - b.atMs);
}

/** Streams the records of files, folders and `-`, merged by time. A missing path throws immediately. */
export function readLogs(paths: readonly string[], options: ReadOptions): AsyncIterable<readonly LogRecord[]> {
  const files = findLogs(paths, options.onWarning);
  const startOf = ({ name, kind }: LogFile) => (files.length > 1 && kind === 'file' ? firstTimeOf(name) : -Infinity);
  const open = (file: LogFile) => readLog(bytesOf(file), listenerFor(file.name, options));
  if (options.sort) return sorted(mergeByTime(files, startOf, open));
  return mergeByTime(files, startOf, open, outOfOrderWarner(options));
}
