import { expect, it } from 'vitest';
import { supplier } from '../tables/pulls.js';
import { python } from './python.js';

async function withTwoLoads(settings: object, code: string) {
  const each = supplier({ PullMode: 'incremental', ...settings });
  for (const n of [1, 2]) await each.deliver({ [`${n}.csv`]: `id\n${n}\n` });
  python(each.project.path('lake/Tables/orders'), code);
  return each;
}

it.each([
  [{}, {}, ['1', '2']],
  [{}, { '3.csv': 'id\n3\n' }, ['1', '2', '3']],
  [{ Mode: 'overwrite' }, {}, ['2']],
  [{ Mode: 'overwrite' }, { '3.csv': 'id\n3\n' }, ['3']],
])('repairs a RESTORE that has undone a load, with %j and then %j', async (settings, files, ids) => {
  const { deliver, pass, rows } = await withTwoLoads(settings, 'DeltaTable(path).restore(0)');
  expect([(await deliver(files)).reports, await rows('id')]).toEqual([{}, ids]);
  expect((await pass()).actions).toEqual([]);
});

it('does not rebuild after a RESTORE to the last load', async () => {
  const { pass, rows } = await withTwoLoads({}, 'DeltaTable(path).delete()\nDeltaTable(path).restore(1)');
  expect([(await pass()).actions, await rows('id')]).toEqual([[], ['1', '2']]);
});
