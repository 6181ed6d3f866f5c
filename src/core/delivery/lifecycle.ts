import { endsLoad, type Audit, type FileVerdict } from '../ledger/audits.js';
import { sum } from '../util/statistics.js';
import { decidingRun, type Delivery, type DeliveryRun, type DeliveryState, type KnownDelivery } from './delivery.js';
import type { RunRecord } from './run.js';

// arrived ─┬─ held ──────────── released ─┐
//          ├─ skipped as unchanged        ▼
//          └───────────────────────── landed ─┬─ waiting ─ loaded
//                                             ├─ quarantined or failed ─┬─ approved ─▶ waiting
//                                             │                         ├─ rejected
//                                             └─ superseded ◀───────────┘

/** `isPending` says that it has files which are neither loaded nor left out. */
function stateAfter(verdict: FileVerdict['verdict'] | undefined, isPending: boolean, isQueued: boolean): DeliveryState {
  if (verdict === undefined || verdict === 'approved') return !isPending ? 'loaded' : isQueued ? 'waiting' : 'landed';
  return verdict === 'skipped' || verdict === 'repeated' ? 'superseded' : verdict;
}

/** A set is judged as a whole. A verdict that only leaves some of its files out does not decide on it. */
function verdictOnSet({ verdicts, fileCount }: Audit): FileVerdict | undefined {
  const leftOut = verdicts.filter(endsLoad);
  const isAll = sum(leftOut.map(({ names }) => names.length)) === fileCount;
  const first = (wanted: FileVerdict['verdict']) => verdicts.find(({ verdict }) => verdict === wanted);
  return isAll ? (first('rejected') ?? leftOut[0]) : (first('quarantined') ?? first('failed') ?? first('approved'));
}

/** Says what a run has made of each of its deliveries. */
export function progressIn({ run: { id }, audit, isQueued }: RunRecord): (delivery: Delivery) => DeliveryRun {
  const remaining = new Set(audit.remaining);
  const verdicts = new Map(audit.verdicts.flatMap((each) => each.names.map((name) => [name, each])));
  return ({ files: [{ name } = { name: '' }], fileCount }) => {
    const found = fileCount > 1 ? verdictOnSet(audit) : verdicts.get(name);
    const state = stateAfter(found?.verdict, fileCount > 1 ? remaining.size > 0 : remaining.has(name), isQueued);
    if (!found) return { id, state };
    const { verdict, evidence, note, effect } = found;
    return { id, state, verdict: { verdict, evidence, note, effect } };
  };
}

/** Of a delivery that is not held. */
export function stateOf(delivery: Delivery): DeliveryState {
  const state = decidingRun(delivery)?.state ?? (delivery.skip ? 'skipped' : 'superseded');
  return state === 'loaded' && delivery.isReplaced ? 'superseded' : state;
}

/** Whether something is still to happen to it. */
export const isOpen = ({ state }: { state: DeliveryState }): boolean =>
  state === 'held' || state === 'waiting' || state === 'quarantined' || state === 'failed';

/** Whether it has failed a check or its load, and nobody has decided on it. */
export const hasFailed = ({ state, hadFailed }: KnownDelivery): boolean =>
  state === 'quarantined' || state === 'failed' || (hadFailed === true && state === 'superseded');
