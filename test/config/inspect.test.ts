import { readFileSync, statSync } from 'node:fs';
import { inspect } from 'node:util';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { effectiveMain, effectiveObject } from '../../src/config/effective.js';
import { explainConfig, loadConfig } from '../../src/config/load.js';
import { saveConfig } from '../../src/config/save.js';
import { makeProject, tempFolder } from '../support/project.js';

const HOOK = 'https://hooks.example.com/T0/hidden-part';

const MAIN = `bronze: lake
Events:
  EventHub: { Secret: hub, ConsumerGroup: landfall }
Heartbeat: { Url: '${HOOK}' }
Alerts:
  - { type: Slack, url: '${HOOK}', Objects: [orders, '007'] }
  - { Type: module, Path: sinks/own.mjs }
Defaults:
  MaxFileAgeHours: "26"
  SourceFolder: drop
  Tpyo: 1
Connections:
  - { ConnectionName: blob, ConnectionType: azblob, StorageAccount: contoso, Container: INBOX }
  - { ConnectionName: near, ConnectionType: folder }
Objects:
  - { Connection: blob, SourceTable: 007, AllowEmpty: yes, ExpectedBy: ['0 6 * * *'], Holidays: [2026-12-24] }
  - { Connection: blob, SourceTable: True, Columns: [{ Name: id, Length: 10 }] }
  - { Connection: near, SourceTable: 'null' }
`;

function fixture() {
  const project = makeProject(MAIN, {
    'sinks/own.mjs': 'export default () => {};',
    'Connections/disk.yaml':
      'Connection:\n  ConnectionName: disk\n  ConnectionType: folder\n  SourceFolder: ../inbox\n',
    'Objects/orders.yaml':
      "Table:\n  Connection: disk\n  SourceTable: orders.csv\n  SourceFilter: '^o\\d+: #\\.csv$'\n",
    'prod/more.yaml': `Events: { EventHub: { Namespace: contoso, Name: events } }
Heartbeat: { Secret: beat }
Objects: [{ Connection: disk, SourceTable: orders.csv, WindowQuietSeconds: 9 }]
`,
  });
  return { ...project, explained: explainConfig([project.path('landfall.yaml'), project.path('prod/more.yaml')]) };
}

const byKey = (rows) => Object.fromEntries(rows.map(({ key, ...rest }) => [key, rest]));

describe('effective values', () => {
  it("gives each of an object's values with its layer, file and line", () => {
    const { explained, path } = fixture();
    expect(byKey(effectiveObject(explained.objects[0]))).toMatchObject({
      SourceFilter: { value: '^o\\d+: #\\.csv$', origin: 'object', file: path('Objects/orders.yaml'), line: 4 },
      WindowQuietSeconds: { value: 9, origin: 'object', file: path('prod/more.yaml'), line: 3 },
      SourceFolder: { value: path('inbox'), origin: 'connection', file: path('Connections/disk.yaml'), line: 4 },
      BronzeMaxFileAgeHours: { value: 26, origin: 'defaults', file: path('landfall.yaml'), line: 9 },
      WindowMaxSeconds: { value: 300, origin: 'default' },
      BronzeFolder: { value: 'disk', origin: 'default' },
      StartFrom: { value: null },
    });
    expect(byKey(effectiveObject(explained.objects[1]))).toMatchObject({
      SourceTable: { value: '007' },
      Container: { value: 'inbox' },
      SourceFolder: { value: 'drop' },
      AllowEmpty: { value: true },
      ExpectedBy: { value: ['0 6 * * *'] },
    });
  });

  it('expands mappings, hides addresses, and omits what a later file has overridden', () => {
    const { explained, path } = fixture();
    const main = byKey(effectiveMain(explained));
    expect(main).toMatchObject({
      Bronze: { value: path('lake'), line: 1 },
      State: { value: path('.landfall'), origin: 'default' },
      'Events.EventHub.ConsumerGroup': { value: 'landfall', file: path('landfall.yaml'), line: 3 },
      'Events.EventHub.Name': { value: 'events', file: path('prod/more.yaml'), line: 1 },
      'Alerts[0].Url': { value: '[redacted]', line: 6 },
      'Alerts[1].MinSeverity': { value: 'info', origin: 'default' },
    });
    expect(Object.keys(main).filter((key) => /EventHub.Secret|Heartbeat/.test(key))).toEqual(['Heartbeat.Secret']);
    expect(JSON.stringify(main)).not.toContain('hooks.example');
  });
});

describe('saving', () => {
  // Compare as text, because the settings contain functions.
  const meaningOf = (config) => inspect({ ...config, files: [], diagnostics: [] }, { depth: null, sorted: true });

  it.each(['saved.yaml', 'saved.json', 'new/deep/saved.yaml', 'prod/saved.yaml'])(
    'keeps the same meaning in %s',
    (name) => {
      const { explained, path } = fixture();
      saveConfig(explained, path(name));
      const saved = loadConfig(path(name));
      expect(meaningOf(saved)).toBe(meaningOf(explained.config));
      expect(saved.diagnostics.filter(({ level }) => level === 'warning')).toEqual([]);
    },
  );

  it("keeps the same meaning next to another project's objects", () => {
    const { explained } = fixture();
    const other = makeProject('', { 'Objects/stock.yaml': 'Connection: disk\nSourceTable: stock.csv\n' });
    saveConfig(explained, other.path('saved.yaml'));
    expect(meaningOf(loadConfig(other.path('saved.yaml')))).toBe(meaningOf(explained.config));
  });

  it('writes what was set and no more', () => {
    const project = makeProject('bronze: /lake\nDefaults: { allowempty: yes, WindowQuietSeconds: 5, TimeZone: }\n');
    expect(saveConfig(explainConfig(project.path('landfall.yaml')), project.path('saved.yaml'))).toEqual([]);
    expect(parse(project.read('saved.yaml'))).toEqual({
      Bronze: '/lake',
      Defaults: { AllowEmpty: true, WindowQuietSeconds: 5 },
    });
  });

  it("keeps another loader's keys in Columns, unless they contain a secret", () => {
    const entry = '{ sourcecolumn: id, SilverColumn: Key, Link: "DefaultEndpointsProtocol=http" }';
    const project = makeProject(`Bronze: /lake\nDefaults: { Columns: [${entry}, name] }\n`);
    saveConfig(explainConfig(project.path('landfall.yaml')), project.path('saved.yaml'));
    expect(parse(project.read('saved.yaml')).Defaults.Columns).toEqual([
      { SourceColumn: 'id', SilverColumn: 'Key' },
      'name',
    ]);
  });

  it('makes a file with an address readable only by its owner, even if the file existed', () => {
    const { explained, path, write } = fixture();
    write('saved.yaml', 'old');
    expect(saveConfig(explained, path('saved.yaml'))).toEqual(['Alerts.Url']);
    expect(readFileSync(path('saved.yaml'), 'utf8')).toContain(HOOK);
    expect(statSync(path('saved.yaml')).mode & 0o077).toBe(0);
  });

  it.each(['landfall.yaml', 'prod/more.yaml', 'Objects/orders.yaml', 'Objects/new/all.yaml'])(
    'does not write to %s',
    (name) => {
      const { explained, path, list, read } = fixture();
      const before = list().map((file) => read(file));
      expect(() => saveConfig(explained, path(name))).toThrow('is part of the configuration');
      expect(list().map((file) => read(file))).toEqual(before);
    },
  );

  it('leaves no file behind if it cannot save, or if the file would not load', () => {
    expect(() => saveConfig(fixture().explained, tempFolder())).toThrow('is not a file');
    const connection = (name) => `ConnectionName: ${name}\nDescription: ${'x'.repeat(2_200_000)}\n`;
    const large = makeProject('', { 'Connections/a.yaml': connection('a'), 'Connections/b.yaml': connection('b') });
    const explained = explainConfig(large.path('landfall.yaml'));
    expect(() => saveConfig(explained, large.path('saved.yaml'))).toThrow(/would not load.*limit/);
    expect(large.list()).toHaveLength(3);
  });
});
