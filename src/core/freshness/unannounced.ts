import type { Fact, Finding } from '../ledger/facts.js';
import type { ObjectState } from '../ledger/state.js';
import type { CheckInput } from '../model/checkInput.js';
import { arrivalMs } from '../model/files.js';
import type { CheckCause } from '../model/request.js';
import type { ObjectSettings } from '../model/settings.js';
import { listSome } from '../util/text.js';
import { MINUTE_MS } from '../util/time.js';

/** A single lost event is not reported. */
const FINDS_TO_REPORT = 2;
const LONGEST_GRACE_MS = 15 * MINUTE_MS;
/** Other listings cover a time in which Landfall was not listening, or could not work. */
const ROUTINE: readonly CheckCause[] = ['reconcile', 'tick'];

/** The time after which a listed delivery's event counts as lost and not as late. */
export function eventsMissingMs(object: ObjectSettings, { unannounced }: ObjectState): number {
  const found = unannounced?.[FINDS_TO_REPORT - 1];
  return (found?.atMs ?? Infinity) + Math.min(object.reconcileMs, LONGEST_GRACE_MS);
}

function missingFinding({ object, state, nowMs }: CheckInput): Finding | undefined {
  if (nowMs < eventsMissingMs(object, state)) return undefined;
  const files = state.unannounced?.map(({ file }) => file) ?? [];
  const names = listSome([...new Set(files.map((file) => file.name))], String);
  const message =
    `Listings keep finding deliveries that no event announced (${names}), so they land late. The supplier is not ` +
    'at fault: check the Event Grid subscription, its filters, and its route to Landfall.';
  return { severity: 'warning', message, files };
}

/**
 * Notes a delivery that came with no event, or that events come again. `knownMs` is the time of the last delivery before
 * this check. The finding is undefined where the check cannot tell.
 */
export function watchEvents(
  input: CheckInput,
  expectsEvents: boolean,
  knownMs = -Infinity,
): { facts: Fact[]; finding?: Finding | null } {
  const { object, state, request } = input;
  if (request.options.isSinglePass) return { facts: [] };
  const hasEvents = request.marks.size > 0 || request.cause === 'window';
  if (hasEvents || !expectsEvents || object.type !== 'azblob') {
    return { facts: state.unannounced ? [{ type: 'announced' }] : [], finding: null };
  }
  const { lastDeliveryMs = -Infinity, unannounced = [] } = state;
  const counts = lastDeliveryMs > knownMs && ROUTINE.includes(request.cause) && unannounced.length < FINDS_TO_REPORT;
  const file = counts ? input.files.find((each) => arrivalMs(each) === lastDeliveryMs) : undefined;
  return { facts: file ? [{ type: 'unannounced', file }] : [], finding: missingFinding(input) };
}
