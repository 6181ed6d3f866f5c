import { printable } from '../core/util/text.js';

/** Aligns columns. The last column is not padded. */
export function tableLines(rows: readonly (readonly string[])[]): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths: number[] = [];
  for (const row of cells) row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  return cells.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

const CELL_WIDTH = 30;

export const shortened = (cell: string | null = null): string =>
  cell === null ? 'null' : cell.length > CELL_WIDTH ? `${cell.slice(0, CELL_WIDTH - 1)}…` : cell;

export const indented = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);

export const section = (title: string, lines: readonly string[]): string[] =>
  lines.length > 0 ? ['', title, ...indented(lines)] : [];
