import { expect, it } from 'vitest';
import { entersFolder, watchesFolder } from '../../src/core/policy/select.js';
import { diagnosticsOf, load, objectSetting } from './loading.js';

const FOLDERS = ['', '2026', '2026/12', '2026/12/29', '2026/12/29/x', 'old/12/29', '2026/_tmp/29', '.git'];

it.each([
  ['false', [''], ['']],
  ['true', FOLDERS.slice(0, 6), FOLDERS.slice(0, 6)],
  ["'20*/*/*'", ['2026/12/29'], FOLDERS.slice(0, 4)],
  ["'/{2025,2026}/**/'", FOLDERS.slice(1, 5), FOLDERS.slice(0, 5)],
])('Subfolders: %s', (value, watched, entered) => {
  const [object] = load(objectSetting(`Subfolders: ${value}`)).objects;
  expect(FOLDERS.filter((folder) => watchesFolder(object, folder))).toEqual(watched);
  expect(FOLDERS.filter((folder) => entersFolder(object, folder))).toEqual(entered);
});

it('leaves out the folders that Landfall writes to', () => {
  const lines = ['ConnectionType: folder', 'SourceFolder: .', 'Subfolders: true', 'MoveFilesToArchive: true'];
  const [object] = load(`State: state\n${objectSetting(...lines)}`).objects;
  const folders = ['lake/Files/c', 'state/ledger', 'archive/2026', 'archived'];
  expect(folders.filter((folder) => watchesFolder(object, folder))).toEqual(['archived']);
});

it.each([
  ["SourceFolder: 'clicks/*'"],
  ["SourceFolder: 'clicks/{yyyy}/{MM}'"],
  [String.raw`SourceFilter: '^2026/\d+/c.csv'`],
  [String.raw`SourceFilter: '^a\/b'`],
  ["CompletionMarker: '.*/_SUCCESS'"],
  ["Subfolders: '{yyyy}/{MM}'"],
  ["Subfolders: '*/*.csv'"],
  ['Subfolders: ../other'],
  ['PullMode: latest', 'ExpectedFiles: 3'],
])('refuses %s, and names Subfolders', (...lines) => {
  expect(diagnosticsOf('error', objectSetting(...lines))).toEqual([expect.stringContaining('Subfolders')]);
});

it.each(['^[^/]+$', '(^|/)a.csv', '^(.*/)?a.csv'])('accepts the filter %s, which can match a base name', (filter) => {
  expect(diagnosticsOf('error', objectSetting(`SourceFilter: '${filter}'`))).toEqual([]);
});

it('advises a marker where a dump may be a folder of several files', () => {
  const lines = ['PullMode: latest', 'Subfolders: true', 'SourceFilter: csv$'];
  const isAdvised = (...more: string[]) =>
    diagnosticsOf('advice', objectSetting(...lines, ...more))
      .join()
      .includes('Only one file');
  expect([isAdvised(), isAdvised('CompletionMarker: ^_SUCCESS$')]).toEqual([true, false]);
});
