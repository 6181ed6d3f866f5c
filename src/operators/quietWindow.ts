import { Observable, type OperatorFunction, type SchedulerLike, type Subscription } from 'rxjs';
import {
  addMark,
  emptyRequest,
  mergeRequests,
  windowClosesMs,
  type CheckRequest,
  type Trigger,
} from '../core/model/request.js';
import type { ObjectSettings } from '../core/model/settings.js';

/**
 * Merges one object's triggers into a request for a check, emitted when the window closes. A request that finds
 * no open window passes at once.
 *
 * On completion and on error an open window is dropped: the listing at the next start finds its files.
 */
export function quietWindow(
  limits: Pick<ObjectSettings, 'quietMs' | 'windowMaxMs'>,
  scheduler: SchedulerLike,
): OperatorFunction<Trigger, CheckRequest> {
  return (triggers) =>
    new Observable((subscriber) => {
      let pending: CheckRequest | undefined;
      let lastChangeMs = -Infinity;
      let timer: Subscription | undefined;

      const emit = (request: CheckRequest) => {
        pending = undefined;
        lastChangeMs = -Infinity;
        subscriber.next(request);
      };

      const remainingMs = ({ openedMs = lastChangeMs }: CheckRequest) =>
        windowClosesMs(limits, openedMs, lastChangeMs) - scheduler.now();

      // One timer that looks again when it fires costs less than a new timer for every event.
      const arm = (request: CheckRequest) => {
        timer = scheduler.schedule(
          () => {
            timer?.unsubscribe();
            timer = undefined;
            if (remainingMs(request) > 0) arm(request);
            else emit(request);
          },
          Math.max(remainingMs(request), 0),
        );
      };

      const extend = (request: CheckRequest, changedMs: number) => {
        request.openedMs ??= changedMs;
        lastChangeMs = Math.max(lastChangeMs, changedMs);
        if (!timer) arm(request);
      };

      const take = (trigger: Trigger) => {
        const request = (pending ??= emptyRequest('window'));
        if (!timer && trigger.kind !== 'note') request.cause = 'request' in trigger ? trigger.request.cause : 'window';
        if ('request' in trigger) mergeRequests(request, trigger.request);
        else if (trigger.mark) addMark(request, trigger.mark);
        else request.listing = true;

        if (trigger.kind === 'event') extend(request, scheduler.now());
        else if (trigger.kind === 'wait') extend(request, trigger.changedMs);
        else if (trigger.kind === 'check' && !timer) emit(request);
      };

      subscriber.add(() => timer?.unsubscribe());
      return triggers.subscribe({
        next: take,
        error: (error: unknown) => subscriber.error(error),
        complete: () => subscriber.complete(),
      });
    });
}
