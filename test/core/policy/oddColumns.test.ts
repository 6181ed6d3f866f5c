import { expect, it } from 'vitest';
import { oddColumnsOf } from '../../../src/core/policy/oddColumns.js';

function delivery(date: string, typical: number, rows = 100) {
  const column = { name: 'total', type: 'long', nulls: 0, values: rows, distinct: rows, numbers: 1, typical };
  return { runId: date, name: date, atMs: Date.parse(date), rows, repeatedRows: 0, columns: [column] };
}

const history = ['2026-12-21', '2026-12-22', '2026-12-23', '2026-12-24'].map((date) => delivery(date, 5));

it.each([
  ['a fall within the year', delivery('2026-12-30', 2.5), [true]],
  ['a fall at the turn of the year', delivery('2027-01-04', 2.5), [false]],
  ['a rise at the turn of the year', delivery('2027-01-04', 7), [true]],
  ['row numbers in a delivery that has a hundred times the rows', delivery('2026-12-30', 7, 10_000), []],
])('knows how certain it is of %s', (_, own, expected) =>
  expect(oddColumnsOf(own, history).map(({ isCertain }) => isCertain)).toEqual(expected),
);
