import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { loadConfig } from '../../../src/config/load.js';
import { inRepository } from '../../deploy/repository.js';
import { GRAPH_APP, startGraph } from '../../standins/graph.js';
import { filesIn, tempFolder } from '../../support/project.js';
import { depsWith, ingest } from './running.js';

const item = (id: number, day = '01') => ({
  id,
  lastModifiedDateTime: `2026-03-${day}T08:00:00Z`,
  fields: { Title: 'é' },
});

async function setUp(secret = GRAPH_APP.secret) {
  const graph = await startGraph();
  onTestFinished(graph.stop);
  graph.changes.push(item(1), item(2, '02'), item(3), item(4), item(5, '02'));
  const script = loadConfig(inRepository('examples/sharepoint/landfall.yaml')).objects[0].script!;
  const params = { ...script.params, graphUrl: graph.url, loginUrl: graph.url };
  async function read(input = {}) {
    const outputDir = tempFolder();
    const deps = depsWith({ 'graph-client-id': GRAPH_APP.id, 'graph-client-secret': secret });
    const result = await ingest({ ...script, params }, { ...input, outputDir }, deps);
    const lines = filesIn(outputDir).flatMap((name) => readFileSync(join(outputDir, name), 'utf8').trim().split('\n'));
    return { ...result, ids: lines.map((line) => JSON.parse(line).id) };
  }
  return { graph, read };
}

it('reads every page, through throttling and an expired token, and then only what has changed', async () => {
  const { graph, read } = await setUp();
  graph.refusals.push(200, 429, 503, 200, 401);
  const first = await read();
  expect([first.rowCount, first.ids, graph.signIns]).toEqual([5, [1, 2, 3, 4, 5], 2]);
  graph.changes.push({ id: 2, deleted: { state: 'deleted' } });
  const second = await read({ offset: first.offset });
  expect(second.ids).toEqual([2]);
  expect(await read({ offset: second.offset })).toEqual({ rowCount: 0, ids: [], offset: second.offset });
});

it('starts over when Graph has forgotten the offset', async () => {
  const { graph, read } = await setUp();
  const { offset } = await read();
  graph.oldestToken = 6;
  expect((await read({ offset })).ids).toEqual([1, 2, 3, 4, 5]);
});

it("takes one day's items in a backfill", async () => {
  const { read } = await setUp();
  expect(await read({ backfill: true, runDate: '2026-03-02' })).toEqual({ rowCount: 2, ids: [2, 5] });
});

it('follows no link to another origin', async () => {
  const [{ graph, read }, { graph: elsewhere }] = [await setUp(), await setUp()];
  graph.linkOrigin = elsewhere.url;
  await expect(read()).rejects.toThrow(`a link leads away from ${graph.url}`);
  expect(elsewhere.requests).toBe(0);
});

it('says why it cannot sign in', async () => {
  const { read } = await setUp('outdated');
  await expect(read()).rejects.toThrow(/sharepoint_list\.js failed .* answered 401: The client secret is wrong/);
});
