import type { MiddlewareHandler } from 'hono';
import { isLoopback } from '../core/util/hosts.js';
import { requireKey, type Keys } from './keys.js';

export const NOT_SERVED = 'The status page and its API are not served: off loopback they need Http.Secret.';

/** A web page elsewhere can point a name of its own at 127.0.0.1, but cannot hide that name. */
const requireOwnName: MiddlewareHandler = async (context, next) =>
  isLoopback(new URL(context.req.url).hostname)
    ? next()
    : context.json({ error: 'With no Http.Secret, this is served only as localhost or a loopback address.' }, 403);

/** Says who may see the routes that show objects, on a server that listens on `host`. */
export function guardObjects(host: string, keys: Keys | undefined): MiddlewareHandler {
  if (keys) return requireKey(keys, { basic: true });
  return isLoopback(host) ? requireOwnName : (context) => Promise.resolve(context.json({ error: NOT_SERVED }, 404));
}
