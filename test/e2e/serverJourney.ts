import { expect, it } from 'vitest';
import { landfall, ofType, startRun } from '../support/landfall.js';
import type { Server } from '../support/servers.js';
import { landed, objectFor, projectWith, summary } from './projects.js';

/** A server as its supplier sees it. */
export interface Supplier extends Server {
  put(path: string, content: string): unknown;
  /** The names in a folder. */
  names(folder: string): Promise<string[]>;
}

export function projectAt({ connection, secret }: Server, objects: object[], settings: object = {}) {
  const own = { Secret: 'login', SourceFolder: 'out', ReconcileMinutes: 0.005 };
  const project = projectWith({ ...own, ...connection, ...settings }, objects);
  return { ...project, env: { LANDFALL_SECRET_LOGIN: secret } };
}

/** What a user does with any server. */
export function serverJourney(start: () => Promise<Supplier>): void {
  it('pulls sets, sub-folders and corrections, explains them, and replays them alike', async () => {
    const supplier = await start();
    await supplier.put('out/2026/a.csv', 'id\n1\n');
    await supplier.put('out/part1.txt', 'one');
    const project = projectAt(supplier, [
      objectFor('sales', { SourceFilter: 'csv$', Subfolders: true, PullMode: 'incremental' }),
      objectFor('set', { SourceFilter: '^part', ExpectedFiles: 2 }),
    ]);
    const run = startRun(project);
    await run.until((actions) => ofType(actions, 'pull').length === 1);
    await supplier.put('out/2026/a.csv', 'id\n2\n');
    await supplier.put('out/part2.txt', 'two');
    await run.until((actions) => ofType(actions, 'pull').length === 3);
    expect(await run.stop()).toBe(0);

    expect(summary(run.actions, 'sales')).toEqual(['pull first_run 2026/a.csv', 'pull changed 2026/a.csv']);
    expect(summary(run.actions, 'set')).toEqual(['pull first_run part1.txt part2.txt']);
    const contents = landed(project).map((path) => project.read('lake', path));
    expect(contents.sort()).toEqual(['id\n1\n', 'id\n2\n', 'one', 'two']);

    const replayed = await landfall(['replay', '--recorded', '--json'], project);
    for (const name of ['sales', 'set']) expect(summary(replayed.actions, name)).toEqual(summary(run.actions, name));
    const explained = await landfall(['explain', 'part2.txt'], project);
    const [address = ''] = /\w+:\/\/\S+\/out\/part2\.txt/.exec(explained.stdout) ?? [];
    expect((await landfall(['explain', address], project)).stdout).toContain('c/set matches this file');
    expect((await landfall(['doctor'], project)).stdout).toContain('All is well.');
  });

  it('archives what it has pulled', async () => {
    const supplier = await start();
    for (const name of ['a.csv', 'b c+d.csv', 'other.txt']) await supplier.put(`out/${name}`, name);
    const archiving = { MoveFilesToArchive: true, ArchiveFilePattern: '{filename}{extension}' };
    const project = projectAt(
      supplier,
      [objectFor('all', { SourceFilter: 'csv$', PullMode: 'incremental' })],
      archiving,
    );
    expect(await landfall(['pull'], project)).toMatchObject({ status: 0 });
    expect([await supplier.names('out'), await supplier.names('out/archive')]).toEqual([
      ['other.txt'],
      ['a.csv', 'b c+d.csv'],
    ]);
  });
}

/** `pull` and `doctor` both fail with these words, and neither shows a secret. */
export async function expectRefusal(server: Server, settings: object, words: string | RegExp): Promise<void> {
  const project = projectAt(server, [objectFor('a.csv')], settings);
  for (const command of ['pull', 'doctor']) {
    const { status, stdout, stderr } = await landfall([command], project);
    expect(stdout + stderr).toMatch(words);
    expect(status).toBe(1);
    for (const part of server.secret.split(/[:\n]/).filter(Boolean)) expect(stdout + stderr).not.toContain(part);
  }
}
