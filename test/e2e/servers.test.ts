import { execFile } from 'node:child_process';
import { appendFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { KEY, startS3 } from '../standins/s3.js';
import { startSftp, type Habits } from '../standins/sftp.js';
import { forThisTest } from '../support/azure.js';
import { landfall, ofType, startRun } from '../support/landfall.js';
import { hoursAgo, tempFolder } from '../support/project.js';
import { namesOn, supplierOnDisk } from '../support/servers.js';
import { landed, objectFor, summary } from './projects.js';
import { expectRefusal, projectAt, serverJourney } from './serverJourney.js';

const HOUR_MS = 3_600_000;
const EACH_FILE = objectFor('all', { SourceFilter: 'csv$', PullMode: 'incremental' });

describe('sftp', () => {
  async function start(habits: Habits = {}) {
    const root = tempFolder();
    const server = await forThisTest(startSftp(root, habits));
    /** Adds to the file until the returned function is called, which gives the file's size. */
    function grow(path: string, modified?: Date) {
      let size = 0;
      const add = () => {
        appendFileSync(join(root, path), 'x');
        size++;
        if (modified) utimesSync(join(root, path), modified, modified);
      };
      const timer = setInterval(add, 300);
      onTestFinished(() => clearInterval(timer));
      add();
      return () => (clearInterval(timer), size);
    }
    return { ...server, ...supplierOnDisk(server, root), root, grow };
  }

  serverJourney(start);

  it.each([
    ['a clock that is ahead', { clockAheadMs: HOUR_MS }, undefined],
    ['a clock that is behind', { clockAheadMs: -HOUR_MS }, undefined],
    ['a client that sets an old time', {}, hoursAgo(1)],
  ])('lands a growing file only when it is whole, with %s, and others meanwhile', async (_, habits, modified) => {
    const server = await start(habits);
    server.put('out/done.csv', 'done');
    const finish = server.grow('out/growing.csv', modified);
    const project = projectAt(server, [EACH_FILE]);
    const run = startRun(project);
    await run.until((actions) => ofType(actions, 'pull').length > 0);
    await sleep(3000);
    const size = finish();
    await run.until((actions) => ofType(actions, 'pull').length > 1);
    await run.stop();
    const pulls = ['pull first_run done.csv', 'pull changed growing.csv'];
    expect(summary(run.actions, 'all')).toEqual(pulls);
    expect(
      landed(project)
        .map((path) => project.read('lake', path))
        .sort(),
    ).toEqual(['done', 'x'.repeat(size)]);
    expect(summary((await landfall(['replay', '--recorded', '--json'], project)).actions, 'all')).toEqual(pulls);
    expect(server.seen.sessions).toBe(1);
  });

  it.each([[[]], [['--force']]])('leaves a set with a growing file for the next pull %j', async (flags) => {
    const server = await start({ clockAheadMs: -HOUR_MS });
    server.put('out/a.csv', 'a');
    const finish = server.grow('out/b.csv');
    const project = projectAt(server, [objectFor('set', { SourceFilter: 'csv$' })]);
    expect((await landfall(['pull', ...flags], project)).stdout).toContain('an upload has not finished: b.csv');
    expect(landed(project)).toEqual([]);
    finish();
    await landfall(['pull', ...flags], project);
    expect(landed(project)).toHaveLength(2);
  });

  it('keeps to a long quiet period in a pull, although the clock is behind', async () => {
    const server = await start({ clockAheadMs: -HOUR_MS });
    server.put('out/a.csv', 'half');
    const project = projectAt(server, [EACH_FILE], { WindowQuietSeconds: 10 });
    const pulling = landfall(['pull'], project);
    await vi.waitUntil(() => server.seen.sessions > 0, 30_000);
    await sleep(2500);
    server.put('out/a.csv', 'half and the rest');
    expect((await pulling).stdout).toContain('an upload has not finished: a.csv');
  });

  it('sits out an upload that stalls for half the time between listings', async () => {
    const server = await start();
    server.put('out/a.csv', 'half');
    const project = projectAt(server, [EACH_FILE], { ReconcileMinutes: 0.2 });
    const run = startRun(project);
    await run.until(() => server.seen.sessions > 0);
    await sleep(2500);
    server.put('out/a.csv', 'half and the rest');
    await run.until((actions) => ofType(actions, 'pull').length > 0);
    expect(landed(project).map((path) => project.read('lake', path))).toEqual(['half and the rest']);
  });

  it('lands the last of two writes that have the same size and the same second', async () => {
    const habits: Habits = {};
    const server = await start(habits);
    const modified = hoursAgo(1);
    const rewrite = (content: string) => {
      server.put('out/a.csv', content);
      utimesSync(join(server.root, 'out/a.csv'), modified, modified);
    };
    rewrite('old');
    habits.before = (request) =>
      void (request === 'CLOSE' && ((habits.before = undefined), setTimeout(rewrite, 700, 'new')));
    const project = projectAt(server, [EACH_FILE], { WindowQuietSeconds: 0 });
    await landfall(['pull'], project);
    expect(landed(project).map((path) => project.read('lake', path))).toEqual(['new']);
  });

  it('names what is wrong', async () => {
    const server = await start();
    await expectRefusal({ ...server, secret: 'hunter2' }, {}, /refused the login of acme with the password/);
    expect(server.seen.guesses).toEqual(['hunter2', 'hunter2']);
    await expectRefusal(server, { HostKey: `SHA256:${'A'.repeat(43)}` }, server.fingerprints[0]!);
    await expectRefusal(server, {}, /the folder out does not exist[^]*Correct SourceFolder/);
  });

  it('has doctor print the host key when none is set, without logging in', async () => {
    const server = await start();
    const project = projectAt(server, [EACH_FILE], { HostKey: undefined });
    expect(await landfall(['doctor'], project)).toMatchObject({
      status: 1,
      stdout: expect.stringContaining(server.fingerprints[0]!),
    });
    expect([(await landfall(['pull'], project)).status, server.seen.guesses]).toEqual([2, []]);
  });

  it('lets a program that uses the library end, and loads ssh2 only when it connects', async () => {
    const server = await start();
    server.put('out/a.csv', 'a');
    const { cwd, env } = projectAt(server, [EACH_FILE]);
    const program = `
      import { createRequire } from 'node:module';
      import { loadConfig, pullFiles } from '${pathToFileURL('dist/index.js')}';
      const loaded = () => Object.keys(createRequire(process.cwd() + '/').cache).some((path) => /ssh2|aws4/.test(path));
      const config = loadConfig();
      console.log(loaded(), (await pullFiles('all', config)).length, loaded());`;
    const options = { cwd, env: { ...process.env, ...env }, timeout: 30_000 };
    const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', program], options);
    expect(stdout).toBe('false 1 true\n');
  });
});

describe('s3', () => {
  serverJourney(async () => {
    const s3 = await forThisTest(startS3());
    return { ...s3, names: namesOn(s3) };
  });

  it('archives its own file, although a bucket of the same name on another server has the same one', async () => {
    const [a, b] = [await forThisTest(startS3()), await forThisTest(startS3())];
    const modifiedMs = Date.now();
    for (const server of [a, b]) server.put('out/x.csv', 'x', { modifiedMs });
    const project = projectAt(a, [EACH_FILE], { MoveFilesToArchive: true });
    const config = JSON.parse(project.read('landfall.yaml'));
    config.Connections.push({ ...config.Connections[0], ...b.connection, ConnectionName: 'b' });
    config.Objects.push({ ...EACH_FILE, Connection: 'b' });
    project.write('landfall.yaml', JSON.stringify(config));
    for (const name of ['c/all', 'b/all', 'c/all']) expect((await landfall(['pull', name], project)).status).toBe(0);
    expect([await namesOn(a)('out'), await namesOn(b)('out')]).toEqual([[], []]);
  });

  it('names what is wrong', async () => {
    const s3 = await forThisTest(startS3());
    await expectRefusal({ ...s3, secret: 'AKIDOTHER:hunter2' }, {}, /InvalidAccessKeyId[^]*Put a current access key/);
    await expectRefusal({ ...s3, secret: `${KEY.accessKeyId}:hunter2` }, {}, /SignatureDoesNotMatch/);
    await expectRefusal({ ...s3, secret: 'hunter2' }, {}, /the secret "login" is not KEY_ID:SECRET/);
    await expectRefusal(s3, { Bucket: 'other' }, /NoSuchBucket[^]*Correct Bucket/);
    await expectRefusal(s3, { Endpoint: s3.connection.Endpoint.replace('http', 'https') }, /does not speak HTTPS/);
    await expectRefusal(s3, { Region: 'eu-west-1' }, /the bucket is in the region us-east-1[^]*Set Region/);
  });
});
