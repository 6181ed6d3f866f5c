import type { Entry, Fact, Run } from '../ledger/facts.js';
import { applyEntry } from '../ledger/fold.js';
import { emptyState, type MutableState, type ObjectState } from '../ledger/state.js';
import { arrivalMs, lastArrivalMs, type FileVersion } from '../model/files.js';
import { smallest } from '../util/statistics.js';
import { DAY_MS, SKEW_MS } from '../util/time.js';
import { inOrder, type RunRecord } from './run.js';

/** The state before the entry `first`, for folding entries from there on. It keeps every delivery and run. */
export function emptyHistory(first = 1): MutableState {
  const state = emptyState();
  state.entries = first - 1;
  state.deliveries.keepsAll = true;
  return state;
}

/** Folds consecutive entries, of which the last has the number `last`. */
export function historyOf(entries: readonly Entry[], last: number): ObjectState {
  const state = emptyHistory(last - entries.length + 1);
  for (const entry of entries) applyEntry(state, entry);
  return state;
}

/** The runs that a history has from their commit on, in the order of delivery. */
export const runsIn = ({ deliveries }: ObjectState): RunRecord[] =>
  inOrder(deliveries.runs.values()).filter(({ run }) => run.files.length > 0);

function sightedIn(fact: Fact): (Pick<Run, 'mode'> & { files: readonly FileVersion[] }) | undefined {
  return fact.type === 'commit' ? fact.run : fact.type === 'skip' || fact.type === 'hold' ? fact : undefined;
}

/**
 * For reading a ledger backwards. It says when enough has been read for a history to know the deliveries from `sinceMs`
 * on as the whole ledger does. That is at a pull or skip from before they arrived, since no earlier entry can have them.
 */
export function reachesDeliveriesSince(sinceMs: number): (entry: Entry) => boolean {
  let neededMs = sinceMs;
  return ({ facts, atMs }) => {
    for (const { files, mode } of atMs >= sinceMs ? facts.flatMap((fact) => sightedIn(fact) ?? []) : []) {
      // A set can have a part that is never sent again.
      const earliestMs = mode === 'snapshot' ? lastArrivalMs(files) - DAY_MS : -Infinity;
      neededMs = Math.min(neededMs, Math.max(smallest(files.map(arrivalMs)), earliestMs) - SKEW_MS);
    }
    return atMs < neededMs && facts.some(({ type }) => type === 'commit' || type === 'skip');
  };
}

export const hasCommit = ({ facts }: Entry): boolean => facts.some(({ type }) => type === 'commit');
