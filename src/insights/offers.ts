import { describeEvidence } from '../core/freshness/describeQuarantine.js';
import { describeHoldCause, holdIn } from '../core/freshness/held.js';
import { isUndecided, leftOutOf, namesWith, type Audit } from '../core/ledger/audits.js';
import type { Operation, ReportKind } from '../core/ledger/facts.js';
import type { RunRecord } from '../core/ledger/runHistory.js';
import { isOpenOrMuted, isSnoozed, type ObjectState } from '../core/ledger/state.js';
import type { ManualOptions } from '../core/model/request.js';
import { describeSource, isGroup, type ObjectSettings } from '../core/model/settings.js';
import type { TableMode } from '../core/model/tableSettings.js';
import { TASK_FAILURES } from '../core/model/tasks.js';
import { releaseCommand } from '../core/policy/holds.js';
import { auditsWith, awaitsRuling, waitsBehindQuarantine, writeModeOf } from '../core/policy/quarantine.js';
import { handsOff } from '../core/policy/tasks.js';
import { listSome, shellWord, stableHash } from '../core/util/text.js';
import { describeTime } from '../core/util/timeText.js';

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
  /** Set for a ruling on a run: the entry that committed it, its id, and whether it is waiting for a decision. */
  entry?: number;
  runId?: string;
  isWaiting?: boolean;
  manual?: ManualOptions;
}

export interface OperationRequest {
  /** The form's. */
  id: string;
  offer: Offer;
  /** Set for a snooze. */
  untilMs?: number;
  note?: string;
}

export const OPERATION_NAMES: Record<Operation, string> = {
  snooze: 'snooze',
  unsnooze: 'end the snooze',
  release: 'release the hold',
  approve: 'approve',
  reject: 'reject',
  retry: 'retry',
  check: 'check now',
};

const FAILURES: readonly ReportKind[] = ['source_unreachable', 'pull_failed', ...TASK_FAILURES];

const sentences = (...all: (string | false | undefined)[]): string[] => all.filter((each) => typeof each === 'string');

const LOADS: Record<TableMode, string> = {
  snapshot: 'Its rows then replace those of its snapshot in the table',
  overwrite: 'Its rows then replace all rows of the table',
  append: 'Its rows are then added to the table',
  merge: 'Its rows are then merged into the table',
};

function approval(object: ObjectSettings, isWaiting: boolean): string[] {
  const { table } = object;
  const loads = LOADS[writeModeOf(object)];
  return sentences(
    table &&
      (isWaiting
        ? `${loads} ${table.name}, unless a later delivery has taken its place.`
        : `The table ${table.name} is then rebuilt with it, as one commit.`),
    handsOff(object) && 'It is handed off to the post steps, if it has not been before.',
    isWaiting && waitsBehindQuarantine(object) && 'The deliveries that wait behind it go on.',
  );
}

function rejection(object: ObjectSettings, isWaiting: boolean): string[] {
  const { table } = object;
  return sentences(
    table &&
      (isWaiting
        ? `The table ${table.name} stays as it is.`
        : `The table ${table.name} is then rebuilt without it, as one commit.`),
    isWaiting && writeModeOf(object) !== 'overwrite' && 'The deliveries that wait behind it go on.',
    !isWaiting && handsOff(object) && 'What the post steps have done with it is not undone.',
    'Its files stay in bronze, and its manifest says that it is rejected. You can approve it later.',
  );
}

/** The rulings on one run. `names` are all its files, and are needed only for a run that is not waiting. */
function rulingOffers(object: ObjectSettings, audit: Audit, names: readonly string[] = []): Offer[] {
  const { runId, entry, revision, verdicts } = audit;
  const isWaiting = verdicts.some(isUndecided);
  const leftOut = new Set(leftOutOf(audit));
  const others = { approved: namesWith(audit, 'rejected'), rejected: names.filter((name) => !leftOut.has(name)) };
  return (['approve', 'reject'] as const).flatMap((operation) => {
    const ruling = operation === 'approve' ? 'approved' : 'rejected';
    const open = verdicts.filter((each) => awaitsRuling(each, ruling));
    const files = isWaiting ? open.flatMap((each) => each.names) : others[ruling];
    if (files.length === 0) return [];
    const about = listSome(files, String);
    const evidence = open.flatMap((each) => each.evidence.map(describeEvidence)).slice(0, 5);
    const effects = [
      `This ${operation}s ${about} of the run ${runId}.`,
      ...evidence,
      ...(operation === 'approve' ? approval : rejection)(object, isWaiting),
    ];
    const label = operation === 'approve' ? 'Approve' : 'Reject';
    const command = `landfall ${operation} ${shellWord(object.id)} --run ${runId}`;
    return { operation, label, about, effects, command, basis: `${runId} ${revision}`, entry, runId, isWaiting };
  });
}

export const rulingOffersFor = (object: ObjectSettings, { audit, run }: RunRecord): Offer[] =>
  rulingOffers(
    object,
    audit,
    run.files.map(({ name }) => name),
  );

function anomalyOffer(object: ObjectSettings, state: ObjectState, isOpen: boolean): Offer[] {
  const last = state.deliveries.recent.at(-1);
  if (!isOpen || !last || auditsWith(state.audits, 'quarantined').length > 0) return [];
  const about = `the delivery of ${describeTime(last.atMs, object.timeZone)}`;
  const effects = [
    `This says that ${about} is normal, which ends the anomaly report.`,
    'No data changes, since nothing was held back.',
  ];
  return [
    {
      operation: 'approve',
      label: 'Approve',
      about,
      effects,
      command: `landfall approve ${shellWord(object.id)}`,
      basis: String(last.atMs),
      isWaiting: true,
    },
  ];
}

function releaseOffer(object: ObjectSettings, state: ObjectState): Offer[] {
  const hold = holdIn(state);
  if (!hold) return [];
  const { reason, files } = hold;
  const about = listSome(files, ({ name }) => name);
  const effects = sentences(
    `This pulls ${about}, although ${describeHoldCause(hold)}.`,
    'It takes the files as they are in the source at that moment.',
    object.table && `They are then checked, and loaded into the table ${object.table.name} if they pass.`,
    handsOff(object) && 'They are handed off to the post steps.',
  );
  const basis = String(stableHash(files.map(({ name, etag }) => `${name}/${etag}`).join()));
  const manual = reason === 'stale' ? { skipStaleCheck: true } : { force: true };
  return [
    {
      operation: 'release',
      label: 'Release the hold',
      about,
      effects,
      command: releaseCommand(object, reason),
      basis,
      manual,
    },
  ];
}

function retryOffer(object: ObjectSettings, failures: readonly ReportKind[]): Offer[] {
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
  if (isGroup(object)) return [];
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

function snoozeOffers({ id }: ObjectSettings, state: ObjectState, nowMs: number): Offer[] {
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
export function offersFor(object: ObjectSettings, state: ObjectState, nowMs: number): Offer[] {
  if (!object.active) return [];
  const isOpen = (kind: ReportKind) => isOpenOrMuted(state, kind);
  const undecided = [...state.audits.values()].filter(({ verdicts }) => verdicts.some(isUndecided));
  return [
    ...releaseOffer(object, state),
    ...retryOffer(object, FAILURES.filter(isOpen)),
    ...undecided.flatMap((audit) => rulingOffers(object, audit)),
    ...anomalyOffer(object, state, isOpen('anomaly')),
    ...checkOffer(object),
    ...snoozeOffers(object, state, nowMs),
  ];
}
