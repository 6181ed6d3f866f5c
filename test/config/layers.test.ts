import { describe, expect, it } from 'vitest';
import { findObject } from '../../src/config/findObject.js';
import { loadConfig } from '../../src/config/load.js';
import { HOUR_MS } from '../../src/core/util/time.js';
import { makeProject } from '../support/project.js';
import { BASE, load, objectSetting, diagnosticsOf } from './loading.js';

it('has the documented defaults', () => {
  const { objects, ...main } = load(objectSetting());
  expect(main).toMatchObject({ tickMs: 60_000, logLevel: 'info', eventLogDays: 30 });
  expect(main.state).toEqual({ kind: 'folder', path: main.files[0].replace('landfall.yaml', '.landfall') });
  expect(objects[0]).toMatchObject({ id: 'c/a', bronzeFolder: 'c', mode: 'snapshot', skipUnchanged: false });
  expect(objects[0]).toMatchObject({ maxAgeMs: 2 * HOUR_MS, criticalAgeMs: Infinity, onViolation: 'stop' });
  expect(objects[0]).toMatchObject({ quietMs: 5000, windowMaxMs: 300_000, settleMs: 600_000, reconcileMs: 900_000 });
});

it('lets an object override its connection and Defaults, and treats an empty value as not set', () => {
  const { objects } = load(`${BASE}    WindowQuietSeconds: 2
    WindowMaxSeconds: 2
Defaults: { WindowQuietSeconds: 1, WindowMaxSeconds: 1, BronzeMaxFileAgeHours: 1 }
Objects:
  - { Connection: c, SourceTable: a, WindowQuietSeconds: 3, WindowMaxSeconds: , BronzeMaxFileAgeHours: "" }`);
  expect(objects[0]).toMatchObject({ quietMs: 3000, windowMaxMs: 2000, maxAgeMs: HOUR_MS });
});

it('merges several main files key by key, each path relative to its own file', () => {
  const { path } = makeProject(`${objectSetting('ExpectedFiles: 2')}Events: { EventHub: { Namespace: n, Name: h } }`, {
    'prod/over.yaml': `Bronze:
state: kept
events: { eventhub: { ConsumerGroup: g } }
Connections: [{ ConnectionName: c, ConnectionType: folder, SourceFolder: in }]
Objects: [{ Connection: c, SourceTable: a.csv, AllowEmpty: yes }]`,
  });
  expect(loadConfig([path('landfall.yaml'), path('prod/over.yaml')])).toMatchObject({
    bronze: { path: path('lake') },
    state: { path: path('prod/kept') },
    hub: { namespace: 'n.servicebus.windows.net', name: 'h', consumerGroup: 'g' },
    objects: [{ type: 'folder', address: { folder: path('prod/in') }, expectedFiles: 2, allowEmpty: true }],
  });
});

it.each([
  ['{ Secret: s }', '{ Namespace: n, Name: h }', { namespace: 'n.servicebus.windows.net', name: 'h' }],
  ['{ Namespace: n, Name: h }', '{ Secret: s }', { secret: 's' }],
])('a later file replaces the hub %s with %s', (earlier, later, hub) => {
  const { path } = makeProject(`Events: { EventHub: ${earlier} }`, { 'over.yaml': `Events: { EventHub: ${later} }` });
  expect(loadConfig([path('landfall.yaml'), path('over.yaml')]).hub).toMatchObject(hub);
});

it('reads the folders at any depth, wrapped or not, in YAML or JSON', () => {
  const config = load('Bronze: lake', {
    'Connections/x/x.yml': 'Connection:\n  ConnectionName: x\n  ConnectionType: fabricfiles',
    'Connections/y.json': '{\n\t"ConnectionName": "y",\n\t"ConnectionType": "fabricfiles"\n}',
    'Objects/deep/er/a.yaml': 'Table:\n  Connection: X\n  SourceTable: a.csv.gz\n  Columns:\n    - SourceColumn: id',
    'Objects/second.yaml': 'connection: y\nsourcetable: a.parquet',
    'Objects/README.md': '# Not: [yaml',
  });
  expect(config.objects.map(({ id }) => id)).toEqual(['x/a', 'y/a']);
  expect(findObject(config, 'Y/a').id).toBe('y/a');
  expect(() => findObject(config, 'a')).toThrow('Write x/a or y/a');
});

it.each([
  ['pullmode: INCREMENTAL', { mode: 'incremental' }],
  ['AllowEmpty: True', { allowEmpty: true }],
  ['ExpectedFiles: "2"', { expectedFiles: 2 }],
  ['BronzeMaxFileAgeHours: 0.5', { maxAgeMs: HOUR_MS / 2 }],
  ['BronzeMaxFileAgeHours: Off', { maxAgeMs: Infinity }],
  ['Container: Inbox01', { address: { container: 'inbox01' } }],
  ['SourceFolder: /A/b/', { address: { folder: 'A/b' } }],
  ['DataPlatformObjectName: 007', { name: '007' }],
  ['BronzeLoadSkip: yes', { active: false }],
  ['StartFrom: 2026-03-02\n    TimeZone: Europe/Amsterdam', { startFromMs: Date.parse('2026-03-01T23:00Z') }],
  ['MaxFileAgeHours: 3', { maxAgeMs: 3 * HOUR_MS }],
  ['BronzeMaxFileAgeHours: 4\n    MaxFileAgeHours: 3', { maxAgeMs: 4 * HOUR_MS }],
  ['SkipIfSourceUnchanged: true', { skipUnchanged: true }],
  ['MaxSkipHours: 3', { maxUnchangedMs: Infinity }],
])('reads %j', (line, settings) => {
  expect(load(objectSetting(line)).objects[0]).toMatchObject(settings);
});

describe.each([
  ['as they are', (text: string) => text],
  ['with CR alone', (text: string) => text.replaceAll('\n', '\r')],
  ['with a byte order mark and CRLF', (text: string) => `\ufeff${text.replaceAll('\n', '\r\n')}`],
])('EasyFabric’s connection files, %s', (_, save) => {
  // Indented throughout, with trailing spaces, a key in another case and capitals in the container's name.
  const indented = (...lines: string[]) => save(lines.map((line) => `    ${line}\n`).join(''));
  const files = {
    'Connections/shop.yaml': indented(
      ...['ConnectionName: shop-blob', 'ConnectionPrefix: shp', 'ConnectionType: azblob', 'BronzeFolder: Shop'],
      ...['KeyvaultSecretConnectionstring: kvshop', 'Container: Shop002', 'Sourcefolder: Exports', 'FileType: csv '],
      ...['FileExtension: csv', 'Delimiter: ";"', 'Multiline: False', `Escape: '"'`, 'Header: true'],
    ),
    'Connections/drop.yaml': indented(
      ...['ConnectionName: shop-drop', 'ConnectionType: fabricfiles ', 'BronzeFolder: Shop', 'FileType: parquet '],
    ),
    'Objects/a.yaml': save('Table:\n  Connection: shop-blob\n  SourceTable: a.csv\n'),
    'Objects/b.yaml': save('Table:\n  Connection: shop-drop\n  SourceTable: b.parquet\n'),
  };

  it('load with no warning, and with a note of the keys that have no effect', () => {
    const main = save('Bronze: lake\n');
    expect(load(main, files).objects).toMatchObject([
      { id: 'shop-blob/a', access: { secret: 'kvshop' }, address: { container: 'shop002', folder: 'Exports' } },
      { id: 'shop-drop/b', type: 'fabricfiles', address: { folder: 'Files/Shop' } },
    ]);
    expect(diagnosticsOf('warning', main, files)).toEqual([]);
    expect(diagnosticsOf('note', main, files)).toEqual([expect.stringMatching(/no effect.*Delimiter/)]);
  });
});
