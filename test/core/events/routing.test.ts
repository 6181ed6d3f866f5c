import { describe, expect, it } from 'vitest';
import { Router } from '../../../src/core/events/router.js';
import { roleOf, selectFiles } from '../../../src/core/policy/select.js';
import { compilePattern } from '../../../src/core/util/pattern.js';
import { blobEvent } from '../../standins/events.js';
import { at, decoded, file, namesOf, objectWith } from '../builders.js';

describe('selection', () => {
  const settings = { filter: compilePattern('^a'), marker: compilePattern('done$') };

  it.each([
    ['a.csv', 'azblob', 'data'],
    ['A.csv', 'azblob', undefined],
    ['a.done', 'azblob', 'marker'],
    ['a.csv.FILEPART', 'azblob', 'temporary'],
    ['b.csv.tmp', 'azblob', undefined],
    ['a_fileinfo.json', 'azblob', 'data'],
    ['a_fileinfo.json', 'fabricfiles', undefined],
  ] as const)('takes %s in %s as %s', (name, type, role) => {
    expect(roleOf(objectWith({ ...settings, type }), name)).toBe(role);
  });

  it('leaves out files from before StartFrom', () => {
    const found = [file('a.csv', '05:59:59.999'), file('b.csv', '06:00')];
    expect(namesOf(selectFiles(objectWith({ startFromMs: at('06:00') }), found).files)).toEqual(['b.csv']);
  });
});

describe('the router', () => {
  const router = new Router([
    objectWith({ name: 'all' }),
    objectWith({ name: 'orders', filter: compilePattern('^orders.*csv$'), marker: compilePattern('^_DONE') }),
    objectWith({ name: 'root', address: { container: 'inbox', folder: '' } }),
    objectWith({ name: 'acme', address: { container: 'inbox', folder: 'daily/acme', account: 'acme' } }),
  ]);
  const event = (name: string, options: object) => decoded(blobEvent({ container: 'inbox', name, ...options }));

  it.each([
    ['daily/orders.csv', {}, ['all', 'orders']],
    ['orders.csv', {}, ['root']],
    ['daily/_DONE', {}, ['orders']],
    ['daily/acme/a.csv', { account: 'acme' }, ['acme']],
    ['daily/a.csv', { type: 'BlobDeleted' }, ['all']],
    ['daily/a.csv', { type: 'BlobRenamed', sourceName: 'staging/a.csv' }, ['all']],
    ['archive/a.csv', { type: 'BlobRenamed', sourceName: 'daily/a.csv' }, ['all']],
    ['daily', { type: 'DirectoryRenamed', account: 'acme' }, ['acme', 'all', 'orders']],
    ['dail', { type: 'DirectoryRenamed' }, []],
    ['daily/a.csv.part', {}, []],
  ])('opens for %s %j the windows of %j', (name, options, objects) => {
    const opening = router.route(event(name, options)).filter(({ kind }) => kind === 'event');
    expect(opening.map(({ object }) => object.name).sort()).toEqual(objects);
  });

  it.each([
    ['daily/a.csv', { container: 'other' }, 'container'],
    ['daily/old/a.csv', {}, 'folder'],
    ['Daily/a.csv', {}, 'folder'],
    ['daily/acme/a.csv', { account: 'other' }, 'account'],
    ['daily/a.txt', {}, 'filter'],
    ['daily/a.tmp', {}, 'temporary'],
  ])('misses %s %j, and names the cause: %s', (name, options, cause) => {
    expect(router.route(event(name, options))).toEqual([]);
    expect(router.explainMiss(event(name, options))).toContain(cause);
  });
});
