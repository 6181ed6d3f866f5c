import type { Context, MiddlewareHandler } from 'hono';
import { isLoopback } from '../core/util/hosts.js';
import { requireKey, verifyViewer, type Keys } from './keys.js';

export const NOT_SERVED =
  'The status page, its API and the metrics of objects are not served: on a non-loopback address they need Http.Secret.';

/** Blocks DNS rebinding: another website can point its own host name at 127.0.0.1, but cannot hide that name. */
const hasLoopbackHost = (context: Context): boolean => isLoopback(new URL(context.req.url).hostname);

const requireLoopbackHost: MiddlewareHandler = async (context, next) =>
  hasLoopbackHost(context)
    ? next()
    : context.json({ error: 'Without Http.Secret, this is served only at localhost or a loopback address.' }, 403);

/** Controls access to the routes that show objects, on a server that listens on `host`. */
export function guardObjects(host: string, keys: Keys | undefined): MiddlewareHandler {
  if (keys) return requireKey(keys, { isPage: true });
  return isLoopback(host)
    ? requireLoopbackHost
    : (context) => Promise.resolve(context.json({ error: NOT_SERVED }, 404));
}

/** Whether `guardObjects` would let the request through. */
export const maySeeObjects = async (context: Context, host: string, keys: Keys | undefined): Promise<boolean> =>
  keys ? (await verifyViewer(context, keys)) === 'valid' : isLoopback(host) && hasLoopbackHost(context);

/**
 * A browser says where a form came from: in `Sec-Fetch-Site` over TLS and on loopback, and otherwise in `Origin`.
 * A request with neither is from a program, which no other website can make a browser send.
 */
export function isCrossSite({ req }: Context): boolean {
  const [site, origin] = [req.header('sec-fetch-site'), req.header('origin')];
  if (site !== undefined) return site !== 'same-origin';
  if (origin === undefined) return false;
  const hosts = [new URL(req.url).host, req.header('x-forwarded-host')];
  return !URL.canParse(origin) || !hosts.includes(new URL(origin).host);
}
