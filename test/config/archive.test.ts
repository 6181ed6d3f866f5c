import { expect, it } from 'vitest';
import { load, objectSetting, diagnosticsOf } from './loading.js';

const archiving = (...lines: string[]) => objectSetting('MoveFilesToArchive: yes', ...lines);
const FOLDER = ['ConnectionType: folder', 'SourceFolder: /data/in'];

it.each([
  [['SourceFolder: daily'], 'daily/archive'],
  [['SourceFolder: daily', 'ArchiveFolder: /old/daily/'], 'old/daily'],
  [FOLDER, 'archive'],
  [[...FOLDER, 'ArchiveFolder: ./done'], 'done'],
  [[...FOLDER, 'ArchiveFolder: /data/in/done'], 'done'],
])('puts the archive of %j in %s', (lines, folder) => {
  expect(load(archiving(...lines)).objects[0].archive?.folder).toBe(folder);
});

it.each([
  [['SourceFolder: daily', 'ArchiveFolder: daily/'], 'c/a watches this folder'],
  [['ArchiveFolder: /'], 'c/a watches this folder'],
  [['ArchiveFolder: ../other'], '".." segment'],
  [[...FOLDER, 'ArchiveFolder: /data/old'], "must be inside the source's directory"],
  [["ArchiveFilePattern: '{timestamp}.csv'"], 'needs {filename}'],
  [["ArchiveFilePattern: '{filename}_{date}'"], '{date} is not known'],
  [["ArchiveFilePattern: '../{filename}'"], 'it has a slash'],
])('refuses %j', (lines, message) => {
  expect(diagnosticsOf('error', archiving(...lines))).toEqual([expect.stringContaining(message)]);
});

it('refuses an archive that another object watches, and marks those that share the folder', () => {
  const other = (folder: string) =>
    `${archiving()}  - { Connection: c, SourceTable: b.csv, SourceFolder: ${folder} }\n`;
  expect(diagnosticsOf('error', other('archive'))).toEqual([expect.stringContaining('c/b watches this folder')]);
  expect(load(other('/')).objects.map((object) => object.sharesArchive)).toEqual([true, true]);
  expect(load(other('else')).objects.map((object) => object.sharesArchive)).toEqual([true, undefined]);
});

it.each([
  [['SourceFilter: part_\\d+'], 1],
  [['SourceFilter: part_\\d+', 'ExpectedFiles: 3'], 0],
  [['SourceFilter: part_\\d+', 'CompletionMarker: _DONE'], 0],
  [['SourceFilter: part_\\d+', 'PullMode: incremental'], 0],
  [[], 0],
  [['ConnectionType: fabricfiles'], 1],
])('gives %j %i warnings', (lines, warnings) => {
  expect(diagnosticsOf('warning', archiving(...lines))).toHaveLength(warnings);
});
