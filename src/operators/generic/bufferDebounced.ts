import * as rx from 'rxjs';

/**
 * Collects values until none has come for `quietMs`, or `longestMs` after the first.
 *
 * On completion what is collected is emitted at once. An error drops it.
 */
export function bufferDebounced<T>(
  quietMs: number,
  longestMs: number,
  scheduler: rx.SchedulerLike,
): rx.OperatorFunction<T, T[]> {
  return rx.connect((values) => {
    const quiet = values.pipe(rx.startWith(undefined), rx.debounceTime(quietMs, scheduler));
    const ends = values.pipe(rx.exhaustMap(() => rx.merge(quiet, rx.timer(longestMs, scheduler)).pipe(rx.take(1))));
    return values.pipe(
      rx.buffer(ends),
      rx.filter((buffered) => buffered.length > 0),
    );
  });
}
