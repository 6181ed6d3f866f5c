import { largest } from '../util/statistics.js';
import { noteEntry } from './entryIndex.js';
import type { GroupReadyFact } from './facts.js';
import type { MutableState, ObjectState } from './state.js';

export const unfinishedGroupRuns = ({ group, owed }: ObjectState): GroupReadyFact[] =>
  group.runs.filter((run) => owed.some(({ runId }) => runId === run.runId));

export function noteGroupReady(state: MutableState, fact: GroupReadyFact, atMs: number): void {
  const { group, entries } = state;
  const { runId, deliveries, steps } = fact;
  for (const { appId, recordedMs } of deliveries) group.usedMs.set(appId, recordedMs);
  group.last = { atMs, arrivedMs: largest(deliveries.map(({ arrivedMs }) => arrivedMs)) };
  group.runs = [...unfinishedGroupRuns(state), fact];
  if (steps.length > 0) state.owed.push({ entry: entries, runId, steps });
  noteEntry(state.trail.report, entries);
}

/** The deliveries of the run and of all later ones are unused again. */
export function noteGroupWithdrawn(state: MutableState, runId: string): void {
  const { group } = state;
  const withdrawn = group.runs.splice(group.runs.findIndex((run) => run.runId === runId));
  for (const { deliveries } of withdrawn.toReversed())
    for (const { appId, afterMs } of deliveries) group.usedMs.set(appId, afterMs);
  group.last = undefined;
  state.owed = state.owed.filter((pending) => !withdrawn.some((run) => run.runId === pending.runId));
}
