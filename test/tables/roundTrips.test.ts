import { cpSync, rmSync } from 'node:fs';
import * as rx from 'rxjs';
import { expect, it, onTestFinished, vi } from 'vitest';
import { loadConfig } from '../../src/config/load.js';
import type { FileStore } from '../../src/core/model/ports.js';
import { listingCheck, type Trigger } from '../../src/core/model/request.js';
import { probeTable } from '../../src/effects/probeTable.js';
import { liveDeps } from '../../src/runtime/liveDeps.js';
import { createLogger } from '../../src/runtime/logger.js';
import { PortFactory } from '../../src/runtime/objectPorts.js';
import { Resources } from '../../src/runtime/resources.js';
import { keepLandedBytes } from '../../src/storage/landedBytes.js';
import { pipeline } from '../../src/streams/pipeline.js';
import { eventually } from '../support/landfall.js';
import { makeLake, withOverrides } from './lake.js';
import { supplier } from './pulls.js';

/** What a probe saw is trusted for a second, which a busy machine could exceed. */
function stopClock(): void {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
}

const KINDS = {
  snapshot: /snapshot\.json$/,
  entry: /^ledger\//,
  manifest: /_tracking/,
  'bad rows': /_bad_rows/,
  log: /_delta_log/,
  rows: /^Tables\//,
  landed: /^Files\//,
};

/** Notes each call that would be a request to a remote store. */
function noting(store: FileStore, requests: string[]): FileStore {
  const methods = ['list', 'stat', 'read', 'create', 'put', 'delete'].map((method) => [
    method,
    (path: string, ...rest: unknown[]) => {
      requests.push(`${method} ${Object.keys(KINDS).find((kind) => KINDS[kind].test(path))}`);
      return store[method](path, ...rest);
    },
  ]);
  return withOverrides(store, Object.fromEntries(methods));
}

/** The pipeline of `run`, in this process. */
function running() {
  stopClock();
  const orders = supplier({ Mode: 'append' });
  const config = loadConfig(orders.project.path('landfall.yaml'));
  const [object] = config.objects;
  const resources = new Resources(config, { logger: createLogger('silent', 'json') });
  const requests: string[] = [];
  resources.state = noting(resources.state, requests);
  vi.spyOn(resources, 'bronze', 'get').mockReturnValue(noting(resources.bronze, requests));
  const ports = new PortFactory(resources, [object]).portsOf(object);
  const checks = new rx.Subject<Trigger>();
  const types: string[] = [];
  const subscription = pipeline(
    { messages: rx.NEVER, ticks: rx.NEVER, requests: checks, stop: rx.NEVER },
    { ...liveDeps(resources, [object]), portsOf: () => ports, isStopping: () => false },
  ).subscribe(({ type }) => types.push(type));
  onTestFinished(() => subscription.unsubscribe());

  async function deliver(id: number) {
    orders.put({ 'orders.csv': `id,name\n${id},${'a'.repeat(id)}\n` });
    requests.length = types.length = 0;
    checks.next(listingCheck(object, 'reconcile', { skipsWaiting: true }));
    await eventually(() => types.includes('load') && ports.ledger.state.unpublishedAudits.size === 0);
    return { types, requests: requests.filter((request) => request !== 'put snapshot') };
  }
  return { orders, resources, requests, deliver };
}

it('reads back nothing that it has written but the last commit, and one checkpoint serves ten loads', async () => {
  const { orders, deliver } = running();
  for (let id = 1; id <= 12; id++) await deliver(id);
  expect((await deliver(13)).requests.sort()).toEqual([
    ...Array(5).fill('create entry'),
    'create log',
    'create manifest',
    'put landed',
    'put manifest',
    'put rows',
    'read entry',
    'read entry',
    'read log',
    'read log',
  ]);
  expect(orders.table().filter((path) => path.endsWith('.checkpoint.parquet'))).toHaveLength(1);
  expect(await orders.rows('count(DISTINCT id), count(*)')).toEqual(['13', '13']);
});

it('looks at the table while the check writes its last entry, and still announces the pull first', async () => {
  const { resources, requests, deliver } = running();
  for (const id of [1, 2]) await deliver(id);
  const { create } = resources.state;
  resources.state.create = async (path, body) => {
    if (String(body).includes('"published"')) await eventually(() => requests.includes('read log'));
    return create(path, body);
  };
  expect((await deliver(3)).types).toEqual(['pull', 'check', 'load']);
});

it('builds on what another program has committed since its last load', async () => {
  const { orders, deliver } = running();
  for (const id of [1, 2]) await deliver(id);
  await orders.other.delete("id = '1'");
  for (let id = 3; id <= 11; id++) await deliver(id);
  expect(await orders.rows('min(id::INT), count(*)')).toEqual([2, '10']);
});

/** A table that this process has just loaded twice. */
async function loadedLake() {
  stopClock();
  const lake = makeLake();
  const once = (version: number) => ({ once: { appId: 'app', after: version - 1, version } });
  const loadTwice = async (into: typeof lake, name: string) => {
    for (const version of [1, 2]) await into.load(`id,name\n${version},${name}\n`, once(version));
  };
  const twin = makeLake();
  await loadTwice(twin, 'twin');
  await loadTwice(lake, 'own');
  const look = async () => (await probeTable(lake.store, 't', 1, 1)).head;
  return {
    lake,
    twin,
    look,
    load: (head, options = {}) => lake.load('id,name\n3,new\n', { ...once(3), head, ...options }),
  };
}

it('does not take a table that was made again, up to the same version, for the one that it left', async () => {
  const { lake, twin, look, load } = await loadedLake();
  rmSync(lake.folder, { recursive: true });
  cpSync(twin.folder, lake.folder, { recursive: true });
  await load(await look(), { mode: 'overwrite' });
  expect(await lake.rows('name')).toEqual([['new']]);
});

it('commits after a writer who came between the look and the load', async () => {
  const { lake, look, load } = await loadedLake();
  const head = await look();
  await lake.write(2, { commitInfo: {} });
  expect(await load(head)).toMatchObject({ version: 3 });
});

it('reads the log again if the load has had to wait', async () => {
  const { lake, look, load } = await loadedLake();
  const head = await look();
  vi.advanceTimersByTime(1001);
  rmSync(lake.folder, { recursive: true });
  await expect(load(head)).rejects.toThrow('has changed');
});

it('stops building on a log that any read has found damaged', async () => {
  const { lake, look, load } = await loadedLake();
  await lake.store.delete(`Tables/t/_delta_log/${'0'.repeat(20)}.json`);
  await expect(lake.rows('id')).rejects.toThrow('damaged');
  await expect(load(await look())).rejects.toThrow('damaged');
});

it('loads the bytes that it has kept only under their MD5, and only once', async () => {
  const lake = makeLake({ mode: 'overwrite' });
  const [file] = await lake.land({ 'a.csv': 'id,name\n1,stored\n' });
  keepLandedBytes(file.path, 'right', Buffer.from('id,name\n1,kept\n'));
  const names = [];
  for (const md5 of ['wrong', 'right', 'right']) {
    await lake.loadLanded([{ ...file, md5 }], { lakehouse: withOverrides(lake.store) });
    names.push(...(await lake.rows('name')).flat());
  }
  expect(names).toEqual(['stored', 'kept', 'stored']);
});
