import { asyncScheduler } from 'rxjs';
import { Router } from '../core/events/router.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { FairSemaphore } from '../core/util/semaphore.js';
import type { PipelineDeps } from '../streams/pipelineDeps.js';
import type { Resources } from './resources.js';

const CHECKS_AT_ONCE = 128;
const CHECKS_PER_CONNECTION = 32;

type EventOutcome = 'routed' | 'unrouted' | 'ignored' | 'rejected';

/** The real clock and the real stores, in a process that owns every object. */
export function liveDeps(
  resources: Resources,
  objects: readonly ObjectSettings[],
  countEvent?: (outcome: EventOutcome) => void,
): Omit<PipelineDeps, 'isStopping' | 'portsOf'> {
  const { logger } = resources;
  const router = new Router(objects);
  return {
    router,
    logger,
    now: Date.now,
    schedulerOf: () => asyncScheduler,
    semaphore: new FairSemaphore(CHECKS_AT_ONCE, CHECKS_PER_CONNECTION),
    owns: () => true,
    onUndecoded: ({ outcome, reason }, { origin }) => {
      countEvent?.(outcome);
      if (outcome === 'rejected') logger.warn({ origin }, `An event is skipped: ${reason}.`);
      else logger.debug({ origin }, `An event is skipped: ${reason}.`);
    },
    onRouted: (event, triggers) => {
      countEvent?.(triggers.length > 0 ? 'routed' : 'unrouted');
      if (triggers.length > 0 || !['debug', 'trace'].includes(resources.config.logLevel)) return;
      logger.debug(
        { container: event.container, path: event.path },
        `No object takes an event: ${router.explainMiss(event)}.`,
      );
    },
  };
}
