export const ascending = (values: readonly number[]): number[] => [...values].sort((a, b) => a - b);

/** NaN when there is no value. */
export function median(values: readonly number[]): number {
  const sorted = ascending(values);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}

export const largest = (values: readonly number[]): number => values.reduce((a, b) => Math.max(a, b), -Infinity);

export const smallest = (values: readonly number[]): number => values.reduce((a, b) => Math.min(a, b), Infinity);

export const sum = (values: readonly number[]): number => values.reduce((a, b) => a + b, 0);

/** The largest value that is not an outlier. Values within `slack` of the median are not, and at most a fifth are. */
export function largestUsual(values: readonly number[], slack: number): number {
  const middle = median(values);
  const fence = middle + Math.max(slack, 5 * median(values.map((value) => Math.abs(value - middle))));
  const kept = Math.ceil(values.length * 0.8);
  return largest(ascending(values).filter((value, index) => index < kept || value <= fence));
}
