import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, utimesSync } from 'node:fs';
import { expect, it, onTestFinished } from 'vitest';
import { eventually, landfall, startRun } from '../support/landfall.js';
import { tempFolder } from '../support/project.js';
import { FOLDER, objectFor, projectWith } from './projects.js';

const built = (path: string) => JSON.stringify(new URL(`../../dist/${path}`, import.meta.url).href);

/** A load that stays in the middle of writing a data file and a ledger entry. */
const STUCK_LOAD = `
import { FolderStore } from ${built('storage/folderStore.js')};
import { withLakehouse } from ${built('tables/lakehouse.js')};
const store = new FolderStore('.');
const stuck = (path) => new Promise((begun) => {
  async function* chunks() { yield Buffer.from('x'); await new Promise(() => begun()); }
  store.put(path, { size: 2, chunks: chunks() });
});
await withLakehouse(store, {}, async () => {
  await stuck('lake/Tables/orders/day=1/part.parquet');
  await stuck('.landfall/ledger/c/orders/snapshot.json');
  console.log('writing');
  await new Promise(() => setInterval(() => undefined, 1000));
});`;

function setUp() {
  const project = projectWith(FOLDER, [objectFor('orders', { LoadTable: true })]);
  project.write('in/other.txt', '');
  const options = { cwd: project.cwd, env: { TMPDIR: tempFolder() } };
  async function startLoad() {
    const env = { ...process.env, ...options.env };
    const child = spawn(process.execPath, ['--input-type=module', '-e', STUCK_LOAD], { ...options, env });
    onTestFinished(() => void child.kill('SIGKILL'));
    await once(child.stdout, 'data');
    return child;
  }
  const partials = () => project.list('.').filter((path) => path.endsWith('.partial'));
  return { project, options, startLoad, left: () => [...readdirSync(options.env.TMPDIR), ...partials()] };
}

it.each(['pull', 'run'])("%s removes a killed load's scratch and partial files, and no live one's", async (command) => {
  const { options, startLoad, left } = setUp();
  await startLoad();
  const live = left();
  const killed = await startLoad();
  killed.kill('SIGKILL');
  await once(killed, 'close');
  expect([live.length, left().length]).toEqual([3, 6]);

  if (command === 'pull') await landfall(['pull'], options);
  else startRun(options);
  await eventually(() => left().length <= 3);
  expect(left()).toEqual(live);
});

it("leaves another machine's files, and an earlier release's, until nothing has written them for a day", async () => {
  const { project, options, left } = setUp();
  const pathOf = (tag: string) => `lake/Tables/orders/.landfall-0123456789abcdef-${tag}.partial`;
  const [recent, old] = [
    ['1.999999.1.0000000a', '0000000a'].map(pathOf),
    ['1.999999.1.0000000b', '0000000b'].map(pathOf),
  ];
  for (const path of [...recent, ...old]) project.write(path, '');
  const daysAgo = new Date(Date.now() - 2 * 86_400_000);
  for (const path of old) utimesSync(project.path(path), daysAgo, daysAgo);
  await landfall(['pull'], options);
  expect(left().sort()).toEqual(recent.sort());
});
