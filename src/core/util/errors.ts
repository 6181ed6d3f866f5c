import { redact } from './redact.js';

/** A failure that Landfall expects and can explain: shown as its message, with no stack trace. */
export class LandfallError extends Error {
  override name = 'LandfallError';
}

/**
 * What went wrong, as data: the status and code of the innermost error that has one. An error names its own with
 * `{ cause: 'secret_missing' }`, and passes on another's with `{ cause: error }`.
 */
export function causeOf(error: unknown): string | undefined {
  if (typeof error === 'string') return error;
  if (!(error instanceof Error)) return undefined;
  const { statusCode, code } = error as { statusCode?: number; code?: string | number };
  const own = [statusCode, code].filter((part) => part !== undefined).join(' ');
  return causeOf(error instanceof AggregateError ? error.errors.at(-1) : error.cause) ?? (own || undefined);
}

/** A wrong command line, argument or configuration. */
export class UsageError extends LandfallError {
  override name = 'UsageError';
}

type StoreErrorCode = 'not_found' | 'changed' | 'bad_name' | 'failed';

export class StoreError extends LandfallError {
  override name = 'StoreError';

  constructor(
    readonly code: StoreErrorCode,
    message: string,
  ) {
    super(message);
  }
}

export const hasStoreCode = (error: unknown, ...codes: StoreErrorCode[]): boolean =>
  error instanceof StoreError && codes.includes(error.code);

/** The supplier's side could not be read. `changed` means that the judged version is no longer there. */
export class SourceError extends LandfallError {
  override name = 'SourceError';

  constructor(
    message: string,
    readonly changed = false,
  ) {
    super(message);
  }
}

/** Another process wrote to the object's ledger first, so this check's input is out of date. */
export class SupersededError extends LandfallError {
  override name = 'SupersededError';
}

/** One line that is safe to print. Errors themselves are never logged: an SDK's error carries its request. */
export function describeError(error: unknown): string {
  if (error instanceof AggregateError && error.errors.length > 0) return describeError(error.errors.at(-1));
  const text = error instanceof Error ? error.message || error.name : String(error);
  return redact(text.replace(/\s*\n\s*/g, ' '));
}
