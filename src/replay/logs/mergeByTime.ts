import TinyQueue from 'tinyqueue';
import type { LogRecord } from '../records.js';
import type { LogFile } from './findLogs.js';

const BATCH_RECORDS = 500;

type Batches = AsyncGenerator<readonly LogRecord[], void>;

interface Cursor {
  file: LogFile;
  rank: number;
  nextMs: number;
  batches?: Batches;
  batch: readonly LogRecord[];
  index: number;
}

const earlier = (a: Cursor, b: Cursor) => (a.nextMs === b.nextMs ? a.rank - b.rank : a.nextMs - b.nextMs);

/**
 * Always takes the earliest next record, from the earlier file on a tie. Each file keeps its own order, and is not
 * opened until the merge reaches `startOf` it: the time of its first record, or earlier.
 */
export async function* mergeByTime(
  files: readonly LogFile[],
  startOf: (file: LogFile) => number | Promise<number>,
  open: (file: LogFile) => Batches,
  onTaken?: (record: LogRecord, file: LogFile) => void,
): AsyncGenerator<readonly LogRecord[]> {
  const queue = new TinyQueue<Cursor>([], earlier);
  for (const [rank, file] of files.entries())
    queue.push({ file, rank, nextMs: await startOf(file), batch: [], index: 0 });
  let merged: LogRecord[] = [];
  try {
    for (let cursor = queue.pop(); cursor; cursor = queue.pop()) {
      const record = cursor.batch[cursor.index++];
      if (record) {
        onTaken?.(record, cursor.file);
        merged.push(record);
      }
      if (cursor.index >= cursor.batch.length) {
        cursor.batch = (await (cursor.batches ??= open(cursor.file)).next()).value ?? [];
        cursor.index = 0;
      }
      const next = cursor.batch[cursor.index];
      if (next) {
        cursor.nextMs = next.atMs;
        queue.push(cursor);
      }
      if (merged.length >= BATCH_RECORDS) {
        yield merged;
        merged = [];
      }
    }
    if (merged.length > 0) yield merged;
  } finally {
    for (const cursor of queue.data) await cursor.batches?.return();
  }
}
