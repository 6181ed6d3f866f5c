import { relative } from 'node:path';
import { UsageError } from '../core/util/errors.js';
import { compareText, count, printable } from '../core/util/text.js';

export interface Location {
  file: string;
  line: number;
  /** Where the value is in a configuration that was given as an object, such as `Objects[2].SourceTable`. */
  path?: string;
}

export interface Diagnostic extends Location {
  /** `advice` and `note` never fail a validation, not even a strict one. */
  level: 'error' | 'warning' | 'advice' | 'note';
  key?: string;
  message: string;
}

export function describeLocation({ file, line, path }: Location): string {
  const near = relative(process.cwd(), file);
  const name = near.startsWith('..') ? file : near;
  return path === undefined ? `${name}:${line}` : `${name} ${path}`.trimEnd();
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

/** Collects diagnostics, so that all errors are reported together. A line that many objects inherit is reported once. */
export class Diagnostics {
  private readonly found = new Map<string, Diagnostic>();

  add(level: Diagnostic['level'], { file, line, path }: Location, key: string | undefined, message: string): void {
    this.found.set(JSON.stringify([file, line, path, key, message]), { level, file, line, path, key, message });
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
