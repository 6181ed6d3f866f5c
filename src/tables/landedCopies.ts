import type { LandedFile } from '../core/ledger/facts.js';
import { isTouchOf, totalBytes } from '../core/model/files.js';
import { LoadError, MissingFilesError, type RebuildDelivery, type RebuildRequest } from '../core/model/loads.js';
import type { FileStore } from '../core/model/ports.js';
import { isCopy } from '../core/policy/retention.js';
import { listSome, printable } from '../core/util/text.js';
import { md5Of } from '../storage/bytes.js';
import { transferAll } from './lakehouse.js';

/** If `etag` is set, only that version of the file is accepted. */
export type StoredFiles = readonly { name: string; path: string; runId?: string; etag?: string; md5?: string }[];

export interface FoundDelivery extends RebuildDelivery {
  stored: StoredFiles;
  bytes: number;
}

export const storedFilesOf = (deliveries: readonly FoundDelivery[]): StoredFiles =>
  deliveries.flatMap(({ runId, stored }) => stored.map((file) => ({ ...file, runId })));

/** A file that was left in place may have been replaced since. */
async function isIntact(store: FileStore, file: LandedFile): Promise<boolean> {
  const there = await store.stat(file.destination);
  if (!there || (file.size !== null && there.size !== file.size)) return false;
  if (isCopy(file) || there.etag === file.etag) return true;
  return file.md5 === undefined ? isTouchOf(file, there) : file.md5 === (await md5Of(store.read(file.destination)));
}

async function find(store: FileStore, delivery: RebuildDelivery): Promise<FoundDelivery | { missing: string }> {
  const stored: StoredFiles[number][] = [];
  for (const { name, copies } of delivery.files) {
    let path: string | undefined;
    for (const copy of copies) path ??= (await isIntact(store, copy)) ? copy.destination : undefined;
    if (path === undefined) return { missing: copies[0]?.destination ?? name };
    stored.push({ name, path });
  }
  return { ...delivery, stored, bytes: totalBytes(delivery.files.flatMap(({ copies }) => copies.slice(0, 1))) };
}

/** Finds a copy of every file before anything is built, because a table without some of them would look complete. */
export async function findCopies(
  store: FileStore,
  deliveries: readonly RebuildDelivery[],
  onUnreadable?: RebuildRequest['onUnreadable'],
): Promise<FoundDelivery[]> {
  const found = await transferAll(deliveries, async (delivery) => ({ delivery, result: await find(store, delivery) }));
  const lacking = found.flatMap(({ delivery, result }) =>
    'missing' in result ? { delivery, path: result.missing } : [],
  );
  if (lacking.length > 0 && !onUnreadable) {
    throw new MissingFilesError(
      `Landed files are missing from bronze: ${listSome(lacking, ({ path }) => printable(path))}.`,
      [...new Set(lacking.map(({ delivery }) => delivery.runId))],
    );
  }
  for (const { delivery, path } of lacking)
    onUnreadable?.(delivery, new LoadError(`${printable(path)} is missing from bronze.`));
  return found.flatMap(({ result }) => ('missing' in result ? [] : result));
}
