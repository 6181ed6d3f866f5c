import { describeError, LandfallError } from '../../../core/util/errors.js';
import { fetchJson, hasStatus, retrying, ServiceError } from '../../../storage/jsonApi.js';

/** Graph's and Entra's formats for an error. */
interface Refusal {
  error?: { message?: string };
  error_description?: string;
}

export function requestJson(url: string, init: RequestInit, signal?: AbortSignal): Promise<object> {
  const request = async () => {
    const { response, body, retryAfterMs } = await fetchJson(url, init, signal);
    if (response.ok) return body;
    const { status, statusText } = response;
    const { error, error_description: description } = body as Refusal;
    const reason = describeError(description ?? error?.message ?? statusText).slice(0, 500);
    throw new ServiceError(`${new URL(url).host} answered ${status}: ${reason}`, { status, retryAfterMs });
  };
  return retrying(request, { signal });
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
        if (hasStatus(error, 401)) return get(url, (token = await signIn()));
        throw error;
      },
    );
    if (!Array.isArray(page.value)) throw new LandfallError(`${origin} sent an answer that is not a page of items`);
    yield page.value;
    next = page['@odata.nextLink'] ?? undefined;
  }
}
