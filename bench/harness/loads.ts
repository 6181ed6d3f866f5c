import { appendFileSync, linkSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { gauged, MAIN } from './commands.js';
import { expectCount, remove, type Trial } from './trial.js';

/** Writes a header and then lines, until `isEnough`. Returns the file and its number of rows. */
export function writeLines(
  path: string,
  header: string,
  lineOf: (row: number) => string,
  isEnough: (rows: number, bytes: number) => boolean,
) {
  writeFileSync(path, header);
  let [rows, bytes, text] = [0, 0, ''];
  while (!isEnough(rows, bytes + text.length)) {
    text += `${lineOf(++rows)}\n`;
    if (text.length < 1e6) continue;
    appendFileSync(path, text);
    [bytes, text] = [bytes + text.length, ''];
  }
  appendFileSync(path, text);
  return { path, rows };
}

/** The whole `landfall pull` of one file into a new table, with default settings apart from `settings`. */
export async function pullIntoTable(
  trial: Trial,
  file: { path: string; rows: number },
  settings: object = {},
  env = {},
) {
  const name = basename(file.path);
  const cwd = trial.project({
    Bronze: 'lake',
    Connections: [{ ConnectionName: 'c', ConnectionType: 'folder', SourceFolder: 'in' }],
    Objects: [{ Connection: 'c', SourceTable: name, LoadTable: true, ...settings }],
  });
  mkdirSync(join(cwd, 'in'));
  linkSync(file.path, join(cwd, 'in', name));
  const output = join(cwd, 'actions.ndjson');
  const run = await gauged([MAIN, 'pull', '--json'], { cwd, output, env });
  expectCount('rows', Number(/"type":"load".*"rows":(\d+)/.exec(readFileSync(output, 'utf8'))?.[1]), file.rows);
  remove(cwd);
  return run;
}
