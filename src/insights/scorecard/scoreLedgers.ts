import pLimit from 'p-limit';
import type { KeptLedger } from '../../core/ledger/ledger.js';
import type { ObjectSettings } from '../../core/model/settings.js';
import { readBack } from '../../storage/pastEntries.js';
import { hasDelivery } from './deliveries.js';
import { Scorer, type Score, type Stretch } from './scorer.js';

const LEDGERS_AT_ONCE = 8;

async function scoreLedger(object: ObjectSettings, ledger: KeptLedger, stretch: Stretch): Promise<Score> {
  const { sinceMs, untilMs } = stretch;
  // A deadline is recorded as met when its delivery comes, which can be right after the deadline before.
  const reachMs = object.schedule?.atOrBefore(sinceMs - 1) ?? sinceMs;
  const entries = await readBack(ledger, (entry) => entry.atMs < reachMs && hasDelivery(entry));
  const scorer = new Scorer(object);
  for (const entry of entries) if (entry.atMs <= untilMs) scorer.note(entry);
  return scorer.score(stretch);
}

/** Reads of each ledger only the stretch, and what leads back from there to a delivery. */
export const scoreLedgers = (
  objects: readonly ObjectSettings[],
  ledgerOf: (object: ObjectSettings) => KeptLedger,
  stretch: Stretch,
): Promise<Score[]> => pLimit(LEDGERS_AT_ONCE).map(objects, (object) => scoreLedger(object, ledgerOf(object), stretch));
