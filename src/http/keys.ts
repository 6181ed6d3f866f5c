import type { Context, MiddlewareHandler } from 'hono';
import { getCookie, setCookie } from 'hono/cookie';
import { auth } from 'hono/utils/basic-auth';
import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import type { Logger } from '../core/model/ports.js';
import type { SecretReader } from '../core/model/secrets.js';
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

/** What a cookie has in place of a key. It ends with that key, and every replica accepts it. */
const sessionOf = (digest: Buffer): string => createHmac('sha256', digest).update('session').digest('hex');

type KeyVerdict = 'valid' | 'invalid' | 'unknown';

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
  async verify(offered: readonly string[], sessions: readonly string[] = []): Promise<KeyVerdict> {
    if (offered.length + sessions.length === 0) return 'invalid';
    const isValid = () =>
      (this.matching(offered) ?? this.matching(sessions, (digest) => digestOf(sessionOf(digest)))) !== undefined;
    if (performance.now() - this.refreshEndedMs < REFRESH_AFTER_MS && isValid()) return 'valid';
    await this.refresh();
    if (isValid()) return 'valid';
    return this.unreadable.size > 0 ? 'unknown' : 'invalid';
  }

  sessionFor(offered: readonly string[]): string | undefined {
    const digest = this.matching(offered);
    return digest && sessionOf(digest);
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

  /** The digest of the key that one of the texts stands for. */
  private matching(texts: readonly string[], expectedFor = (digest: Buffer) => digest): Buffer | undefined {
    const digests = texts.map(digestOf);
    const keys = [...this.cached.values()].filter(({ readMs }) => performance.now() - readMs < MAX_CACHE_AGE_MS);
    return keys.find((key) => digests.some((digest) => timingSafeEqual(digest, expectedFor(key.digest))))?.digest;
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

function keysInUrl(request: Context['req']): string[] {
  const key = request.query('key') ?? '';
  // A Base64 key is often pasted into a URL unescaped, where "+" is decoded as a space.
  return key === '' ? [] : [key, key.replaceAll(' ', '+')];
}

const offeredKeys = (request: Context['req']): string[] =>
  [request.header('x-landfall-key') ?? '', ...keysInUrl(request)].filter((key) => key !== '');

/** The keys in a request for a page or for metrics. A browser sends one as a password, and Prometheus as a token. */
export function credentialsIn(request: Context['req']): string[] {
  const token = /^Bearer +(.+)$/i.exec(request.header('authorization') ?? '')?.[1];
  return [...offeredKeys(request), auth(request.raw)?.password ?? '', token ?? ''].filter((key) => key !== '');
}

const COOKIE_PREFIX = 'landfall-';

export function verifyViewer(context: Context, keys: Keys): Promise<KeyVerdict> {
  const sessions = Object.entries(getCookie(context)).flatMap(([name, value]) =>
    name.startsWith(COOKIE_PREFIX) ? value : [],
  );
  return keys.verify(credentialsIn(context.req), sessions);
}

/** Links do not repeat a key that was given in the URL, so a cookie takes its place. */
function startSession(context: Context, keys: Keys): void {
  const session = keys.sessionFor(keysInUrl(context.req));
  if (session === undefined) return;
  const secure = context.req.header('x-forwarded-proto') === 'https';
  // A cookie belongs to a host and not to a port, so two servers on one host need two names.
  setCookie(context, COOKIE_PREFIX + session.slice(0, 8), session, { httpOnly: true, sameSite: 'Lax', secure });
}

/** Requires one of the keys. With `isPage`, a browser prompts for the key and sends it as the password. */
export const requireKey =
  (keys: Keys, { isPage = false } = {}): MiddlewareHandler =>
  async (context, next) => {
    const verdict = await (isPage ? verifyViewer(context, keys) : keys.verify(offeredKeys(context.req)));
    if (verdict === 'unknown') return context.json({ error: 'The secret that holds the key cannot be read.' }, 503);
    if (verdict === 'valid') {
      if (isPage) startSession(context, keys);
      return next();
    }
    if (isPage) context.header('WWW-Authenticate', 'Basic realm="Landfall", charset="UTF-8"');
    const ways = `as x-landfall-key${isPage ? ', as a bearer token, as the password of any user,' : ''} or as ?key=`;
    return context.json({ error: `The key is wrong or missing. Send it ${ways}.` }, 401);
  };
