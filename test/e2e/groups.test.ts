import { existsSync, rmSync } from 'node:fs';
import { expect, it } from 'vitest';
import { startFabric } from '../standins/fabric.js';
import { startIdentity } from '../standins/identity.js';
import { httpReceiver } from '../standins/receivers.js';
import { forThisTest } from '../support/azure.js';
import { eventually, landfall, ofType, startLandfall, startRun } from '../support/landfall.js';
import { hoursAgo } from '../support/project.js';
import { FOLDER, objectFor, projectWith, QUICK, summary } from './projects.js';

const NOTE = `const fs = require('node:fs');
  exports.run = ({ group, manifestPaths }) => {
    if (fs.existsSync('../down')) throw new Error('the warehouse is down');
    const names = manifestPaths.map((path) => JSON.parse(fs.readFileSync(path)).files[0].name);
    fs.appendFileSync('../notes', group + ':' + names + ' ');
  };`;

function setUp(main: object = {}, group: object = { PostBronzeScript: 'note.js' }, a: object = {}) {
  const objects = [objectFor('a.csv', { LoadTable: true, ...a }), objectFor('b.csv')];
  const project = projectWith(FOLDER, objects, { Groups: [{ Name: 'g', Objects: ['a', 'c/b'], ...group }], ...main });
  project.write('ingestion_scripts/note.js', NOTE);
  project.write('in/a.csv', 'id,v\n1,a\n');
  const pull = async () => ofType((await landfall(['pull', '--json'], project)).actions, 'group_ready').length;
  const waitsFor = async () =>
    JSON.parse((await landfall(['status', 'g', '--json'], project)).stdout).waitingFor.map(
      ({ object, why }) => `${object} ${why}`,
    );
  return { project, pull, waitsFor, notes: () => (existsSync(project.path('notes')) ? project.read('notes') : '') };
}

it('runs the step once, however often the same files are pulled, and says whom it waits for', async () => {
  const { project, pull, waitsFor, notes } = setUp();
  expect((await landfall(['pull'], project)).stdout).toMatch(
    /group\/g +waiting +It waits for 1 of 2: c\/b has no accepted delivery/,
  );
  project.write('in/b.csv', 'one');
  expect((await landfall(['pull', '--dry-run'], project)).stdout).not.toContain('group/g');
  expect([await pull(), await pull(), notes()]).toEqual([1, 0, 'g:a.csv,b.csv ']);
  expect((await landfall(['status', '--check'], project)).stdout).toMatch(/^ok +group\/g +\d+ s ago/m);
  project.write('in/b.csv', 'two');
  expect([await pull(), await waitsFor()]).toEqual([0, [expect.stringMatching(/^a has not delivered since /)]]);
});

it('is held by a quarantined member, and goes on with the approval', async () => {
  const { project, pull, waitsFor, notes } = setUp();
  await pull();
  project.write('in/a.csv', 'id,w\n2,b\n');
  project.write('in/b.csv', 'one');
  expect([await pull(), await waitsFor()]).toEqual([0, ['a has a quarantined delivery']]);
  expect((await landfall(['approve', 'a'], project)).stdout).toMatch(/group\/g +ready/);
  expect(notes()).toBe('g:a.csv,b.csv ');
});

it('counts neither a rejected delivery, nor the same bytes when they are skipped', async () => {
  const { project, pull, waitsFor } = setUp({}, {}, { BronzeSkipIfSourceUnchanged: true });
  project.write('in/b.csv', 'one');
  expect(await pull()).toBe(1);
  project.write('in/b.csv', 'two');
  project.write('in/a.csv', 'Internal Server Error');
  await pull();
  await landfall(['reject', 'a'], project);
  project.write('in/a.csv', 'Internal Server Error');
  expect([await pull(), await waitsFor()]).toEqual([0, [expect.stringContaining('its last delivery was rejected')]]);
  project.write('in/a.csv', 'id,v\n2,b\n');
  expect(await pull()).toBe(1);
});

it('starts one job across two replicas and a restart, and tells only the sink that asks', async () => {
  const [fabric, identity, receiver] = [
    await forThisTest(startFabric('Load')),
    await forThisTest(startIdentity()),
    await httpReceiver(),
  ];
  const sink = (Name: string, more = {}) => ({ Name, Type: 'webhook', Url: `${receiver.url}/${Name}`, ...more });
  const main = {
    Defaults: { ...QUICK, FabricApiUrl: fabric.url },
    Alerts: [sink('all'), sink('news', { Kinds: 'group_ready', MinSeverity: 'critical', Objects: 'a' })],
  };
  const { project } = setUp(main, { PostBronzeNotebook: { Notebook: 'Load', Workspace: 'Sales' } });
  const options = { cwd: project.cwd, env: identity.env };
  fabric.plan.push(['InProgress']);
  const replicas = [startRun(options), startRun(options)];
  const all = () => replicas.flatMap(({ actions }) => actions);
  await eventually(() => ofType(all(), 'load')[0]);
  project.write('in/b.csv', 'one');
  await eventually(() => fabric.jobs[0]?.polls > 0 && receiver.at('/news')[0]);
  await Promise.all(replicas.map((replica) => replica.stop()));

  fabric.jobs[0].statuses = ['Completed'];
  replicas.push(startRun(options));
  await eventually(async () => !(await landfall(['status', 'g'], options)).stdout.includes('not finished'));
  const [ready, ...others] = ofType(all(), 'group_ready');
  expect([others, fabric.jobs.map(({ parameters }) => JSON.parse(parameters.ManifestPaths))]).toEqual([
    [],
    [ready.manifests],
  ]);
  expect(ready.manifests).toEqual(['a', 'b'].map((name) => ofType(all(), 'pull', name)[0].manifest));
  expect(receiver.requests.map(({ path, json }) => [path, json.kind, json.object])).toEqual([
    ['/news', 'group_ready', 'g'],
  ]);
});

it('reports a step that fails, and runs it with the next pass', async () => {
  const { project, notes } = setUp();
  project.write('in/b.csv', 'one');
  project.write('down', '');
  const failed = await landfall(['pull', '--json'], project);
  expect([failed.status, summary(failed.actions, 'g')]).toEqual([1, ['group_ready', 'handoff_failed warning']]);
  expect(await landfall(['status', '--check'], project)).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/WARNING +group\/g/),
  });
  rmSync(project.path('down'));
  expect([summary((await landfall(['pull', '--json'], project)).actions, 'g'), notes()]).toEqual([
    ['handoff_failed resolved'],
    'g:a.csv,b.csv ',
  ]);
});

it('hands over the accepted runs of an incremental member, and no rejected one', async () => {
  const { project, pull, notes } = setUp({}, undefined, { SourceFilter: '^a', PullMode: 'incremental' });
  await pull();
  project.write('in/a2.csv', 'Internal Server Error');
  await pull();
  await landfall(['reject', 'a'], project);
  project.write('in/a3.csv', 'id,v\n3,c\n');
  project.write('in/b.csv', 'one');
  expect([await pull(), notes()]).toEqual([1, 'g:a.csv,a3.csv,b.csv ']);
});

it('wait ends with 0 when all are in, and with 1 and the reasons at its time-out', async () => {
  const { project, pull } = setUp({}, {});
  const wait = (...args: string[]) => landfall(['wait', ...args], project);
  project.write('in/a.csv', 'id,v\n1,a\n', hoursAgo(3));
  await pull();
  expect(await wait('a', '--since', '4h', '--timeout', '0')).toMatchObject({ status: 0 });
  const late = await wait('a', 'b', 'g', '--since', '1h', '--timeout', '1s');
  expect([late.status, ...late.stdout.trim().split('\n')]).toEqual([
    1,
    expect.stringMatching(/^Missing: c\/a last delivered at .*, which is before /),
    'Missing: c/b has no accepted delivery.',
    expect.stringMatching(/^Missing: group\/g has not been ready since .*: c\/b has no accepted delivery\.$/),
  ]);

  const waiting = startLandfall(['wait', 'b', 'group/g', '--since', '1h', '--json'], project);
  project.write('in/b.csv', 'one');
  await pull();
  expect([await waiting.exited, waiting.actions]).toMatchObject([
    0,
    [
      { object: 'b', missing: null },
      { object: 'g', missing: null },
    ],
  ]);

  project.write('in/a.csv', 'Internal Server Error');
  await pull();
  expect(await wait('a', '--since', '1h', '--timeout', '0')).toMatchObject({
    status: 1,
    stdout: 'Missing: c/a has a quarantined delivery.\n',
  });
  const wrong = [['a'], ['x', '--since', '1h'], ['a', '--since', 'soon'], ['a', '--since', '1h', '--timeout', '30']];
  expect(await Promise.all(wrong.map(async (args) => (await wait(...args)).status))).toEqual([2, 2, 2, 2]);
});

const FEED = { SourceFilter: '^a', PullMode: 'incremental', BronzeSkipIfSourceUnchanged: true };

async function pullRun(project) {
  await landfall(['pull', 'a'], project);
  return (await landfall(['deliveries', 'a', '--json'], project)).actions
    .map(({ run }) => run)
    .sort()
    .at(-1);
}

it('drops steps that still have to use a rejected delivery, and keeps the other deliveries', async () => {
  const { project, pull, notes } = setUp();
  const run = await pullRun(project);
  project.write('in/b.csv', 'one');
  project.write('down', '');
  expect(await pull()).toBe(1);
  await landfall(['reject', 'a', '--run', run], project);
  rmSync(project.path('down'));
  await landfall(['pull', 'b'], project);
  expect([notes(), (await landfall(['status', 'g'], project)).stdout]).toEqual([
    '',
    expect.stringMatching(/^waiting/m),
  ]);
  project.write('in/a.csv', 'id,v\n2,b\n');
  expect([await pull(), notes()]).toEqual([1, 'g:a.csv,b.csv ']);
});

it('starts unfinished steps anew, and once, when one file of a run is rejected', async () => {
  const { project, pull, notes } = setUp({}, undefined, FEED);
  project.write('in/a2.csv', 'id,v\n2,b\n');
  project.write('in/b.csv', 'one');
  project.write('down', '');
  expect(await pull()).toBe(1);
  const deliveries = (await landfall(['deliveries', 'a', '--json'], project)).actions;
  expect(deliveries.map(({ files }) => files)).toEqual([['a.csv'], ['a2.csv']]);
  const rejection = await landfall(['reject', 'a', '--delivery', deliveries[1].id, '--json'], project);
  expect([ofType(rejection.actions, 'group_ready').length, await pull()]).toEqual([1, 0]);
  rmSync(project.path('down'));
  expect([await pull(), notes()]).toEqual([0, 'g:a.csv,b.csv ']);
});

it('counts a skipped file by the run that had it, and hands over a run that is approved late', async () => {
  const { project, pull, notes } = setUp({}, undefined, FEED);
  const deliver = (name: string, content: string) => {
    project.write(`in/${name}`, content);
    project.write('in/b.csv', name);
    return pull();
  };
  expect(await deliver('a.csv', 'id,v\n1,a\n')).toBe(1);
  project.write('in/a2.csv', 'id,v\n2,b\n');
  const run = await pullRun(project);
  await landfall(['reject', 'a', '--run', run], project);
  expect(await deliver('a.csv', 'id,v\n1,a\n')).toBe(1);
  expect([await deliver('a3.csv', 'id,v\n3,c\n'), await deliver('a2.csv', 'id,v\n2,b\n')]).toEqual([1, 0]);
  await landfall(['approve', 'a', '--run', run], project);
  expect([await deliver('a4.csv', 'id,v\n4,d\n'), await deliver('a5.csv', 'id,v\n5,e\n')]).toEqual([1, 1]);
  expect(notes().trim().split(' ').slice(-3)).toEqual(['g:a2.csv,b.csv', 'g:a4.csv,b.csv', 'g:a5.csv,b.csv']);
});

it('remembers the accepted delivery however often a rejected one is pulled, until it is rejected too', async () => {
  const { project, pull } = setUp();
  const wait = async (name: string) =>
    (await landfall(['wait', name, '--since', '1h', '--timeout', '0'], project)).status;
  const run = await pullRun(project);
  project.write('in/a.csv', 'id,w\n2,b\n');
  await pull();
  await landfall(['reject', 'a'], project);
  for (let again = 0; again < 4; again++) await pull();
  project.write('in/b.csv', 'one');
  expect([await pull(), await wait('a'), await wait('g')]).toEqual([1, 0, 0]);
  await landfall(['reject', 'a', '--run', run], project);
  expect([await wait('a'), await wait('g')]).toEqual([1, 1]);
});

it('knows what it has used of a member that is renamed twice', async () => {
  const { project, pull } = setUp({}, { Objects: '*' });
  project.write('in/b.csv', 'one');
  expect(await pull()).toBe(1);
  project.write('in/b.csv', 'two');
  const config = JSON.parse(project.read('landfall.yaml'));
  for (const [RenamedFrom, DataPlatformObjectname] of [
    ['a', 'a2'],
    ['a2', 'a3'],
  ]) {
    Object.assign(config.Objects[0], { RenamedFrom, DataPlatformObjectname });
    project.write('landfall.yaml', JSON.stringify(config));
    expect([await pull(), (await landfall(['status', 'g'], project)).stdout]).toEqual([
      0,
      expect.stringContaining(`${DataPlatformObjectname} has not delivered since`),
    ]);
  }
});
