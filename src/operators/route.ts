import type { OperatorFunction } from 'rxjs';
import type { BlobEvent } from '../core/events/events.js';
import type { Router } from '../core/events/router.js';
import type { Trigger } from '../core/model/request.js';
import { flatten } from './flatten.js';

/** Emits one trigger for every object that an event concerns. Completion and errors pass through. */
export function route(
  router: Pick<Router, 'route'>,
  onRouted: (event: BlobEvent, triggers: readonly Trigger[]) => void,
): OperatorFunction<BlobEvent, Trigger> {
  return flatten((event) => {
    const triggers = router.route(event);
    onRouted(event, triggers);
    return triggers;
  });
}
