import { steadyGapMs } from '../../calendar/learning/learn.js';
import type { Arrival } from '../../delivery/arrivals.js';
import { deliveriesOfRun, settledIn } from '../../delivery/delivery.js';
import { hasVerdict } from '../../ledger/audits.js';
import type { Finding, Verdicts } from '../../ledger/facts.js';
import { awaitsLoad, type ObjectState } from '../../ledger/state.js';
import type { ObjectSettings } from '../../model/settings.js';
import type { OddLoad } from '../../model/valueProfile.js';
import { countBefore } from '../../util/collections.js';
import { shellWord } from '../../util/text.js';
import { describeTime } from '../../util/timeText.js';
import { nextPeriodMs } from '../sets.js';
import { describeOddSize, hasFamiliarSize, type Oddity } from './oddSize.js';
import { normallyChanges } from './repeats.js';

/** Fewer deliveries than these show no usual size or content. */
const MIN_HISTORY = 7;

/** A re-send of this period's delivery is harmless. The same bytes for the next period may be an export that failed. */
function describeRepeat(object: ObjectSettings, state: ObjectState, history: readonly Arrival[]): Oddity | undefined {
  const { recent } = state.arrivals;
  const [before, last] = [recent.at(-2), recent.at(-1)];
  if (!before || !last?.same) return undefined;
  const isStillOpen = state.reports.has('anomaly') && before.same !== undefined;
  if (!isStillOpen) {
    const wasApproved = before.same && history.findLast(({ same, ruling }) => !same || ruling)?.ruling;
    if (wasApproved || !normallyChanges(object, history, last)) return undefined;
    const nextMs = nextPeriodMs(object, state, before.atMs);
    if (last.atMs < (nextMs < Infinity ? nextMs : before.atMs + 0.8 * (steadyGapMs(history) ?? Infinity)))
      return undefined;
  }
  const same = last.same === 'bytes' ? 'the same bytes' : 'exactly the same size';
  return { cause: 'repeated', clause: `has ${same} as an earlier one, and its content normally changes` };
}

function describeOddity(object: ObjectSettings, state: ObjectState, last: Arrival): Oddity | undefined {
  const { recent } = state.arrivals;
  const sinceMs = state.reports.get('anomaly')?.sinceMs;
  const isFamiliar = sinceMs === undefined && hasFamiliarSize(recent);
  if (isFamiliar && !last.same) return undefined;
  // Odd deliveries do not become normal by going on.
  const history = recent.slice(0, Math.max(countBefore(recent, ({ atMs }) => atMs <= (sinceMs ?? Infinity)) - 1, 0));
  if (history.length < MIN_HISTORY) return undefined;
  const oddSize = isFamiliar ? undefined : describeOddSize(object, history, last);
  return oddSize ?? describeRepeat(object, state, history);
}

/** Whether the load has still to check the last run, or has quarantined it. That is then the only report. */
function awaitsVerdict({ table }: ObjectSettings, state: ObjectState): boolean {
  const audit = state.lastRun && state.audits.get(state.lastRun.id);
  if (audit && hasVerdict(audit, 'quarantined')) return true;
  return table !== undefined && awaitsLoad(state, state.lastRun?.id);
}

function oddValuesFinding(
  object: ObjectSettings,
  state: ObjectState,
  { runId, names, message, subject }: OddLoad,
): Finding {
  const all = deliveriesOfRun(state.deliveries, runId);
  const delivery = all.find(({ files }) => files[0]?.name === names[0]) ?? all[0];
  const id = shellWord(object.id);
  const own = all.length > 1 && delivery ? `--delivery ${delivery.id}` : `--run ${runId}`;
  const ways =
    `To see what it has changed, run "landfall diff ${id} --run ${runId}". To undo it, run "landfall reject ${id} ${own}". ` +
    `If it is right, run "landfall approve ${id}".`;
  return {
    severity: 'warning',
    message: `${message} It is loaded. ${ways}`,
    files: [],
    cause: 'values',
    subject,
    delivery: delivery?.id,
    run: runId,
  };
}

/** `isChecked` says that the last run has just passed the checks of its load. `odd` is from the last load. */
export function anomalyVerdict(
  object: ObjectSettings,
  state: ObjectState,
  isChecked = false,
  odd: OddLoad | null | undefined = state.loads.odd,
): Verdicts['anomaly'] {
  if (odd && object.table && object.reportsAnomalies && !object.checks.off.includes('Profile'))
    return oddValuesFinding(object, state, odd);
  const last = state.arrivals.recent.at(-1);
  const oddity = last && !last.ruling && object.reportsAnomalies ? describeOddity(object, state, last) : undefined;
  if (!last || oddity === undefined) return null;
  if (!isChecked && awaitsVerdict(object, state)) return undefined;
  const message =
    `The delivery of ${describeTime(last.atMs, object.timeZone)} ${oddity.clause}. Nothing is held back. ` +
    `A normal delivery ends this report. If this one is right, run: landfall approve ${shellWord(object.id)}`;
  const delivery = settledIn(state.deliveries).findLast(({ arrivedMs }) => arrivedMs === last.atMs);
  return {
    severity: 'warning',
    message,
    files: [],
    cause: oddity.cause,
    delivery: delivery?.id,
    run: delivery?.runs.at(-1)?.id,
  };
}
