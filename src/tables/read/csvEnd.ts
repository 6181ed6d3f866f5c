import { shapeOf } from '../../core/util/cells.js';
import type { CsvLayout } from './csvLayout.js';
import { firstRows } from './csvSample.js';
import { endsWithLineBreak } from './fileText.js';
import type { FileShape } from '../../core/model/profile.js';
import type { LocalFile } from './rows.js';

export const TAIL_CHARACTERS = 16_384;

/** `1250.50` and `3.25` are written alike, and `3.2` is not. */
const formatOf = (cell: string) =>
  shapeOf(cell)
    .replace(/^-?[9,' ]+(?=[.,]9*$|$)/, '9')
    .replace(/[Aa][Aa ]*/g, 'a');

function looksCut(last: string, others: readonly string[]): boolean {
  if (others.length === 0 || others.includes(last)) return false;
  const isUniform = (describe: (cell: string) => unknown) => new Set(others.map(describe)).size === 1;
  const [other = ''] = others;
  const isOfFewKinds = new Set(others).size <= others.length / 2;
  return (
    last === '' ||
    (isUniform(({ length }) => length) && last.length < other.length) ||
    (isUniform(formatOf) && formatOf(other) !== formatOf(last) && formatOf(other).startsWith(formatOf(last))) ||
    (isOfFewKinds && /\D/.test(other) && others.some((cell) => cell.startsWith(last)))
  );
}

/** What the end of a file's text shows about whether it is whole. */
export function endOf(
  file: LocalFile,
  { dialect, rows, isWhole }: CsvLayout,
  tail: string,
): Pick<FileShape, 'endsWithLineBreak' | 'hasOddEnd'> {
  if (endsWithLineBreak(tail)) return { endsWithLineBreak: true };
  const lines = tail
    .split(/\r\n?|\n/)
    .slice(1)
    .slice(-rows.length);
  const parse = (start: string) => firstRows({ file, start, isComplete: true, size: Infinity }, dialect).rows;
  const all = (isWhole ? rows : [...rows, ...lines.flatMap(parse)]).map(({ cells }) => cells);
  const last = all.pop() ?? [];
  const width = Math.min(...rows.slice(0, all.length).map(({ cells }) => cells.length));
  const column = all.flatMap((cells) => (cells.length === last.length ? (cells.at(-1) ?? []) : []));
  return {
    endsWithLineBreak: false,
    hasOddEnd: all.length > 0 && (last.length < width || looksCut(last.at(-1) ?? '', column)),
  };
}
