import {
  decidingRun,
  isRejected,
  isSettledDelivery,
  type Deliveries,
  type DeliveryRun,
  type DeliveryState,
  type KnownDelivery,
} from '../core/delivery/delivery.js';
import { describeHoldCause, releaseCommand } from '../core/delivery/holds.js';
import { describeEvidence } from '../core/policy/reports/describeQuarantine.js';
import { namesWith, type FileVerdict } from '../core/ledger/audits.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { isoTime } from '../core/util/time.js';
import { SKIP_BASES } from './describeAction.js';

export const VERDICTS: Record<FileVerdict['verdict'], string> = {
  quarantined: 'Quarantined',
  failed: 'Could not be loaded',
  approved: 'Approved by a person',
  rejected: 'Rejected by a person, and left out',
  skipped: 'Accepted, with nothing to add to the table',
  repeated: 'Landed before, so not loaded again',
  superseded: 'Superseded by another delivery, and left out',
};

const STATES: Partial<Record<DeliveryState, string>> = {
  landed: 'Its files are in bronze, and no load was asked for.',
  waiting: 'Its load has not run yet, or is behind a delivery that failed or is quarantined.',
  loaded: 'It was loaded.',
};

const describeNote = (note: string | undefined): string[] => (note === undefined ? [] : [`Note: "${note}".`]);

/** The evidence, and what a ruling did. */
export const verdictDetails = ({ evidence, effect, note }: NonNullable<DeliveryRun['verdict']>): string[] => [
  ...evidence.map(describeEvidence),
  ...(effect === undefined ? [] : [`At that time: ${effect}`]),
  ...describeNote(note),
];

export const wasReleased = ({ hold, runs }: KnownDelivery): boolean => hold !== undefined && runs.length > 0;

function holdSentences(object: ObjectSettings, delivery: KnownDelivery): string[] {
  const { hold, state } = delivery;
  if (!hold) return [];
  const why = describeHoldCause(hold);
  if (state === 'held') return [`It is held, because ${why}.`, `To release it: ${releaseCommand(object)}`];
  const end = isSettledDelivery(delivery) ? 'It was released.' : 'It was replaced or removed before it was pulled.';
  return [`It was held, because ${why}.`, end, ...describeNote(hold.note)];
}

/** Why a delivery is in its state, in sentences. */
export function describeDelivery(object: ObjectSettings, log: Deliveries, delivery: KnownDelivery): string {
  const { state, skip, isBackfill, isReplaced } = delivery;
  // An idle pull after an approval has no verdict of its own.
  const deciding = decidingRun(delivery)?.state;
  const verdict = delivery.runs.findLast((run) => run.state === deciding && run.verdict)?.verdict;
  return [
    isBackfill && 'It is a backfill.',
    state === 'skipped' && skip && `It is unchanged (${SKIP_BASES[skip.basis]}).`,
    state === 'skipped' && isRejected(log, delivery) && 'The delivery with that content was rejected.',
    STATES[state],
    isReplaced && state === 'superseded' && 'It is not in the table, because a later delivery has taken its place.',
    ...(verdict ? [`${VERDICTS[verdict.verdict]}.`, ...verdictDetails(verdict)] : []),
    ...holdSentences(object, delivery),
  ]
    .filter(Boolean)
    .join(' ');
}

/** The documented format of `landfall deliveries`. */
export function deliveryJson(object: ObjectSettings, log: Deliveries, delivery: KnownDelivery) {
  const { id, files, runs, state } = delivery;
  const run = decidingRun(delivery)?.id;
  const audit = log.runs.get(run ?? '')?.audit;
  const rejectedFiles = audit && files.length > 1 && state !== 'rejected' ? namesWith(audit, 'rejected') : [];
  return {
    connection: object.connection,
    object: object.name,
    id,
    at: isoTime(delivery.recordedMs),
    arrivedAt: isoTime(delivery.arrivedMs),
    state,
    reason: describeDelivery(object, log, delivery),
    files: files.map(({ name }) => name),
    rows: delivery.rows ?? null,
    fileRows: Object.fromEntries(files.flatMap(({ name, rows }) => (rows === undefined ? [] : [[name, rows]]))),
    replaced: delivery.replaced ?? null,
    checks: delivery.checks ?? null,
    run: run ?? null,
    runs: runs.map((each) => each.id),
    rejectedFiles: rejectedFiles.length > 0 ? rejectedFiles : undefined,
  };
}
