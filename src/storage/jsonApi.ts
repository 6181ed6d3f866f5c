// Requests to the REST APIs that have no SDK here: Fabric's, Graph and Entra.
import { setTimeout as sleep } from 'node:timers/promises';
import { backoffMs, parseRetryAfter } from '../core/util/backoff.js';
import { describeError, LandfallError } from '../core/util/errors.js';
import { parseJson } from '../core/util/text.js';
import { MINUTE_MS, SECOND_MS } from '../core/util/time.js';
import { REQUEST_TIMEOUT_MS, withTimeout, type Timeout } from '../timeout.js';
import { describeServiceError, serviceCauseOf } from './azureErrors.js';
import type { CredentialSource } from './identity.js';

/** A longer wait is left to the caller, who reports the failure meanwhile. */
export const LONGEST_WAIT_MS = 10 * MINUTE_MS;
/** The wait doubles with each try, unless the service names a time. */
export const RETRY_POLICY = { tries: 6, firstRetryMs: SECOND_MS };

/** With no status, there was no answer. */
export class ServiceError extends LandfallError {
  constructor(
    message: string,
    readonly answer: { status?: number; retryAfterMs?: number },
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export const hasStatus = (error: unknown, ...statuses: number[]): boolean =>
  error instanceof ServiceError && statuses.includes(error.answer.status ?? 0);

export async function tokenFor(service: string, scope: string, credential: CredentialSource, signal?: AbortSignal) {
  try {
    const getToken = async (timeout: Timeout) => (await credential()).getToken(scope, { abortSignal: timeout.signal });
    const access = await withTimeout(REQUEST_TIMEOUT_MS, getToken, { signal });
    if (!access) throw new Error('the credential gave none');
    return access.token;
  } catch (error) {
    const cause = serviceCauseOf(error) ?? 'sign_in_failed';
    throw new LandfallError(`there is no token for ${service}: ${describeServiceError(error)}`, { cause });
  }
}

/** Redirects are not followed, so that a token or a secret goes to no address but the one given. */
export async function fetchJson(url: string, init: RequestInit, given?: AbortSignal) {
  const send = async ({ signal }: Timeout) => {
    const response = await fetch(url, { ...init, redirect: 'manual', signal });
    const retryAfterMs = parseRetryAfter(response.headers.get('retry-after'), Date.now());
    // A gateway's error page is not JSON, and a 202 has no body.
    return { response, body: Object(parseJson(await response.text())) as object, retryAfterMs };
  };
  return withTimeout(REQUEST_TIMEOUT_MS, send, { signal: given }).catch((error: unknown) => {
    given?.throwIfAborted();
    // fetch reports only "fetch failed", and puts the reason in `cause`.
    const why = describeError(error instanceof TypeError ? (error.cause ?? error) : error);
    throw new ServiceError(`${new URL(url).host} cannot be reached: ${why}`, {}, { cause: error });
  });
}

/** Waits out throttling, and retries a transient fault a few times. With `once`, a request may not arrive twice. */
export async function retrying<T>(
  request: () => Promise<T>,
  { once, signal }: { once?: boolean; signal?: AbortSignal },
  policy = RETRY_POLICY,
): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await request();
    } catch (error) {
      if (!(error instanceof ServiceError) || signal?.aborted) throw error;
      const { status = 503, retryAfterMs = backoffMs(tries, { firstMs: policy.firstRetryMs }) } = error.answer;
      const isPassing = status === 429 || (!once && (status >= 500 || status === 408));
      if (!isPassing || tries === policy.tries || retryAfterMs > LONGEST_WAIT_MS) throw error;
      await sleep(Math.max(retryAfterMs, 0), undefined, { signal });
    }
  }
}
