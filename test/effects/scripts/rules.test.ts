import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { SecretMask } from '../../../src/core/util/redact.js';
import { checkResult, JAVASCRIPT_WORDING } from '../../../src/effects/scripts/result.js';
import { sourceProblem } from '../../../src/effects/scripts/scriptSource.js';
import { describeReturned, offsetValue } from '../../../src/effects/scripts/values.js';

const NO_RUN = JAVASCRIPT_WORDING.noRun;
const check = (returned, offset, backfill) =>
  checkResult(describeReturned(returned), { offset, backfill }, JAVASCRIPT_WORDING);

describe('a result', () => {
  it.each([0, -1.5, '', '007', '2026-03-02T00:00:00.000Z', new Date(0), 2n ** 63n - 1n])(
    'keeps the offset %s as it is',
    (offset) => {
      const stored = JSON.parse(JSON.stringify(check({ rowCount: 0, offset }, undefined, false).result.offset));
      expect(offsetValue(stored)).toStrictEqual(offset);
    },
  );

  it('has no offset where none is returned, and in a backfill', () => {
    const stored = { type: 'number', value: 1 } as const;
    expect(check({ rowCount: 1, offset: null }, stored, false).result).toStrictEqual({ rowCount: 1 });
    expect(check({ rowCount: 1, offset: 'a' }, stored, true).result).toStrictEqual({ rowCount: 1 });
  });

  it.each([
    [undefined, 'returned nothing, but'],
    [[], 'returned a list, but'],
    [{ row_count: 1 }, 'nothing as its rowCount'],
    [{ rowCount: '1' }, 'text as its rowCount'],
    [{ rowCount: 1.5 }, '1.5 as its rowCount'],
    [
      { rowCount: -1, offset: NaN },
      '-1 as its rowCount, which must be a whole number of 0 or more, and NaN as its offset',
    ],
    [{ rowCount: 1, offset: new Date('x') }, 'an invalid date as its offset'],
    [{ rowCount: 1, offset: Promise.resolve(1) }, 'a promise that it did not await as its offset'],
    [{ rowCount: 1, offset: 2 ** 53 }, 'too large for a floating-point number to hold exactly'],
    [{ rowCount: 1, offset: 'x'.repeat(16_385) }, 'but the limit is 16384'],
    [{ rowCount: 1, offset: '2' }, 'text as its offset, but the stored offset is a number'],
  ])('is refused: %#', (returned, problem) => {
    expect(check(returned, { type: 'number', value: 1 }, false).problem).toContain(problem);
  });
});

describe('parsing a script', () => {
  it.each([
    '#!/usr/bin/env node\nexport async function run(task, extra = 1, ...rest) {}',
    'const go = () => {}; export { go as run };',
    'export { run } from "./other.js";',
    'export * from "./other.js";',
    'export const { run } = await import("./other.js");',
    'export let run = null; run = () => {};',
    'export default { async run() {} };',
    'const run = () => {}; export default run;',
    'exports.run = () => {}; return;',
    'module.exports = require("./other.js");',
  ])('passes %j', (source) => expect(sourceProblem(source, undefined)).toBeUndefined());

  it.each([
    ['', NO_RUN],
    ['function run() {}', NO_RUN],
    ['export function Run() {}', NO_RUN],
    ['export default function () {}', NO_RUN],
    ['export default { main() {} }', NO_RUN],
    ['module.exports = { main() {} };', NO_RUN],
    ['export const run = 3;', 'not a function'],
    ['export class run {}', 'not a function'],
    ['export function* run() {}', 'a generator'],
    ['export const run = (task, db) => {};', 'takes 2 arguments'],
    ['import a from "a";\n\nlet b: string;', 'syntax error at line 3, column 6'],
    ['def run(task):', 'syntax error at line 1, column 5'],
  ])('refuses %j', (source, problem) => expect(sourceProblem(source, undefined)).toContain(problem));

  it('detects syntax that does not match the module kind that Node will use', () => {
    expect(sourceProblem('exports.run = () => {};', 'module')).toContain('end its name in .cjs');
    expect(sourceProblem('export function run() {}', 'commonjs')).toContain('end its name in .mjs');
  });
});

it('leaves no part of a secret, wherever a line is cut', () => {
  const [secret, filler] = [fc.stringMatching(/^[A-Z]{1,12}$/), fc.stringMatching(/^[a-z ]{0,12}$/)];
  const property = fc.property(secret, secret, filler, fc.nat(40), (one, other, between, length) => {
    const mask = new SecretMask();
    [one, other].forEach((each) => mask.add(each));
    const shown = mask.apply([between, one, between, other].join('.'), length);
    expect(shown).not.toMatch(/[A-Z]/);
    expect(shown.startsWith(between.slice(0, length))).toBe(true);
  });
  fc.assert(property, { seed: 7 });
});
