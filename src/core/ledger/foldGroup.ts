import { largest } from '../util/statistics.js';
import { noteEntry } from './entryIndex.js';
import type { GroupReadyFact } from './facts.js';
import type { Folds, ObjectState } from './state.js';

export const unfinishedGroupRuns = ({ group, owed }: ObjectState): GroupReadyFact[] =>
  group.runs.filter((run) => owed.some(({ runId }) => runId === run.runId));

export const GROUP_FOLDS = {
  group_ready(state, fact, atMs) {
    const { group, entries } = state;
    const { runId, deliveries, steps } = fact;
    for (const { appId, recordedMs } of deliveries) group.usedMs.set(appId, recordedMs);
    group.last = { atMs, arrivedMs: largest(deliveries.map(({ arrivedMs }) => arrivedMs)) };
    group.runs = [...unfinishedGroupRuns(state), fact];
    if (steps.length > 0) state.owed.push({ entry: entries, runId, steps });
    noteEntry(state.noticeEntries, entries);
  },

  /** The deliveries of the run and of all later ones are unused again. */
  group_withdrawn(state, { runId }) {
    const { group } = state;
    const withdrawn = group.runs.splice(group.runs.findIndex((run) => run.runId === runId));
    for (const { deliveries } of withdrawn.toReversed())
      for (const { appId, afterMs } of deliveries) group.usedMs.set(appId, afterMs);
    group.last = undefined;
    state.owed = state.owed.filter((pending) => !withdrawn.some((run) => run.runId === pending.runId));
  },
} satisfies Folds;
