import { setTimeout as sleep } from 'node:timers/promises';
import { backoffMs, parseRetryAfter } from '../../../core/util/backoff.js';
import { describeError, LandfallError } from '../../../core/util/errors.js';
import { MINUTE_MS, SECOND_MS } from '../../../core/util/time.js';
import { REQUEST_TIMEOUT_MS, withTimeout, type Timeout } from '../../../timeout.js';

const TRIES = 6;
const LONGEST_WAIT_MS = 10 * MINUTE_MS;

/** With no status, there was no answer. */
export class ServiceError extends LandfallError {
  constructor(
    message: string,
    readonly status?: number,
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }
}

/** Graph's and Entra's formats for an error. */
interface Refusal {
  error?: { message?: string };
  error_description?: string;
}

/** Redirects are not followed, so that a token or a secret goes to no address but the one given. */
async function requestOnce(url: string, init: RequestInit, given?: AbortSignal): Promise<object> {
  const { host } = new URL(url);
  const send = async ({ signal }: Timeout) => {
    const response = await fetch(url, { ...init, redirect: 'manual', signal });
    // A gateway's error page is not JSON.
    return {
      response,
      body: Object(await (response.ok ? response.json() : response.json().catch(() => ({})))) as Refusal,
    };
  };
  const { response, body } = await withTimeout(REQUEST_TIMEOUT_MS, send, { signal: given }).catch((error: unknown) => {
    given?.throwIfAborted();
    throw new ServiceError(
      `${host} cannot be read: ${describeError(error instanceof TypeError ? (error.cause ?? error) : error)}`,
    );
  });
  if (response.ok) return body;
  const { status, statusText, headers } = response;
  const reason = describeError(body.error_description ?? body.error?.message ?? statusText).slice(0, 500);
  throw new ServiceError(
    `${host} answered ${status}: ${reason}`,
    status,
    parseRetryAfter(headers.get('retry-after'), Date.now()),
  );
}

/** Waits out throttling, and retries a transient fault a few times. */
export async function requestJson(url: string, init: RequestInit, signal?: AbortSignal): Promise<object> {
  for (let tries = 1; ; tries++) {
    try {
      return await requestOnce(url, init, signal);
    } catch (error) {
      if (!(error instanceof ServiceError)) throw error;
      const { status = 503, retryAfterMs = backoffMs(tries, { firstMs: SECOND_MS }) } = error;
      if ((status !== 429 && status < 500) || tries === TRIES || retryAfterMs > LONGEST_WAIT_MS) throw error;
      await sleep(Math.max(retryAfterMs, 0), undefined, { signal });
    }
  }
}

/** The items of a Graph collection, a page at a time. */
export async function* graphPages(
  first: string,
  signIn: () => Promise<string>,
  signal?: AbortSignal,
): AsyncIterable<unknown[]> {
  const { origin } = new URL(first);
  const get = (url: string, token: string) =>
    requestJson(url, { headers: { authorization: `Bearer ${token}` } }, signal);
  const seen = new Set<string>();
  let token = await signIn();
  for (let next: string | undefined = first; next !== undefined;) {
    const url: string = next;
    if (!url.startsWith(`${origin}/`)) throw new LandfallError(`a link leads away from ${origin}, and gets no token`);
    if (seen.size === seen.add(url).size) throw new LandfallError(`${origin} links to a page that it has already sent`);
    const page: { value?: unknown; '@odata.nextLink'?: string | null } = await get(url, token).catch(
      async (error: unknown) => {
        // A long read can outlast its token.
        if (error instanceof ServiceError && error.status === 401) return get(url, (token = await signIn()));
        throw error;
      },
    );
    if (!Array.isArray(page.value)) throw new LandfallError(`${origin} sent an answer that is not a page of items`);
    yield page.value;
    next = page['@odata.nextLink'] ?? undefined;
  }
}
