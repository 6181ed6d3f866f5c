import { expect, it } from 'vitest';
import { MAX_MESSAGE_BYTES } from '../../src/core/events/message.js';
import { blobEvent } from '../standins/events.js';
import { startHub } from '../standins/hub.js';
import { forThisTest, newContainer, useAzurite } from '../support/azure.js';
import { ofType, startRun, type Run } from '../support/landfall.js';
import { blobsIn, HUB, landed, objectFor, projectWith, pulledFiles, summary, withSecrets } from './projects.js';

const azurite = useAzurite();
const everyCsv = { SourceFilter: String.raw`\.csv$`, PullMode: 'incremental' };

async function setUp(objects: object[], main = {}) {
  const hub = await forThisTest(startHub({ partitions: 1 }));
  const inbox = newContainer(azurite);
  await inbox.create();
  const project = projectWith(blobsIn(inbox), [...objects, objectFor('fence')], { Events: HUB, ...main });
  const start = () => startRun(withSecrets(project, { storage: azurite, hub }));
  let fences = 0;

  /** The hub has one partition, so once this delivery has landed, everything sent before it has been processed. */
  async function fence(run: Run) {
    const event = await inbox.put('fence', String(++fences));
    hub.send([event]);
    await run.until((all) => pulledFiles(all, 'fence').some(({ etag }) => etag === event.data.eTag));
  }

  /** Acquiring the partition triggers a listing. After that, files are found only through events. */
  async function listening() {
    const run = start();
    hub.send([]);
    await run.until(() => run.stderr.includes('Reading a partition'));
    await inbox.put('fence', 'with no event');
    await run.until((all) => ofType(all, 'pull', 'fence')[0]);
    return run;
  }
  return { hub, inbox, project, start, listening, fence };
}

it('makes one pull of each way in which a file arrives', async () => {
  const names = ['flushed', 'filled', 'renamed', 'repeated'];
  const objects = names.flatMap((name) => [
    objectFor(`${name}.csv`),
    objectFor(`${name}.csv`, { DataPlatformObjectName: `${name}-each`, PullMode: 'incremental' }),
  ]);
  const { hub, inbox, project, listening, fence } = await setUp(objects);
  const run = await listening();
  const event = (name: string, options: object) => blobEvent({ container: inbox.name, name, ...options });

  await inbox.put('flushed.csv', 'half');
  hub.send([event('flushed.csv', { api: 'CreateFile', size: 0 })]);
  hub.send([await inbox.put('filled.csv', ''), await inbox.put('renamed.csv.filepart', 'whole')]);
  const repeated = await inbox.put('repeated.csv', 'whole');
  for (let time = 0; time < 3; time++) hub.send([repeated]);
  await fence(run);
  await run.until((all) => ofType(all, 'pull').length >= 4);

  await inbox.put('flushed.csv', 'whole');
  hub.send(event('flushed.csv', { api: 'FlushWithClose', schema: 'cloudevents' }));
  hub.send([await inbox.put('filled.csv', 'whole'), repeated, repeated]);
  await inbox.put('renamed.csv', 'whole');
  await inbox.client.deleteBlob('renamed.csv.filepart');
  hub.send([event('renamed.csv', { type: 'BlobRenamed', sourceName: 'renamed.csv.filepart' })]);
  await run.until((all) => ofType(all, 'pull').length >= 10);
  await inbox.client.deleteBlob('filled.csv');
  hub.send([event('filled.csv', { type: 'BlobDeleted' })]);
  await fence(run);
  expect(await run.stop()).toBe(0);

  for (const object of names.flatMap((name) => [name, `${name}-each`])) {
    const contents = pulledFiles(run.actions, object).map(({ destination }) => project.read('lake', destination));
    expect(contents, object).toEqual(['whole']);
  }
  expect(run.actions.filter(({ type }) => type !== 'pull' && type !== 'no_files')).toEqual([]);
  expect(landed(project)).toHaveLength(pulledFiles(run.actions).length);
});

it('lands odd names with the right bytes, and skips messages that it cannot use', async () => {
  const { hub, inbox, project, listening } = await setUp([objectFor('odd', everyCsv)]);
  const run = await listening();
  hub.send('<html>');
  hub.send(Buffer.from([0xff, 0xfe, 0]));
  hub.send({ eventType: 'Microsoft.KeyVault.SecretNewVersionCreated' });
  hub.send('[]'.padEnd(MAX_MESSAGE_BYTES + 1));
  hub.send(`connect with ${azurite.connectionString}`);
  const names = ['a b.csv', 'a%20b.csv', '100%.csv', 'a#1.csv', 'a+b.csv', 'ünï.csv', 'a?b=c.csv', '%2e%2e%2fx.csv'];
  const events = await Promise.all(names.map((name) => inbox.put(name, `bytes of ${name}`)));
  hub.send([7, blobEvent({ container: inbox.name, name: '../other/x.csv' }), ...events]);
  await run.until((all) => pulledFiles(all, 'odd').length >= names.length);
  expect(await run.stop()).toBe(0);

  const files = pulledFiles(run.actions, 'odd');
  expect(files.map(({ name }) => name).sort()).toEqual(names.toSorted());
  for (const { name, destination } of files) {
    expect(destination.replace(/\d{8}\/\d{4}_[0-9a-f]{8}_/, '')).toBe(`Files/c/odd/${name}`);
    expect(project.read('lake', destination)).toBe(`bytes of ${name}`);
  }
  for (const reason of ['not JSON', `the limit is ${MAX_MESSAGE_BYTES}`, 'not a JSON object', 'is refused']) {
    expect(run.stderr).toContain(reason);
  }
  const written = [run.stdout, run.stderr, ...project.list().map((path) => project.read(path))].join('\n');
  expect(written).toContain('AccountKey=[redacted]');
  expect(written).not.toMatch(/Eby8vdM|SharedAccessKey=loopback/);
});

it.each(['folder', 'container'])(
  'reads from the earliest event, and resumes from a checkpoint in a %s',
  async (kind) => {
    const state = newContainer(azurite);
    const main = kind === 'container' ? { State: { Secret: 'storage', Container: state.name } } : {};
    const { hub, inbox, project, start } = await setUp([objectFor('a.csv')], main);
    const skipped = (run: Run) => run.stderr.match(/hub:0:\d+/g) ?? [];

    // The listing at start-up finds this blob too.
    hub.send([await inbox.put('a.csv', 'one')]);
    hub.send('not JSON');
    const first = start();
    await first.until((all) => ofType(all, 'pull')[0] && skipped(first).length > 0);
    expect(await first.stop()).toBe(0);

    hub.send('not JSON either');
    const second = start();
    await second.until(() => skipped(second).length > 0);
    hub.send([await inbox.put('a.csv', 'two')]);
    await second.until((all) => ofType(all, 'pull')[0]);
    expect(await second.stop()).toBe(0);

    expect([skipped(first), skipped(second)]).toEqual([['hub:0:1'], ['hub:0:2']]);
    expect(summary([...first.actions, ...second.actions], 'a')).toEqual(['pull first_run a.csv', 'pull changed a.csv']);
    const logs =
      kind === 'container'
        ? await Promise.all((await state.list('events/')).map(state.read))
        : project.list('.landfall/events').map((path) => project.read('.landfall/events', path));
    expect(logs.join('').match(/hub:0:\d+/g)).toEqual(['hub:0:0', 'hub:0:1', 'hub:0:2', 'hub:0:3']);
  },
);

it('works from listings while the hub refuses it, and still stops cleanly', async () => {
  const { hub, inbox, start } = await setUp([objectFor('a.csv', { ReconcileMinutes: 0.005 })]);
  hub.refuse(true);
  const run = start();
  await run.until(() => /Event Hubs: .*signature/.test(run.stderr));
  await inbox.put('a.csv', 'one');
  await run.until((all) => ofType(all, 'pull', 'a')[0]);
  expect(await run.stop()).toBe(0);
  expect(run.stderr).not.toContain('loopback');
});
