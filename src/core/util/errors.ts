import { redact } from './redact.js';

/** A failure that Landfall expects and can explain: shown as its message, with no stack trace. */
export class LandfallError extends Error {
  override name = 'LandfallError';

  /**
   * An error names its own cause with `{ cause: 'secret_missing' }`, and passes on another's with `{ cause: error }`.
   * Only the code is kept: an SDK's error carries its request, and a library user may print this one whole.
   */
  constructor(message?: string, options?: ErrorOptions) {
    const cause = causeOf(options?.cause);
    super(message, cause === undefined ? undefined : { cause });
  }
}

/** A cause goes out to sinks, so what has the shape of an id, an address or a sentence is left out. */
const CODE = /^[\w.]{1,64}( [\w.]{1,64}){0,2}$/;

/** A cause made of a status and a service's code, as in `403 AuthorizationFailure`. */
export const causeFrom = (...parts: unknown[]): string | undefined =>
  parts.filter((part) => Number.isInteger(part) || (typeof part === 'string' && CODE.test(part))).join(' ') ||
  undefined;

/** What went wrong, as data: the status and code of the innermost error that has one. */
export function causeOf(error: unknown): string | undefined {
  if (typeof error === 'string') return causeFrom(error);
  if (!(error instanceof Error)) return undefined;
  const { statusCode, code } = error as { statusCode?: unknown; code?: unknown };
  return causeOf(error instanceof AggregateError ? error.errors.at(-1) : error.cause) ?? causeFrom(statusCode, code);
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
    options?: ErrorOptions,
  ) {
    super(message, options);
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
    options?: ErrorOptions,
  ) {
    super(message, options);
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
