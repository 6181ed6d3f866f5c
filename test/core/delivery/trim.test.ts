import { expect, it } from 'vitest';
import { file, watch } from '../builders.js';

it('bounds the deliveries of an object that has only ever been held', () => {
  const { check, state } = watch();
  for (let day = 1; day <= 96; day++) check(`07:00+${day}`, [file('a.csv', `06:00+${day}`, { size: 0 })]);
  expect(state.deliveries.total).toBe(96);
  expect([...state.deliveries.byId.values()].map((delivery) => delivery.state)).toEqual([
    ...Array<string>(4).fill('superseded'),
    'held',
  ]);
});
