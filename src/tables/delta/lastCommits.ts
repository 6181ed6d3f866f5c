import type { TableHead } from '../../core/model/loads.js';
import { BoundedCache } from '../../core/util/boundedCache.js';
import { sum } from '../../core/util/statistics.js';
import { SECOND_MS } from '../../core/util/time.js';
import type { Snapshot } from './snapshot.js';

// Each table as this process's last load left it, so that the next one need not read the log. A commit has a random id,
// so the MD5 of its file tells it from the same version of a table that was deleted and made again.

interface LastCommit {
  snapshot: Snapshot;
  md5: string;
}

/** A conflict shows a later commit, but nothing shows that the table was deleted after the look at its log. */
const HEAD_IS_FRESH_MS = SECOND_MS;
/** About what a file takes in a snapshot, without its statistics. */
const FILE_BYTES = 1000;

const lastCommits = new BoundedCache<LastCommit>(32 * 1024 * 1024);

/** The caller must not use the snapshot afterwards. */
export function keepLastCommit(commit: LastCommit): void {
  const { folder, files, tombstones, metadata } = commit.snapshot;
  const texts = sum(files.map(({ stats }) => stats?.length ?? 0)) + (metadata?.schemaString.length ?? 0);
  lastCommits.set(folder, commit, texts + (1 + files.length + tombstones.size) * FILE_BYTES);
}

export const takeLastCommit = (folder: string): LastCommit | undefined => lastCommits.take(folder);

/** The table's snapshot, if its newest commit is known to be the one that was kept. */
export function takeSnapshotAt(folder: string, head: TableHead | undefined): Snapshot | undefined {
  const last = takeLastCommit(folder);
  return head && last?.md5 === head.md5 && Date.now() - head.seenMs <= HEAD_IS_FRESH_MS ? last.snapshot : undefined;
}
