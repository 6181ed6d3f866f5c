import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { join, posix } from 'node:path';
import ssh2, { type Attributes, type AuthContext, type KeyboardAuthContext, type SFTPWrapper } from 'ssh2';
import { listening, LOOPBACK } from './loopback.js';

const { STATUS_CODE: STATUS, flagsToString } = ssh2.utils.sftp;
export const PASSWORD = 'correct horse battery';

export const newKey = (passphrase?: string) =>
  ssh2.utils.generateKeyPairSync('ecdsa', {
    bits: 256,
    ...(passphrase && { passphrase, cipher: 'aes256-ctr', rounds: 1 }),
  });

const publicBytes = (key: string) => Buffer.from(key.split(' ')[1]!, 'base64');

const fingerprintOf = (publicKey: string) =>
  `SHA256:${createHash('sha256').update(publicBytes(publicKey)).digest('base64').replace('=', '')}`;

/** How it differs from OpenSSH. A test may change these while it runs. */
export interface Habits {
  methods?: ('password' | 'keyboard-interactive' | 'publickey')[];
  publicKey?: string;
  /** After a wrong password, it prompts for another. */
  asksAgain?: boolean;
  clockAheadMs?: number;
  longestRead?: number;
  /** Every failure has the general status. */
  isVague?: boolean;
  /** RENAME replaces a file. */
  overwrites?: boolean;
  listsNoAttributes?: boolean;
  listsWholeMinutes?: boolean;
  /** Called before each request, with its path where it has one. With `false`, it is never answered. */
  before?: (request: string, path?: string) => unknown;
}

/** It has neither FSTAT nor any extension. */
function serve(sftp: SFTPWrapper, root: string, habits: Habits): void {
  const handles = new Map<string, number | string[]>();
  let count = 0;
  const onDisk = (path: string) => join(root, posix.resolve('/', path));
  const attributes = ({ mode, size, mtimeMs }: fs.Stats, step = 1) => {
    const mtime = Math.floor((mtimeMs + (habits.clockAheadMs ?? 0)) / 1000 / step) * step;
    return { mode, size, mtime, atime: mtime } as Attributes;
  };
  const opened = (id: number, what: number | string[]) => {
    handles.set(String(++count), what);
    sftp.handle(id, Buffer.from(String(count)));
  };
  const file = (handle: Buffer) => handles.get(String(handle)) as number;
  const done: (id: number, result: unknown) => void = (id) => sftp.status(id, STATUS.OK);
  const requests: Record<string, (id: number, ...given: never[]) => unknown> = {
    OPEN: (id, path: string, flags: number) => opened(id, fs.openSync(onDisk(path), flagsToString(flags)!)),
    OPENDIR(id, path: string) {
      const names = fs.readdirSync(onDisk(path), 'latin1');
      opened(
        id,
        ['.', '..', ...names].map((name) => `${Buffer.from(onDisk(path)).toString('latin1')}/${name}`),
      );
    },
    READDIR(id, handle: Buffer) {
      const paths = (handles.get(String(handle)) as string[]).splice(0, 3).map((path) => Buffer.from(path, 'latin1'));
      if (paths.length === 0) return sftp.status(id, STATUS.EOF);
      const entries = paths.flatMap((path) => {
        const stats = fs.lstatSync(path, { throwIfNoEntry: false });
        if (!stats) return [];
        const attrs = habits.listsNoAttributes
          ? ({} as Attributes)
          : attributes(stats, habits.listsWholeMinutes ? 60 : 1);
        return { filename: String(path).split('/').at(-1)!, longname: '', attrs };
      });
      sftp.name(id, entries);
    },
    READ(id, handle: Buffer, offset: number, length: number) {
      const bytes = Buffer.alloc(Math.min(length, habits.longestRead ?? length));
      const read = fs.readSync(file(handle), bytes, 0, bytes.length, offset);
      if (read === 0) sftp.status(id, STATUS.EOF);
      else sftp.data(id, bytes.subarray(0, read));
    },
    WRITE: (id, handle: Buffer, offset: number, bytes: Buffer) =>
      done(id, fs.writeSync(file(handle), bytes, 0, bytes.length, offset)),
    CLOSE(id, handle: Buffer) {
      if (typeof file(handle) === 'number') fs.closeSync(file(handle));
      done(id, handles.delete(String(handle)));
    },
    STAT: (id, path: string) => sftp.attrs(id, attributes(fs.statSync(onDisk(path)))),
    MKDIR: (id, path: string) => done(id, fs.mkdirSync(onDisk(path))),
    REMOVE: (id, path: string) => done(id, fs.unlinkSync(onDisk(path))),
    RENAME(id, from: string, to: string) {
      if (!habits.overwrites && fs.existsSync(onDisk(to))) return sftp.status(id, STATUS.FAILURE);
      done(id, fs.renameSync(onDisk(from), onDisk(to)));
    },
  };
  for (const [name, answer] of Object.entries(requests))
    sftp.on(name, (id: number, ...given: never[]) => {
      try {
        if (habits.before?.(name, typeof given[0] === 'string' ? given[0] : undefined) !== false) answer(id, ...given);
      } catch (error) {
        const { code = '' } = error as NodeJS.ErrnoException;
        const isMissing = ['ENOENT', 'ENOTDIR', 'ELOOP'].includes(code) && !habits.isVague;
        sftp.status(
          id,
          isMissing ? STATUS.NO_SUCH_FILE : code === 'EACCES' ? STATUS.PERMISSION_DENIED : STATUS.FAILURE,
        );
      }
    });
}

/** An SFTP server for the user `acme`, whose root and home are the folder. */
export async function startSftp(root: string, habits: Habits = {}) {
  const hostKeys = [newKey(), ssh2.utils.generateKeyPairSync('ecdsa', { bits: 384 })];
  const seen = { guesses: [] as string[], sessions: 0 };
  const sockets = new Set<Socket>();

  function authenticate(context: AuthContext) {
    const { methods = ['password', 'keyboard-interactive', 'publickey'] } = habits;
    const judge = (isRight: boolean) =>
      isRight && context.username === 'acme' ? context.accept() : context.reject(methods);
    const guess = (password = '') => (seen.guesses.push(password), judge(password === PASSWORD));
    const ask = (asking: KeyboardAuthContext) =>
      asking.prompt([{ prompt: 'Password: ', echo: false }], ([answer]) => {
        if (!habits.asksAgain || answer === undefined || answer === PASSWORD) return guess(answer);
        seen.guesses.push(answer);
        ask(asking);
      });
    if (!methods.some((method) => method === context.method)) judge(false);
    else if (context.method === 'password') guess(context.password);
    else if (context.method === 'keyboard-interactive') ask(context);
    else
      judge(
        context.method === 'publickey' && !!habits.publicKey && publicBytes(habits.publicKey).equals(context.key.data),
      );
  }

  const ssh = new ssh2.Server({ hostKeys: hostKeys.map((key) => key.private) }, (client) => {
    client.on('error', () => undefined).on('authentication', authenticate);
    client.on('session', (accept) => accept().on('sftp', (start) => (seen.sessions++, serve(start(), root, habits))));
  });
  const server = createServer({ noDelay: true }, (socket) => (sockets.add(socket), ssh.injectSocket(socket)));
  const { port, stop } = await listening(server.listen(LOOPBACK));
  const fingerprints = hostKeys.map((key) => fingerprintOf(key.public));
  return {
    connection: { ConnectionType: 'sftp', Host: LOOPBACK.host, Port: port, User: 'acme', HostKey: fingerprints[0] },
    secret: PASSWORD,
    fingerprints,
    seen,
    drop: () => sockets.forEach((socket) => socket.destroy()),
    stop,
  };
}
