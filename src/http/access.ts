import type { MiddlewareHandler } from 'hono';
import { isLoopback } from '../core/util/hosts.js';
import { requireKey, type Keys } from './keys.js';

export const NOT_SERVED =
  'The status page and its API are not served: on a non-loopback address they need Http.Secret.';

/** Blocks DNS rebinding: another website can point its own host name at 127.0.0.1, but cannot hide that name. */
const requireLoopbackHost: MiddlewareHandler = async (context, next) =>
  isLoopback(new URL(context.req.url).hostname)
    ? next()
    : context.json({ error: 'Without Http.Secret, this is served only at localhost or a loopback address.' }, 403);

/** Controls access to the routes that show objects, on a server that listens on `host`. */
export function guardObjects(host: string, keys: Keys | undefined): MiddlewareHandler {
  if (keys) return requireKey(keys, { basic: true });
  return isLoopback(host)
    ? requireLoopbackHost
    : (context) => Promise.resolve(context.json({ error: NOT_SERVED }, 404));
}
