import { mkdirSync, readdirSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { afterEach, expect, it, onTestFinished, vi } from 'vitest';
import { loadConfig } from '../../src/config/load.js';
import { Host } from '../../src/runtime/host.js';
import { LiveProcessor } from '../../src/runtime/liveProcessor.js';
import { Resources } from '../../src/runtime/resources.js';
import { makeScratch, removeAbandonedScratch } from '../../src/storage/scratch.js';
import { Lakehouse } from '../../src/tables/lakehouse.js';
import { eventually } from '../support/landfall.js';
import { tempFolder } from '../support/project.js';
import { supplier } from './pulls.js';

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

/** A load of a file with such a name gets the error of a full disk. */
function fillDisk(name = /./) {
  const { fetch } = Lakehouse.prototype;
  return vi.spyOn(Lakehouse.prototype, 'fetch').mockImplementation(async function (paths, names) {
    if (paths.some((path) => name.test(path))) await writeFile('/dev/full', 'x');
    return fetch.call(this, paths, names);
  });
}

it('loads by itself once a full scratch disk has room again', async () => {
  const { project, put, rows } = supplier({ Mode: 'append', PullMode: 'incremental' });
  put({ '1.csv': 'id\n1\n' });
  const full = fillDisk();
  const config = { ...loadConfig(project.path('landfall.yaml')), logLevel: 'silent' as const };
  const processor = new LiveProcessor(new Resources(config), new Host());
  onTestFinished(() => processor.stop());
  const reports = [];
  processor.reports$.subscribe((report) => reports.push(report));
  await processor.start();
  await eventually(() => reports[0]);
  full.mockRestore();
  await eventually(() => reports[1]);
  expect(reports).toMatchObject([
    { kind: 'load_failed', cause: 'scratch_full', message: expect.stringContaining('ran out of scratch space') },
    { kind: 'load_failed', state: 'resolved' },
  ]);
  expect(await rows('id')).toEqual(['1']);
});

it('lets the next delivery overwrite one that never fits', async () => {
  const { deliver, remove, rows } = supplier({ Mode: 'overwrite' });
  fillDisk(/huge/);
  expect((await deliver({ 'huge.csv': 'id\n1\n' })).reports).toHaveProperty('load_failed');
  remove('in/huge.csv');
  expect((await deliver({ 'small.csv': 'id\n2\n' })).reports).toEqual({});
  expect(await rows('id')).toEqual(['2']);
});

it('lets a person reject an appended delivery that never fits', async () => {
  const { deliver, rule, runs, rows } = supplier({ Mode: 'append', PullMode: 'incremental' });
  await deliver({ '1.csv': 'id\n1\n' });
  fillDisk(/huge/);
  await deliver({ '2huge.csv': 'id\n2\n' });
  await deliver({ '3.csv': 'id\n3\n' });
  expect((await rule('rejected', (await runs())[1].id)).reports).toEqual({});
  expect(await rows('id')).toEqual(['1', '3']);
});

it('removes the scratch of an earlier process that had the same id, as in a restarted container', async () => {
  const folder = tempFolder();
  vi.stubEnv('TMPDIR', folder);
  const own = basename(await makeScratch('load'));
  mkdirSync(join(folder, own.replace(/\.\d+\.(\w+)$/, '.1.$1')));
  expect([await removeAbandonedScratch(), readdirSync(folder)]).toEqual([true, [own]]);
});
