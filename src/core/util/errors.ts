import { redact } from './redact.js';

/** A failure that Landfall expects and can explain: shown as its message, with no stack trace. */
export class LandfallError extends Error {
  override name = 'LandfallError';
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
