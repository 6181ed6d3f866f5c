import { resolve } from 'node:path';
import { expect, it } from 'vitest';
import { loadConfig } from '../../src/config/load.js';
import { makeProject } from '../support/project.js';

const CONNECTION = {
  ConnectionName: 'c',
  ConnectionType: 'azblob',
  KeyvaultSecretConnectionstring: 's',
  Container: 'in',
};

const project = (settings: object = {}, main: object = {}) => ({
  Bronze: resolve('lake'),
  Connections: [CONNECTION],
  Objects: [{ Connection: 'c', SourceTable: 'a.csv', ...settings }],
  ...main,
});

it('reads an object as it reads a file with the same content', () => {
  const settings = { bronzemaxfileagehours: 26, IsActive: true, ExpectedBy: ['0 6 * * *'], TimeZone: null };
  const given = project({ ...settings, StartFrom: new Date('2026-01-02T03:04:05Z'), PullMode: undefined });
  const fromFile = loadConfig(makeProject(JSON.stringify(given)).path('landfall.yaml'));
  const { objects, files, state } = loadConfig(given);
  const comparable = (value: unknown) => JSON.parse(JSON.stringify(value));
  expect(comparable(objects)).toEqual(comparable(fromFile.objects));
  expect(objects[0]).toMatchObject({ startFromMs: Date.parse('2026-01-02T03:04:05Z') });
  expect([files, state]).toEqual([[], { kind: 'folder', path: resolve('.landfall') }]);
});

it('resolves its paths in the current directory, and reads no folders there', () => {
  const { cwd } = makeProject('', { 'Objects/b.yaml': 'Connection: c\nSourceTable: b.csv' });
  const before = process.cwd();
  process.chdir(cwd);
  try {
    const config = loadConfig(project({}, { Bronze: 'lake' }));
    expect([config.bronze, config.objects.length]).toEqual([{ kind: 'folder', path: resolve('lake') }, 1]);
  } finally {
    process.chdir(before);
  }
});

it('lets a later object override a file', () => {
  const file = makeProject(JSON.stringify(project({}, { TickSeconds: 5 }))).path('landfall.yaml');
  const config = loadConfig([file, { TickSeconds: 7, Defaults: { WindowQuietSeconds: 3 } }]);
  expect(config).toMatchObject({ files: [file], tickMs: 7000, objects: [{ quietMs: 3000 }] });
});

it('names every error by its path', () => {
  const objects = ['a', 'b'].map((SourceTable) => ({ Connection: 'c', SourceTable, PullMode: 'all' }));
  expect(() => loadConfig(project({}, { Objects: objects }))).toThrow(
    /2 errors:\n<object> Objects\[0\]\.PullMode: error: PullMode: .*\n<object> Objects\[1\]\.PullMode: /,
  );
  expect(() => loadConfig([project(), { TickSeconds: 'soon' }])).toThrow(/<object 2> TickSeconds: error/);
  expect(() => loadConfig(project({}, { Bronze: undefined }))).toThrow(/<object>: error: Bronze: It is missing/);
});

it('names an entry of Columns by its path, and not by a line', () => {
  const Columns = ['id', { SourceColumn: 'a', SourceDataType: 'blob!' }];
  expect(() => loadConfig(project({ LoadTable: true, Columns }))).toThrow(
    'Objects[0].Columns[1].SourceDataType: "blob!" is not a type',
  );
});

const cyclic: Record<string, unknown> = {};
cyclic.left = cyclic.right = cyclic;

it.each([
  [/a/, /SourceFilter: error: A pattern is written as a string/],
  [NaN, /NaN is not a finite number/],
  [new Date('never'), /The date is not valid/],
  [() => 'a', /of type Function/],
  [new Map(), /of type Map/],
  [cyclic, /1 error:\n.*Does the object contain itself/],
])('refuses %s, which has no JSON form', (SourceFilter, message) => {
  expect(() => loadConfig(project({ SourceFilter }))).toThrow(message);
});

it('refuses a secret without repeating it', () => {
  const Connections = [{ ...CONNECTION, KeyvaultSecretConnectionstring: 'AccountName=a;AccountKey=c2VjcmV0' }];
  expect(() => loadConfig(project({}, { Connections }))).toThrow(
    /^(?![^]*c2VjcmV0)[^]*connection string or key is written/,
  );
});

it.each([null, 5, [undefined]])('refuses %j', (input) => {
  expect(() => loadConfig(input as never)).toThrow('A configuration is a path or an object.');
});
