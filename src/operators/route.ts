import * as rx from 'rxjs';
import type { BlobEvent } from '../core/events/events.js';
import type { Router } from '../core/events/router.js';
import type { Trigger } from '../core/model/request.js';

/** Emits one trigger for every object that an event concerns. Completion and errors pass through. */
export function route(
  router: Pick<Router, 'route'>,
  onRouted: (event: BlobEvent, triggers: readonly Trigger[]) => void,
): rx.OperatorFunction<BlobEvent, Trigger> {
  return rx.mergeMap((event) => {
    const triggers = router.route(event);
    onRouted(event, triggers);
    return triggers;
  });
}
