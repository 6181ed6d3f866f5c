import { describe, expect, it } from 'vitest';
import { compilePattern, defaultFilter } from '../../../src/core/util/pattern.js';

const r = String.raw;

describe('a pattern in Python’s dialect', () => {
  // Each row agrees with re.search.
  it.each([
    ['orders', ['all_orders.csv'], ['Orders.csv']],
    [r`(?i)^orders\.csv$`, ['ORDERS.CSV'], ['ordersXcsv']],
    [r`\Aa\.csv\Z`, ['a.csv'], ['Aa.csvZ', 'a.csv\n']],
    [r`^(?P<y>\d{4})_(?P=y)`, ['2026_2026'], ['2026_2025']],
    [r`^(?!test_)(?=.*\d).*(?<!_old)\.csv$`, ['a1.csv'], ['test_1.csv', 'a.csv', 'a1_old.csv']],
    [r`^a\-b\_c\ d\#`, ['a-b_c d#'], ['a-b_cd#']],
    [r`^\w+\.csv$`, ['größe_1.csv', '注文.csv'], ['a-b.csv']],
    [r`\bété\b`, ['un été.csv'], ['société']],
    [r`^[^\W\d]+$`, ['aé_'], ['a1', 'a-']],
    [r`^[]\w.-]+$`, ['a]-.'], ['a b']],
    [r`\.(?i:csv)$`, ['a.csv', 'a.CSV', 'a.Csv'], ['a.tsv']],
    ['(?i:ß)x', ['ßx'], ['Sx']],
    ['^(?i:[a-c]x)y', ['BXy'], ['bxY', 'dxy']],
    [r`^[\W^]$`, ['^', '-'], ['a', '_']],
    ['^ab{,2}c', ['ac', 'abbc'], ['abbbc']],
    ['^{id}_a]', ['{id}_a]'], ['id_a']],
    ['(?x) ^a [ ] b  # two words', ['a b'], ['ab']],
    ['^a(?#note)b', ['ab'], ['anoteb']],
    ['^.😀?$', ['😀', 'a😀'], ['ab']],
    ['^ab?c|^x', ['ac', 'x'], ['b']],
  ])('%s', (source, matching, others) => {
    const { regex, prefix } = compilePattern(source);
    expect([...matching, ...others].filter((name) => regex.test(name))).toEqual(matching);
    expect(matching.filter((name) => name.startsWith(prefix))).toEqual(matching);
  });

  it.each(['*.csv', '(a', 'a)', '[a', '[]', '[z-a]', 'a\\', r`\q`, '(?P<1>a)', r`(?i:\x41)`])(
    'refuses %s',
    (source) => {
      expect(() => compilePattern(source)).toThrow(SyntaxError);
    },
  );

  it.each([
    [r`^orders_\d+`, 'orders_'],
    [r`\Aa\.b*`, 'a.'],
    ['^a(b|c)', 'a'],
  ])('%s narrows a listing to %j', (source, prefix) => {
    expect(compilePattern(source).prefix).toBe(prefix);
  });
});

it.each([
  ['orders.csv', ['orders.csv'], ['orders.csv.bak', 'old_orders.csv', 'Orders.csv']],
  [r`part_\d+.csv`, ['part_12.csv'], ['part_.csv']],
  ['sales (1).csv', ['sales (1).csv', 'sales 1.csv'], ['sales.csv']],
  ['costs [eu.csv', ['costs [eu.csv'], ['costs e.csv']],
])('the default filter takes %s as a pattern or as that very name', (table, matching, others) => {
  const { regex, prefix } = defaultFilter(table);
  expect([...matching, ...others].filter((name) => regex.test(name) && name.startsWith(prefix))).toEqual(matching);
});
