import type { Action } from '../core/model/actions.js';
import { redact } from '../core/util/redact.js';
import { printable } from '../core/util/text.js';
import { describeAction } from '../insights/describeAction.js';

export interface CommonOptions {
  config?: string[];
  json?: boolean;
}

export const EXIT = { done: 0, failed: 1, usage: 2 } as const;

/** Prints the text as it is, so it must have nothing from a supplier or a user that is not escaped. */
export const printText = (text: string): void => void process.stdout.write(`${text}\n`);

/** A name in a line cannot forge another line, or drive the terminal. */
export const printLines = (lines: readonly string[]): void =>
  void process.stdout.write(lines.map((line) => `${printable(line)}\n`).join(''));

/** One value per line. */
export const printJson = (values: readonly unknown[]): void =>
  void process.stdout.write(values.map((value) => `${JSON.stringify(value)}\n`).join(''));

/** Prints the values with `--json`, and otherwise the lines. */
export const printResult = ({ json }: CommonOptions, values: readonly unknown[], lines: readonly string[]): void =>
  json ? printJson(values) : printLines(lines);

export const printStderr = (line: string): void => void process.stderr.write(`${printable(redact(line))}\n`);

export const shortTime = (iso: string): string => `${iso.slice(0, 10)} ${iso.slice(11, 19)}Z`;

export function actionLine(action: Action): string {
  const { label, detail } = describeAction(action);
  return printable(`${shortTime(action.at)}  ${label.padEnd(8)}  ${action.connection}/${action.object}  ${detail}`);
}
