import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { effectiveObject } from '../../src/config/effective.js';
import { explainConfig, loadConfig } from '../../src/config/load.js';
import { saveConfig } from '../../src/config/save.js';
import { makeProject } from '../support/project.js';
import { BASE, diagnosticsOf, load, objectSetting } from './loading.js';

beforeEach(() => {
  const values = {
    LF_PORT: '9090',
    LF_TEAM: 'ops: #1, {a}',
    LF_EMPTY: '',
    LF_DIR: 'dev',
    LF_TOKEN: 's3cret',
    LF_NESTED: '${env:LF_TOKEN}',
  };
  for (const [name, value] of Object.entries(values)) vi.stubEnv(name, value);
});
afterEach(() => void vi.unstubAllEnvs());

it.each([
  ['${env:LF_TEAM}', 'ops: #1, {a}'],
  ['"${ENV: LF_DIR }-${env:LF_PORT}${env:LF_EMPTY}"', 'dev-9090'],
  ['$${env:LF_TEAM}', '${env:LF_TEAM}'],
  ['${env:LF_NESTED}', '${env:LF_TOKEN}'],
  ['${LF_TEAM}', '${LF_TEAM}'],
])('reads %s as %s', (written, owner) => {
  expect(load(objectSetting(`Owner: ${written}`)).objects[0].owner).toBe(owner);
});

it('reads a variable inside braces, in a file of Objects/, and in an object', () => {
  const config = load(`${BASE}Http: { Port: \${env:LF_PORT} }`, {
    'Objects/a.json': '{"Connection":"c","SourceTable":"${env:LF_DIR}.csv"}',
  });
  expect([config.http?.port, config.objects[0].name]).toEqual([9090, 'dev']);
  expect(loadConfig({ Http: { Port: '${env:LF_PORT}' } }).http?.port).toBe(9090);
});

it.each([
  ['${env:LF_UNSET}', 'The environment variable LF_UNSET is not set.'],
  ['x${env:constructor}', 'The environment variable constructor is not set.'],
  ['${env:LF_EMPTY}', 'The environment variable LF_EMPTY is empty.'],
  ['${env:LF_UNSET:-x}', '"LF_UNSET:-x" is not the name of a variable. Write ${env:NAME}, with no default.'],
])('refuses %s', (written, message) => {
  expect(diagnosticsOf('error', objectSetting(`Owner: ${written}`))).toEqual([`landfall.yaml:8 Owner: ${message}`]);
});

it('saves the references, and shows no value that is only passed on', () => {
  const steps = [
    'PostBronzeScript: a.js',
    'InputParams: { token: ${env:LF_TOKEN} }',
    'PostBronzeNotebook: { Notebook: n, Workspace: w, Param001: ${env:LF_TOKEN} }',
  ];
  const project = makeProject(`${objectSetting(...steps)}State: state/\${env:LF_DIR}\n`);
  const explained = explainConfig(project.path('landfall.yaml'));
  saveConfig(explained, project.path('out/saved.yaml'));
  expect(project.read('out/saved.yaml') + JSON.stringify(effectiveObject(explained.objects[0]))).not.toMatch(
    /s3cret|dev/,
  );
  const saved = loadConfig(project.path('out/saved.yaml'));
  expect([saved.state, saved.objects[0].postScript?.params]).toEqual([
    { kind: 'folder', path: project.path('state/dev') },
    { token: 's3cret' },
  ]);
});

it.each(['LoadTable', 'PullMode', 'TimeZone', 'ExpectedBy', 'SourceFilter', 'TableSchema'])(
  'shows the reference, and not its value, in an error about %s',
  (key) => {
    vi.stubEnv('LF_LONG', `S3cret(${'x'.repeat(70)}`);
    for (const name of ['LF_TOKEN', 'LF_LONG'])
      expect(diagnosticsOf('error', objectSetting(`${key}: \${env:${name}}`)).join()).not.toMatch(/s3cret/i);
    expect(diagnosticsOf('error', objectSetting(`${key}: \${env:LF_LONG}`))).not.toEqual([]);
  },
);
