import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseOrder, sortFiles } from '../../../src/core/policy/order.js';
import { file, namesOf } from '../builders.js';

it.each([
  ['name', 'a a2 a10 b1'],
  ['name', '007 7 8 90071992547409920 90071992547409921'],
  ['NAME Desc', 'b1 a10 a2 a'],
  ['_(\\d+)', 'z_2 a_10 b_10 x2 x10'],
  ['_(\\d+) desc', 'a_10 b_10 z_2 x2 x10'],
  ['\\d+', 'z1 y2 x10 a'],
  ['(?P<k>[a-z]+)-(\\d+)', 'a-2 a-10 ab-1'],
])('%s gives %s', (order, names) => {
  const files = names.split(' ').map((name) => file(name));
  expect(namesOf(sortFiles(files.toReversed(), parseOrder(order)))).toEqual(namesOf(files));
});

it.each([
  ['modified', ['c', 'a', 'b']],
  ['modified desc', ['a', 'b', 'c']],
])('%s breaks ties by name', (order, names) => {
  expect(namesOf(sortFiles([file('b'), file('c', '05:00'), file('a')], parseOrder(order)))).toEqual(names);
});

it('is a total order, whatever order the files come in', () => {
  const name = fc.string({ unit: fc.constantFrom(...'019aB_.é'), minLength: 1, maxLength: 5 });
  const version = fc.tuple(name, fc.constantFrom('05:00', '06:00')).map((parts) => file(...parts));
  const files = fc.uniqueArray(version, { selector: ({ name }) => name, minLength: 2 });
  const shuffles = files.chain((all) => fc.tuple(fc.constant(all), fc.shuffledSubarray(all, { minLength: 2 })));
  const orders = fc.constantFrom('name', 'name desc', 'modified', '(\\d+)(a)?', '[a-z] desc').map(parseOrder);
  const property = fc.property(shuffles, orders, ([all, some], order) => {
    expect(sortFiles(some, order)).toEqual(sortFiles(all, order).filter((version) => some.includes(version)));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
