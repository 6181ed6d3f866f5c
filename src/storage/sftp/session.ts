import type { SFTPWrapper } from 'ssh2';
import type { SecretReader } from '../../core/model/secrets.js';
import type { ServerAccess } from '../../core/model/settings.js';
import { backoffMs } from '../../core/util/backoff.js';
import { getOrMake } from '../../core/util/collections.js';
import { causeOf, LandfallError, StoreError } from '../../core/util/errors.js';
import { FairSemaphore } from '../../core/util/semaphore.js';
import { HOUR_MS, MINUTE_MS } from '../../core/util/time.js';
import { describeDuration } from '../../core/util/timeText.js';
import { REQUEST_TIMEOUT_MS } from '../../timeout.js';
import { logIn, readCredential, type Connection, type Credential } from './login.js';

/** Longer than the usual time between listings, and shorter than the four minutes after which Azure's NAT forgets. */
const IDLE_MS = 3 * MINUTE_MS;
/** Servers lock an account after three to five failures, usually within a quarter of an hour. */
const AFTER_REFUSAL = { firstMs: 15 * MINUTE_MS, longestMs: HOUR_MS };
const OPEN_FILES = 64;
const EXTRA_WINDOW_BYTES = 8 * 1024 * 1024;

const STATUS = { endOfFile: 1, noSuchFile: 2, denied: 3, noSuchPath: 10 };

type Reply<T> = (error?: (Error & { code?: unknown }) | null, result?: T) => void;
export type Request<T> = (sftp: SFTPWrapper, reply: Reply<T>, path: string) => void;

/** The server's own answer to one request. */
class Refusal extends StoreError {}

export const isRefusal = (error: unknown): boolean => error instanceof Refusal;

function refusalOf(status: unknown, words: string, path: string): Refusal {
  if (status === STATUS.noSuchFile || status === STATUS.noSuchPath)
    return new Refusal('not_found', `${path} does not exist`);
  return status === STATUS.denied
    ? new Refusal('failed', `the server denies access to ${path}`, { cause: 'permission_denied' })
    : new Refusal('failed', `the server refused a request for ${path}: ${words}`, { cause: 'request_refused' });
}

/** What ssh2 has of a channel, beyond its documented interface. */
interface Channel {
  outgoing?: { id: number };
  _protocol?: { channelWindowAdjust?(id: number, bytes: number): void };
}

/**
 * ssh2 lets a server send only 2 MB ahead, which is slow over a distance, and has no setting for that. Nothing piles
 * up, since the server sends only what was asked for.
 */
function widenWindow({ _protocol: protocol, outgoing }: Channel): void {
  if (outgoing) protocol?.channelWindowAdjust?.(outgoing.id, EXTRA_WINDOW_BYTES);
}

/** One SFTP session. It keeps the process alive only while a request is waiting. */
export class Session {
  /** Set once it has ended. */
  failure?: StoreError;
  /** Servers limit the files that a session has open. */
  readonly handles = new FairSemaphore(2 * OPEN_FILES, OPEN_FILES);
  /** Oldest first. */
  private readonly waiting = new Set<(error: Error) => void>();
  private watchdog?: NodeJS.Timeout;

  constructor(readonly connection: Connection) {
    const { socket, sftp } = connection;
    const lose = () => this.end('the connection to the server was lost', 'connection_lost');
    socket.unref().setTimeout(IDLE_MS, lose).on('end', lose).on('close', lose);
    sftp.on('error', lose).on('end', lose).on('close', lose);
    widenWindow(sftp as Channel);
  }

  /** The end of a folder is no failure, and gives undefined. */
  request<T = void>(path: string, send: Request<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.failure) throw this.failure;
      const reply: Reply<T> = (error, result) => {
        // An error without a status is not the server's answer, but the library's on losing the session.
        if (error && typeof error.code !== 'number')
          this.end(`the connection was lost: ${error.message}`, 'connection_lost');
        const [oldest] = this.waiting;
        this.waiting.delete(reject);
        if (oldest === reject) this.watchOldest();
        if (error && error.code !== STATUS.endOfFile) reject(refusalOf(error.code, error.message, path));
        else resolve(result as T);
      };
      send(this.connection.sftp, reply, path);
      if (this.waiting.add(reject).size === 1) this.watchOldest();
    });
  }

  /** Only the oldest request is timed: on a slow line, the others wait for their turn. */
  private watchOldest(): void {
    clearTimeout(this.watchdog);
    const hang = () => this.end(`there was no answer in ${describeDuration(REQUEST_TIMEOUT_MS)}`, 'timed_out');
    if (this.waiting.size > 0) this.watchdog = setTimeout(hang, REQUEST_TIMEOUT_MS);
  }

  private end(message: string, cause: string): void {
    this.failure ??= new StoreError('failed', message, { cause });
    for (const reject of this.waiting) reject(this.failure);
    this.waiting.clear();
    this.watchOldest();
    this.connection.socket.destroy();
  }
}

const isSame = (a: Credential, b: Credential) =>
  typeof a === 'string' || typeof b === 'string' ? a === b : a.equals(b);

/** One user at one server: the session that its objects share, and the last refusal. */
class Account {
  private current?: Session;
  private opening?: Promise<Session>;
  private refusal?: { credential: Credential; count: number; untilMs: number; error: LandfallError };

  async session(access: ServerAccess, secrets: SecretReader): Promise<Session> {
    if (this.current && !this.current.failure) return this.current;
    this.opening ??= this.open(access, secrets).finally(() => (this.opening = undefined));
    return this.opening;
  }

  private async open(access: ServerAccess, secrets: SecretReader): Promise<Session> {
    try {
      return (this.current = new Session(await this.logIn(access, await readCredential(access, secrets))));
    } catch (error) {
      // They may have been corrected or rotated by the next try.
      for (const name of [access.secret, ...(access.passphraseSecrets ?? [])]) secrets.forget(name);
      throw error;
    }
  }

  /** A credential that was refused has to wait. A new one is tried at once. */
  private async logIn(access: ServerAccess, credential: Credential): Promise<Connection> {
    const last = this.refusal && isSame(this.refusal.credential, credential) ? this.refusal : undefined;
    if (last && Date.now() < last.untilMs) throw last.error;
    try {
      const connection = await logIn(access, credential);
      this.refusal = undefined;
      return connection;
    } catch (error) {
      const count = (last?.count ?? 0) + 1;
      if (error instanceof LandfallError && causeOf(error) === 'login_refused')
        this.refusal = { credential, count, untilMs: Date.now() + backoffMs(count, AFTER_REFUSAL), error };
      throw error;
    }
  }
}

/** For the whole process, so that neither a reload nor a second call of the library repeats a login. */
const accounts = new Map<string, Account>();

/** The open session, or else a new one. */
export function sessionFor(access: ServerAccess, secrets: SecretReader): Promise<Session> {
  const key = JSON.stringify([access.url, access.user, access.secret, access.fingerprints]);
  return getOrMake(accounts, key, () => new Account()).session(access, secrets);
}
