import * as rx from 'rxjs';
import { coalesceMap } from './coalesceMap.js';

/**
 * Makes an attempt for a value, and further ones for as long as each names a time for the next. Values that arrive
 * meanwhile are folded into one, and only one that `isUrgent` cuts a back-off short.
 *
 * On completion a back-off is dropped, and the result completes once the running attempt has. An error passes through.
 */
export function repeatWithBackoff<Value, Outcome extends { againMs?: number }>(
  attempt: () => rx.ObservableInput<Outcome>,
  scheduler: rx.SchedulerLike,
  isUrgent: (value: Value) => boolean = () => false,
): rx.OperatorFunction<Value, Outcome> {
  return rx.connect((values) => {
    const ended = values.pipe(rx.ignoreElements(), rx.endWith(true), rx.shareReplay(1));
    // The urgent value is pending by then, so it makes the attempt.
    const cancelled = rx.merge(ended, values.pipe(rx.filter(isUrgent)));
    const again = ({ againMs }: Outcome) =>
      againMs === undefined
        ? rx.EMPTY
        : rx.timer(againMs, scheduler).pipe(rx.takeUntil(cancelled), rx.mergeMap(attempt));
    return values.pipe(
      coalesceMap(
        (pending) => pending,
        () => rx.defer(attempt).pipe(rx.expand(again)),
      ),
    );
  });
}
