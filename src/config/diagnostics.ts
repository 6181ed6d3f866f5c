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

/** Thrown by a parser. The message tells the user how to fix the value. */
export class InvalidValueError extends Error {}

/** A shorter value would also be found inside the words of a message. */
const MIN_CONCEALED = 6;

/** Collects diagnostics, so that all errors are reported together. A line that many objects inherit is reported once. */
export class Diagnostics {
  private readonly found = new Map<string, Diagnostic>();

  private readonly concealed: { at: Location; value: string; written: string }[] = [];

  /** In `strictFile`, every unknown key is an error. */
  constructor(readonly strictFile?: string) {}

  /** A value from the environment may be a secret, so messages show what the file says in its place. */
  conceal(at: Location, value: string, written: string): void {
    if (value.trim() !== '') this.concealed.push({ at, value: value.trim(), written });
  }

  /** A message may quote a part of the value, or the value in another letter case. */
  private withoutValues({ file, line, path }: Location, text: string): string {
    return this.concealed.reduce((message, { at, value, written }) => {
      const isHere = at.file === file && at.line === line && at.path === path;
      const isValue = (part: string) => (isHere ? value.toLowerCase().includes(part.toLowerCase()) : part === value);
      const unquoted = value.length >= MIN_CONCEALED ? message.replaceAll(value, () => written) : message;
      return unquoted.replace(/"([^"]+?)…?"/g, (quoted, part: string) => (isValue(part) ? `"${written}"` : quoted));
    }, text);
  }

  add(level: Diagnostic['level'], { file, line, path }: Location, key: string | undefined, text: string): void {
    const message = this.withoutValues({ file, line, path }, text);
    this.found.set(JSON.stringify([file, line, path, key, message]), { level, file, line, path, key, message });
  }

  error(at: Location, key: string | undefined, message: string): void {
    this.add('error', at, key, message);
  }

  /** Runs a parser. If it refuses the value, that is reported and the result is undefined. */
  parsed<T>(at: Location, key: string | undefined, parse: () => T): T | undefined {
    try {
      return parse();
    } catch (error) {
      if (!(error instanceof InvalidValueError)) throw error;
      this.error(at, key, error.message);
      return undefined;
    }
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
