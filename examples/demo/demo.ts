// Runs the built `landfall run` against Azurite and a loopback Event Hub, and plays three suppliers.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { FolderStore } from '../../src/storage/folderStore.js';
import { DeltaLog } from '../../src/tables/delta/log.js';
import { DataScan } from '../../src/tables/delta/scan.js';
import { withLakehouse } from '../../src/tables/lakehouse.js';
import { startAzurite } from '../../test/standins/azurite.js';
import { upload } from '../../test/standins/events.js';
import { startHub } from '../../test/standins/hub.js';

const root = fileURLToPath(new URL('../..', import.meta.url));
const output = join(root, '.demo');
const TIMEOUT_MS = 40_000;
const ORDERS = 'id,amount\n1,10\n2,25\n';

rmSync(output, { recursive: true, force: true });
console.log('Starting Azurite and a stand-in for Event Hubs, both on 127.0.0.1.');
const [azurite, hub] = await Promise.all([startAzurite(), startHub()]);
await azurite.service.createContainer('inbox');

const landfall = spawn(process.execPath, ['dist/cli/main.js', 'run', '-c', 'examples/demo/landfall.yaml'], {
  cwd: root,
  stdio: ['ignore', 'pipe', 'inherit'],
  env: {
    ...process.env,
    LANDFALL_SECRET_DEMO_STORAGE: azurite.connectionString,
    LANDFALL_SECRET_DEMO_HUB: hub.connectionString,
  },
});
const exited = once(landfall, 'exit');
const unseen: string[] = [];
createInterface(landfall.stdout).on('line', (line) => {
  console.log(`    ${line}`);
  unseen.push(line);
});

async function until(expected: RegExp) {
  const deadline = Date.now() + TIMEOUT_MS;
  while (!unseen.some((line) => expected.test(line))) {
    if (Date.now() > deadline || landfall.exitCode !== null) throw new Error(`Landfall never said ${expected}`);
    await sleep(50);
  }
  unseen.splice(
    unseen.findIndex((line) => expected.test(line)),
    1,
  );
}

async function deliver(name: string, content: string) {
  const event = await upload(azurite.service, 'inbox', `daily/${name}`, content);
  hub.send([event]);
  return event;
}

/** Reads the Delta table itself, so that this shows what a query would get. */
async function showOrders() {
  const rows = await withLakehouse(new FolderStore(join(output, 'lakehouse')), {}, async (lakehouse) => {
    const snapshot = await new DeltaLog(lakehouse, 'Tables/orders').snapshot();
    const scan = await DataScan.of(lakehouse, snapshot.folder, snapshot, snapshot.files);
    return lakehouse.duck.all(`SELECT id, amount FROM (${scan.sql(snapshot.files)}) ORDER BY id`);
  });
  console.log(`  The table orders has: ${rows.map((row) => JSON.stringify(row)).join(' ')}`);
}

const say = (text: string) => console.log(`\n${text}`);

try {
  say('Landfall starts, and finds the container empty.');
  for (const name of ['orders', 'prices', 'stock']) await until(new RegExp(`no_files .*/${name}`));

  say('Two suppliers deliver.');
  await deliver('prices.csv', 'sku,price\nA,9.95\n');
  const event = await deliver('orders.csv', ORDERS);
  await until(/pull .*prices/);
  await until(/load .*orders/);
  await showOrders();

  say('Event Grid sends the event for orders.csv a second time. Nothing happens.');
  hub.send([event]);
  await sleep(2500);

  say('The supplier uploads the same orders again.');
  await deliver('orders.csv', ORDERS);
  await until(/skip .*orders/);

  say("The supplier's export breaks, and orders.csv has only an error message. It is kept out of the table.");
  await deliver('orders.csv', 'Internal Server Error\n');
  await until(/orders .*quarantined/);
  await showOrders();

  say('A good file follows, which ends the quarantine.');
  await deliver('orders.csv', `${ORDERS}3,40\n`);
  await until(/resolved .*orders/);
  await showOrders();

  say('Stock comes in three parts, with pauses. Landfall waits for the whole set.');
  for (const part of [1, 2, 3]) {
    await sleep(part === 1 ? 0 : 2500);
    console.log(`  stock_${part}.csv arrives`);
    await deliver(`stock_${part}.csv`, `sku,count\nA,${part}\n`);
  }
  await until(/pull .*stock/);

  say('The supplier of prices has gone quiet.');
  await until(/CRITICAL .*prices/);

  say('At last it delivers.');
  await deliver('prices.csv', 'sku,price\nA,10.50\n');
  await until(/resolved .*prices/);

  say('The lakehouse now holds:');
  const files = readdirSync(join(output, 'lakehouse'), { recursive: true, withFileTypes: true });
  const paths = files.filter((file) => file.isFile()).map((file) => relative(root, join(file.parentPath, file.name)));
  for (const path of paths.sort()) console.log(`    ${path}`);
} finally {
  landfall.kill('SIGTERM');
  await exited;
  await Promise.all([hub.stop(), azurite.stop()]);
}
