import { describe, expect, it } from 'vitest';
import { compilePattern } from '../../../src/core/util/pattern.js';
import { zipOf } from '../../support/workbooks.js';
import { columns, loadErrorMessage, read } from './support.js';

const pathColumns = { ...compilePattern(String.raw`^(?P<day>[^/]+)/(?:(?P<shop>[^/]+)/)?`), groups: ['day', 'shop'] };

describe('PathColumns', () => {
  it('adds text columns to every type of file, and to the members of a zip file', async () => {
    const files = {
      "1/o'a/a.csv": 'id\n1\n',
      '2/b/a.zip': await zipOf({ 'x/y/1.csv': 'id\n2\n', '2.csv': 'id\n2\n' }),
      '3/a.json': '[{"id":3}]',
      [`04/${'é'.repeat(20)}/${'n'.repeat(1000)}.parquet`]: { parquet: "SELECT '4' AS id" },
    };
    expect(await read(files, { pathColumns })).toMatchObject({
      names: ['id', 'day', 'shop'],
      rows: [
        ['1', '1', "o'a"],
        ['2', '2', 'b'],
        ['2', '2', 'b'],
        ['3', '3', null],
        ['4', '04', 'é'.repeat(20)],
      ],
    });
  });

  it('takes types, keys and order from Columns, which need not list the others', async () => {
    const files = { '20261229/a/c.csv': 'id,v\n1,x\n', '20261230/c.csv': 'id,v\n2,y\n' };
    const day = { ...columns('Day:date')[0], dateFormat: 'yyyyMMdd' };
    const of = (listed: object[]) => read(files, { pathColumns, columns: listed as never });
    expect(await of([day])).toMatchObject({
      names: ['Day', 'id', 'v', 'shop'],
      rows: [
        ['2026-12-29', '1', 'x', 'a'],
        ['2026-12-30', '2', 'y', null],
      ],
    });
    expect(await of([...columns('id:int', '*shop'), { ...day, isInactive: true }])).toMatchObject({
      rows: [['1', 'a']],
      counts: { droppedForNullKey: 1 },
    });
  });

  it('takes no position in a file without a header', async () =>
    expect(
      (await read({ '7/c.csv': '1,x\n' }, { pathColumns, header: false, columns: columns('day:int', 'id', 'v') })).rows,
    ).toEqual([['7', '1', 'x', null]]));

  it.each([
    [{ 'c.csv': 'id\n1\n' }, [], /^c.csv: Its path does not match the PathColumns/],
    [{ '1/c.csv': 'id,DAY\n1,2\n' }, ['id'], /line 1: It has the column "DAY", which PathColumns also gives/],
    [{ '1/c.json': '[{"id":1},{"shop":2}]' }, [], /It has the column "shop"/],
    [
      { '1/c.csv': 'id\n1\n', 'x/c.csv': 'id\n1\n' },
      ['day:int'],
      /^x\/c.csv: "x" in the column "day", which PathColumns takes/,
    ],
    [{ '20261229/c.csv': 'id\n1\n' }, ['day:date'], /not a date .* Dateformat: 'yyyyMMdd' for 'day' under Columns/],
  ])('fails rather than load a null: case %#', async (files, listed, message) =>
    expect(await loadErrorMessage(files, { pathColumns, columns: columns(...listed) })).toMatch(message),
  );
});
