import TinyQueue from 'tinyqueue';
import type { LogRecord } from '../records.js';

const BATCH_RECORDS = 500;

type Batches = AsyncGenerator<readonly LogRecord[], void>;

interface MergeInput {
  /** The time of its first record, or earlier. The input is not opened until the merge reaches this time. */
  startMs: number;
}

interface Cursor<S> {
  input: S;
  rank: number;
  nextMs: number;
  batches?: Batches;
  batch: readonly LogRecord[];
  index: number;
}

const earlier = <S>(a: Cursor<S>, b: Cursor<S>) => (a.nextMs === b.nextMs ? a.rank - b.rank : a.nextMs - b.nextMs);

/** Always takes the earliest next record, from the earlier input on a tie. Each input keeps its own order. */
export async function* mergeByTime<S extends MergeInput>(
  inputs: readonly S[],
  open: (input: S) => Batches,
  onTaken: (record: LogRecord, input: S) => void,
): AsyncGenerator<readonly LogRecord[]> {
  const cursors = inputs.map((input, rank): Cursor<S> => ({
    input,
    rank,
    nextMs: input.startMs,
    batch: [],
    index: 0,
  }));
  const queue = new TinyQueue(cursors, earlier);
  let merged: LogRecord[] = [];
  try {
    for (let cursor = queue.pop(); cursor; cursor = queue.pop()) {
      const record = cursor.batch[cursor.index++];
      if (record) {
        onTaken(record, cursor.input);
        merged.push(record);
      }
      if (cursor.index >= cursor.batch.length) {
        cursor.batch = (await (cursor.batches ??= open(cursor.input)).next()).value ?? [];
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
