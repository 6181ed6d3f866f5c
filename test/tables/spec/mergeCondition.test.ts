import { expect, it } from 'vitest';
import { conditionProblem, parseMergeCondition } from '../../../src/tables/spec/mergeCondition.js';

it.each([
  ['src.id = tgt.id', 1, 0],
  ['((T.a==S.a) and (target.`b c` <=> source.`b c`))', 2, 0],
  ['src.a IS NOT DISTINCT FROM tgt.a', 1, 0],
  ["src.a = tgt.a AND tgt.d BETWEEN '2020' AND '2030' AND src.at >= tgt.at", 1, 2],
  ["cast(src.a AS string) = trim(tgt.a) AND (tgt.s = 'x; --' OR tgt.s IS NULL)", 1, 1],
  ['src.a = tgt.a AND NOT src.b = tgt.b', 1, 1],
])('%s has %i keys and %i filters', (text, keys, filters) => {
  const condition = parseMergeCondition(text);
  expect([condition.keys.length, condition.filters.length]).toEqual([keys, filters]);
});

it.each([
  ['id = id', '"id" is not understood'],
  ['a.id = b.id', '"a" is neither side'],
  ['src.id = tgt.id; DROP TABLE t', '";" is not understood'],
  ['src.id = tgt.id -- AND tgt.a = 1', 'comment'],
  ["src.id = tgt.id AND src.a IN (SELECT * FROM 'a.csv')", '"SELECT" is not understood'],
  ["src.id = read_text('a.csv')", '"read_text" is not understood'],
  ['src.id = tgt.id) AND (true', 'closes a bracket'],
  ['src.id = tgt.id AND', 'A comparison is missing'],
  ['src.a = tgt.a OR src.b = tgt.b', 'write <=>'],
  ['src.id > tgt.id', 'must set a column'],
  [`${'('.repeat(40)}src.a = tgt.a${')'.repeat(40)}`, 'nested more than 32'],
])('refuses %s', (text, message) => expect(conditionProblem(text, parseMergeCondition)).toContain(message));
