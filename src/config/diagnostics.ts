import { relative } from 'node:path';
import { UsageError } from '../core/util/errors.js';
import { compareText, count, printable } from '../core/util/text.js';

export interface Location {
  file: string;
  line: number;
}

export interface Diagnostic extends Location {
  /** `advice` and `note` never fail a validation, not even a strict one. */
  level: 'error' | 'warning' | 'advice' | 'note';
  key?: string;
  message: string;
}

export function describeLocation({ file, line }: Location): string {
  const near = relative(process.cwd(), file);
  return `${near.startsWith('..') ? file : near}:${line}`;
}

export const describeDiagnostic = (diagnostic: Diagnostic): string =>
  printable(
    [describeLocation(diagnostic), diagnostic.level, diagnostic.key, diagnostic.message]
      .filter((part) => part !== undefined)
      .join(': '),
  );

export class ConfigError extends UsageError {
  override name = 'ConfigError';

  constructor(readonly diagnostics: readonly Diagnostic[]) {
    const errors = diagnostics.filter(({ level }) => level === 'error');
    const shown = diagnostics.filter(({ level }) => level === 'error' || level === 'warning');
    super([`The configuration has ${count(errors.length, 'error')}:`, ...shown.map(describeDiagnostic)].join('\n'));
  }
}

/** Gathers what is found, so that errors come all at once. What many objects inherit from one line is said once. */
export class Diagnostics {
  private readonly found = new Map<string, Diagnostic>();

  add(level: Diagnostic['level'], { file, line }: Location, key: string | undefined, message: string): void {
    this.found.set(JSON.stringify([file, line, key, message]), { level, file, line, key, message });
  }

  error(at: Location, key: string | undefined, message: string): void {
    this.add('error', at, key, message);
  }

  get hasErrors(): boolean {
    return [...this.found.values()].some(({ level }) => level === 'error');
  }

  all(): Diagnostic[] {
    return [...this.found.values()].sort((a, b) => compareText(a.file, b.file) || a.line - b.line);
  }

  throwIfErrors(): void {
    if (this.hasErrors) throw new ConfigError(this.all());
  }
}
