import { createHash, timingSafeEqual } from 'node:crypto';
import type { HonoRequest, MiddlewareHandler } from 'hono';
import { auth } from 'hono/utils/basic-auth';
import type { Logger, SecretReader } from '../core/model/ports.js';
import { describeError } from '../core/util/errors.js';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../core/util/time.js';
import { answeredIn } from '../timeout.js';

/** After this the secrets are read again, so that a replaced key stops working. */
const FRESH_MS = 5 * MINUTE_MS;
/** An unknown key may be a new one. However many come, they cause one read in this time. */
const BETWEEN_READS_MS = 5 * SECOND_MS;
/** A key outlasts a vault that does not answer, but not for ever: its secret may have been deleted. */
const KEPT_MS = HOUR_MS;
const READ_LIMIT_MS = 5 * SECOND_MS;

/** Digests have one length, so comparing them does not even tell the key's. */
const digestOf = (key: string): Buffer => createHash('sha256').update(key).digest();

/** The keys that some secrets hold, which may change while Landfall runs. */
export class Keys {
  private readonly known = new Map<string, { digest: Buffer; readMs: number }>();
  private readonly unreadable = new Set<string>();
  private refreshing: Promise<unknown> = Promise.resolve();
  private askedMs = -Infinity;
  private answeredMs = -Infinity;

  constructor(
    private readonly names: readonly string[],
    private readonly secrets: SecretReader,
    private readonly logger: Logger,
  ) {}

  /** `unsure`: it is no known key, but a secret that might hold it cannot be read. */
  async judge(offered: readonly string[]): Promise<'right' | 'wrong' | 'unsure'> {
    if (offered.length === 0) return 'wrong';
    const digests = offered.map(digestOf);
    if (performance.now() - this.answeredMs < FRESH_MS && this.holds(digests)) return 'right';
    await this.refresh();
    if (this.holds(digests)) return 'right';
    return this.unreadable.size > 0 ? 'unsure' : 'wrong';
  }

  /** Never rejects. */
  async refresh(): Promise<void> {
    if (performance.now() - this.askedMs >= BETWEEN_READS_MS) {
      this.askedMs = performance.now();
      const reads = this.names.map((name) => this.read(name));
      this.refreshing = Promise.all(reads).then(() => (this.answeredMs = performance.now()));
    }
    await this.refreshing;
  }

  private holds(digests: readonly Buffer[]): boolean {
    const keys = [...this.known.values()].filter(({ readMs }) => performance.now() - readMs < KEPT_MS);
    return keys.flatMap((key) => digests.map((digest) => timingSafeEqual(digest, key.digest))).includes(true);
  }

  private async read(name: string): Promise<void> {
    this.secrets.forget(name);
    try {
      const key = await answeredIn(READ_LIMIT_MS, this.secrets.read(name));
      this.known.set(name, { digest: digestOf(key), readMs: performance.now() });
      this.unreadable.delete(name);
    } catch (error) {
      this.unreadable.add(name);
      this.logger.error({ secret: name }, `Cannot read a key: ${describeError(error)}`);
    }
  }
}

function offeredKeys(request: HonoRequest): string[] {
  const inQuery = request.query('key') ?? '';
  // A Base64 key is often pasted into an address as it is, where "+" reads as a space.
  return [request.header('x-landfall-key') ?? '', inQuery, inQuery.replaceAll(' ', '+')].filter((key) => key !== '');
}

/** Lets a request pass only with one of the keys. With `basic`, a browser asks for it and sends it as the password. */
export const requireKey =
  (keys: Keys, { basic = false } = {}): MiddlewareHandler =>
  async (context, next) => {
    const password = basic ? auth(context.req.raw)?.password : undefined;
    const verdict = await keys.judge([...offeredKeys(context.req), ...(password ? [password] : [])]);
    if (verdict === 'right') return next();
    if (verdict === 'unsure') return context.json({ error: 'The secret that holds the key cannot be read.' }, 503);
    if (basic) context.header('WWW-Authenticate', 'Basic realm="Landfall", charset="UTF-8"');
    const ways = `as x-landfall-key${basic ? ', as the password of any user,' : ''} or as ?key=`;
    return context.json({ error: `The key is wrong or missing. Send it ${ways}.` }, 401);
  };
