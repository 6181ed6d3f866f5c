import { Readable } from 'node:stream';
import type { FileStore } from '../core/model/ports.js';
import { LandfallError } from '../core/util/errors.js';
import { describeServiceError } from '../storage/azureErrors.js';
import { BlobStore } from '../storage/blobStore.js';
import { collect } from '../storage/bytes.js';
import { PROBE_TIMEOUT_MS, withTimeout } from '../timeout.js';

const BYTES = Buffer.from('Written by landfall doctor. It may be deleted.\n');

export const doing = <T>(what: string, work: Promise<T>): Promise<T> =>
  withTimeout(PROBE_TIMEOUT_MS, work).catch((error: unknown) => {
    throw new LandfallError(`cannot ${what}: ${describeServiceError(error)}`);
  });

function demand(isSo: boolean, failure: string): void {
  if (!isSo) throw new LandfallError(failure);
}

/** What a ledger needs. A table's log needs the same. */
async function tryLedgerOperations(store: FileStore, name: string): Promise<void> {
  await doing('read', collect(store.read(name)));
  const wasCreated = await doing('create a file only if it is absent', store.create(name, Buffer.from('second')));
  demand(!wasCreated, 'it overwrote a file when asked to create it only if absent');
  const { files } = await doing('list', store.list('', name.slice(0, -1)));
  demand(
    files.some((file) => file.name === name),
    'a listing by the start of a name did not find the file',
  );
}

async function tryReading(store: FileStore, name: string): Promise<void> {
  const pin = await doing("read a file's properties", store.stat(name));
  const part = await doing(
    'read a part of a file',
    collect(store.read(name, { pin, range: { offset: 8, length: 2 } })),
  );
  demand(part.equals(BYTES.subarray(8, 10)), 'a part of a file did not come back as it was written');
}

/** Tries each operation that `State` or bronze needs, on files whose names start with `name`. Returns what worked. */
export async function tryOperations(store: FileStore, use: 'bronze' | 'state', name: string): Promise<string> {
  await doing('list', store.list('', name));
  await doing('write', store.create(name, BYTES));
  const written = [name];
  try {
    await tryLedgerOperations(store, name);
    if (use === 'state') return 'wrote, listed, read and deleted a file';
    // A manifest is written again when its verdict changes.
    await doing('overwrite a file', store.put(name, BYTES));
    if (store instanceof BlobStore) {
      // Suppliers' names have such characters, and OneLake has been reported to refuse a block list for a `+`.
      const inBlocks = `${name} in+blocks`;
      written.push(inBlocks);
      await doing(
        'upload in blocks',
        store.putInBlocks(inBlocks, { size: BYTES.length, chunks: Readable.from([BYTES]) }),
      );
    }
    for (const each of written) await tryReading(store, each);
    const blocks = written.length > 1 ? ' (also in blocks)' : '';
    return `wrote${blocks}, created only if absent, listed by prefix, read and deleted files`;
  } finally {
    for (const each of written) await doing(`delete ${each}, which is left behind`, store.delete(each));
  }
}
