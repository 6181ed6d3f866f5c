import aws4 from 'aws4';
import { createHash, randomUUID } from 'node:crypto';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { listening, LOOPBACK } from './loopback.js';

export const KEY = { accessKeyId: 'AKIDSTANDIN', secretAccessKey: 'stand/in+secret:key' };
const PAGE = 2;

interface Stored {
  bytes: Buffer;
  etag: string;
  modifiedMs: number;
  storageClass?: string;
  isRestored?: boolean;
}

/** How it differs from Amazon's. A test may change these while it runs. */
export interface Habits {
  region?: string;
  conditions?: 'ignored' | 'refused';
  ignoresEncoding?: boolean;
  /** Called before each request. With `false`, it has dealt with the request itself. */
  before?: (request: IncomingMessage, response: ServerResponse) => unknown;
}

const escaped = (text: string) => text.replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`);
const element = (name: string, content: unknown) => (content === undefined ? '' : `<${name}>${content}</${name}>`);
const md5 = (bytes: Buffer) => createHash('md5').update(bytes).digest('hex');

function isSigned({ method, url: path, headers }: IncomingMessage, region: string): boolean {
  const names = /SignedHeaders=([^,]+)/.exec(headers.authorization ?? '')?.[1]?.split(';') ?? [];
  const signed = Object.fromEntries(names.map((name) => [name, headers[name]]));
  return (
    aws4.sign({ service: 's3', region, method, path, headers: signed }, KEY).headers?.Authorization ===
    headers.authorization
  );
}

/** The bucket `inbox`, addressed by path. Its pages have two entries. */
export async function startS3(habits: Habits = {}) {
  const objects = new Map<string, Stored>();
  const uploads = new Map<string, Buffer[]>();
  const put = (key: string, content: string | Buffer, rest: Partial<Stored> = {}) => {
    const bytes = Buffer.from(content);
    objects.set(key, { bytes, etag: `"${md5(bytes)}"`, modifiedMs: Date.now(), ...rest });
  };

  function listing(query: URLSearchParams, showsRestores: boolean): string {
    const [prefix, after] = [query.get('prefix') ?? '', query.get('continuation-token') ?? ''];
    const spelt = (key: string) =>
      habits.ignoresEncoding ? escaped(key) : String(new URLSearchParams({ k: key })).slice(2);
    const cutOf = (key: string) => (query.has('delimiter') ? key.indexOf('/', prefix.length) + 1 : 0);
    const keys = [...objects.keys()].filter((key) => key.startsWith(prefix));
    const names = [...new Set(keys.map((key) => key.slice(0, cutOf(key) || undefined)))]
      .sort()
      .filter((name) => name > after);
    const entries = names.slice(0, PAGE).map((name) => {
      if (cutOf(name)) return element('CommonPrefixes', element('Prefix', spelt(name)));
      const { bytes, etag, modifiedMs, storageClass, isRestored } = objects.get(name)!;
      const fields = {
        Key: spelt(name),
        ETag: escaped(etag),
        Size: bytes.length,
        LastModified: new Date(modifiedMs).toISOString(),
        StorageClass: storageClass,
        RestoreStatus: isRestored && showsRestores ? element('RestoreExpiryDate', '2999-01-01T00:00:00Z') : undefined,
      };
      return element(
        'Contents',
        Object.entries(fields)
          .map((field) => element(...field))
          .join(''),
      );
    });
    const next = names.length > PAGE ? escaped(names[PAGE - 1]!) : undefined;
    const encoding = habits.ignoresEncoding ? '' : element('EncodingType', 'url');
    const paging = element('IsTruncated', next !== undefined) + element('NextContinuationToken', next);
    return element('ListBucketResult', entries.join('') + paging + encoding);
  }

  async function answer(request: IncomingMessage, response: ServerResponse) {
    const { method, headers, url = '' } = request;
    const body = await buffer(request);
    if (habits.before?.(request, response) === false) return;
    const [path = '', search] = url.split('?');
    const [, bucket, ...segments] = path.split('/').map(decodeURIComponent);
    const [key, query, region] = [segments.join('/'), new URLSearchParams(search), habits.region ?? 'us-east-1'];
    const fail = (status: number, code: string, message = code, more = '') =>
      response.writeHead(status).end(element('Error', element('Code', code) + element('Message', message) + more));

    const [, keyId, signedFor] = /Credential=([^/]+)\/\d+\/([^/]+)/.exec(headers.authorization ?? '') ?? [];
    if (keyId !== KEY.accessKeyId) return fail(403, 'InvalidAccessKeyId', `The key ${keyId} does not exist.`);
    if (signedFor !== region) return fail(400, 'AuthorizationHeaderMalformed', 'Wrong.', element('Region', region));
    if (!isSigned(request, region)) return fail(403, 'SignatureDoesNotMatch', 'The signature does not match.');
    if (bucket !== 'inbox') return fail(404, 'NoSuchBucket', 'The specified bucket does not exist');
    if (Object.keys(headers).some((name) => name.includes('checksum'))) return fail(501, 'NotImplemented');
    if (key === '') return response.end(listing(query, 'x-amz-optional-object-attributes' in headers));

    const stored = objects.get(key);
    const { 'if-match': match, 'if-none-match': noneMatch } =
      habits.conditions === 'ignored' ? ({} as typeof headers) : headers;
    if (habits.conditions === 'refused' && method !== 'GET' && (match ?? noneMatch)) return fail(501, 'NotImplemented');
    if (stored && (noneMatch || (match && match !== stored.etag))) return fail(412, 'PreconditionFailed');
    const uploadId = query.get('uploadId');
    if (query.has('uploads')) {
      const id = randomUUID();
      uploads.set(id, []);
      return response.end(element('InitiateMultipartUploadResult', element('UploadId', id)));
    } else if (uploadId) {
      const parts = uploads.get(uploadId);
      if (!parts) return fail(404, 'NoSuchUpload');
      if (method === 'PUT') parts[Number(query.get('partNumber')) - 1] = body;
      else uploads.delete(uploadId);
      if (method === 'POST') put(key, Buffer.concat(parts), { etag: `"${md5(body)}-${parts.length}"` });
    } else if (method === 'PUT') put(key, body);
    else if (method === 'DELETE') objects.delete(key);
    else if (!stored) return fail(404, 'NoSuchKey');
    else {
      const [start = 0, end = Infinity] = headers.range?.match(/\d+/g)?.map(Number) ?? [];
      response.statusCode = headers.range ? 206 : 200;
      return response.setHeader('etag', stored.etag).end(stored.bytes.subarray(start, end + 1));
    }
    return response.setHeader('etag', `"${md5(body)}"`).end();
  }

  const server = createServer((request, response) => void answer(request, response).catch(() => response.destroy()));
  const { port, stop } = await listening(server.listen(LOOPBACK));
  return {
    connection: { ConnectionType: 's3', Endpoint: `http://${LOOPBACK.host}:${port}`, Bucket: 'inbox' },
    secret: `${KEY.accessKeyId}:${KEY.secretAccessKey}`,
    objects,
    uploads,
    put,
    stop,
  };
}
