import { PassThrough } from 'node:stream';
import { firstValueFrom, from, lastValueFrom, toArray } from 'rxjs';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { route } from '../../src/api/operators.js';
import * as library from '../../src/index.js';
import { inRepository, run } from '../deploy/repository.js';
import { upload } from '../standins/events.js';
import { newContainer, useAzurite } from '../support/azure.js';
import { hoursAgo } from '../support/project.js';
import { blobsIn, FOLDER, objectFor, projectWith, summary } from './projects.js';

const { ageInHours, FabricStaleFileError, fileModifiedAt, precheckSource, pullFiles, reportStaleFiles } = library;
const azurite = useAzurite();

afterEach(() => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
});

function load(connection: object, settings = {}) {
  vi.stubEnv('LANDFALL_SECRET_STORAGE', azurite.connectionString);
  const object = objectFor('a', { SourceFilter: 'csv$', ...settings });
  const project = projectWith(connection, [object], { LogLevel: 'silent' });
  return { project, config: library.loadConfig(project.path('landfall.yaml')) };
}

it('createProcessor emits actions and reports from start to stop', async () => {
  const { project, config } = load(FOLDER, { BronzeLoadViolationAction: 'continue' });
  project.write('in/a.csv', 'x', hoursAgo(30));
  const processor = library.createProcessor(config);
  const all = lastValueFrom(processor.actions$.pipe(toArray()));
  const report = firstValueFrom(processor.reports$);
  await processor.start();
  expect(await report).toMatchObject({ kind: 'stale', connection: 'c', object: 'a', files: [{ name: 'a.csv' }] });
  await processor.stop();
  expect(summary(await all, 'a')).toEqual(['pull first_run a.csv', 'stale warning']);
  await expect(processor.start()).rejects.toThrow(/does not start again/);
});

it.each(['an observable', 'an async iterable'])('createProcessor takes its events from %s', async (kind) => {
  const inbox = newContainer(azurite);
  await inbox.create();
  const { project, config } = load(blobsIn(inbox));
  const queue = new PassThrough({ objectMode: true });
  const processor = library.createProcessor(config, { events: kind === 'an observable' ? from(queue) : queue });
  const all = lastValueFrom(processor.actions$.pipe(toArray()));
  const nextAction = () => firstValueFrom(processor.actions$);
  // After the listing at the start, the next one is minutes away.
  await Promise.all([nextAction(), processor.start()]);
  const event = await upload(azurite.service, inbox.name, 'a.csv', 'one');
  queue.write({ ...event, eventTime: new Date(event.eventTime) });
  await nextAction();
  await processor.stop();
  expect(summary(await all, 'a')).toEqual(['no_files', 'pull first_run a.csv']);

  const replayed = await library.replay(config, project.path('.landfall/events'));
  expect(summary(replayed.actions, 'a')).toContain('pull first_run a.csv');
  expect(
    project
      .list('.landfall/events')
      .map((name) => project.read('.landfall/events', name))
      .join(),
  ).toContain(event.id);
});

it.each([{ Bronze: 'lake', Objects: [] }, 'landfall.yaml', undefined])(
  'refuses %j as a configuration',
  async (given) => {
    const message = 'This takes the result of loadConfig()';
    expect(() => library.createProcessor(given as never)).toThrow(message);
    expect(() => route(given as never)).toThrow(message);
    await expect(library.replay(given as never, [])).rejects.toThrow(message);
  },
);

it('createProcessor refuses a configuration that has no Bronze', () => {
  const settings = { Connections: [{ ConnectionName: 'c', ...FOLDER }], Objects: [objectFor('a.csv')] };
  const config = library.loadConfig(settings, { bronzeOptional: true });
  expect(() => library.createProcessor(config)).toThrow('The configuration names no Bronze.');
});

it('runs the example of landfall/operators', async () => {
  const { stdout, stderr } = await run(process.execPath, [inRepository('examples/operators/windows.js')]);
  expect([stdout, stderr]).toEqual(['acme/stock: stock_9.csv, stock_10.csv\nacme/orders: orders.csv\n', '']);
});

describe('pullFiles', () => {
  it('returns the files in order, or one entry that says why there are none', async () => {
    const inbox = newContainer(azurite);
    const { project, config } = load(blobsIn(inbox), { SourceOrder: 'name desc' });
    await expect(pullFiles('a', config)).rejects.toThrow(/does not exist/);
    await inbox.create();
    const log = expect.stringMatching(new RegExp(`${inbox.name}.*csv`));
    expect(await pullFiles('a', config)).toEqual([{ name: 'no_files', log }]);
    for (const name of ['2.csv', '10.csv']) await inbox.put(name, name);
    const files = await pullFiles(config.objects[0], config);
    expect(files.map(({ destination }) => project.read('lake', destination!))).toEqual(['10.csv', '2.csv']);
    expect(files[0].bronzeFileName).toMatch(/^\d{4}_[0-9a-f]{8}_10\.csv$/);
  });

  it.each(['skipbronze', 'fabricfiles'])('returns an empty list for %s with no folder', async (ConnectionType) => {
    expect(await pullFiles('a', load({ ConnectionType }).config)).toEqual([]);
  });
});

describe('precheckSource', () => {
  it('is null for another type, with no previous files, and when nothing matches', async () => {
    const inbox = newContainer(azurite);
    const { config } = load(blobsIn(inbox));
    const previous = [{ name: 'a.csv', size: 1 }];
    await inbox.put('a.txt', 'x');
    expect(await precheckSource('a', previous, config)).toBeNull();
    await inbox.put('a.csv', 'x');
    expect(await precheckSource('a', [], config)).toBeNull();
    expect(await precheckSource('a', previous, load(FOLDER).config)).toBeNull();
    expect(await precheckSource('a', previous, config)).toMatchObject({ unchanged: false, changed: ['a.csv'] });
    const bySize = load({ ...blobsIn(inbox), UnchangedCheck: 'metadata' }).config;
    expect(await precheckSource('a', previous, bySize)).toMatchObject({ unchanged: true, sizeOnly: ['a.csv'] });
  });

  it('says what its comparison rests on, and judges the age of an unchanged source', async () => {
    const inbox = newContainer(azurite);
    const { config } = load(blobsIn(inbox));
    await inbox.put('a.csv', 'one');
    const previous = await pullFiles('a', config);
    const precheck = (policy?: library.ViolationPolicy, skip?: boolean) =>
      precheckSource('a', previous, config, policy, skip);
    expect(await precheck({})).toMatchObject({ unchanged: true, basis: 'etag' });

    vi.setSystemTime(hoursAgo(-30));
    await expect(precheck({})).rejects.toThrow(FabricStaleFileError);
    const onReport = vi.fn();
    for (const compared of [precheck(), precheck({}, true), precheck({ action: 'continue', onReport })]) {
      expect(await compared).toMatchObject({ unchanged: true });
    }
    expect(onReport).toHaveBeenCalledOnce();
    await inbox.put('a.csv', 'two');
    await inbox.put('b.csv', 'new');
    expect(await precheck({})).toMatchObject({ unchanged: false, changed: ['a.csv'], added: ['b.csv'] });
  });
});

it('reportStaleFiles raises the severity with age, and throws by the action alone', () => {
  const [object] = load(FOLDER, { BronzeMaxFileAgeCriticalHours: 48 }).config.objects;
  const aged = (hours: number) => [{ name: 'a.csv', lastModified: hoursAgo(hours) }, { name: 'undated.csv' }];
  const severities = [25, 27, 49].map((hours) => reportStaleFiles(aged(hours), object, { action: 'continue' }));
  expect(severities.map((report) => report?.severity)).toEqual([undefined, 'warning', 'critical']);
  expect(() => reportStaleFiles(aged(27), object)).toThrow(FabricStaleFileError);
  expect(() => reportStaleFiles(aged(27), { ...object, severity: 'none' })).toThrow(/a\.csv is .* old/);
});

it('ageInHours and fileModifiedAt read times as UTC', () => {
  const six = new Date('2026-03-02T06:00:00Z');
  vi.setSystemTime('2026-03-02T07:30:00Z');
  for (const moment of [six, six.getTime(), '2026-03-02T06:00:00', '2026-03-02T07:00:00+01:00']) {
    expect(ageInHours(moment)).toBe(1.5);
  }
  expect(ageInHours('2026-03-02')).toBe(7.5);
  expect(() => ageInHours('yesterday')).toThrow(/not a time/);
  expect(() => ageInHours('2026-03-02', 'today')).toThrow('"today" is not a time.');
  for (const key of ['modifyTime', 'modificationTime', 'lastModified']) {
    expect(fileModifiedAt({ [key]: six.getTime() })).toEqual(six);
  }
  expect(fileModifiedAt({})).toBeNull();
});
