import { lastValueFrom, of, toArray } from 'rxjs';
import { describe, expect, it } from 'vitest';
import { filterFiles } from '../../src/operators/filterFiles.js';
import { orderFiles } from '../../src/operators/orderFiles.js';
import { file, namesOf } from '../core/builders.js';
import { configWith } from '../replay/replaying.js';
import { itPassesEndingsOn } from './marbles.js';

describe('filterFiles', () => itPassesEndingsOn(() => filterFiles));
describe('orderFiles', () => itPassesEndingsOn(() => orderFiles));

it('filter and order return new values, keep other fields, and pass actions on', async () => {
  const [object] = configWith([{ SourceTable: 'a', SourceFilter: 'csv$', SourceOrder: 'name desc' }]).objects;
  const found = Object.freeze(['9.csv', 'a.txt', '10.csv'].map((name) => file(name)));
  const action = { type: 'pull', files: [file('1.csv'), file('2.csv')] };
  const values = of(Object.freeze({ object, found, own: 1 }), action);
  const [ordered, passed] = await lastValueFrom(values.pipe(filterFiles, orderFiles, toArray()));
  expect([namesOf(ordered.files), ordered.own]).toEqual([['10.csv', '9.csv'], 1]);
  expect(passed).toBe(action);
});
