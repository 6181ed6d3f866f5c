import { gzipSync } from 'node:zlib';
import { expect, it, vi } from 'vitest';
import { Stage } from '../../../src/tables/read/stage.js';
import { read } from './support.js';

const ROWS = 3000;
const body = `id,name,amount\n${Array.from({ length: ROWS }, (_, n) => `${n + 1},"Jörg ${n % 7}",${n % 90}.25\n`).join('')}`;

it.each([
  ['END OF FILE\n', 1, true],
  ['Größe: 3000', 1, true],
  ['\nTotal,,134700.00\n\n(3000 rows affected)\n\n', 2, true],
  ['TRL,3000\r\nid,name,amount\n', 1, true],
  ['3001,Ann,1.25\n', 1, false],
  ['"End of\nthe file"\n', 1, false],
  ['3001,"Ann\nEND",1.25\n', 1, false],
  ['Total,,134700.00\nEND\n', 1, false],
  ['3001,"Ann\nEND\n', 1, false],
])('leaves out %j with SkipLastRows %i as the slower parser does', async (end, skipLastRows, isFast) => {
  for (const content of [body + end, gzipSync(body + end)]) {
    const outcome = (needsPlaces: boolean) =>
      read({ 'a.csv': content }, { skipLastRows }, { needsPlaces }).then(
        ({ rows, counts, shapes }) => ({ rows, counts, shapes }),
        (error) => error.message,
      );
    const parsed = await outcome(true);
    const staged = vi.spyOn(Stage.prototype, 'add');
    expect(await outcome(false)).toEqual(parsed);
    expect(staged.mock.calls.length === 0).toBe(isFast);
    staged.mockRestore();
  }
});
