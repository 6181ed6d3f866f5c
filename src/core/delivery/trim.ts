import { DELIVERIES_COMPARED, type DeliveryLog, type DeliveryRun, type DeliveryState } from './delivery.js';
import { isOpen } from './lifecycle.js';
import { withRejections } from './run.js';

const MOST_OPEN = 1000;
const MOST_REJECTED = 20;

/** How many of the latest deliveries in each state an object's state keeps. */
const KEPT: Record<DeliveryState, number> = {
  held: Infinity,
  waiting: MOST_OPEN,
  quarantined: MOST_OPEN,
  failed: MOST_OPEN,
  loaded: DELIVERIES_COMPARED,
  rejected: MOST_REJECTED,
  landed: 4,
  skipped: 4,
  superseded: 4,
};

/** Trimming at every fact would be most of a replay's work. */
const TRIM_AFTER = 32;

/** Of the runs that ended alike, the last stands for the others. */
const withoutRepeats = (runs: readonly DeliveryRun[]): DeliveryRun[] =>
  runs.filter(
    (run) =>
      isOpen(run) ||
      run === runs.findLast(({ state, verdict }) => state === run.state && verdict?.verdict === run.verdict?.verdict),
  );

/** Bounds the log. The last run keeps all its deliveries, since it is the likeliest to be rejected. */
export function trim(log: DeliveryLog, lastRunId: string | undefined): void {
  if (log.keepsAll || log.untrimmed < TRIM_AFTER) return;
  log.untrimmed = 0;
  const room = { ...KEPT };
  const neededRuns = new Set(
    withRejections(log.runs.values())
      .slice(-MOST_REJECTED)
      .map(({ run }) => run.id),
  );
  for (const delivery of [...log.byId.values()].reverse()) {
    const isOfLastRun = lastRunId !== undefined && delivery.runs.at(-1)?.id === lastRunId;
    if (room[delivery.state]-- <= 0 && !isOfLastRun) log.byId.delete(delivery.id);
    else {
      delivery.runs = withoutRepeats(delivery.runs);
      for (const { id } of delivery.runs) neededRuns.add(id);
    }
  }
  for (const id of log.runs.keys()) if (!neededRuns.has(id)) log.runs.delete(id);
  for (const [name, id] of log.byName) if (!log.byId.has(id)) log.byName.delete(name);
}
