import type { Observation } from '../core/events/observations.js';
import { folderOf } from '../core/util/paths.js';
import { SECOND_MS } from '../core/util/time.js';
import type { LogRecord, Records } from './records.js';

/** How many records an observation can move back: enough for those that arrive during one window and its copy. */
const LOOK_AHEAD = 20_000;
/** A log with no observation in this many records was not written by Landfall. */
const FIRST_LOOK_AHEAD = 2_000;

const opensWindow = (
  record: LogRecord | undefined,
  { cause, container, folder, askedMs }: Observation,
): record is LogRecord =>
  cause === 'window' &&
  record !== undefined &&
  'event' in record &&
  askedMs - record.atMs < SECOND_MS &&
  record.event.container === container &&
  folderOf(record.event.path) === folder;

function insert(pending: LogRecord[], observed: Observation): void {
  let index = pending.length;
  while ((pending[index - 1]?.atMs ?? -Infinity) > observed.askedMs) index--;
  // A window opens just after its event is recorded, and with no quiet period it closes at that same instant.
  const before = pending[index - 1];
  pending.splice(index, 0, { atMs: opensWindow(before, observed) ? before.atMs : observed.askedMs, observed });
}

/**
 * An observation is logged when its check ends, but a replay needs it when the check is requested. This moves it back.
 */
export async function* reorderObservations(
  records: Records,
  firstLookAhead = FIRST_LOOK_AHEAD,
): AsyncIterable<readonly LogRecord[]> {
  const pending: LogRecord[] = [];
  let lookAhead = firstLookAhead;
  let seen = 0;
  for await (const batch of records) {
    for (const record of batch) {
      if ('event' in record) pending.push(record);
      else {
        lookAhead = LOOK_AHEAD;
        insert(pending, record.observed);
      }
    }
    seen += batch.length;
    if (lookAhead === firstLookAhead && seen > firstLookAhead) lookAhead = 0;
    if (pending.length > 2 * lookAhead) yield pending.splice(0, pending.length - lookAhead);
  }
  yield pending;
}
