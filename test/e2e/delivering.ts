import { expect } from 'vitest';
import { FolderStore } from '../../src/storage/folderStore.js';
import { eventually, landfall, type CommandOptions } from '../support/landfall.js';
import type { Project } from '../support/project.js';
import { query } from '../tables/lake.js';
import { FOLDER, objectFor, projectWith } from './projects.js';
import { serving } from './serving.js';

export const OBJECT = '/objects/c/a';
export const FEED = { SourceFilter: 'csv$', PullMode: 'incremental' };
/** Leaves out the age limit of `QUICK`, so that `run` learns the deadlines. */
export const LEARNING = { Defaults: { WindowQuietSeconds: 0.2 } };

const KEY = 'op-s3cret';

/** A project whose page has buttons. */
export const projectOf = (objects: object[], main: object = {}) => ({
  ...projectWith(FOLDER, objects, { Http: { Port: 0, OperatorSecret: 'op' }, ...main }),
  env: { LANDFALL_SECRET_OP: KEY },
});

/** The one object `c/a`, which loads a table. */
export const tableProject = (settings: object = {}, main: object = {}) =>
  projectOf([objectFor('a.csv', { LoadTable: true, ...settings })], main);

/** A file with the ids from `first` to `last`. Another `column` fails the `Columns` check. */
export const csv = (first: number, last: number, value = 'a', column = 'v') =>
  `id,${column}\n${Array.from({ length: last - first + 1 }, (_, at) => `${first + at},${value}\n`).join('')}`;

/** Writes the files to the source, and runs `landfall pull --json`. */
export function deliver(project: Project, files: Record<string, string>, modified?: Date) {
  for (const [name, content] of Object.entries(files)) project.write(`in/${name}`, content, modified);
  return landfall(['pull', '--json'], project);
}

/** The lines of a command that has to succeed. */
export async function jsonOf(options: CommandOptions, ...args: string[]) {
  const { status, stdout, stderr } = await landfall([...args, '--json'], options);
  expect(status, stderr).toBe(0);
  return stdout.split('\n').flatMap((line) => (line === '' ? [] : JSON.parse(line)));
}

export const deliveriesOf = (options: CommandOptions) => jsonOf(options, 'deliveries', 'a');

export const idsIn = async (project: Project, table = 'a') =>
  (await query(new FolderStore(project.path('lake')), `Tables/${table}`, 'id'))
    .flat()
    .map(Number)
    .sort((a, b) => a - b);

/** A running Landfall that has finished its first check of that many objects. */
export async function watching(options: CommandOptions, objects = 1) {
  const served = await serving(options);
  const { url, text, words, scrape } = served;
  await eventually(async () => (await scrape())['landfall_checks_total{outcome="done"}'] >= objects);

  /** The pages of the deliveries to which an object's page links, oldest first. */
  const deliveryPages = async (object = OBJECT) =>
    [...new Set((await text(object)).match(/(?<=\/deliveries\/)\w+/g))]
      .sort((a, b) => a.localeCompare(b, 'en', { numeric: true }))
      .map((id) => `${object}/deliveries/${id}`);

  /** Follows a button to its form. */
  async function form(label: string, from = OBJECT) {
    const button = new RegExp(`class="button" href="([^"]+)"\\s*>${label}`);
    const href = await eventually(async () => button.exec(await text(from))?.[1]);
    const { pathname, search } = new URL(href.replaceAll('&amp;', '&'), url + from);
    const path = pathname + search;
    const inputs = (await text(path)).matchAll(/type="hidden" name="(\w+)" value="([^"]*)"/g);
    const body = new URLSearchParams([...[...inputs].map(([, name, value]) => [name, value]), ['key', KEY]]);
    return { words: await words(path), submit: () => fetch(url + path, { method: 'POST', redirect: 'manual', body }) };
  }
  return { ...served, deliveryPages, form };
}
