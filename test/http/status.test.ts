import { Hono } from 'hono';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import type { Fact } from '../../src/core/ledger/facts.js';
import type { ObjectSettings } from '../../src/core/model/settings.js';
import { guardObjects } from '../../src/http/access.js';
import { Keys } from '../../src/http/keys.js';
import { StatusBoard } from '../../src/http/statusBoard.js';
import { statusRoutes } from '../../src/http/statusRoutes.js';
import { entryPath, ledgerFolder } from '../../src/storage/ledgerFormat.js';
import { StoredLedger } from '../../src/storage/storedLedger.js';
import { at, file, objectWith } from '../core/builders.js';
import { MemoryStore } from '../standins/memoryStore.js';

beforeEach(() => void vi.useFakeTimers({ now: at('06:30') }));
afterEach(() => vi.useRealTimers());

const skip = (name = 'a.csv'): Fact => ({ type: 'skip', basis: 'md5', mode: 'snapshot', files: [file(name)] });

/** The routes of one replica. `record` writes as another. */
function serving(names: string[], problems: string[] = []) {
  const store = new MemoryStore();
  const objects = names.map((name) => objectWith({ name }));
  const open = (object: ObjectSettings, writer: string) => new StoredLedger(store, ledgerFolder(object), writer);
  const ledgers = new Map(objects.map((object) => [object, open(object, 'this')]));
  const others = objects.map((object) => open(object, 'other'));
  const app = statusRoutes(new StatusBoard(objects, (object) => ledgers.get(object)!), () => problems);
  const record = (index: number, ...facts: Fact[]) =>
    others[index].append(() => ({ atMs: Date.now(), facts: [{ type: 'inspected' }, ...facts] }));
  const text = async (path: string) => (await app.request(path)).text();
  const json = async (path: string) => JSON.parse(await text(path));
  return { store, objects, app, record, text, json, read: vi.spyOn(store, 'read') };
}

const numbered = (length: number) => Array.from({ length: length }, (_, index) => `o${index}`);

it('gives every object as JSON, and one with its history', async () => {
  const { record, json } = serving(['orders', 'prices']);
  await record(0, skip());
  const orders = {
    connection: 'Example',
    object: 'orders',
    state: 'ok',
    lastDelivery: '2026-03-02T06:00:00.000Z',
    lastNewContent: null,
    nextDeadline: '2026-03-02T08:00:00.000Z',
    nextDeadlineMet: false,
    reports: [],
    snooze: null,
    note: null,
    asOf: '2026-03-02T06:30:00.000Z',
    learned: null,
    refused: [],
    owner: null,
    runbook: null,
    timeline: [{ type: 'skip', from: '2026-03-02T06:00:00.000Z', to: '2026-03-02T07:00:00.000Z' }],
  };
  expect(await json('/api/objects')).toEqual([expect.objectContaining({ object: 'prices', state: 'unknown' }), orders]);
  const action = {
    at: orders.asOf,
    type: 'skip',
    label: 'skip',
    detail: 'a.csv unchanged (same MD5)',
    files: 1,
    bytes: 10,
  };
  expect(await json('/api/objects/example/ORDERS')).toEqual({
    ...orders,
    history: { actions: [action], complete: true, note: null },
  });
});

it('answers 404 for an object that does not exist, and accepts no writes', async () => {
  const { app } = serving(['orders']);
  const responses = [
    app.request('/objects/a/b'),
    app.request('/api/objects/a/%'),
    app.request('/', { method: 'POST' }),
  ];
  expect((await Promise.all(responses)).map(({ status }) => status)).toEqual([404, 404, 404]);
});

it('searches names, reports and states', async () => {
  const { record, text } = serving(['books', 'orders', 'prices']);
  await record(1, skip());
  const found = async (query: string) =>
    [...(await text(`/?q=${query}`)).matchAll(/objects\/Example\/(\w+)/g)].map(([, name]) => name).join();
  const queries = ['', 'EXAMPLE+pri', 'is:ok', 'never+checked', '(['];
  expect(await Promise.all(queries.map(found))).toEqual([
    'books,prices,orders',
    'prices',
    'orders',
    'books,prices',
    '',
  ]);
});

it('finds a late object by that word, and an object by the name of any file that it has', async () => {
  const { record, text } = serving(['books', 'orders', 'prices']);
  const report = (kind: string, message: string) =>
    ({ type: 'report', kind, state: 'firing', severity: 'warning', sinceMs: 0, message, files: [] }) as Fact;
  await record(0, skip(), report('load_failed', 'Later pulls wait behind it.'));
  await record(1, skip(), report('stale', 'It is old.'));
  await record(2, { ...skip(), mode: 'incremental', files: numbered(500).map((name) => file(`${name}.CSV`)) } as Fact);
  const found = async (query: string) =>
    [...(await text(`/?q=${query}`)).matchAll(/objects\/Example\/(\w+)/g)].map(([, name]) => name).join();
  expect(await Promise.all(['late', 'is:late', 'o499.csv', 'later'].map(found))).toEqual([
    'orders',
    'orders',
    'prices',
    'books',
  ]);
});

it('pages back through all history, and links each row to its delivery', async () => {
  const { record, json, text, app } = serving(['orders']);
  for (let entry = 1; entry <= 450; entry++) await record(0, skip(`${entry}.csv`));
  const seen: string[] = [];
  for (let before = ''; before !== undefined;) {
    const { history } = await json(`/api/objects/Example/orders?before=${before}`);
    seen.push(...history.actions.map(({ detail }) => parseInt(detail)));
    before = history.before;
  }
  expect(seen).toEqual(Array.from({ length: 450 }, (_, back) => 450 - back));
  const middle = await text('/objects/Example/orders?before=251');
  expect(middle.match(/(?<=\?before=)\d+/g)).toEqual(['451', '51']);
  expect(middle).toContain('orders/deliveries/250"');
  expect(await text('/objects/Example/orders/deliveries/250')).toMatch(/It is unchanged[^]*250\.csv/);
  const missing = ['0', '451', 'x', '1e1'].map((entry) => app.request(`/objects/Example/orders/deliveries/${entry}`));
  expect((await Promise.all(missing)).map(({ status }) => status)).toEqual([404, 404, 404, 404]);
});

it('does not present a damaged ledger as an empty one', async () => {
  const { text, store, objects } = serving(['orders']);
  await store.put(entryPath(ledgerFolder(objects[0]), 1), Buffer.from('{'));
  expect((await text('/objects/Example/orders')).match(/it is damaged|Nothing to show yet/g)).toEqual([
    'it is damaged',
  ]);
});

it('escapes markup in a name, a reason or a query', async () => {
  const markup = `"'><x-injected>`;
  const { record, text } = serving([markup]);
  await record(0, skip(markup), { type: 'snooze', untilMs: at('09:00'), reason: markup });
  for (const path of [
    '/',
    `/?q=${encodeURIComponent(markup)}`,
    ...['', '/deliveries/1'].map((rest) => `/objects/Example/${encodeURIComponent(markup)}${rest}`),
  ]) {
    const page = await text(path);
    expect(page).toContain('&quot;&#39;&gt;&lt;x-injected&gt;');
    expect(page).not.toContain('<x-injected');
  }
});

it('shows the problems of this process', async () => {
  expect(await serving(['orders'], ['The Event Hub is not connected.']).text('/')).toContain('Hub is not connected.');
});

describe('reading from State', () => {
  it('makes one request per object for any number of views, and shows what another replica wrote', async () => {
    const { record, json, text, read } = serving(numbered(100));
    await text('/');
    await record(7, skip());
    read.mockClear();
    await Promise.all([text('/'), text('/api/objects')]);
    expect(read).not.toHaveBeenCalled();

    vi.advanceTimersByTime(3000);
    const [objects] = await Promise.all([json('/api/objects'), text('/'), text('/')]);
    expect(objects.at(-1)).toMatchObject({ object: 'o7', state: 'ok' });
    expect(read).toHaveBeenCalledTimes(101);
  });

  it('reads no old entry for the overview, and each recent one once for an object', async () => {
    const { record, json, text, read } = serving(['orders']);
    for (let entry = 1; entry <= 300; entry++) await record(0, skip(`${entry}.csv`));
    read.mockClear();
    await text('/');
    expect(read.mock.calls.map(([path]) => path)).not.toContain('ledger/example/orders/0000000200.json');

    read.mockClear();
    const [{ history }] = await Promise.all([json('/api/objects/Example/orders'), text('/objects/Example/orders')]);
    expect(read).toHaveBeenCalledTimes(201);
    expect([history.actions.length, history.actions[0].detail, history.complete]).toEqual([
      200,
      '300.csv unchanged (same MD5)',
      false,
    ]);
  });

  it('stops early when State is down, and shows no object as ok', async () => {
    const { record, json, text, read } = serving(numbered(500));
    await record(499, skip());
    await text('/');
    vi.advanceTimersByTime(15_000);
    read.mockClear().mockImplementation(() => {
      throw new Error('refused');
    });
    const objects = await json('/api/objects');
    expect(objects.filter(({ state, note }) => state === 'unknown' && note.includes('refused'))).toHaveLength(500);
    expect(read.mock.calls.length).toBeLessThan(50);
  });

  it('does not keep a page waiting', async () => {
    const { json, read } = serving(['orders']);
    read.mockReturnValue({ [Symbol.asyncIterator]: () => ({ next: () => new Promise(() => undefined) }) });
    const responses = json('/api/objects');
    await vi.advanceTimersByTimeAsync(3000);
    expect(await responses).toMatchObject([{ state: 'unknown', note: 'Its ledger is still being read.', asOf: null }]);
  });

  it('shows the rest of a history that has a damaged entry', async () => {
    const { record, json, store, objects } = serving(['orders']);
    for (const name of ['a.csv', 'b.csv']) await record(0, skip(name));
    await json('/api/objects');
    await store.put(entryPath(ledgerFolder(objects[0]), 1), Buffer.from('{'));
    const { history } = await json('/api/objects/Example/orders');
    expect(history).toMatchObject({
      actions: [{ type: 'skip' }],
      complete: false,
      note: expect.stringMatching(/damaged/),
    });
  });
});

describe('access control', () => {
  const logger = { debug: vi.fn(), info: vi.fn(), warn: vi.fn(), error: vi.fn() };
  const keys = () => new Keys(['key'], { read: async () => 'sé:cret', forget: () => undefined }, logger);
  const basic = (password: string) => ({ authorization: `Basic ${Buffer.from(`me:${password}`).toString('base64')}` });

  // No request leaves the process: the address only sets the name that the guard sees.
  it.each([
    ['127.0.0.1', false, 'localhost:8080', {}, 200],
    ['::1', false, '[::1]:8080', {}, 200],
    ['127.0.0.1', false, 'rebound.test:8080', {}, 403],
    ['127.0.0.1', false, '127.0.0.1.rebound.test', {}, 403],
    ['0.0.0.0', false, 'localhost', {}, 404],
    ['127.0.0.1', true, 'localhost', {}, 401],
    ['0.0.0.0', true, 'landfall.test', basic('wrong'), 401],
    ['0.0.0.0', true, 'landfall.test', { authorization: 'Basic !' }, 401],
    ['0.0.0.0', true, 'landfall.test', basic('sé:cret'), 200],
    ['127.0.0.1', true, 'proxy.test', { 'x-landfall-key': 'sé:cret' }, 200],
  ])('on %s, with a secret: %s, as %s with %j: %i', async (host, hasSecret, name, headers, status) => {
    const app = new Hono().use(guardObjects(host, hasSecret ? keys() : undefined)).get('/', (c) => c.text('objects'));
    const response = await app.request(`http://${name}/`, { headers });
    expect([response.status, response.headers.has('www-authenticate')]).toEqual([status, status === 401]);
  });
});
