import { expect, it } from 'vitest';
import { createLogger } from '../../src/runtime/logger.js';
import { tableLoader } from '../../src/tables/loader.js';
import { load, objectSetting } from '../config/loading.js';
import { makeLake } from './lake.js';

/** Creates an object's loader, and a function that passes it one pull of `a.csv`. */
function objectWith(...lines: string[]) {
  const yaml = objectSetting('LoadTable: true', 'TableName: t', ...lines);
  const [object] = load(yaml, { 'ingestion_scripts/fetch.mjs': 'export function run() {}' }).objects;
  const lake = makeLake();
  const loader = tableLoader(object, lake.store, createLogger('silent', 'json'));

  async function pull(csv: string) {
    await lake.store.put('Files/a.csv', Buffer.from(csv));
    const files = [{ ...(await lake.store.stat('Files/a.csv'))!, destination: 'Files/a.csv' }];
    return () => loader.load({ files } as never);
  }
  return { lake, pull };
}

it.each([
  ['corrects an earlier one', ['PullMode: incremental', 'SourceFilter: csv'], ['2']],
  ['is new data if that is the only name', ['PullMode: incremental'], ['1', '2']],
  [
    'is new data from a script',
    ['PullMode: incremental', 'ConnectionType: script', 'ScriptName: fetch.mjs', 'Mode: append'],
    ['1', '2'],
  ],
])('a file with a name that was loaded before %s', async (_, lines, ids) => {
  const { lake, pull } = objectWith(...lines);
  for (const id of [1, 2]) await (await pull(`id,file_index\n${id},a\n`))();
  expect((await lake.rows('id')).flat()).toEqual(ids);
});

it('does not append a file that was replaced in place since its pull', async () => {
  const { lake, pull } = objectWith('ConnectionType: fabricfiles', 'Mode: append');
  const [first, second] = [await pull('id,v\n1,a\n'), await pull('id,v\n22,a\n')];
  await expect(first()).rejects.toMatchObject({ name: 'LoadError', file: 'a.csv' });
  await second();
  expect((await lake.rows('id')).flat()).toEqual(['22']);
});
