import { randomUUID } from 'node:crypto';
import type { BlobServiceClient } from '@azure/storage-blob';

export interface BlobEventOptions {
  container: string;
  name: string;
  /** What follows `Microsoft.Storage.` */
  type?: string;
  api?: string;
  size?: number;
  etag?: string;
  time?: string | number | Date;
  sequencer?: string;
  /** Base64. Azure's own events have none. */
  md5?: string;
  /** A rename's old name, in the same container. */
  sourceName?: string;
  account?: string;
  schema?: 'eventgrid' | 'cloudevents';
}

const DEFAULT_APIS: Record<string, string> = {
  BlobDeleted: 'DeleteBlob',
  BlobRenamed: 'RenameFile',
  DirectoryRenamed: 'RenameDirectory',
  DirectoryDeleted: 'DeleteDirectory',
};

let built = 0;

/** An event as Blob Storage sends it. Only a creation has an ETag and a size unless they are given. */
export function blobEvent(options: BlobEventOptions) {
  const serial = (++built).toString(16);
  const { container, name, type = 'BlobCreated', account = 'devstoreaccount1', sourceName } = options;
  const created = type === 'BlobCreated';
  const urlOf = (path: string) => `https://${account}.blob.core.windows.net/${container}/${path}`;
  const fields = {
    api: options.api ?? DEFAULT_APIS[type] ?? 'PutBlob',
    requestId: randomUUID(),
    eTag: options.etag ?? (created ? `0x8DE${serial.toUpperCase().padStart(12, '0')}` : undefined),
    contentLength: options.size ?? (created ? 100 : undefined),
    contentMD5: options.md5,
    blobType: 'BlockBlob',
    [type.endsWith('Renamed') ? 'destinationUrl' : 'url']: urlOf(name),
    sourceUrl: sourceName === undefined ? undefined : urlOf(sourceName),
    sequencer: options.sequencer ?? serial.padStart(48, '0'),
  };
  const data = Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
  const shared = { id: randomUUID(), subject: `/blobServices/default/containers/${container}/blobs/${name}`, data };
  const source = `/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/suppliers/providers/Microsoft.Storage/storageAccounts/${account}`;
  const eventType = `Microsoft.Storage.${type}`;
  const time = typeof options.time === 'string' ? options.time : new Date(options.time ?? Date.now()).toISOString();
  return options.schema === 'cloudevents'
    ? { specversion: '1.0', source, type: eventType, time, ...shared }
    : { topic: source, eventType, eventTime: time, ...shared, dataVersion: '', metadataVersion: '1' };
}

/** Puts a blob and returns its event. With `md5: false` it goes up in blocks, which leaves out Content-MD5. */
export async function upload(
  service: BlobServiceClient,
  container: string,
  name: string,
  content: string | Uint8Array,
  { md5 = true } = {},
) {
  const client = service.getContainerClient(container);
  await client.createIfNotExists();
  const blob = client.getBlockBlobClient(name);
  const bytes = Buffer.from(content);
  const blocks = md5 || bytes.length === 0 ? [] : [Buffer.from(randomUUID()).toString('base64')];
  for (const block of blocks) await blob.stageBlock(block, bytes, bytes.length);
  const { etag } = await (md5 ? blob.upload(bytes, bytes.length) : blob.commitBlockList(blocks));
  const api = md5 ? 'PutBlob' : 'PutBlockList';
  return blobEvent({ container, name, api, size: bytes.length, etag: etag?.replaceAll('"', '') });
}
