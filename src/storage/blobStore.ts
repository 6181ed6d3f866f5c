import type { BlobHierarchyListSegment, BlobItem, ContainerClient } from '@azure/storage-blob';
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { bareEtag } from '../core/model/files.js';
import type { FileStore, Listing, ReadOptions, StoredFile, StreamedBody } from '../core/model/ports.js';
import { backoffMs } from '../core/util/backoff.js';
import { hasStoreCode, LandfallError, StoreError } from '../core/util/errors.js';
import { baseName, checkedPath, joinPath } from '../core/util/paths.js';
import { describeDuration } from '../core/util/timeText.js';
import { REQUEST_TIMEOUT_MS, TimeoutError, withTimeout, type Timeout } from '../timeout.js';
import { describeServiceError, isRefusal, serviceCauseOf, serviceCodeOf, statusOf } from './azureErrors.js';
import { BLOCK_BYTES, inBlocks, MAX_BLOCKS, partsOf, readBlocks, runAhead } from './blocks.js';
import { collect, unlessMissing, wasCreated } from './bytes.js';
import { uploadBody, uploadTimeoutMs } from './uploadProgress.js';

const MAX_NAME_LENGTH = 1024;
const DOWNLOAD_TRIES = 5;
const CONFLICTS = ['ConditionNotMet', 'BlobAlreadyExists', 'PathAlreadyExists'];

class CutOffError extends StoreError {
  constructor() {
    super('failed', 'the connection broke in the middle of a download', { cause: 'download_cut_off' });
  }
}

/** The SDK retries a request, but not an answer whose body ends early. */
async function retryingCutOffs<T>(read: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await read();
    } catch (error) {
      if (!(error instanceof CutOffError) || tries === DOWNLOAD_TRIES) throw error;
      await sleep(backoffMs(tries, { firstMs: 100 }));
    }
  }
}

export interface BlobContainer {
  name: string;
  client(): Promise<ContainerClient>;
  /** Called when the service refuses the credentials, which may have been rotated. */
  forgetCredentials(): void;
  /** The account's name, once a client has been made. A secret may be all that has it. */
  account?(): string | undefined;
  /** Whether a missing container counts as empty, and is created by the first write. */
  createIfMissing: boolean;
}

type Properties = Partial<Pick<BlobItem['properties'], 'etag' | 'lastModified' | 'contentLength' | 'contentMD5'>> & {
  accessTier?: string;
};
type Conditions = { ifNoneMatch: string };
type Request<T> = (container: ContainerClient, timeout: Timeout) => Promise<T>;

function storedFile(
  name: string,
  { etag, lastModified, contentLength, contentMD5, accessTier }: Properties,
): StoredFile {
  const md5 = contentMD5?.length ? Buffer.from(contentMD5).toString('base64') : undefined;
  const file = { name, size: contentLength ?? 0, etag: bareEtag(etag ?? ''), modifiedMs: Number(lastModified), md5 };
  return accessTier === 'Archive' ? { ...file, isOffline: true } : file;
}

/** With a hierarchical namespace, a directory can appear as an empty blob. */
const isDirectory = (metadata: Record<string, string> = {}): boolean =>
  Object.entries(metadata).some(([key, value]) => key.toLowerCase() === 'hdi_isfolder' && value === 'true');

const onlyIf = (etag: string | undefined) => (etag === undefined ? undefined : { ifMatch: `"${etag}"` });

/** Files in a blob container or a OneLake workspace, below `prefix`. */
export class BlobStore implements FileStore {
  constructor(
    private readonly container: BlobContainer,
    private readonly prefix = '',
  ) {}

  async list(folder: string, prefix = '', enough = Infinity): Promise<Listing> {
    const { files, folders } = await retryingCutOffs(() => this.listing(folder, prefix, false, enough));
    return { files, folders: [...new Set(folders)] };
  }

  async listTree(folder: string, prefix: string): Promise<StoredFile[]> {
    return (await retryingCutOffs(() => this.listing(folder, prefix, true, Infinity))).files;
  }

  stat(path: string): Promise<StoredFile | undefined> {
    return this.request(path, async (container, { signal }) => {
      const properties = await container.getBlobClient(this.locate(path)).getProperties({ abortSignal: signal });
      return isDirectory(properties.metadata) ? undefined : storedFile(baseName(path), properties);
    }).catch(unlessMissing);
  }

  async *read(path: string, { pin, range, signal }: ReadOptions = {}): AsyncIterable<Uint8Array> {
    let offset = range?.offset ?? 0;
    let version = pin;
    // To the SDK, a length of 0 means all of it.
    if (range?.length === 0) return;
    if (!version) {
      // One request is enough for a small file, and gives the version of a large one.
      const first = await this.download(path, { range, signal }).catch(async (error: unknown) => {
        // The service refuses a range that begins past the end.
        if (!range || !hasStoreCode(error, 'changed') || offset < ((await this.stat(path))?.size ?? 0)) throw error;
      });
      if (!first) return;
      yield first.bytes;
      offset += first.bytes.length;
      version = first.version;
    } else if (!range && version.size <= BLOCK_BYTES) {
      yield (await this.download(path, { pin, signal })).bytes;
      return;
    }
    const rest = { offset, length: (range ? range.offset + range.length : Infinity) - offset };
    yield* readBlocks(partsOf(version.size, BLOCK_BYTES, rest), async (block, spare) => {
      return (await this.download(path, { pin: version, range: block, signal }, spare)).bytes;
    });
  }

  create(path: string, body: Uint8Array | StreamedBody, signal?: AbortSignal): Promise<boolean> {
    return wasCreated(this.put(path, body, signal, { ifNoneMatch: '*' }));
  }

  async put(
    path: string,
    body: Uint8Array | StreamedBody,
    signal?: AbortSignal,
    conditions?: Conditions,
  ): Promise<void> {
    if (body instanceof Uint8Array) return this.upload(path, body, signal, conditions);
    if (body.size <= BLOCK_BYTES) return this.upload(path, await collect(body.chunks), signal, conditions);
    return this.putInBlocks(path, body, signal, conditions);
  }

  async putInBlocks(path: string, body: StreamedBody, signal?: AbortSignal, conditions?: Conditions): Promise<void> {
    const name = this.locate(path);
    const spare: Buffer[] = [];
    const stage = async (block: Buffer) => {
      // Random, so that two processes that copy the same file never commit each other's blocks.
      const id = randomBytes(18).toString('base64');
      const send: Request<unknown> = (container, { signal: abortSignal, progress }) =>
        container.getBlockBlobClient(name).stageBlock(id, uploadBody(block, progress), block.length, { abortSignal });
      await this.write(path, signal, send, block.length);
      spare.push(block);
      return id;
    };
    const ids: string[] = [];
    const blocks = inBlocks(body.chunks, Math.max(BLOCK_BYTES, Math.ceil(body.size / MAX_BLOCKS)), spare);
    for await (const id of runAhead(blocks, stage)) ids.push(id);
    await this.write(path, signal, (container, { signal: abortSignal }) =>
      container.getBlockBlobClient(name).commitBlockList(ids, { conditions, abortSignal }),
    );
  }

  async delete(path: string, etag?: string): Promise<void> {
    await this.request(path, (container, { signal }) =>
      container.getBlobClient(this.locate(path)).delete({ conditions: onlyIf(etag), abortSignal: signal }),
    ).catch(async (error: unknown) => {
      // A condition on a blob that is not there can fail as if the blob had changed.
      if (hasStoreCode(error, 'changed') && !(await this.stat(path))) return;
      unlessMissing(error);
    });
  }

  /** Blocks that were never committed are invisible, and the service discards them after a week. */
  removePartials(): Promise<void> {
    return Promise.resolve();
  }

  private locate(path: string): string {
    const name = joinPath(this.prefix, checkedPath(path));
    if (name.length <= MAX_NAME_LENGTH) return name;
    throw new StoreError('bad_name', `the name is too long: a blob's may have ${MAX_NAME_LENGTH} characters`);
  }

  private async listing(folder: string, prefix: string, isTree: boolean, enough: number): Promise<Listing> {
    const path = this.locate(folder);
    const start = path === '' ? '' : `${path}/`;
    const { files, folders }: Listing = { files: [], folders: [] };
    await this.request(folder, async (container, { signal, progress }) => {
      const options = { prefix: start + prefix, includeMetadata: true, abortSignal: signal };
      const blobs = isTree ? container.listBlobsFlat(options) : container.listBlobsByHierarchy('/', options);
      for await (const { segment } of blobs.byPage() as AsyncIterable<{ segment: BlobHierarchyListSegment }>) {
        progress();
        for (const { name } of segment.blobPrefixes ?? []) folders.push(name.slice(start.length, -1));
        for (const { name, properties, metadata } of segment.blobItems) {
          if (name.endsWith('/')) continue;
          // An empty directory has no prefix to show it.
          if (isDirectory(metadata)) folders.push(name.slice(start.length));
          else files.push(storedFile(name.slice(start.length), properties));
        }
        if (files.length + folders.length >= enough) break;
      }
    }).catch(unlessMissing);
    return { files, folders };
  }

  /** Reads at most one block. */
  private download(path: string, { pin, range, signal }: ReadOptions, spare?: Buffer) {
    const fetch: Request<{ bytes: Buffer; version: Required<ReadOptions>['pin'] }> = async (container, timeout) => {
      const options = { conditions: onlyIf(pin?.etag), abortSignal: timeout.signal };
      const answer = await container.getBlobClient(this.locate(path)).download(range?.offset, range?.length, options);
      const { contentLength = 0, contentRange } = answer;
      const version = { etag: bareEtag(answer.etag ?? ''), size: Number(contentRange?.split('/')[1] ?? contentLength) };
      const block = spare ?? Buffer.allocUnsafe(Math.min(contentLength, BLOCK_BYTES));
      let length = 0;
      try {
        for await (const chunk of (answer.readableStreamBody ?? []) as AsyncIterable<Buffer>) {
          // OneLake does not say that it honours conditions.
          if (pin && version.etag !== pin.etag) throw new StoreError('changed', `${path} has changed`);
          timeout.progress();
          const copied = chunk.copy(block, length);
          length += copied;
          if (copied < chunk.length) break;
        }
      } catch (error) {
        throw error instanceof StoreError || timeout.signal.aborted ? error : new CutOffError();
      }
      return { bytes: block.subarray(0, length), version };
    };
    return retryingCutOffs(() => this.request(path, fetch, signal));
  }

  private async upload(path: string, bytes: Uint8Array, signal?: AbortSignal, conditions?: Conditions) {
    const body = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    const send: Request<unknown> = (container, { signal: abortSignal, progress }) =>
      container
        .getBlockBlobClient(this.locate(path))
        .upload(uploadBody(body, progress), body.length, { conditions, abortSignal });
    await this.write(path, signal, send, body.length);
  }

  private write(path: string, signal: AbortSignal | undefined, send: Request<unknown>, bytes = 0): Promise<unknown> {
    const sendOrCreate: Request<unknown> = (container, timeout) =>
      send(container, timeout).catch(async (error: unknown) => {
        if (!this.container.createIfMissing || serviceCodeOf(error) !== 'ContainerNotFound') throw error;
        await container.createIfNotExists({ abortSignal: timeout.signal });
        return send(container, timeout);
      });
    return this.request(path, sendOrCreate, signal, uploadTimeoutMs(bytes));
  }

  private async request<T>(
    path: string,
    send: Request<T>,
    signal?: AbortSignal,
    timeoutMs = REQUEST_TIMEOUT_MS,
  ): Promise<T> {
    const container = await this.container.client().catch((error: unknown) => {
      throw new StoreError('failed', describeServiceError(error), { cause: serviceCauseOf(error) });
    });
    try {
      return await withTimeout(timeoutMs, (timeout) => send(container, timeout), { signal });
    } catch (error) {
      if (isRefusal(error)) this.container.forgetCredentials();
      if (!(error instanceof TimeoutError)) throw this.storeError(error, path);
      const { host } = new URL(container.url);
      throw new StoreError('failed', `${host} did not answer in ${describeDuration(timeoutMs)}`, { cause: error });
    }
  }

  private storeError(error: unknown, path: string): LandfallError {
    if (error instanceof LandfallError) return error;
    const code = serviceCodeOf(error);
    // With a status, the answer came whole, and is not the service's.
    if (code === 'PARSE_ERROR' && statusOf(error) === undefined) return new CutOffError();
    if (code === 'BlobNotFound' || code === 'PathNotFound')
      return new StoreError('not_found', `${path} does not exist`);
    if (CONFLICTS.includes(code ?? '') || statusOf(error) === 412 || statusOf(error) === 416) {
      return new StoreError('changed', `${path} has changed`);
    }
    const options = { cause: serviceCauseOf(error) };
    if (code === 'BlobArchived')
      return new StoreError(
        'failed',
        'it is in the Archive tier, and must be rehydrated first (BlobArchived)',
        options,
      );
    if (code === 'ContainerNotFound') {
      const missing = `the container "${this.container.name}" does not exist (ContainerNotFound)`;
      return new StoreError(this.container.createIfMissing ? 'not_found' : 'failed', missing, options);
    }
    return new StoreError('failed', describeServiceError(error), options);
  }
}
