import { setTimeout as sleep } from 'node:timers/promises';
import { backoffMs, parseRetryAfter } from '../../core/util/backoff.js';
import { causeFrom, describeError, LandfallError } from '../../core/util/errors.js';
import { MINUTE_MS, SECOND_MS } from '../../core/util/time.js';
import { describeServiceError, serviceCauseOf } from '../../storage/azureErrors.js';
import type { CredentialSource } from '../../storage/identity.js';
import { REQUEST_TIMEOUT_MS, withTimeout, type Timeout } from '../../timeout.js';

const SCOPE = 'https://api.fabric.microsoft.com/.default';
/** A longer wait is left to the caller, who reports the failure meanwhile. */
const LONGEST_WAIT_MS = 10 * MINUTE_MS;

/** Fabric's format for an error, and for why a job failed. */
export interface Reason {
  errorCode?: string;
  message?: string;
  requestId?: string;
}

interface Answer<Body> {
  body: Partial<Body>;
  location: string | null;
  retryAfterMs?: number;
}

/** With no status, there was no answer. */
export class FabricError extends LandfallError {
  constructor(
    message: string,
    readonly status?: number,
    readonly retryAfterMs?: number,
    cause: unknown = String(status),
  ) {
    super(message, { cause });
  }
}

export function describeReason(reason: Reason | null | undefined, ...known: string[]): string {
  const { message, errorCode, requestId } = reason ?? {};
  const facts = [...known, errorCode, requestId && `request ${requestId}`].filter(Boolean).join(', ');
  const words = describeError(message ?? 'no reason given').slice(0, 500);
  return words.replace(/\.$/, '') + (facts && ` (${facts})`);
}

function retryAfterOf(headers: Headers): number | undefined {
  const ms = parseRetryAfter(headers.get('retry-after'), Date.now());
  return ms === undefined ? undefined : Math.max(ms, 0);
}

/** A gateway's error page is not JSON, and a 202 has no body. */
function objectIn(text: string): object {
  try {
    return Object(JSON.parse(text)) as object;
  } catch {
    return {};
  }
}

interface Call {
  method: 'GET' | 'POST';
  body?: object;
  /** Set for a request that must not be sent twice, even if its answer was lost. */
  once?: boolean;
  signal?: AbortSignal;
}

interface RetryPolicy {
  tries: number;
  /** It doubles with each try, unless Fabric names a time. */
  firstRetryMs: number;
}

/** Requests to Fabric's REST API. Redirects are not followed, so a token goes to no address but the one given. */
export class FabricApi {
  private readonly throttledUntilMs = new Map<string, number>();
  readonly retryPolicy: RetryPolicy;

  constructor(
    private readonly credential: CredentialSource,
    retryPolicy: Partial<RetryPolicy> = {},
  ) {
    this.retryPolicy = { tries: 6, firstRetryMs: SECOND_MS, ...retryPolicy };
  }

  /** Waits out throttling, and retries a transient fault a few times. */
  async call<Body>(url: string, call: Call): Promise<Answer<Body>> {
    const { signal, once } = call;
    for (let tries = 1; ; tries++) {
      try {
        return await this.request<Body>(url, call);
      } catch (error) {
        if (!(error instanceof FabricError) || signal?.aborted) throw error;
        const backoff = { firstMs: this.retryPolicy.firstRetryMs, longestMs: LONGEST_WAIT_MS };
        const { status = 503, retryAfterMs = backoffMs(tries, backoff) } = error;
        const isPassing = status === 429 || (!once && (status >= 500 || status === 408));
        if (!isPassing || tries === this.retryPolicy.tries || retryAfterMs > LONGEST_WAIT_MS) throw error;
        await sleep(retryAfterMs, undefined, { signal });
      }
    }
  }

  private async token(signal?: AbortSignal): Promise<string> {
    try {
      const credential = await this.credential();
      const getToken = (timeout: Timeout) => credential.getToken(SCOPE, { abortSignal: timeout.signal });
      const access = await withTimeout(REQUEST_TIMEOUT_MS, getToken, { signal });
      if (!access) throw new Error('the credential gave none');
      return access.token;
    } catch (error) {
      throw new LandfallError(`there is no token for Fabric: ${describeServiceError(error)}`, {
        cause: serviceCauseOf(error) ?? 'sign_in_failed',
      });
    }
  }

  private async request<Body>(url: string, { method, body, signal: given }: Call): Promise<Answer<Body>> {
    const throttledMs = (this.throttledUntilMs.get(url) ?? 0) - Date.now();
    if (throttledMs > LONGEST_WAIT_MS) throw new FabricError('Fabric has asked to wait (HTTP 429)', 429, throttledMs);
    if (throttledMs > 0) await sleep(throttledMs, undefined, { signal: given });
    this.throttledUntilMs.delete(url);

    given?.throwIfAborted();
    const sent = { authorization: `Bearer ${await this.token(given)}`, 'content-type': 'application/json' };
    const send = async ({ signal }: Timeout) => {
      const response = await fetch(url, {
        method,
        headers: sent,
        body: JSON.stringify(body),
        redirect: 'manual',
        signal,
      });
      return { response, text: await response.text() };
    };
    const { response, text } = await withTimeout(REQUEST_TIMEOUT_MS, send, { signal: given }).catch(
      (error: unknown) => {
        // fetch reports only "fetch failed", and puts the reason in `cause`.
        const why = describeError(error instanceof TypeError ? (error.cause ?? error) : error);
        throw new FabricError(`${new URL(url).host} cannot be reached: ${why}`, undefined, undefined, error);
      },
    );
    const { status, headers } = response;
    const [answer, retryAfterMs] = [objectIn(text), retryAfterOf(headers)];
    if (response.ok) return { body: answer, location: headers.get('location'), retryAfterMs };
    if (status === 429 && retryAfterMs) this.throttledUntilMs.set(url, Date.now() + retryAfterMs);
    throw new FabricError(
      `Fabric answered: ${describeReason(answer, `HTTP ${status}`)}`,
      status,
      retryAfterMs,
      causeFrom(status, status === 429 ? undefined : (answer as Reason).errorCode),
    );
  }
}
