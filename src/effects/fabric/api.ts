import { setTimeout as sleep } from 'node:timers/promises';
import { causeFrom, describeError } from '../../core/util/errors.js';
import type { CredentialSource } from '../../storage/identity.js';
import { fetchJson, LONGEST_WAIT_MS, RETRY_POLICY, retrying, ServiceError, tokenFor } from '../../storage/jsonApi.js';

const SCOPE = 'https://api.fabric.microsoft.com/.default';

/** Fabric's format for an error, and for why a job failed. */
export interface Reason {
  errorCode?: string;
  message?: string;
  requestId?: string;
}

export function describeReason(reason: Reason | null | undefined, ...known: string[]): string {
  const { message, errorCode, requestId } = reason ?? {};
  const facts = [...known, errorCode, requestId && `request ${requestId}`].filter(Boolean).join(', ');
  const words = describeError(message ?? 'no reason given').slice(0, 500);
  return words.replace(/\.$/, '') + (facts && ` (${facts})`);
}

interface Call {
  method?: 'POST';
  body?: object;
  /** Set for a request that must not be sent twice, even if its answer was lost. */
  once?: boolean;
  signal?: AbortSignal;
}

/** Requests to Fabric's REST API. */
export class FabricApi {
  private readonly throttledUntilMs = new Map<string, number>();
  readonly retryPolicy: typeof RETRY_POLICY;

  constructor(
    private readonly credential: CredentialSource,
    retryPolicy: Partial<typeof RETRY_POLICY> = {},
  ) {
    this.retryPolicy = { ...RETRY_POLICY, ...retryPolicy };
  }

  /** A GET, unless the call has a method. */
  call<Body>(url: string, call: Call) {
    return retrying(() => this.request<Body>(url, call), call, this.retryPolicy);
  }

  private async request<Body>(url: string, { method, body: sent, signal }: Call) {
    const throttledMs = (this.throttledUntilMs.get(url) ?? 0) - Date.now();
    if (throttledMs > LONGEST_WAIT_MS) {
      const answer = { status: 429, retryAfterMs: throttledMs };
      throw new ServiceError('Fabric has asked to wait (HTTP 429)', answer, { cause: '429' });
    }
    if (throttledMs > 0) await sleep(throttledMs, undefined, { signal });
    this.throttledUntilMs.delete(url);

    signal?.throwIfAborted();
    const token = await tokenFor('Fabric', SCOPE, this.credential, signal);
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
    const request = { method, headers, body: JSON.stringify(sent) };
    const { response, body, retryAfterMs } = await fetchJson(url, request, signal);
    if (response.ok) return { body: body as Partial<Body>, location: response.headers.get('location'), retryAfterMs };
    const { status } = response;
    if (status === 429 && retryAfterMs) this.throttledUntilMs.set(url, Date.now() + retryAfterMs);
    // Throttling has one cause, whether Fabric answers with it or it is still being waited out.
    const cause = status === 429 ? '429' : causeFrom(status, (body as Reason).errorCode);
    const message = `Fabric answered: ${describeReason(body, `HTTP ${status}`)}`;
    throw new ServiceError(message, { status, retryAfterMs }, { cause });
  }
}
