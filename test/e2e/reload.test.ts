import { renameSync, rmSync, symlinkSync } from 'node:fs';
import { expect, it } from 'vitest';
import { makeCertificate } from '../standins/certificate.js';
import { blobEvent } from '../standins/events.js';
import { startIdentity } from '../standins/identity.js';
import { startVault } from '../standins/vault.js';
import { forThisTest } from '../support/azure.js';
import { eventually, ofType } from '../support/landfall.js';
import { tempFolder } from '../support/project.js';
import { FOLDER, objectFor, projectWith } from './projects.js';
import { serving } from './serving.js';

const HTTP = { Http: { Port: 0 } };

async function setUp(main: object = {}) {
  const project = projectWith(FOLDER, [objectFor('a.csv')], { ...HTTP, ...main });
  for (const name of ['a', 'b']) project.write(`in/${name}.csv`, name);
  const config = JSON.parse(project.read('landfall.yaml'));
  const served = await serving({ ...project, env: { LANDFALL_SECRET_HOOK: 'key' } });
  await served.run.until((all) => ofType(all, 'pull', 'a')[0]);
  const reloads = () => served.run.stderr.split('The configuration was reloaded.').length - 1;
  return { project, config, reloads, ...served };
}

it('starts a new supplier, and resolves the reports of a removed one, without pulling the others again', async () => {
  const { project, run, words } = await setUp();
  project.write('Objects/more/b.yaml', JSON.stringify(objectFor('b.csv')));
  project.write('Objects/x.yaml', JSON.stringify(objectFor('x.csv', { SourceFolder: 'nowhere' })));
  await run.until((all) => ofType(all, 'pull', 'b')[0] && ofType(all, 'report', 'x')[0]);
  expect(await words('/')).toContain('1 of 3 objects needs attention');
  rmSync(project.path('Objects/x.yaml'));
  await run.until((all) => ofType(all, 'report', 'x')[1]?.state === 'resolved');
  expect([ofType(run.actions, 'pull').length, await run.stop()]).toEqual([2, 0]);
});

it('follows a link that is swapped, as in a mounted ConfigMap', async () => {
  const project = projectWith(FOLDER, [objectFor('a.csv')], HTTP);
  const config = JSON.parse(project.read('landfall.yaml'));
  const modified = new Date(2026, 0, 1);
  for (const name of ['a', 'b']) {
    project.write(
      `..${name}/landfall.yaml`,
      JSON.stringify({ ...config, Objects: [objectFor(`${name}.csv`)] }),
      modified,
    );
    project.write(`in/${name}.csv`, name);
  }
  rmSync(project.path('landfall.yaml'));
  symlinkSync('..a', project.path('..data'));
  symlinkSync('..data/landfall.yaml', project.path('landfall.yaml'));
  const { run } = await serving(project);
  await run.until((all) => ofType(all, 'pull', 'a')[0]);
  symlinkSync('..b', project.path('..next'));
  renameSync(project.path('..next'), project.path('..data'));
  expect(await run.until((all) => ofType(all, 'pull', 'b')[0])).toMatchObject({ reason: 'first_run' });
});

it('answers every request and records every event while SIGHUP reloads it', async () => {
  const { project, run, url, reloads } = await setUp({ Events: { Webhook: { Secret: 'hook' } } });
  const [sent, statuses]: [string[], Set<number>] = [[], new Set()];
  const repeat = async (request: () => Promise<Response>) => {
    while (reloads() < 3) statuses.add((await request()).status);
  };
  const post = () => {
    const event = blobEvent({ container: 'other', name: 'x.csv' });
    sent.push(event.id);
    return fetch(`${url}/events?key=key`, { method: 'POST', body: JSON.stringify([event]) });
  };
  const requests = Promise.all(
    [post, post, ...['/healthz', '/readyz', '/'].map((path) => () => fetch(url + path))].map(repeat),
  );
  for (const count of [1, 2, 3]) {
    process.kill(run.pid!, 'SIGHUP');
    await run.until(() => reloads() === count);
  }
  await requests;
  const log = project
    .list('.landfall/events')
    .map((path) => project.read('.landfall/events', path))
    .join();
  expect([[...statuses], sent.filter((id) => !log.includes(id)), await run.stop()]).toEqual([[200], [], 0]);
});

it.each([
  ['broken YAML', () => 'Objects: [', 'not valid YAML'],
  ['an unset variable', (config) => JSON.stringify({ ...config, LogLevel: '${env:LF_UNSET}' }), 'LF_UNSET is not set'],
  ['a file that is cut off', () => JSON.stringify(HTTP), 'It has no objects any more'],
  [
    'a secret that does not exist',
    (config) => JSON.stringify({ ...config, Events: { Webhook: { Secret: 'absent' } } }),
    'set LANDFALL_SECRET_ABSENT',
  ],
  ['another State', (config) => JSON.stringify({ ...config, State: 'other' }), 'State has changed'],
  [
    "a Bronze that is not the ledger's",
    (config) => JSON.stringify({ ...config, Bronze: 'other' }),
    'belongs to another Bronze',
  ],
])('goes on with the old configuration after %s, and says so until it is fixed', async (_, change, problem) => {
  const { project, config, run, words, scrape, reloads } = await setUp();
  project.write('landfall.yaml', change(config));
  await run.until(() => run.stderr.includes(problem));
  expect(await words('/')).toMatch(new RegExp(`the old one is still running.*${problem}`));
  expect(await scrape()).toMatchObject({
    landfall_config_current: 0,
    'landfall_config_reloads_total{outcome="refused"}': 1,
  });
  project.write('in/a.csv', 'again');
  await run.until((all) => ofType(all, 'pull', 'a')[1]);

  project.write('landfall.yaml', JSON.stringify(config));
  await eventually(() => reloads() === 1);
  expect(await words('/')).not.toContain('still running');
  expect(await scrape()).toMatchObject({
    landfall_config_current: 1,
    'landfall_config_reloads_total{outcome="refused"}': 1,
  });
  expect(project.list('other')).toEqual([]);
});

it('refuses a missing script, and takes it on SIGHUP once it is there', async () => {
  const { project, run, words, scrape, reloads } = await setUp();
  project.write('Objects/b.yaml', JSON.stringify(objectFor('b.csv', { PostBronzeScript: 'post.js' })));
  await run.until(() => run.stderr.includes('The script post.js does not exist'));
  expect(await words('/')).toMatch(/the old one is still running.*post\.js does not exist/);
  expect([(await scrape()).landfall_config_current, reloads()]).toEqual([0, 0]);
  project.write('ingestion_scripts/post.js', 'exports.run = () => {};');
  process.kill(run.pid!, 'SIGHUP');
  await run.until((all) => ofType(all, 'pull', 'b')[0]);
});

it('is not refused for a secret that was missing before', async () => {
  const { project, run } = await setUp({ Events: { Webhook: { Secret: 'absent' } } });
  project.write('Objects/b.yaml', JSON.stringify(objectFor('b.csv')));
  await run.until((all) => ofType(all, 'pull', 'b')[0]);
});

it('is refused for a secret that the vault lacks, and not when the vault gives no answer', async () => {
  const tls = await makeCertificate(tempFolder());
  const [vault, { env }] = [await forThisTest(startVault(tls, {})), await forThisTest(startIdentity())];
  const project = projectWith(FOLDER, [objectFor('a.csv')], { ...HTTP, Keyvault: vault.url });
  const { run } = await serving({ ...project, env: { ...env, NODE_EXTRA_CA_CERTS: tls.certPath } });
  const config = JSON.parse(project.read('landfall.yaml'));
  project.write('landfall.yaml', JSON.stringify({ ...config, Events: { Webhook: { Secret: 'hook' } } }));
  await run.until(() => /old one goes on.*is missing from the vault/.test(run.stderr));
  await vault.stop();
  process.kill(run.pid!, 'SIGHUP');
  await run.until(() => run.stderr.includes('The configuration was reloaded.'));
});

it("shows the running configuration's warnings on the overview, as text", async () => {
  const { project, run, text, words, reloads } = await setUp();
  expect(await words('/')).not.toContain('The configuration has');
  project.write('Objects/b.yaml', JSON.stringify(objectFor('b.csv', { '<i>Colour': 'red' })));
  await run.until(() => reloads() === 1);
  expect(await words('/')).toMatch(/The configuration has 1 warning\..*b\.yaml:1: warning: &lt;i&gt;Colour/);
  expect(await text('/objects/c/a')).not.toContain('Colour');
});
