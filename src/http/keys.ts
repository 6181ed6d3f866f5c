import type { HonoRequest, MiddlewareHandler } from 'hono';
import { auth } from 'hono/utils/basic-auth';
import { createHash, timingSafeEqual } from 'node:crypto';
import type { Logger, SecretReader } from '../core/model/ports.js';
import { describeError } from '../core/util/errors.js';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../core/util/time.js';
import { withTimeout } from '../timeout.js';

/** After this time the secrets are read again, so that a rotated key stops working. */
const REFRESH_AFTER_MS = 5 * MINUTE_MS;
/** An unknown key may be a new one, so it triggers a read, but at most once in this interval. */
const MIN_READ_INTERVAL_MS = 5 * SECOND_MS;
/** A cached key survives a vault outage, but not forever, because its secret may have been deleted. */
const MAX_CACHE_AGE_MS = HOUR_MS;
const READ_TIMEOUT_MS = 5 * SECOND_MS;

/** All digests have the same length, so comparing them does not leak the length of the key. */
const digestOf = (key: string): Buffer => createHash('sha256').update(key).digest();

/** Access keys that are stored in secrets, and may be rotated while Landfall runs. */
export class Keys {
  private readonly cached = new Map<string, { digest: Buffer; readMs: number }>();
  private readonly unreadable = new Set<string>();
  private refreshing: Promise<unknown> = Promise.resolve();
  private refreshStartedMs = -Infinity;
  private refreshEndedMs = -Infinity;

  constructor(
    private readonly names: readonly string[],
    private readonly secrets: SecretReader,
    private readonly logger: Logger,
  ) {}

  /** `unknown` means that no cached key matches, but a secret that might match cannot be read. */
  async verify(offered: readonly string[]): Promise<'valid' | 'invalid' | 'unknown'> {
    if (offered.length === 0) return 'invalid';
    const digests = offered.map(digestOf);
    if (performance.now() - this.refreshEndedMs < REFRESH_AFTER_MS && this.matches(digests)) return 'valid';
    await this.refresh();
    if (this.matches(digests)) return 'valid';
    return this.unreadable.size > 0 ? 'unknown' : 'invalid';
  }

  /** Never rejects. */
  async refresh(): Promise<void> {
    if (performance.now() - this.refreshStartedMs >= MIN_READ_INTERVAL_MS) {
      this.refreshStartedMs = performance.now();
      const reads = this.names.map((name) => this.read(name));
      this.refreshing = Promise.all(reads).then(() => (this.refreshEndedMs = performance.now()));
    }
    await this.refreshing;
  }

  private matches(digests: readonly Buffer[]): boolean {
    const keys = [...this.cached.values()].filter(({ readMs }) => performance.now() - readMs < MAX_CACHE_AGE_MS);
    return keys.flatMap((key) => digests.map((digest) => timingSafeEqual(digest, key.digest))).includes(true);
  }

  private async read(name: string): Promise<void> {
    this.secrets.forget(name);
    try {
      const key = await withTimeout(READ_TIMEOUT_MS, this.secrets.read(name));
      this.cached.set(name, { digest: digestOf(key), readMs: performance.now() });
      this.unreadable.delete(name);
    } catch (error) {
      this.unreadable.add(name);
      this.logger.error({ secret: name }, `Cannot read a key: ${describeError(error)}`);
    }
  }
}

function offeredKeys(request: HonoRequest): string[] {
  const inQuery = request.query('key') ?? '';
  // A Base64 key is often pasted into a URL unescaped, where "+" is decoded as a space.
  return [request.header('x-landfall-key') ?? '', inQuery, inQuery.replaceAll(' ', '+')].filter((key) => key !== '');
}

/** Requires one of the keys. With `basic`, a browser prompts for the key and sends it as the password. */
export const requireKey =
  (keys: Keys, { basic = false } = {}): MiddlewareHandler =>
  async (context, next) => {
    const password = basic ? auth(context.req.raw)?.password : undefined;
    const verdict = await keys.verify([...offeredKeys(context.req), ...(password ? [password] : [])]);
    if (verdict === 'valid') return next();
    if (verdict === 'unknown') return context.json({ error: 'The secret that holds the key cannot be read.' }, 503);
    if (basic) context.header('WWW-Authenticate', 'Basic realm="Landfall", charset="UTF-8"');
    const ways = `as x-landfall-key${basic ? ', as the password of any user,' : ''} or as ?key=`;
    return context.json({ error: `The key is wrong or missing. Send it ${ways}.` }, 401);
  };
