import { get } from 'node:http';
import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';
import { newContainer, useAzurite } from '../support/azure.js';
import { landfall, ofType, startRun } from '../support/landfall.js';
import { hoursAgo, makeProject } from '../support/project.js';
import { FOLDER, objectFor, projectWith, withSecrets } from './projects.js';

const azurite = useAzurite();
const EXAMPLE = fileURLToPath(new URL('../../examples/status/', import.meta.url));

it('shows the state of objects without a processor, and writes nothing', async () => {
  const project = projectWith(FOLDER, [objectFor('fresh.csv'), objectFor('old.csv')]);
  const before = await landfall(['status', '--check'], project);
  expect([before.status, project.list()]).toEqual([1, ['landfall.yaml']]);
  expect(before.stdout).toMatch(/^UNKNOWN +c\/fresh .* It has never been checked\.$/m);

  project.write('in/fresh.csv', 'one', hoursAgo(1));
  project.write('in/old.csv', 'two', hoursAgo(30));
  await landfall(['pull'], project);
  const written = project.list();
  const [table, all, one, wrong] = await Promise.all(
    [[], ['--check', '--json'], ['--check', 'FRESH'], ['frsh']].map((args) => landfall(['status', ...args], project)),
  );
  expect([table.status, all.status, one.status, wrong.status]).toEqual([0, 1, 0, 2]);
  expect(table.stdout).toMatch(/\nWARNING +c\/old .*stale for .*\nok +c\/fresh +1 h.* ago +1 h.* ago +in 2\d h/);
  expect(all.actions).toMatchObject([{ object: 'old', reports: [{ kind: 'stale' }] }, { state: 'ok' }]);
  expect(wrong.stderr).toContain('The nearest is fresh.');
  expect(project.list()).toEqual(written);

  project.write('.landfall/ledger/c/fresh/0000000001.json', '{');
  const damaged = await landfall(['status'], project);
  expect(damaged.status).toBe(1);
  expect(damaged.stdout).toMatch(/c\/old .*\nUNKNOWN +c\/fresh .*0000000001.json: it is damaged/);
});

it('creates no container for State', async () => {
  const container = newContainer(azurite);
  const project = projectWith(FOLDER, [objectFor('a.csv')], { State: { Secret: 'state', Container: container.name } });
  const { actions } = await landfall(['status', '--json'], withSecrets(project, { state: azurite }));
  expect(actions).toMatchObject([{ state: 'unknown', note: 'It has never been checked.' }]);
  expect(await container.client.exists()).toBe(false);
});

it('serves the objects while it runs, only under a loopback host name', async () => {
  const project = projectWith(FOLDER, [objectFor('a.csv')], { Http: { Port: 0 } });
  project.write('in/a.csv', 'one', hoursAgo(1));
  const run = startRun(project);
  const url = await run.until(() => /Listening on (http:\S+\d)/.exec(run.stderr)?.[1]);
  await run.until((all) => ofType(all, 'pull')[0]);
  const object = await (await fetch(`${url}/api/objects/c/a`)).json();
  expect(object).toMatchObject({ state: 'ok', history: { actions: [{ type: 'pull', bytes: 3 }] } });
  const page = await fetch(url);
  expect(page.headers.get('content-security-policy')).toMatch(/^default-src 'none'/);
  expect(await page.text()).toContain('Everything is on time');

  const statusAs = (host: string, path: string) =>
    new Promise((resolve) => get(url + path, { headers: { host } }, (answer) => resolve(answer.resume().statusCode)));
  expect([await statusAs('rebound.test', '/'), await statusAs('rebound.test', '/healthz')]).toEqual([403, 200]);
  expect(await run.stop()).toBe(0);
});

it('writes a replay as one page, or says why it cannot', async () => {
  const project = makeProject('');
  const replay = (...args: string[]) =>
    landfall(['replay', '-c', `${EXAMPLE}landfall.yaml`, `${EXAMPLE}events.ndjson`, ...args], project);
  const [done, failed] = await Promise.all([
    replay('--until', '2026-03-13 09:15', '--html', 'status.html'),
    replay('--html', 'no/folder.html'),
  ]);
  expect([done.status, failed.status]).toEqual([0, 1]);
  expect(project.read('status.html')).toMatch(/2 of 8 objects need attention[^]*id="acme\/stock"/);
  expect(failed.stderr).toContain('Cannot write no/folder.html');
});
