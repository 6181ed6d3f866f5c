import { from, groupBy, mergeMap, toArray, type Observable, type SchedulerLike } from 'rxjs';
import { listingCheck, type Trigger } from '../core/model/request.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { stableHash } from '../core/util/text.js';
import { ticks } from './ticks.js';

/** Requests each object's periodic listing. Folders are staggered, and the objects of one folder go together. */
export function reconcile(objects: readonly ObjectSettings[], scheduler: SchedulerLike): Observable<Trigger> {
  return from(objects.filter((object) => object.reconcileMs < Infinity)).pipe(
    groupBy(({ reconcileMs, address }) => JSON.stringify([reconcileMs, address.container, address.folder])),
    mergeMap((group) =>
      group.pipe(
        toArray(),
        mergeMap((sharing) => {
          const everyMs = sharing[0]?.reconcileMs ?? 0;
          const checks = () => sharing.map((object) => listingCheck(object, 'reconcile'));
          return ticks(everyMs, scheduler, stableHash(group.key) % everyMs).pipe(mergeMap(checks));
        }),
      ),
    ),
  );
}
