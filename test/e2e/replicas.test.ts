import { randomBytes } from 'node:crypto';
import { readFileSync, renameSync, rmSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { startHub } from '../standins/hub.js';
import { forThisTest, newContainer, startProxy, useAzurite } from '../support/azure.js';
import { landfall, ofType, startRun } from '../support/landfall.js';
import { blobsIn, FOLDER, HUB, landed, objectFor, projectWith, pulledFiles, summary, withSecrets } from './projects.js';

const azurite = useAzurite();
const MEGABYTE = 1024 * 1024;

it('a replica finishes the run of one that is killed in the middle of a copy', async () => {
  const hub = await forThisTest(startHub({ partitions: 2 }));
  const [inbox, state] = [newContainer(azurite), newContainer(azurite)];
  await inbox.create();
  const objects = [objectFor('a.csv'), objectFor('quiet', { BronzeMaxFileAgeHours: 0.001 })];
  const main = { Events: HUB, State: { Secret: 'state', Container: state.name } };
  const project = projectWith(blobsIn(inbox), objects, main);
  async function startReplica() {
    const proxy = await forThisTest(startProxy(azurite));
    proxy.stallAfter(MEGABYTE);
    const run = startRun(withSecrets(project, { storage: proxy, state: azurite, hub }));
    const read = () => run.stderr.split('\n').filter((text) => text.includes('Reading a partition'));
    return { run, proxy, partitions: () => read().map((text) => JSON.parse(text).partition) };
  }

  const doomed = await startReplica();
  await doomed.run.until(() => doomed.partitions().length === 2);
  const survivor = await startReplica();
  const taken = await survivor.run.until(() => survivor.partitions()[0]);
  const kept = taken === '0' ? '1' : '0';
  const content = randomBytes(9 * MEGABYTE);
  hub.send([await inbox.put('a.csv', content, { md5: false })], kept);
  await doomed.run.until(doomed.proxy.isStalled);
  await doomed.run.kill();
  const ledger = (await Promise.all((await state.list('ledger/c/a/')).map(state.read))).join();
  expect(landed(project)).toContainEqual(expect.stringMatching(/\.partial$/));

  // Simulates the 30 seconds after which the dead replica's claim expires.
  const claim = (await state.list()).find((name) => name.endsWith(`/ownership/${kept}`));
  await state.client.getBlobClient(claim!).setMetadata({ ownerid: '' });
  survivor.proxy.restore();
  const all = () => [...doomed.run.actions, ...survivor.run.actions];
  await survivor.run.until(() => ofType(all(), 'pull')[0] && ofType(all(), 'report')[0]);
  expect(await survivor.run.stop()).toBe(0);

  const [{ files, manifest }] = ofType(all(), 'pull');
  expect(summary(all(), 'a')).toEqual(['no_files', 'pull first_run a.csv']);
  expect(summary(all(), 'quiet').sort()).toEqual(['no_files', 'silent warning']);
  expect(ledger).toContain(files[0].destination);
  expect(project.list('lake')).toEqual(['Files/_landfall/bronze.json', files[0].destination, manifest]);
  expect(readFileSync(project.path('lake', files[0].destination)).equals(content)).toBe(true);
});

describe('a folder as State', () => {
  const everyCsv = objectFor('each', { SourceFilter: 'csv$', PullMode: 'incremental' });

  it('is shared by two processors and by `landfall pull`, and each file lands once', async () => {
    const project = projectWith(FOLDER, [everyCsv], { Defaults: { WindowQuietSeconds: 0.01 } });
    const names: string[] = [];
    function deliver() {
      const name = `${names.length}.csv`;
      project.write('upload', name);
      renameSync(project.path('upload'), project.path('in', name));
      names.push(name);
    }
    project.write('in/other.txt', '');
    const runs = [startRun(project), startRun(project)];
    for (const run of runs) await run.until(() => run.stderr.includes('Watching'));

    const delivering = setInterval(deliver, 25);
    const passes = await Promise.all([1, 2].map(() => landfall(['pull', '--json'], project)));
    clearInterval(delivering);
    const printed = () => pulledFiles([...runs, ...passes].flatMap(({ actions }) => actions));
    await runs[0].until(() => new Set(printed().map(({ name }) => name)).size === names.length);
    const statuses = [...passes.map(({ status }) => status), ...(await Promise.all(runs.map((run) => run.stop())))];

    expect(statuses).toEqual([0, 0, 0, 0]);
    expect(
      landed(project)
        .map((path) => project.read('lake', path))
        .sort(),
    ).toEqual(names.sort());
    const manifests = project.list('lake').filter((path) => path.includes('/_tracking/'));
    const listed = manifests.flatMap((path) => JSON.parse(project.read('lake', path)).files);
    expect(listed.map(({ destination }) => destination).sort()).toEqual(landed(project));
  });

  it('that cannot be written stops the pulls, logs the error, and recovers', async () => {
    const project = projectWith(FOLDER, [everyCsv]);
    project.write('.landfall', 'A file where the folder should be stops even root.');
    project.write('in/a.csv', 'one');
    const run = startRun(project);
    await run.until(() => run.stderr.includes('Cannot use the ledger in State'));
    project.write('in/b.csv', 'two');
    await run.until(() => run.stderr.includes('no event is acknowledged'));
    expect([run.actions, project.list('lake')]).toEqual([[], []]);

    rmSync(project.path('.landfall'));
    await run.until((all) => pulledFiles(all).length === 2 && run.stderr.includes('can be written again'));
    expect([await run.stop(), landed(project).length]).toEqual([0, 2]);
  });
});
