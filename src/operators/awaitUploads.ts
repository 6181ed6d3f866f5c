import type { CheckInput } from '../core/model/checkInput.js';
import { checkInputOf, recentChangeMs } from '../core/policy/waiting.js';
import type { Filtered } from './filterFiles.js';
import type { Inspected } from './inspect.js';
import type { Ordered } from './orderFiles.js';
import { end, next, stage, type Next } from './stage.js';

type OrderedCheck = Ordered<Filtered<Inspected>>;

export type Ready = Next<Inspected, 'ready', { input: CheckInput }>;

/** Finds the uploads that are in flight, and defers the check if a file changed within the quiet period. */
export const awaitUploads = stage<OrderedCheck, Ready>((check) => {
  const { object, context, request, journal } = check;
  const { listed } = check.inspection;
  const input = checkInputOf({ object, state: journal.state, request, nowMs: context.deps.now(), listed }, check);
  const changedMs = recentChangeMs(input);
  return changedMs === undefined ? next(check, 'ready', { input }) : end(check, { ending: 'deferred', changedMs });
});
