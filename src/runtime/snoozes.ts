import { createHash } from 'node:crypto';
import * as rx from 'rxjs';
import type { Fact, Snooze } from '../core/ledger/facts.js';
import { Journal } from '../core/ledger/journal.js';
import { isSnoozed } from '../core/ledger/state.js';
import { listingCheck, type Trigger } from '../core/model/request.js';
import type { ObjectOrGroup, ObjectSettings } from '../core/model/settings.js';
import { describeError } from '../core/util/errors.js';
import { ledgerFolder } from '../storage/ledgerFormat.js';
import type { Resources } from './resources.js';

/** Holds a marker for each object that a command has changed. Only its ETag matters: the change is in the ledger. */
const MARKERS = 'snoozes';

const markerName = (object: ObjectOrGroup): string => createHash('sha256').update(ledgerFolder(object)).digest('hex');

/** Makes running processors check the object on their next tick. */
export const wakeProcessors = ({ state }: Resources, object: ObjectOrGroup): Promise<void> =>
  state.put(`${MARKERS}/${markerName(object)}`, Buffer.from(`${object.id}\n`));

/** Records or clears a snooze, and notifies running processors. Returns whether there was anything to record. */
export async function setSnooze(
  resources: Resources,
  object: ObjectOrGroup,
  snooze: Snooze | undefined,
): Promise<boolean> {
  const fact: Fact = snooze ? { type: 'snooze', ...snooze } : { type: 'snooze_cleared' };
  const journal = new Journal(object, resources.ledgerOf(object), 'manual', Date.now);
  await journal.ledger.catchUp();
  const written = await journal.recordIf((state) => (snooze || isSnoozed(state, Date.now()) ? [fact] : undefined));
  // Also when nothing was recorded, so that repeating a command that failed here completes it.
  await wakeProcessors(resources, object);
  return written;
}

/** Asks for a check of each object that `wakeProcessors` was called for, at the cost of one listing a tick. */
export function snoozeChecks(
  { state, logger }: Pick<Resources, 'state' | 'logger'>,
  objects: readonly ObjectSettings[],
  ticks: rx.Observable<unknown>,
): rx.Observable<Trigger> {
  const byMarker = new Map(objects.map((object) => [markerName(object), object]));
  const seen = new Map<string, string>();
  let failing = false;

  async function changed(): Promise<ObjectSettings[]> {
    try {
      const markers = (await state.list(MARKERS)).files.filter(({ name, etag }) => seen.get(name) !== etag);
      for (const { name, etag } of markers) seen.set(name, etag);
      failing = false;
      return markers.flatMap(({ name }) => byMarker.get(name) ?? []);
    } catch (error) {
      if (!failing) logger.warn({}, `Cannot look for snoozes in State: ${describeError(error)}`);
      failing = true;
      return [];
    }
  }

  return ticks.pipe(
    rx.exhaustMap(changed),
    rx.mergeAll(),
    rx.map((object) => listingCheck(object, 'snooze')),
  );
}
