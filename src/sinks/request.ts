import { STATUS_CODES } from 'node:http';
import { unescape } from 'node:querystring';
import { SinkError } from '../core/model/alerts.js';
import { parseRetryAfter } from '../core/util/backoff.js';
import { causeOf } from '../core/util/errors.js';
import type { SinkCredentials } from './sender.js';

/** These statuses reject the message itself. Any other is about the address or the key, which can be fixed. */
const PERMANENT_STATUSES = [400, 413, 422];

interface SinkRequest {
  /** JSON. With none, the request is a GET. */
  body?: string;
  headers?: Record<string, string>;
  completePath?: (path: string) => string;
  /** How to fix a failure, by its status. */
  hints?: Partial<Record<number, string>>;
}

export async function request(credentials: SinkCredentials, given: SinkRequest, signal: AbortSignal): Promise<void> {
  const { body, completePath } = given;
  const url = await credentials.url('http');
  const headers: Record<string, string> = { 'user-agent': 'landfall' };
  if (body !== undefined) headers['content-type'] = 'application/json';
  if (url.username || url.password) {
    headers.authorization = `Basic ${Buffer.from(unescape(`${url.username}:${url.password}`)).toString('base64')}`;
    url.username = url.password = '';
  }
  if (completePath) url.pathname = completePath(url.pathname);

  const method = body === undefined ? 'GET' : 'POST';
  const options = { method, body, headers: { ...headers, ...given.headers }, redirect: 'manual' as const, signal };
  const response = await fetch(url, options).catch((error: unknown) => {
    credentials.forget();
    // Only the code is given, because the message would name the host.
    throw new SinkError(`it cannot be reached (${causeOf(error) ?? 'the port or the key is not allowed in HTTP'})`);
  });
  // The body is never read, because it may echo the address and may be of any size.
  await response.body?.cancel().catch(() => undefined);
  if (response.ok) return;

  const { status } = response;
  // PagerDuty returns 400 for a rotated key, although the message is valid.
  const wasRotated = status < 500 && status !== 429 && (await credentials.wasRotated());
  const answer = [`it answered ${status} ${STATUS_CODES[status] ?? ''}`.trim(), given.hints?.[status] ?? []]
    .flat()
    .join(': ');
  throw new SinkError(status < 400 ? `${answer}, and redirects are not followed` : answer, {
    permanent: PERMANENT_STATUSES.includes(status) && !wasRotated,
    retryAfterMs: parseRetryAfter(response.headers.get('retry-after'), Date.now()),
  });
}
