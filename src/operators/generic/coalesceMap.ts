import { Observable, type OperatorFunction, type Subscription } from 'rxjs';

/**
 * Like `concatMap`, but values that arrive while one is being worked on are folded into a single pending one.
 *
 * On completion the pending value is dropped, and the result completes once the running work has.
 * An error, of the source or of the work, passes through at once.
 */
export function coalesceMap<T, R>(
  fold: (pending: T, later: T) => T,
  work: (value: T) => Observable<R>,
): OperatorFunction<T, R> {
  return (source) =>
    new Observable((subscriber) => {
      let busy = false;
      let ended = false;
      let pending: { value: T } | undefined;
      let running: Subscription | undefined;
      const error = (cause: unknown) => subscriber.error(cause);

      const start = (value: T) => {
        busy = true;
        pending = undefined;
        const started = work(value).subscribe({
          next: (result) => subscriber.next(result),
          error,
          complete: () => {
            busy = false;
            if (ended) subscriber.complete();
            else if (pending) start(pending.value);
          },
        });
        if (!started.closed) running = started;
      };

      subscriber.add(() => running?.unsubscribe());
      return source.subscribe({
        next: (value) => {
          if (busy) pending = { value: pending ? fold(pending.value, value) : value };
          else start(value);
        },
        error,
        complete: () => {
          ended = true;
          if (!busy) subscriber.complete();
        },
      });
    });
}
