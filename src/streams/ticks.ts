import { defer, map, repeat, timer, type Observable, type SchedulerLike } from 'rxjs';

/** Emits the time at each whole multiple of `stepMs` (plus `offsetMs`) from now on. Missed ticks count as one. */
export function ticks(stepMs: number, scheduler: SchedulerLike, offsetMs = 0): Observable<number> {
  return defer(() => {
    let lastMs = scheduler.now() - 1;
    return defer(() => {
      const nowMs = scheduler.now();
      // A timer may fire a moment early, and the system's clock may be set back.
      const afterMs = lastMs - nowMs > stepMs ? nowMs : Math.max(lastMs, nowMs - 1);
      const dueMs = (Math.floor((afterMs - offsetMs) / stepMs) + 1) * stepMs + offsetMs;
      return timer(dueMs - nowMs, scheduler).pipe(map(() => (lastMs = Math.max(dueMs, scheduler.now()))));
    }).pipe(repeat());
  });
}
