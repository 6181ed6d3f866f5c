import { decidingRun, type KnownDelivery } from '../core/delivery/delivery.js';
import { describeHoldCause, holdIn, releaseCommand } from '../core/delivery/holds.js';
import type { RunRecord } from '../core/delivery/run.js';
import { describeEvidence } from '../core/policy/reports/describeQuarantine.js';
import type { Audit } from '../core/ledger/audits.js';
import type { Operation, ReportKind } from '../core/ledger/facts.js';
import { isOpenOrMuted, isSnoozed, type ObjectState } from '../core/ledger/state.js';
import { describeSource, isGroup, type ObjectOrGroup, type ObjectSettings } from '../core/model/settings.js';
import { TASK_FAILURES } from '../core/model/tasks.js';
import { auditsWith } from '../core/policy/quarantine.js';
import { awaiting, reversible, type RulingRequest } from '../core/policy/rulings.js';
import { handsOff } from '../core/policy/tasks.js';
import { listSome, shellWord, stableHash } from '../core/util/text.js';
import { describeTime } from '../core/util/timeText.js';
import { decisionEffects } from './rulingEffects.js';

/** Something that an operator can do now. */
export interface Offer {
  operation: Operation;
  label: string;
  /** The files that it is about, if a page can offer it more than once. */
  about?: string;
  /** What it will do, in sentences. */
  effects: string[];
  /** The command that does the same. */
  command: string;
  /** Changes with whatever `effects` describe, so that a form from an outdated page is refused. */
  basis: string;
  /** What tells it from the object's other offers of the same operation, as the query of its address. */
  target?: { run: string } | { delivery: string };
  /** Set for an approval or a rejection. `entry` committed its run. */
  ruling?: RulingRequest & { entry?: number };
}

export interface OperationRequest {
  /** The form's. */
  id: string;
  offer: Pick<Offer, 'operation' | 'ruling'>;
  /** Set for a snooze. */
  untilMs?: number;
  note?: string;
}

const FAILURES: readonly ReportKind[] = ['source_unreachable', 'pull_failed', ...TASK_FAILURES];

const VERBS = [
  ['approve', 'approved', 'Approve'],
  ['reject', 'rejected', 'Reject'],
] as const;

/**
 * The rulings on a run, or on one delivery of it. The effects of one that reverses an earlier decision depend on the whole
 * history, so its form adds them.
 */
function rulingOffers(
  object: ObjectSettings,
  audit: Audit,
  own?: { record: RunRecord; delivery: KnownDelivery },
): Offer[] {
  const { runId, entry, revision } = audit;
  const names =
    own && own.delivery.fileCount < audit.fileCount ? own.delivery.files.map(({ name }) => name) : undefined;
  const isWaiting = awaiting(audit, { ruling: 'rejected', names }).length > 0;
  return VERBS.flatMap(([operation, ruling, label]) => {
    const request = { ruling, runIds: [runId], names, isWaiting, entry };
    const verdicts = isWaiting || !own ? awaiting(audit, request) : reversible(own.record, request);
    if (verdicts.length === 0) return [];
    const files = verdicts.flatMap((each) => each.names);
    const about = `${listSome(files, String)} of the run ${runId}`;
    const evidence = verdicts.flatMap((each) => each.evidence.map(describeEvidence)).slice(0, 5);
    const effects = [
      `This ${operation}s ${about}.`,
      ...(isWaiting ? [...evidence, ...decisionEffects(object, ruling)] : []),
    ];
    if (ruling === 'rejected')
      effects.push('Its files stay in bronze, and its manifest says that it is rejected. You can approve it later.');
    const command = `landfall ${operation} ${shellWord(object.id)} ${own && names ? `--delivery ${own.delivery.id}` : `--run ${runId}`}`;
    const target = own ? { delivery: own.delivery.id } : { run: runId };
    return { operation, label, about, effects, command, basis: `${runId} ${revision}`, target, ruling: request };
  });
}

/** What an operator can do with one delivery. */
export function deliveryOffers(object: ObjectSettings, history: ObjectState, delivery: KnownDelivery): Offer[] {
  if (!object.active) return [];
  if (delivery.state === 'held') return releaseOffer(object, history);
  const record = history.deliveries.runs.get(decidingRun(delivery)?.id ?? '');
  return record ? rulingOffers(object, record.audit, { record, delivery }) : [];
}

function anomalyOffer(object: ObjectSettings, state: ObjectState): Offer[] {
  const last = state.arrivals.recent.at(-1);
  if (!isOpenOrMuted(state, 'anomaly') || !last || auditsWith(state.audits, 'quarantined').length > 0) return [];
  const about = `the delivery of ${describeTime(last.atMs, object.timeZone)}`;
  const effects = [
    `This says that ${about} is normal, which ends the anomaly report.`,
    'No data changes, since nothing was held back.',
  ];
  const command = `landfall approve ${shellWord(object.id)}`;
  const ruling = { ruling: 'approved', runIds: [], report: 'anomaly' } as const;
  return [{ operation: 'approve', label: 'Approve', about, effects, command, basis: String(last.atMs), ruling }];
}

function tableChangeOffer(object: ObjectSettings, state: ObjectState): Offer[] {
  if (!isOpenOrMuted(state, 'table_changed')) return [];
  const about = `the change to the table ${object.table?.name ?? ''}`;
  const effects = [`This says that ${about} is as it should be, which ends the report.`, 'No data changes.'];
  const command = `landfall approve ${shellWord(object.id)}`;
  const ruling = { ruling: 'approved', runIds: [], report: 'table_changed' } as const;
  const basis = JSON.stringify(state.loads.checked);
  return [{ operation: 'approve', label: 'Approve', about, effects, command, basis, ruling }];
}

function releaseOffer(object: ObjectSettings, state: ObjectState): Offer[] {
  const hold = holdIn(state);
  if (!hold) return [];
  const files = listSome(hold.files, ({ name }) => name);
  const effects = [
    `This releases the hold and pulls ${files}, although ${describeHoldCause(hold)}.`,
    'It takes the files as they are in the source at that moment.',
    ...(object.table ? [`They are then checked, and loaded into the table ${object.table.name} if they pass.`] : []),
    ...(handsOff(object) ? ['They are handed off to the post steps.'] : []),
  ];
  const about = `Release the hold on ${files}`;
  const basis = String(stableHash(hold.files.map(({ name, etag }) => `${name}/${etag}`).join()));
  return [{ operation: 'release', label: 'Approve', about, effects, command: releaseCommand(object), basis }];
}

function retryOffer(object: ObjectOrGroup, state: ObjectState): Offer[] {
  const failures = FAILURES.filter((kind) => isOpenOrMuted(state, kind));
  if (failures.length === 0) return [];
  const [target = object] = isGroup(object) ? object.members : [];
  const command = `landfall ${failures.every((kind) => kind === 'load_failed') ? 'load' : 'pull'} ${shellWord(target.id)}`;
  const effects = [
    `This tries the work behind ${failures.join(' and ')} again now, with the running configuration.`,
    'What has succeeded already is not repeated. A step that is running is not started a second time.',
  ];
  return [{ operation: 'retry', label: 'Retry', effects, command, basis: '' }];
}

function checkOffer(object: ObjectSettings): Offer[] {
  const effects = [
    object.script
      ? 'This runs the script if it is due.'
      : `This lists ${describeSource(object)} now, and pulls what is new and complete.`,
    'It brings the reports up to date. It releases no hold, and pulls nothing a second time.',
  ];
  return [
    { operation: 'check', label: 'Check now', effects, command: `landfall pull ${shellWord(object.id)}`, basis: '' },
  ];
}

function snoozeOffers({ id }: ObjectOrGroup, state: ObjectState, nowMs: number): Offer[] {
  const command = `landfall snooze ${shellWord(id)}`;
  const snooze: Offer = {
    operation: 'snooze',
    label: 'Snooze',
    effects: [
      `This sends no new report of ${id} to any sink until the time below. The page still shows them, muted.`,
      'Pulls and loads go on. When the snooze ends, each problem that remains is reported.',
    ],
    command: `${command} --until 4h`,
    basis: '',
  };
  if (!isSnoozed(state, nowMs)) return [snooze];
  const effects = ['This ends the snooze now. Each problem that remains is then reported to the sinks.'];
  return [
    snooze,
    {
      operation: 'unsnooze',
      label: 'End the snooze',
      effects,
      command: `${command} --clear`,
      basis: String(state.snooze?.untilMs),
    },
  ];
}

/** What an operator can do with an object or a group now, the most pressing first. */
export function offersFor(object: ObjectOrGroup, state: ObjectState, nowMs: number): Offer[] {
  if (!object.active) return [];
  const retry = retryOffer(object, state);
  const snoozes = snoozeOffers(object, state, nowMs);
  if (isGroup(object)) return [...retry, ...snoozes];
  const rulings = [...state.audits.values()].flatMap((audit) => rulingOffers(object, audit));
  return [
    ...releaseOffer(object, state),
    ...retry,
    ...rulings,
    ...anomalyOffer(object, state),
    ...tableChangeOffer(object, state),
    ...checkOffer(object),
    ...snoozes,
  ];
}
