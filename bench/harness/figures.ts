import { median } from '../../src/core/util/statistics.js';

/** One result of a benchmark. With no bound, it is only reported. */
export interface Figure {
  what: string;
  value: number;
  unit: string;
  atMost?: number;
  atLeast?: number;
  /** The measurements behind the value. */
  detail?: string;
}

export const short = (value: number): string => value.toLocaleString('en-US', { maximumSignificantDigits: 3 });

/** The median of each pair's own ratio, so that a period when the machine is slow cancels out. */
export function ratio(ours: readonly number[], theirs: readonly number[], unit: string) {
  const ratios = ours.map((value, pair) => value / theirs[pair]!);
  const spread = `pairs from ${short(Math.min(...ratios))} to ${short(Math.max(...ratios))}`;
  const detail = `${short(median(ours))} against ${short(median(theirs))} ${unit}; ${spread}`;
  return { value: median(ratios), unit: '×', detail };
}

export const ratioOf = <Key extends string>(key: Key, ours: Record<Key, number>[], theirs: Record<Key, number>[]) =>
  ratio(
    ours.map((run) => run[key]),
    theirs.map((run) => run[key]),
    's',
  );

/** The highest of all runs, since a limit on memory has to hold every time. */
export const peakOf = (runs: readonly { peakMb: number }[]) => ({
  value: Math.max(...runs.map((run) => run.peakMb)),
  unit: 'MB',
});

/** A value that is not a number fails any bound. */
export const isMissed = ({ value, atMost, atLeast }: Figure): boolean =>
  (atMost !== undefined && !(value <= atMost)) || (atLeast !== undefined && !(value >= atLeast));

export function describeFigure(figure: Figure, isJudged: boolean): string {
  const { what, value, unit, atMost, atLeast, detail } = figure;
  const bound = atMost !== undefined ? `at most ${atMost}` : atLeast !== undefined ? `at least ${atLeast}` : undefined;
  const verdict = !bound || !isJudged ? '' : isMissed(figure) ? 'MISSED' : 'ok';
  const amount = `${short(value)} ${unit}`.trimEnd();
  return `${verdict.padEnd(6)}  ${what}: ${amount}${bound ? `, target ${bound}` : ''}${detail ? ` (${detail})` : ''}`;
}
