import { once } from 'node:events';
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { SecretReader } from '../../core/model/secrets.js';
import type { ServerAccess } from '../../core/model/settings.js';
import { backoffMs } from '../../core/util/backoff.js';
import { causeFrom, describeError, StoreError } from '../../core/util/errors.js';
import { SecretMask } from '../../core/util/redact.js';
import { TimeoutError, withTimeout, type Timeout } from '../../timeout.js';
import { uploadTimeoutMs } from '../uploadProgress.js';
import { parseXml, textOf } from './xml.js';

/** Few and quick: a failed check is retried with its own back-off. */
const TRIES = 4;
const RETRIED_STATUSES = [408, 429, 500, 502, 503, 504];
/** Far more than a block, or a page of a listing. */
const MAX_ANSWER_BYTES = 32 * 1024 * 1024;
const MAX_MESSAGE_LENGTH = 300;

export interface S3Request {
  method?: 'GET' | 'PUT' | 'POST' | 'DELETE';
  key?: string;
  query?: Record<string, string | undefined>;
  headers?: Record<string, string>;
  /** Headers that the request goes without if the vendor does not implement them. */
  ifSupported?: Record<string, string>;
  body?: Buffer;
  /** Receives the body of the answer, if that has exactly its length. */
  into?: Buffer;
  signal?: AbortSignal;
}

interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

const load = async (isPlain: boolean) => ({
  aws4: (await import('aws4')).default,
  http: isPlain ? await import('node:http') : await import('node:https'),
});

/** As signatures spell it. Not every vendor encodes a path again before checking one. */
const encoded = (text: string) =>
  encodeURIComponent(text).replace(/[!'()*]/g, (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`);

async function bodyOf(response: IncomingMessage, { progress }: Timeout, into?: Buffer): Promise<Buffer> {
  const block = Number(response.headers['content-length']) === into?.length ? into : undefined;
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    progress();
    if (block) chunk.copy(block, length);
    else chunks.push(chunk);
    if ((length += chunk.length) > MAX_ANSWER_BYTES) throw new StoreError('failed', 'its answer is too large');
  }
  return block ?? Buffer.concat(chunks);
}

/**
 * Signed requests to one bucket. Unlike Amazon's SDK, it looks for no credentials or settings of its own, and sends no
 * checksum headers, which other vendors refuse.
 */
export class Bucket {
  private readonly url: URL;
  private libraries?: ReturnType<typeof load>;

  constructor(
    private readonly access: ServerAccess,
    private readonly secrets: SecretReader,
  ) {
    this.url = new URL(access.url);
  }

  async send(request: S3Request): Promise<Answer> {
    for (let tries = 1; ; tries++) {
      const isLast = tries === TRIES;
      const answer = await this.sendOnce(request).catch((error: unknown) => {
        if (error instanceof StoreError) throw error;
        if (!isLast && !(error instanceof TimeoutError) && !request.signal?.aborted) return undefined;
        throw new StoreError('failed', `cannot reach ${this.url.host}: ${describeError(error)}`, { cause: error });
      });
      // The end of an upload in parts can fail after its status has been sent.
      const isError =
        answer && (answer.status >= 300 || (request.method === 'POST' && answer.body.includes('<Error>')));
      if (answer && !isError) return answer;
      if (request.ifSupported && [400, 501].includes(answer?.status ?? 0))
        return this.send({ ...request, ifSupported: undefined });
      if (answer && (isLast || !RETRIED_STATUSES.includes(answer.status))) throw await this.errorOf(answer, request);
      await sleep(backoffMs(tries, { firstMs: 200 }));
    }
  }

  private async sendOnce({ method, key, query = {}, headers, ifSupported, body, into, signal }: S3Request) {
    const { url } = this;
    const { aws4, http } = await (this.libraries ??= load(url.protocol === 'http:'));
    const bucket = url.pathname.replace(/\/$/, '');
    const path = key === undefined ? bucket || '/' : `${bucket}/${key.split('/').map(encoded).join('/')}`;
    const search = Object.entries(query).flatMap(([name, value]) =>
      value === undefined ? [] : `${name}=${encoded(value)}`,
    );
    const signed = aws4.sign(
      {
        service: 's3',
        region: this.access.region,
        method,
        host: url.host,
        path: search.length > 0 ? `${path}?${search.join('&')}` : path,
        headers: { ...headers, ...ifSupported, ...(body && { 'Content-Type': 'application/octet-stream' }) },
        body,
      },
      await this.credentials(),
    );
    const exchange = async (timeout: Timeout): Promise<Answer> => {
      const options = { method, path: signed.path, headers: signed.headers, signal: timeout.signal };
      // A failure after the answer has begun shows in its body.
      const sent = http.request(url, options).on('error', () => undefined);
      const [response] = (await once(sent.end(body), 'response')) as [IncomingMessage];
      return {
        status: response.statusCode ?? 0,
        headers: response.headers,
        body: await bodyOf(response, timeout, into),
      };
    };
    return withTimeout(uploadTimeoutMs(body?.length ?? 0), exchange, { signal });
  }

  private async credentials(): Promise<{ accessKeyId: string; secretAccessKey: string }> {
    const { secret } = this.access;
    const value = await this.secrets.read(secret).catch((error: unknown) => {
      throw new StoreError('failed', describeError(error), { cause: error });
    });
    const [, accessKeyId, secretAccessKey] = /^([!-9;-~]+):(.+)$/.exec(value) ?? [];
    if (accessKeyId && secretAccessKey) return { accessKeyId, secretAccessKey };
    this.secrets.forget(secret);
    throw new StoreError('failed', `the secret "${secret}" is not KEY_ID:SECRET`, { cause: 'secret_invalid' });
  }

  private async errorOf({ status, headers, body }: Answer, { key = '' }: S3Request): Promise<StoreError> {
    const error = await parseXml(body.toString());
    const code = textOf(error, 'Code');
    if (key && code === 'NoSuchKey') return new StoreError('not_found', `${key} does not exist`);
    if (status === 412 || status === 416 || code === 'ConditionalRequestConflict')
      return new StoreError('changed', `${key} has changed`);

    const mask = new SecretMask();
    for (const part of Object.values(await this.credentials())) mask.add(part);
    // The key may have been rotated.
    if (status < 404) this.secrets.forget(this.access.secret);
    const region = headers['x-amz-bucket-region']?.toString() ?? textOf(error, 'Region');
    const isElsewhere = region && region !== this.access.region;
    const words = isElsewhere ? `the bucket is in the region ${region}` : (textOf(error, 'Message') ?? 'refused');
    const cause = causeFrom(status, code);
    const message = `${mask.apply(words, MAX_MESSAGE_LENGTH).replace(/\.$/, '')} (HTTP ${cause?.replace(' ', ', ')})`;
    return new StoreError('failed', describeError(message), { cause });
  }
}
