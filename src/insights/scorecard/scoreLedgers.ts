import pLimit from 'p-limit';
import { reachesDeliveriesSince } from '../../core/delivery/history.js';
import type { PersistentLedger } from '../../core/ledger/ledger.js';
import { judgedBy, type ObjectSettings } from '../../core/model/settings.js';
import { DAY_MS } from '../../core/util/time.js';
import { readBack } from '../../storage/pastEntries.js';
import { Scorer, type Period, type Score } from './scorer.js';

const MAX_CONCURRENT_LEDGERS = 8;
/** Enough to learn a monthly rhythm again. */
const LEARNED_FROM_MS = 200 * DAY_MS;

async function scoreLedger(object: ObjectSettings, ledger: PersistentLedger, period: Period): Promise<Score> {
  const { sinceMs, untilMs } = period;
  // A deadline is recorded as met when its delivery arrives, which can be right after the previous deadline.
  const readFromMs =
    object.schedule?.atOrBefore(sinceMs - 1) ?? sinceMs - (judgedBy(object) === 'learned' ? LEARNED_FROM_MS : 0);
  const entries = await readBack(ledger, reachesDeliveriesSince(readFromMs));
  const scorer = new Scorer(object);
  for (const entry of entries) if (entry.atMs <= untilMs) scorer.add(entry);
  return scorer.score(period);
}

/** Reads only the period from each ledger, plus the entries back to the last delivery, or to learn from. */
export const scoreLedgers = (
  objects: readonly ObjectSettings[],
  ledgerOf: (object: ObjectSettings) => PersistentLedger,
  period: Period,
): Promise<Score[]> =>
  pLimit(MAX_CONCURRENT_LEDGERS).map(objects, (object) => scoreLedger(object, ledgerOf(object), period));
