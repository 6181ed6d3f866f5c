import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { collect } from '../../src/storage/bytes.js';
import { newKey, PASSWORD, startSftp, type Habits } from '../standins/sftp.js';
import { forThisTest } from '../support/azure.js';
import { tempFolder } from '../support/project.js';
import { storeOf } from '../support/servers.js';

const MINUTE_MS = 60_000;
const LONG_AGO = new Date('2020-01-01T00:00:07Z');

async function setUp(habits: Habits = {}) {
  const root = tempFolder();
  const server = await forThisTest(startSftp(root, habits));
  const write = (name: string, content: string | Buffer = name, modified = LONG_AGO) => {
    writeFileSync(join(root, name), content);
    utimesSync(join(root, name), modified, modified);
  };
  const store = storeOf(server);
  const listed = async (name: string) => (await store.list('', name)).files[0]!;
  return { root, server, store, write, listed, habits };
}

const failureOf = (work: Promise<unknown>) =>
  work.then(
    () => expect.unreachable(),
    (error: Error) => error,
  );

afterEach(() => void vi.useRealTimers());

describe('a login', () => {
  it.each([['password'], ['keyboard-interactive']] as const)('works with only %s', async (method) => {
    const { store, server } = await setUp({ methods: [method] });
    await store.list('');
    expect(server.seen.guesses).toEqual([PASSWORD]);
  });

  it.each([
    ['as it is', (key: string) => key],
    ['with spaces for its line breaks', (key: string) => key.trim().replaceAll('\n', ' ')],
    ['with \\n for them', (key: string) => key.replaceAll('\n', '\\n')],
  ])('takes an encrypted key %s, with any of the passphrases', async (_, spelt) => {
    const key = newKey('open sesame');
    const { server } = await setUp({ publicKey: key.public });
    const secrets = { login: spelt(key.private), old: 'shut', new: 'open sesame' };
    await storeOf(server, { PassphraseSecret: ['old', 'new'] }, secrets).list('');
    expect(server.seen).toEqual({ guesses: [], sessions: 1 });
  });

  it.each([
    ['passphrase_wrong', newKey('x').private, {}],
    ['passphrase_wrong', newKey('x').private, { PassphraseSecret: 'other' }],
    ['secret_invalid', newKey().private.slice(0, 200), {}],
    ['secret_invalid', newKey().public, {}],
    ['login_refused', newKey().private, {}],
  ])('fails with %s, and never sends a key as a password', async (cause, login, settings) => {
    const { server } = await setUp();
    const error = await failureOf(storeOf(server, settings, { login }).list(''));
    expect(error).toMatchObject({ cause, message: expect.stringContaining('key in the secret "login"') });
    expect(error.message).not.toContain(login.slice(40, 60));
    expect(server.seen.guesses).toEqual([]);
  });

  it('tries a wrong password once, then ever more rarely, and a new one at once', async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    const { server } = await setUp();
    const secrets = { login: 'wrong' };
    const guessesAfter = async (minutes: number) => {
      vi.setSystemTime(Date.now() + minutes * MINUTE_MS);
      const errors = await Promise.all([1, 2, 3].map(() => failureOf(storeOf(server, {}, secrets).list(''))));
      expect(errors).toMatchObject(Array(3).fill({ cause: 'login_refused' }));
      return server.seen.guesses.length;
    };
    const counts = [];
    for (const minutes of [0, 14, 1, 29, 1]) counts.push(await guessesAfter(minutes));
    expect(counts).toEqual([1, 1, 2, 2, 3]);
    await expect(storeOf(server).list('')).resolves.toBeDefined();
  });

  it('does not answer a second prompt', async () => {
    const { server } = await setUp({ asksAgain: true });
    await expect(storeOf(server, {}, { login: 'wrong' }).list('')).rejects.toMatchObject({ cause: 'login_refused' });
    expect(server.seen.guesses).toEqual(['wrong']);
  });

  it('accepts any one of the host keys, and gives no password to a server that has none of them', async () => {
    const { server } = await setUp();
    const stranger = `SHA256:${'A'.repeat(43)}`;
    const error = await failureOf(storeOf(server, { HostKey: stranger }).list(''));
    expect([error.cause, server.seen.guesses]).toEqual(['host_key_unknown', []]);
    for (const fingerprint of server.fingerprints) expect(error.message).toContain(fingerprint);
    await storeOf(server, { HostKey: [stranger, server.fingerprints[1]] }).list('');
    expect(server.seen.sessions).toBe(1);
  });
});

describe('the session', () => {
  it('is shared, and is reopened when it drops, also in the middle of a request', async () => {
    const { server, store, write, habits } = await setUp();
    write('a');
    await Promise.all([store.list(''), storeOf(server, { SourceFolder: 'other' }).stat('a')]);
    expect(server.seen.sessions).toBe(1);
    server.drop();
    expect(await store.stat('a')).toMatchObject({ size: 1 });
    habits.before = () => ((habits.before = undefined), server.drop(), false);
    expect(await store.stat('a')).toMatchObject({ size: 1 });
    expect(server.seen.sessions).toBe(3);
  });

  it('fails a read that it drops in, and does not take that for a change', async () => {
    const { server, store, write, listed, habits } = await setUp();
    write('a');
    const pin = await listed('a');
    habits.before = (request) => request !== 'READ' || (server.drop(), false);
    await expect(collect(store.read('a', { pin }))).rejects.toMatchObject({ code: 'failed', cause: 'connection_lost' });
  });

  it('is given up when one request gets no answer, although later ones do', async () => {
    const { server, store, habits } = await setUp();
    await store.stat('a');
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    habits.before = (_, path) => path !== 'hangs';
    const hanging = failureOf(store.stat('hangs'));
    await store.stat('a');
    vi.advanceTimersByTime(MINUTE_MS - 1);
    await store.stat('a');
    vi.advanceTimersByTime(1);
    expect(await hanging).toMatchObject({ cause: 'timed_out' });
    await store.stat('a');
    expect(server.seen.sessions).toBe(2);
  });
});

describe('a read', () => {
  const content = randomBytes(100_000);

  it.each<Habits>([{ longestRead: 1000 }, { listsNoAttributes: true }, { listsWholeMinutes: true }, { isVague: true }])(
    'and a move work with %j',
    async (habits) => {
      const { root, store, write, listed } = await setUp(habits);
      write('a', content);
      const pin = await listed('a');
      expect((await collect(store.read('a', { pin }))).equals(content)).toBe(true);
      expect(await store.rename!('a', 'done/deep/a', pin.etag)).toBe(true);
      expect([existsSync(join(root, 'a')), existsSync(join(root, 'done/deep/a'))]).toEqual([false, true]);
    },
  );

  it.each<[string, (files: Awaited<ReturnType<typeof setUp>>) => void]>([
    ['grows and keeps its time', ({ write }) => write('a', Buffer.concat([content, content]))],
    ['shrinks', ({ write }) => write('a', 'short')],
    ['is rewritten with the same size', ({ write }) => write('a', Buffer.alloc(content.length), new Date())],
    ['is replaced', ({ root, write }) => (write('b'), renameSync(join(root, 'b'), join(root, 'a')))],
  ])('fails if the file %s meanwhile', async (_, change) => {
    const files = await setUp();
    files.write('a', content);
    const pin = await files.listed('a');
    let reads = 0;
    files.habits.before = (request) => void (request === 'READ' && ++reads === 2 && change(files));
    await expect(collect(files.store.read('a', { pin }))).rejects.toMatchObject({ code: 'changed' });
  });

  it('says so if a name is not in UTF-8', async () => {
    const { root, store, listed } = await setUp();
    writeFileSync(Buffer.from(`${root}/caf\xe9`, 'latin1'), 'x');
    const pin = await listed('caf');
    await expect(collect(store.read(pin.name, { pin }))).rejects.toThrow('its name is not in UTF-8');
  });
});

it('lists a link to a file, and no link that is broken, loops or leads to a folder', async () => {
  const { root, store, write } = await setUp();
  write('file');
  for (const folder of ['folder', 'back\\slash']) mkdirSync(join(root, folder));
  const links = { link: 'file', broken: 'nothing', loop: 'loop', up: '.', twin: 'folder' };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(root, name));
  const { files, folders } = await store.list('');
  expect([files.map(({ name, size }) => `${name} ${size}`).sort(), folders]).toEqual([
    ['file 4', 'link 4'],
    ['folder'],
  ]);
});

it('does not take a missing SourceFolder for an empty one', async () => {
  await expect((await setUp()).store.list('required')).rejects.toMatchObject({ cause: 'folder_missing' });
});

it('moves nothing over another file, and leaves a file that is replaced at the last moment', async () => {
  const { root, store, write, listed, habits } = await setUp({ overwrites: true });
  for (const name of ['a', 'taken']) write(name);
  const { etag } = await listed('a');
  expect(await store.rename!('a', 'taken', etag)).toBe(false);
  habits.before = (request, path) => void (request === 'RENAME' && path === 'a' && write('a', 'newer'));
  await expect(store.rename!('a', 'free', etag)).rejects.toMatchObject({ code: 'changed' });
  expect(['a', 'taken'].map((name) => readFileSync(join(root, name), 'utf8'))).toEqual(['newer', 'taken']);
});
