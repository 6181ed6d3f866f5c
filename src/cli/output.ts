import type { Action } from '../core/model/actions.js';
import { printable } from '../core/util/text.js';
import { describeAction } from '../insights/describeAction.js';

export interface CommonOptions {
  config?: string[];
  json?: boolean;
}

export const EXIT = { done: 0, failed: 1, usage: 2 } as const;

export const print = (line: string): void => void process.stdout.write(`${line}\n`);

export const printJson = (value: unknown): void => print(JSON.stringify(value));

export const shortTime = (iso: string): string => `${iso.slice(0, 10)} ${iso.slice(11, 19)}Z`;

export function actionLine(action: Action): string {
  const { label, detail } = describeAction(action);
  return printable(`${shortTime(action.at)}  ${label.padEnd(8)}  ${action.connection}/${action.object}  ${detail}`);
}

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

const CHUNK_CHARACTERS = 64 * 1024;

/** Buffered standard output. With very many lines, one write per line would take most of the run time. */
export class Lines {
  private buffered = '';

  add(line: string): void {
    this.buffered += `${line}\n`;
    if (this.buffered.length > CHUNK_CHARACTERS) this.flush();
  }

  addAll(lines: Iterable<string>): void {
    for (const line of lines) this.add(line);
  }

  flush(): void {
    process.stdout.write(this.buffered);
    this.buffered = '';
  }
}
