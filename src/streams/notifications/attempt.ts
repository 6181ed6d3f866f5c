import * as rx from 'rxjs';
import { SinkError } from '../../core/model/alerts.js';
import { describeDuration } from '../../core/util/timeText.js';

/** Runs `work` once, and emits why it failed, or undefined. A time-out and unsubscribing both abort its signal. */
export function attempt(
  work: (signal: AbortSignal) => Promise<unknown>,
  timeoutMs: number,
): rx.Observable<SinkError | undefined> {
  return rx.defer(() => {
    const controller = new AbortController();
    const late = () => rx.of(new SinkError(`no answer within ${describeDuration(timeoutMs)}`));
    return rx
      .defer(() => work(controller.signal))
      .pipe(
        rx.map(() => undefined),
        // The message of any other error may quote an address.
        rx.catchError((error: unknown) =>
          rx.of(error instanceof SinkError ? error : new SinkError('it failed unexpectedly')),
        ),
        rx.timeout({ first: timeoutMs, with: late }),
        rx.finalize(() => controller.abort()),
      );
  });
}
