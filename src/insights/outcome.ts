import { describeHoldCause, holdIn, releaseCommand } from '../core/delivery/holds.js';
import { describeQuarantine } from '../core/policy/reports/describeQuarantine.js';
import { describeStale, judgedFiles, staleFiles } from '../core/freshness/expectation/ageLimit.js';
import type { Ruling } from '../core/ledger/audits.js';
import type { ObjectState } from '../core/ledger/state.js';
import { reportOf, type Action, type Report } from '../core/model/actions.js';
import type { CheckInput } from '../core/model/checkInput.js';
import type { Decision } from '../core/model/decision.js';
import type { CheckResult } from '../core/model/result.js';
import { describeSource, judgedBy, whyOff, type ObjectOrGroup, type ObjectSettings } from '../core/model/settings.js';
import type { TaskOutcome } from '../core/model/tasks.js';
import { correctionDueMs, describeIncomplete } from '../core/policy/decideSnapshot.js';
import { auditsWith } from '../core/policy/quarantine.js';
import { DECLINED, isDeclined } from '../core/policy/tasks.js';
import { count, listSome } from '../core/util/text.js';
import { MINUTE_MS, roundUp } from '../core/util/time.js';
import { describeTime } from '../core/util/timeText.js';
import { describeAction, describeFiles, describeLoad, PULL_REASONS, SKIP_BASES } from './describeAction.js';
import type { GroupStatus } from './status/groupStatus.js';

/** What one pass did for one object, and why. */
export interface Outcome {
  object: ObjectOrGroup;
  status:
    | 'pulled'
    | 'ran'
    | 'ready'
    | 'loaded'
    | 'skipped'
    | 'held'
    | 'quarantined'
    | Ruling
    | 'failed'
    | 'waiting'
    | 'no_files'
    | 'nothing_new'
    | 'off';
  why: string;
  /** False where the pass must exit with 1. */
  ok: boolean;
  actions: Action[];
  /** The reports that were open before the pass, and still are. */
  open?: Report[];
}

type Part = Pick<Outcome, 'status' | 'why'>;

const addSentence = (text: string, next: string): string => (text ? `${text.replace(/\.$/, '')}. ${next}` : next);

function doneParts(actions: readonly Action[]): Part[] {
  const pulls = actions.filter((action) => action.type === 'pull');
  const skip = actions.find((action) => action.type === 'skip');
  const parts: Part[] = [];
  if (pulls[0]) {
    const files = describeFiles(pulls.flatMap((pull) => pull.files));
    const rows = pulls[0].rowCount === undefined ? '' : `, ${count(pulls[0].rowCount, 'row')}`;
    parts.push({ status: 'pulled', why: `${files}${rows} (${PULL_REASONS[pulls[0].reason]})` });
  }
  if (skip)
    parts.push({ status: 'skipped', why: `${count(skip.files.length, 'file')} unchanged (${SKIP_BASES[skip.basis]})` });
  return parts;
}

function heldPart({ object, state }: CheckInput): Part[] {
  const hold = holdIn(state);
  return hold ? [{ status: 'held', why: `${describeHoldCause(hold)}; to release it: ${releaseCommand(object)}` }] : [];
}

function idlePart(input: CheckInput, { situation }: Decision): Part {
  const { object, files } = input;
  if (object.script) return { status: 'ran', why: `${object.script.name} left no file` };
  if (object.archive && files.length === 0)
    return { status: 'nothing_new', why: 'no file has come since the last was archived' };
  if (situation === 'no_files') {
    return { status: 'no_files', why: `nothing in ${describeSource(object)} matches ${object.filter.source}` };
  }
  if (situation === 'in_flight')
    return { status: 'waiting', why: `an upload has not finished: ${listSome([...input.waiting.keys()], String)}` };
  if (situation === 'offline') return { status: 'waiting', why: 'the set cannot be read yet' };
  if (files.length === 0 && object.takesLatest && input.present.length > 0)
    return { status: 'nothing_new', why: 'no file is later in SourceOrder than the last delivery' };
  if (situation === 'incomplete' && correctionDueMs(input) < Infinity) {
    const time = describeTime(roundUp(correctionDueMs(input), MINUTE_MS), object.timeZone);
    return { status: 'waiting', why: `a part was corrected; its set is pulled from ${time}, unless more parts come` };
  }
  if (situation === 'incomplete')
    return { status: 'waiting', why: `the set is incomplete: ${describeIncomplete(input)}` };
  return { status: 'nothing_new', why: `${count(files.length, 'file')}, already pulled or skipped` };
}

export function switchedOff(object: ObjectSettings): Outcome {
  return { object, status: 'off', why: whyOff(object), ok: true, actions: [] };
}

export function outcomeOf(result: CheckResult, actions: Action[], dryRun = false): Outcome {
  const { object, request, ended, decided } = result;
  const backfill = request.options.backfill;
  const forDate = backfill === undefined ? '' : `for ${backfill}: `;
  if (object.script && dryRun) return { object, status: 'ran', why: forDate + object.script.name, ok: true, actions };
  const parts = [...(decided ? heldPart(decided.input) : []), ...doneParts(actions)];
  const main: Part =
    ended.ending === 'done' && decided
      ? (parts.shift() ?? idlePart(decided.input, decided.decision))
      : { status: 'failed', why: 'message' in ended ? ended.message : 'interrupted' };

  const input = decided?.input;
  const { releasesHolds, measuresAgeNow } = request.options;
  const isAged = (measuresAgeNow === true || judgedBy(object) === 'age') && !releasesHolds && backfill === undefined;
  const stale = input && isAged ? staleFiles(object, judgedFiles(input), input.nowMs) : [];
  const why = [main.why, ...parts.map((part) => `${part.status} ${part.why}`)];
  for (const kind of ['out_of_order', 'archive_tier'] as const) {
    const report = input?.state.reports.get(kind);
    if (report) why.push(report.message);
  }
  if (stale.length > 0) why.push(`stale: ${describeStale(object, stale)}`);
  const ok =
    main.status !== 'failed' && main.status !== 'held' && (stale.length === 0 || object.onViolation !== 'stop');
  const sentences = why.length > 1 ? why.map((part) => part.replace(/\.$/, '')) : why;
  return { object, status: main.status, why: forDate + sentences.join('. '), ok, actions };
}

export function groupOutcome({ object, note = '' }: GroupStatus, actions: Action[]): Outcome {
  const ready = actions.find((action) => action.type === 'group_ready');
  const why = ready ? describeAction(ready).detail : note.replace(/\.$/, '');
  return { object, status: ready ? 'ready' : 'waiting', why, ok: true, actions };
}

/** A task that a pass could not finish. */
export interface UnfinishedTask {
  failed: boolean;
  why: string;
}

/** Undefined if the task is done, or has another attempt to come. */
export function unfinishedTask({ task, progress, error, isOutage, againMs }: TaskOutcome): UnfinishedTask | undefined {
  if (againMs !== undefined) return undefined;
  if (error !== undefined) return { failed: true, why: `${isOutage ? 'bronze_unreachable' : task.failure}: ${error}` };
  if (progress === 'taken') return { failed: false, why: 'another process is handing it off' };
  if (!isDeclined(progress)) return undefined;
  return {
    failed: true,
    why: `Fabric did not start the job, since ${DECLINED[progress].why}; the next pass tries again`,
  };
}

/** Adds the loads and the tasks that failed. There is no `checked` if the pass made no check. */
export function withTasks(
  checked: Outcome | undefined,
  { object, actions, unfinished }: Pick<Outcome, 'object' | 'actions'> & { unfinished: readonly UnfinishedTask[] },
): Outcome {
  const loads = actions.filter((action) => action.type === 'load');
  const failed = unfinished.some((task) => task.failed);
  const why = [
    checked?.why,
    loads.length > 0 && `${checked ? 'Loaded ' : ''}${listSome(loads, describeLoad)}`,
    ...unfinished.map((task) => task.why),
  ];
  return {
    object,
    status: failed ? 'failed' : (checked?.status ?? (loads.length > 0 ? 'loaded' : 'nothing_new')),
    why:
      (failed && checked?.status === 'pulled' ? 'pulled ' : '') +
      (why.filter((part) => typeof part === 'string').reduce(addSentence, '') || 'no pull is waiting to be loaded'),
    ok: !failed && checked?.ok !== false,
    actions,
  };
}

/** A pass is not ok for as long as a delivery is quarantined. */
export function withQuarantine(outcome: Outcome, object: ObjectSettings, { audits }: ObjectState): Outcome {
  const quarantined = auditsWith(audits, 'quarantined');
  if (quarantined.length === 0) return outcome;
  const { status, why } = outcome;
  const verb = status === 'pulled' ? 'pulled ' : status === 'loaded' ? 'Loaded ' : '';
  const before = status === 'nothing_new' ? '' : `${verb}${why.replace(/\.?$/, '.')} `;
  return {
    ...outcome,
    status: status === 'failed' ? status : 'quarantined',
    why: before + describeQuarantine(object, quarantined),
    ok: false,
  };
}

/** A pass that fails says why, also if the report fired before it. */
export function withOpenReports(outcome: Outcome, { reports }: ObjectState, nowMs: number): Outcome {
  const fired = new Set(outcome.actions.flatMap((action) => (action.type === 'report' ? action.kind : [])));
  const open = [...reports.values()].filter(({ kind }) => !outcome.ok && !fired.has(kind));
  return {
    ...outcome,
    open: open.map((each) => reportOf(outcome.object, { ...each, type: 'report', state: 'firing', files: [] }, nowMs)),
  };
}
