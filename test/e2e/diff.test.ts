import { statSync } from 'node:fs';
import { expect, it } from 'vitest';
import { landfall, ofType } from '../support/landfall.js';
import { supplier } from '../tables/pulls.js';
import { FOLDER, objectFor, projectWith } from './projects.js';
import { serving } from './serving.js';

const csv = (...rows: string[]) => ['id,v,w', ...rows, ''].join('\n');
const KEYED = { Columns: [{ SourceColumn: 'id', IsPrimaryKey: true }], OtherColumns: 'keep' };

function setUp(settings: object) {
  const each = supplier(settings);
  const { project } = each;
  const stored = () => project.list().map((path) => [path, statSync(project.path(path)).mtimeMs]);
  async function diff(...flags: string[]) {
    const before = stored();
    const { stdout, stderr, status } = await landfall(['diff', 'orders', '--json', ...flags], project);
    expect([status, stored()], stderr).toEqual([0, before]);
    return JSON.parse(stdout);
  }
  return { ...each, diff };
}

it('matches rows by their key, for a delivery that is loaded, rejected or replaced', async () => {
  const { deliver, diff, rule, runs, project } = setUp(KEYED);
  await deliver(csv('1,a,x', '2,a,x', '3,a,x'));
  await deliver(csv('1,a,x', '2,b,x', '4,a,x', '5,a,x'));
  const [first, second] = await runs();
  const expected = {
    run: second.id,
    added: 2,
    removed: 1,
    changed: 1,
    changedColumns: [{ column: 'v', rows: 1 }],
    samples: { removed: [{ id: '3' }], changed: [{ before: { id: '2', v: 'a' }, after: { id: '2', v: 'b' } }] },
  };
  expect(await diff()).toMatchObject({ ...expected, state: 'loaded' });
  expect((await landfall(['diff', 'orders'], project)).stdout).toMatch(
    /2 rows added, 1 removed and 1 changed[^]*2 +v +a +b/,
  );
  expect(await diff('--run', first.id)).toMatchObject({ state: 'replaced', added: 3, removed: 0 });
  await rule('rejected', second.id);
  expect(await diff('--run', second.id)).toMatchObject({ ...expected, state: 'rejected' });
});

it('counts the copies of a row where there is no key, and leaves a new column out of that', async () => {
  const { deliver, diff } = setUp({});
  await deliver(csv('1,a,x', '1,a,x', '1,a,x', '2,a,x'));
  await deliver('id,v,w,z\n1,a,x,1\n2,b,x,1\n');
  expect(await diff()).toMatchObject({ added: 1, removed: 3, changed: 0, addedColumns: ['z'] });
});

it('says what a waiting delivery would do in a merge, without its bad rows', async () => {
  const { deliver, diff, rule } = setUp({ ...KEYED, PullMode: 'incremental', Mode: 'merge' });
  await deliver({ 'a.csv': csv('1,a,x', '2,a,x', '3,a,x') });
  await deliver({ 'b.csv': csv('1,a,x', '2,b,y', '7', '4,a,x') });
  const counts = { added: 1, removed: 0, changed: 1, files: ['b.csv'] };
  expect(await diff()).toMatchObject({ ...counts, state: 'waiting' });
  await rule('approved');
  expect(await diff()).toMatchObject({ ...counts, state: 'loaded' });
});

it('names the cause where there is nothing to compare', async () => {
  const { project, deliver } = setUp({});
  const error = async (...flags: string[]) => (await landfall(['diff', 'orders', ...flags], project)).stderr;
  expect(await error()).toContain('has no delivery yet');
  await deliver({ 'a.json': '[{"id":1' });
  expect([await error(), await error('--run', 'x')]).toEqual([
    expect.stringContaining('landfall preview'),
    expect.stringContaining('has no run x'),
  ]);
});

it('shows it on the page with a chart, and the cells only for the operator key', async () => {
  const env = { LANDFALL_SECRET_OP: 'op-s3cret', LANDFALL_SECRET_PAGE: 'page-s3cret' };
  const object = objectFor('o', { SourceFilter: '^o_', LoadTable: true, PullMode: 'incremental' });
  const project = projectWith(FOLDER, [object], { Http: { Port: 0, Secret: 'page', OperatorSecret: 'op' } });
  for (const day of [1, 2, 3, 4, 5])
    project.write(
      `in/o_${day}.csv`,
      csv(...Array.from({ length: 40 }, (_, n) => `${day}0${n},<b>Qz${n},${day < 5 ? 'x' : ''}`)),
    );
  const { run, text } = await serving({ ...project, env });
  const report = await run.until((all) => ofType(all, 'report').find(({ kind }) => kind === 'quarantined'));
  await run.until((all) => ofType(all, 'load')[0]);
  const form = async (key: string) => {
    const read = () => text(`/objects/c/o/actions/approve?run=${report.run}`, { 'x-landfall-key': key });
    await expect.poll(read, { timeout: 30_000 }).toContain('40 rows added, 0 removed and 0 changed');
    return read();
  };
  const viewed = await form(env.LANDFALL_SECRET_PAGE);
  expect(viewed).toMatch(/<svg role="img" aria-label="w: empty cells/);
  expect(viewed).not.toContain('Qz');
  expect(await form(env.LANDFALL_SECRET_OP)).toContain('&lt;b&gt;Qz');
  expect(await text('/objects/c/o/diff', { 'x-landfall-key': env.LANDFALL_SECRET_PAGE })).not.toContain('Qz');
  expect(await text('/objects/c/o/diff', { 'x-landfall-key': env.LANDFALL_SECRET_OP })).toMatch(
    /w +empty cells +100% +0%[^]*Qz/,
  );
});
