import { LandfallError } from './core/util/errors.js';
import { SECOND_MS } from './core/util/time.js';
import { describeDuration } from './core/util/timeText.js';

/** For one request to Azure. The SDKs would wait forever. */
export const REQUEST_TIMEOUT_MS = 60 * SECOND_MS;
/** For one request of `landfall doctor`. A cold sign-in takes a few seconds. */
export const PROBE_TIMEOUT_MS = 15 * SECOND_MS;

export class TimeoutError extends LandfallError {
  override cause = 'timed_out';
}

export interface Timeout {
  /** Aborts when the time is up, and when the caller's signal does. */
  signal: AbortSignal;
  /** Starts the time again, for work that may last as long as it makes progress. */
  progress: () => void;
}

interface TimeoutOptions<Late> {
  signal?: AbortSignal;
  /** Gives the result when the time is up, in place of a `TimeoutError`. */
  onTimeout?: () => Late;
}

/** Waits at most `ms` for the work. Work that ignores the signal goes on unobserved. */
export async function withTimeout<T, Late = never>(
  ms: number,
  work: Promise<T> | ((timeout: Timeout) => Promise<T>),
  { signal: outer, onTimeout }: TimeoutOptions<Late> = {},
): Promise<T | Late> {
  const controller = new AbortController();
  const abort = () => controller.abort();
  // `AbortSignal.any` would leak a little for every request, on a signal that lives as long as the process.
  if (outer?.aborted) abort();
  outer?.addEventListener('abort', abort);

  let expire!: (error: TimeoutError) => void;
  const expired = new Promise<TimeoutError>((resolve) => (expire = resolve));
  const timer = setTimeout(() => expire(new TimeoutError(`there was no answer in ${describeDuration(ms)}`)), ms);
  try {
    const timeout = { signal: controller.signal, progress: () => void timer.refresh() };
    const first = await Promise.race([typeof work === 'function' ? work(timeout) : work, expired]);
    if (!(first instanceof TimeoutError)) return first;
    abort();
    if (!onTimeout) throw first;
    return onTimeout();
  } finally {
    clearTimeout(timer);
    outer?.removeEventListener('abort', abort);
  }
}
