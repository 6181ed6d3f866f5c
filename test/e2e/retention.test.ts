import { expect, it } from 'vitest';
import { landfall } from '../support/landfall.js';
import { FOLDER, landed, objectFor, projectWith } from './projects.js';

const each = { SourceFilter: 'csv$', PullMode: 'incremental' };

async function withCopies(name: string, settings = {}) {
  const project = projectWith(FOLDER, [objectFor('orders', { ...each, ...settings })]);
  project.write(`in/${name}`, 'id\n1\n');
  project.write('short.yaml', 'Defaults: { KeepLandedDays: 0 }');
  await landfall(['pull'], project);
  expect(landed(project)).toHaveLength(1);
  return { project, maintain: () => landfall(['maintain', '-c', 'landfall.yaml', '-c', 'short.yaml'], project) };
}

it.each([
  ['from a sub-folder', '2026/03/a.csv', { Subfolders: '**' }],
  ['with a shortened name', `${'n'.repeat(246)}.csv`, {}],
])('KeepLandedDays deletes a copy %s', async (_, name, settings) => {
  const { project, maintain } = await withCopies(name, settings);
  expect([(await maintain()).stdout, landed(project)]).toEqual(['c/orders  deleted 1 landed file\n', []]);
});

it("KeepLandedDays deletes the copies that an earlier release's upkeep passed over", async () => {
  const { project, maintain } = await withCopies('2026/a.csv', { Subfolders: '**' });
  const entry = project.list('.landfall/ledger/c/orders').filter((name) => /\d\.json$/.test(name)).length;
  const passed = { format: 1, token: 't', atMs: Date.now(), cause: 'chore', facts: [{ type: 'maintained', entry }] };
  project.write(`.landfall/ledger/c/orders/${String(entry + 1).padStart(10, '0')}.json`, JSON.stringify(passed));
  expect([(await maintain()).status, landed(project)]).toEqual([0, []]);
});

it('KeepLandedDays keeps a file that was left in place, even if it is named like a copy', async () => {
  const settings = { ...each, Subfolders: '**', KeepLandedDays: 0 };
  const project = projectWith({ ConnectionType: 'fabricfiles' }, [objectFor('orders', settings)]);
  project.write('lake/Files/c/20260302/0600_0123abcd_a.csv', 'id\n1\n');
  expect((await landfall(['pull'], project)).stdout).toContain('pulled');
  expect([(await landfall(['maintain'], project)).status, landed(project).length]).toEqual([0, 1]);
});
