import { bareEtag } from '../../core/model/files.js';
import type { FileStore, Listing, ReadOptions, StoredFile, StreamedBody } from '../../core/model/ports.js';
import { StoreError } from '../../core/util/errors.js';
import { baseName, checkedPath, decodedPath, folderOf } from '../../core/util/paths.js';
import { SECOND_MS } from '../../core/util/time.js';
import { BLOCK_BYTES, inBlocks, partsOf, readBlocks, runAhead } from '../blocks.js';
import { collect, unlessMissing, wasCreated } from '../bytes.js';
import type { Bucket, S3Request } from './bucket.js';
import { childrenOf, parseXml, textOf, type XmlElement } from './xml.js';

const MAX_PARTS = 10_000;
const READ_BYTES = 4 * 1024 * 1024;
/** Other vendors refuse headers that they do not know, so this is only sent where it is needed. */
const WITH_RESTORES = { 'x-amz-optional-object-attributes': 'RestoreStatus' };

const isArchived = (entry: XmlElement) => ['GLACIER', 'DEEP_ARCHIVE'].includes(textOf(entry, 'StorageClass') ?? '');

/**
 * The same bytes get the same ETag, so a version has the time too: sending them again is a delivery. The ETag is not
 * taken for an MD5, which it is not after an upload in parts or with a customer's key.
 */
function storedFile(name: string, entry: XmlElement): StoredFile {
  const modifiedMs = Date.parse(textOf(entry, 'LastModified') ?? '') || 0;
  const etag = `${bareEtag(textOf(entry, 'ETag') ?? '')}@${Math.floor(modifiedMs / SECOND_MS)}`;
  const file = { name, size: Number(textOf(entry, 'Size')), etag, modifiedMs };
  const isRestored = textOf(childrenOf(entry, 'RestoreStatus')[0], 'RestoreExpiryDate');
  return isArchived(entry) && !isRestored ? { ...file, isOffline: true } : file;
}

/** The part of a version that the service knows. */
const serviceEtag = (etag: string) => `"${etag.slice(0, etag.lastIndexOf('@'))}"`;

/** Files in a bucket of Amazon S3, or of a service that speaks its API. */
export class S3Store implements FileStore {
  constructor(private readonly bucket: Bucket) {}

  list(folder: string, prefix = '', enough = Infinity): Promise<Listing> {
    return this.listing(folder, prefix, '/', enough);
  }

  async listTree(folder: string, prefix: string): Promise<StoredFile[]> {
    return (await this.listing(folder, prefix, undefined, Infinity)).files;
  }

  /** A name sorts before all that start with it. The answer to HEAD would not say why it failed, and has a rounded time. */
  async stat(path: string): Promise<StoredFile | undefined> {
    const { files } = await this.listing(folderOf(checkedPath(path)), baseName(path), '/', 1);
    return files.find(({ name }) => name === baseName(path));
  }

  async *read(path: string, { pin, range, signal }: ReadOptions = {}): AsyncIterable<Uint8Array> {
    const key = checkedPath(path);
    const version = pin ?? (await this.stat(path));
    if (!version) throw new StoreError('not_found', `${path} does not exist`);
    const etag = serviceEtag(version.etag);
    // An empty file has no range, and is still asked for, to see that it is this version.
    const parts = version.size === 0 ? [{ offset: 0, length: 0 }] : partsOf(version.size, READ_BYTES, range);
    yield* readBlocks(parts, async ({ offset, length }, spare) => {
      const into = spare?.subarray(0, length) ?? Buffer.allocUnsafe(length);
      const part = length < version.size && { Range: `bytes=${offset}-${offset + length - 1}` };
      const { headers, body } = await this.bucket.send({ key, headers: { 'If-Match': etag, ...part }, into, signal });
      // Not every vendor honours conditions.
      if (bareEtag(headers.etag ?? etag) !== bareEtag(etag)) throw new StoreError('changed', `${path} has changed`);
      if (body.length === length) return body;
      throw new StoreError('failed', `the service sent ${body.length} bytes of ${path}, and not ${length}`);
    });
  }

  async create(path: string, body: Uint8Array | StreamedBody, signal?: AbortSignal): Promise<boolean> {
    // Not every vendor honours conditions.
    if (await this.stat(path)) return false;
    return wasCreated(this.put(path, body, signal, { 'If-None-Match': '*' }));
  }

  async put(
    path: string,
    body: Uint8Array | StreamedBody,
    signal?: AbortSignal,
    ifSupported?: S3Request['ifSupported'],
  ) {
    const key = checkedPath(path);
    const isWhole = body instanceof Uint8Array;
    if (!isWhole && body.size > BLOCK_BYTES) return this.putInParts(body, { key, signal, ifSupported });
    const bytes = isWhole ? Buffer.from(body) : await collect(body.chunks);
    await this.bucket.send({ method: 'PUT', key, body: bytes, signal, ifSupported });
  }

  async delete(path: string, etag?: string): Promise<void> {
    if (etag !== undefined) {
      const file = await this.stat(path);
      if (!file) return;
      if (file.etag !== etag) throw new StoreError('changed', `${path} has changed`);
    }
    const ifSupported = etag === undefined ? undefined : { 'If-Match': serviceEtag(etag) };
    await this.bucket.send({ method: 'DELETE', key: checkedPath(path), ifSupported }).catch(unlessMissing);
  }

  /** The parts of an upload that never ended are invisible. */
  removePartials(): Promise<void> {
    return Promise.resolve();
  }

  private async putInParts({ size, chunks }: StreamedBody, { key, signal, ifSupported }: S3Request): Promise<void> {
    const begun = await this.bucket.send({ method: 'POST', key, query: { uploads: '' }, signal });
    const query = { uploadId: textOf(await parseXml(begun.body.toString()), 'UploadId') };
    const spare: Buffer[] = [];
    let count = 0;
    const upload = async (body: Buffer) => {
      const partNumber = String(++count);
      const { headers } = await this.bucket.send({ method: 'PUT', key, query: { ...query, partNumber }, body, signal });
      spare.push(body);
      return `<Part><PartNumber>${partNumber}</PartNumber><ETag>${headers.etag ?? ''}</ETag></Part>`;
    };
    try {
      let parts = '';
      const blocks = inBlocks(chunks, Math.max(BLOCK_BYTES, Math.ceil(size / MAX_PARTS)), spare);
      for await (const part of runAhead(blocks, upload)) parts += part;
      const body = Buffer.from(`<CompleteMultipartUpload>${parts}</CompleteMultipartUpload>`);
      await this.bucket.send({ method: 'POST', key, query, body, signal, ifSupported });
    } catch (error) {
      // Their owner would pay for the parts.
      await this.bucket.send({ method: 'DELETE', key, query }).catch(() => undefined);
      throw error;
    }
  }

  private async listing(folder: string, prefix: string, delimiter: string | undefined, enough: number) {
    const start = checkedPath(folder) === '' ? '' : `${folder}/`;
    const { files, folders }: Listing = { files: [], folders: [] };
    const query = { 'list-type': '2', 'encoding-type': 'url', prefix: start + prefix, delimiter };
    let token: string | undefined;
    do {
      const page = await this.page({ ...query, 'continuation-token': token });
      const isEncoded = textOf(page, 'EncodingType') === 'url';
      const nameOf = (key = '') => (isEncoded ? decodedPath(key.replaceAll('+', ' ')) : key).slice(start.length);
      for (const entry of childrenOf(page, 'CommonPrefixes'))
        folders.push(nameOf(textOf(entry, 'Prefix')).slice(0, -1));
      for (const entry of childrenOf(page, 'Contents')) {
        const name = nameOf(textOf(entry, 'Key'));
        // Consoles and Hadoop stand in for a folder with an empty key.
        if (!/(^|\/|_\$folder\$)$/.test(name)) files.push(storedFile(name, entry));
      }
      if (textOf(page, 'IsTruncated') !== 'true') break;
      const next = textOf(page, 'NextContinuationToken');
      if (!next || next === token) throw new StoreError('failed', 'the service gives no next page (ListObjectsV2)');
      token = next;
    } while (files.length + folders.length < enough);
    return { files, folders: [...new Set(folders)] };
  }

  private async page(query: S3Request['query'], ifSupported?: S3Request['ifSupported']): Promise<XmlElement> {
    const page = await parseXml((await this.bucket.send({ query, ifSupported })).body.toString());
    // Taken for an empty folder, it would have the supplier blamed.
    if (page?.name !== 'ListBucketResult')
      throw new StoreError('failed', 'the answer is not the listing of a bucket', { cause: 'not_a_listing' });
    return !ifSupported && childrenOf(page, 'Contents').some(isArchived) ? this.page(query, WITH_RESTORES) : page;
  }
}
