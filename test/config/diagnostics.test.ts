import { describe, expect, it } from 'vitest';
import { loadConfig } from '../../src/config/load.js';
import { nearest } from '../../src/config/valueTypes.js';
import { MAX_DEPTH, MAX_FILE_BYTES } from '../../src/config/readTree.js';
import { makeProject } from '../support/project.js';
import { BASE, diagnosticsOf, load, objectSetting } from './loading.js';

const matching = (...patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern));

it('reports all errors at once, with file, line, key and a hint', () => {
  const errors = diagnosticsOf('error', `${BASE}TickSeconds: 1m`, {
    'Connections/custom.yaml': 'ConnectionName: custom\nConnectionType: customperfile',
    'Objects/1.yaml': 'Connection: c\nSourceTable: a\nBronzeMaxFileAgeCriticalHours: 2\nSourceFilter: "*.csv"',
    'Objects/2.yaml': 'Connection: costum\nSourceTable: b',
    'Objects/3.yaml': 'Connection: c\nSourceTable: c\nConnectionType: ftp',
    'Objects/4.yaml': 'Connection: custom\nSourceTable: d',
    'Objects/5.yaml': 'Connection: custom\nSourceTable: A\nConnectionType: fabricfiles\nBronzeFolder: c',
    'Objects/6.yaml': 'Connection: c\nSourceTable: a.csv',
    'Objects/7.yaml': 'Connection: c\nSourceFilter: "^a\\.csv"',
    'Objects/8.yaml': 'Connection: c',
  });
  expect(errors).toEqual(
    matching(
      /^Objects\/1.yaml:3 BronzeMaxFileAgeCriticalHours: 2 is not above/,
      /^Objects\/1.yaml:4 SourceFilter: .*write "\.\*"/,
      /^Objects\/2.yaml:1 Connection: .*The nearest is custom/,
      /^Objects\/3.yaml:3 ConnectionType: .*Use one of: azblob/,
      /^Objects\/4.yaml:1 ConnectionType: .*must name its own type/,
      /^Objects\/5.yaml:1 DataPlatformObjectName: .*same destination/,
      /^Objects\/6.yaml:1 DataPlatformObjectName: .*same destination/,
      /^Objects\/7.yaml:2 : .*single quotes/,
      /^Objects\/8.yaml:1 SourceTable: It is missing/,
      /^landfall.yaml:5 TickSeconds: .*with no unit/,
    ),
  );
});

it.each(['', '# Nothing yet\n', '{}'])('refuses the empty file %j', (text) =>
  expect(() => loadConfig(makeProject(text).path('landfall.yaml'))).toThrow(/The file is empty/),
);

it.each([
  ['BronzeFolder: ../elsewhere', /"\.\." segment/],
  [String.raw`BronzeFolder: a\b`, /backslash/],
  ['SourceFolder: a/../../other', /"\.\." segment/],
  ['DataPlatformObjectName: ..', /"\.\." segment/],
  ['DataPlatformObjectName: a/b', /slash/],
  ['Container: inbox/daily', /goes in SourceFolder/],
  ['ExpectedFiles: 1.5', /whole number/],
  ['ExpectedFiles: 1,000', /two ways/],
  ['StartFrom: 01/02/2026', /year first/],
  ['TimeZone: Mars', /IANA/],
  ['AllowEmpty: maybe', /neither true nor false/],
  ['SourceFilter: [ab]', /single quotes/],
  ['sourcetable: b', /also set at/],
])('refuses %s', (line, hint) => {
  expect(diagnosticsOf('error', objectSetting(line))).toEqual(
    matching(new RegExp(`^landfall.yaml:8 .*${hint.source}`)),
  );
});

it.each([
  ['Exclude: a', /nearest known key is SourceExclude/],
  ...['Author', 'Team', 'Notes', 'Comment', 'Source', 'SourceSystem'].map(
    (key) => [`${key}: a`, /is ignored\.$/] as const,
  ),
  ['TickSeconds: 1', /top of the main file/],
  ['MaxFileAgeHours: 3', /now BronzeMaxFileAgeHours/],
  ['SkipIfSourceUnchanged: no', /now BronzeSkipIfSourceUnchanged/],
  ['MaxSkipHours: 3', /not read.*BronzeMaxUnchangedHours/],
  ['SourceFilter: orders*.csv', /regular expression/],
  ['constructor: x', /unknown/],
])('warns of %s', (line, hint) => {
  expect(diagnosticsOf('warning', objectSetting(line))).toEqual(matching(hint));
});

it.each([
  ['BronzeMaxFileAgeHour: 3', 'BronzeMaxFileAgeHours'],
  ['bronze_max_file_age_hours: 3', 'BronzeMaxFileAgeHours'],
  ['BronzMaxFileAgeHour: 3', 'BronzeMaxFileAgeHours'],
  ['MaxFileAgeHour: 3', 'BronzeMaxFileAgeHours'],
  ['Expected By: 0 6 * * *', 'ExpectedBy'],
  ['SourceFiltre: a', 'SourceFilter'],
  ['ExpectedFile:', 'ExpectedFiles'],
  ['Mdoe: a', 'Mode'],
  ['Owners: a', 'Owner'],
  ['Ownr: a', 'Owner'],
  ['Checks: { Shrunk: off }', 'Shrink'],
  ['PostBronzeNotebook: { Notebook: a, Workspace: w, Param01: b }', 'Param001'],
])('refuses the near miss %s', (line, meant) => {
  expect(diagnosticsOf('error', objectSetting(line))).toEqual(
    matching(new RegExp(`^landfall.yaml:8 .*: This key is unknown. The nearest known key is ${meant}.$`)),
  );
});

// Other words, EasyFabric's keys for its other layers, and slips in keys that have no effect.
it.each(
  `Node Code Model Note Quota Sheen SourceOwner SourceSchema ConnectionTime FileName TableType MaxRows Layer _Mode
  SilverLoadSkip SilverFolder PreSilverNotebook MidBronzeNotebook PreBronzePipeline NotebookPreBronze
  NotebookPostBronze SilverKeyViolationAction`.split(/\s+/),
)('only warns of the key %s', (key) => {
  expect(diagnosticsOf('warning', objectSetting(`${key}: a`))).toEqual(matching(/is unknown, and is ignored/));
});

it.each([
  'x-defaults: &d { TimeZone: UTC }',
  '.defaults: a',
  'Stage: test',
  'Model: a',
  'Defaults: { PostBronzeNotebook: { Notebook: a, Workspace: w, Param004: b } }',
])('only warns of %s in the main file', (line) => {
  expect(diagnosticsOf('warning', `${BASE}${line}`)).toEqual(matching(/is unknown, and is ignored/));
});

it.each([
  ['Alert: []', 'Alert: This key is unknown. The nearest known key is Alerts.'],
  ['Default: {}', 'Default: This key is unknown. The nearest known key is Defaults.'],
  ['ReadFolder: false', 'ReadFolder: This key is unknown. The nearest known key is ReadFolders.'],
  ['Http: { Secrets: page }', 'Secrets: This key is unknown. The nearest known key is Secret.'],
  ['Http: { Password: page }', 'Password: This key is unknown. Use only: Host, Port, Secret, OperatorSecret.'],
  ['Events: { Kafka: a }', 'Kafka: This key is unknown. Use only: EventHub, Queue, Webhook.'],
  ['Events: { EventHub: { Secret: s, Group: g } }', 'Group: This key is unknown.'],
  ['Events: { Queue: { Secret: s, Name: events, Batch: 1 } }', 'Batch: This key is unknown.'],
  ['Http: {}\nEvents: { Webhook: { Secret: s, Path: a } }', 'Path: This key is unknown.'],
  ['Alerts: [{ Type: slack, Secret: s, Channel: ops }]', 'Channel: This key is unknown.'],
])('refuses %s in the main file', (lines, error) => {
  expect(diagnosticsOf('error', `${BASE}${lines}`)).toEqual([expect.stringContaining(error)]);
});

it('suggests no key that only shares a letter or two', () => {
  expect(nearest('Owner', ['Mode', 'Order'])).toBeUndefined();
});

it.each([
  [[], []],
  [['BronzeMaxFileAgeHours: 2', 'BronzeSkipIfSourceUnchanged: true'], []],
  [['BronzeMaxFileAgeHours: 2', 'BronzeSkipIfSourceUnchanged: true', 'UnchangedCheck: metadata'], [/size alone/]],
  [['BronzeMaxFileAgeHours: 2', 'BronzeSkipIfSourceUnchanged: true', 'BronzeMaxUnchangedHours: 168'], []],
])('advises on %j', (lines, advice) => {
  expect(diagnosticsOf('advice', objectSetting(...lines))).toEqual(matching(...advice));
});

const storage = 'AccountKey=SECRET==;AccountName=a';
it.each([
  ...['KeyvaultSecretConnectionstring', 'ConnectionString', 'Container', 'SourceFilter', 'Description'].map((key) =>
    objectSetting(`${key}: ${storage}`),
  ),
  objectSetting('KeyvaultSecretConnectionstring: SECRET+a/b=='),
  objectSetting(`${storage}: x`),
  objectSetting(`Container: [${storage}]`),
  objectSetting(`Container: "${storage}`),
  objectSetting(`Container: |${storage}`),
  objectSetting(`Container: *${storage}`),
  `Bronze: { Secret: "${storage}", Container: c }`,
  'Bronze: https://a.blob.core.windows.net/c?sv=1&sig=SECRET',
  'Bronze: https://me:SECRET@a.blob.core.windows.net/c',
  'Events: { EventHub: "Endpoint=sb://a/;SharedAccessKey=SECRET" }',
  storage,
])('refuses a secret written inline, and does not repeat it (%#)', (yaml) => {
  expect(() => load(yaml)).toThrow(/landfall\.yaml:\d+: error/);
  expect(() => load(yaml)).not.toThrow(/SECRET/);
});

describe('refuses a file that', () => {
  const aliases = Array.from({ length: 12 }, (_, n) => `k${n + 1}: &k${n + 1} [${`*k${n},`.repeat(9)}]`);
  it.each([
    ['is too large', '#'.repeat(MAX_FILE_BYTES + 1), /the limit is 4194304/],
    ['has aliases that multiply', ['k0: &k0 x', ...aliases].join('\n'), /aliases expand/],
    ['has an alias inside its own anchor', 'a: &a [*a]', /alias/],
    ['nests too deep', `a: ${'['.repeat(MAX_DEPTH + 1)}${']'.repeat(MAX_DEPTH + 1)}`, /nested more than/],
    ['is nothing but brackets', `a: ${'['.repeat(4_000_000)}`, /nested more than/],
    ['is nothing but dashes', '- '.repeat(2_000_000), /nested more than/],
    ['is Latin-1', Buffer.from('a: é', 'latin1'), /Save it as UTF-8/],
    ['is indented with tabs', 'Table:\n\tConnection: c', /Use spaces/],
    ['has two documents', 'a: b\n---\nc: d', /one YAML document/],
  ])('%s', (_, content, hint) => {
    expect(diagnosticsOf('error', BASE, { 'Objects/a.yaml': content })).toEqual(matching(hint));
  });
});
