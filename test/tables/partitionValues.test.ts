import { expect, it } from 'vitest';
import { makeLake, typed } from './lake.js';

const options = { ...typed({ id: 'integer', v: 'string', at: 'timestamp' }), partitionBy: ['at'] };

it('writes a timestamp partition as ISO 8601 in UTC', async () => {
  const lake = makeLake(options);
  await lake.load('id,v,at\n1,a,2026-03-02T06:00:00.5+01:00\n');
  expect(lake.actions(0, 'add')).toMatchObject([{ partitionValues: { at: '2026-03-02T05:00:00.500000Z' } }]);
});

it('merges into a partition whose value has no zone, as earlier releases wrote it', async () => {
  const lake = makeLake({ ...options, mode: 'merge', upsertKeys: ['id', 'at'] });
  await lake.load('id,v,at\n1,a,2026-03-02T05:00:00Z\n2,a,2026-03-02T05:00:00Z\n');
  const [add] = lake.actions(0, 'add');
  await lake.write(1, { add: { ...add, partitionValues: { at: '2026-03-02 05:00:00.000000' } } });
  await lake.load('id,v,at\n1,b,2026-03-02T05:00:00Z\n');
  expect(await lake.rows('id, v, hour("at")::INTEGER')).toEqual([
    [1, 'b', 5],
    [2, 'a', 5],
  ]);
});
