import type { CheckInput } from '../core/model/checkInput.js';
import { checkInputOf, recentChangeMs } from '../core/policy/waiting.js';
import type { Filtered } from './filterFiles.js';
import type { Inspected } from './inspect.js';
import type { Ordered } from './orderFiles.js';
import { end, next, stage, type Next } from './stage.js';

type OrderedCheck = Ordered<Filtered<Inspected>>;

export type Ready = Next<Inspected, 'ready', { input: CheckInput }>;

/**
 * Finds when each file arrived and which uploads are in flight, and defers the check if a file changed within the quiet
 * period, or has yet to be seen to stay as it is.
 */
export const awaitUploads = stage<OrderedCheck, Ready>((check) => {
  const { object, context, request, journal } = check;
  const { listed, readStartedMs } = check.inspection;
  const look = { object, state: journal.state, request, nowMs: context.deps.now(), listed, readStartedMs };
  const input = checkInputOf(look, context.sightings.timed(check, look));
  const changedMs = context.growth.changedMs(input) ?? recentChangeMs(input);
  return changedMs === undefined ? next(check, 'ready', { input }) : end(check, { ending: 'deferred', changedMs });
});
