import { causesOf, describeHoldCause, releaseCommand } from '../core/delivery/holds.js';
import { isUndecided, type Audit, type FileVerdict } from '../core/ledger/audits.js';
import type { AgedFile, CommitFact, CommitStep, Fact, Finding, Operation, Run } from '../core/ledger/facts.js';
import { notificationsIn, reportKey } from '../core/ledger/notificationLog.js';
import type { ObjectState } from '../core/ledger/state.js';
import { actionFile, pulledFile } from '../core/model/actions.js';
import type { FileVersion } from '../core/model/files.js';
import { findingsIn } from '../core/model/loads.js';
import type { EntryCause } from '../core/model/request.js';
import { describeSource, isGroup, type ObjectOrGroup } from '../core/model/settings.js';
import { count, listSome } from '../core/util/text.js';
import { describeTime } from '../core/util/timeText.js';
import { describeFiles, describeLoad, PULL_REASONS, SKIP_BASES } from './describeAction.js';
import { verdictDetails, VERDICTS } from './describeDelivery.js';
import {
  describeAge,
  describeChange,
  describeHeld,
  describeLimit,
  describeOutcome,
  describeScriptRun,
} from './explain/reasons.js';
import { describeCause, describeVersion, type TimelineEntry } from './explain/timelineEntry.js';

/** What a fact says, and what that is about. With neither `names` nor `run`, it is about the whole object. */
export interface FactLine extends Omit<TimelineEntry, 'atMs' | 'object'> {
  /** One word for the page's history, which shows actions and the lines that have one. */
  label?: string;
  names?: readonly string[];
  run?: string;
  /** The id of a delivery, or the entry of one of its runs. */
  delivery?: string;
  /** The `reportKey` of its report. */
  report?: string;
  /** Set if it did not happen at the time of its entry. */
  atMs?: number;
}

export interface FactContext {
  object: ObjectOrGroup;
  cause?: EntryCause;
  /** The ledger before the fact, as far back as it was read. */
  before: ObjectState;
  /** Only this file is of interest. */
  name?: string;
  /** No line for each file is needed. */
  isBrief?: boolean;
}

export const STEP_NAMES: Record<CommitStep, string> = {
  load: 'the table load',
  refresh: 'the refresh of the SQL endpoint',
  notebook: 'the hand-off to the notebook',
  pipeline: 'the hand-off to the pipeline',
  script: 'the hand-off to the script',
};

const OPERATIONS: Record<Operation, string> = {
  snooze: 'snooze',
  unsnooze: 'end the snooze',
  release: 'release the hold',
  approve: 'approve',
  reject: 'reject',
  retry: 'retry',
  check: 'check now',
};

const namesOf = (files: readonly { name: string }[]) => files.map(({ name }) => name);

const wanted = <File extends { name: string }>({ name }: FactContext, files: readonly File[]): readonly File[] =>
  name === undefined ? files : files.filter((file) => file.name === name);

const listed = ({ name }: FactContext, names: readonly string[]): string => name ?? listSome(names, String);

/** The part of a line that is about some files. */
function onFiles<File extends FileVersion>(
  context: FactContext,
  files: readonly File[],
  detail: (file: File) => string,
) {
  const shown = context.isBrief ? [] : wanted(context, files);
  return { names: namesOf(files), details: shown.map(detail), files: shown.map(actionFile) };
}

function comparison({ object, before }: FactContext, file: FileVersion): string {
  const known = before.pulled.get(file.name);
  const hasAllNames =
    before.watchedSinceMs !== undefined ||
    (before.lastPullMs !== undefined && !isGroup(object) && object.mode === 'snapshot');
  const change = known ? describeChange(file, known) : hasAllNames && 'a name that was not pulled before';
  return describeVersion(file, object.timeZone) + (change ? `: ${change}` : '');
}

function decisionLines(context: FactContext, run: Run): FactLine[] {
  const { object, cause, before } = context;
  const message = `Decided ${describeCause(cause)} to pull ${describeFiles(run.files)} (${PULL_REASONS[run.reason]}).`;
  const { names, details, files } = onFiles(context, run.files, (file) => comparison(context, file));
  const line: FactLine = { type: 'decision', message, run: run.id, names, files, details: [] };
  // A script's output is always pulled, so there are no reasons to give.
  if (run.script) return [{ type: 'script', message: describeScriptRun(run.script), names, run: run.id }, line];
  const kept = new Set(names);
  const removed = run.mode === 'snapshot' ? [...before.pulled.keys()].filter((name) => !kept.has(name)) : [];
  for (const name of removed) details.push(`${name} is no longer in the set`);
  const isAgedNow = cause === 'manual' && !before.isWatched;
  const age = !isGroup(object) && (before.held.size > 0 ? 'It had been held.' : describeAge(object, run, isAgedNow));
  return [{ ...line, message: age ? `${message} ${age}` : message, details }];
}

function commitLines(context: FactContext, { run, recoveredMs }: CommitFact): FactLine[] {
  const { plan } = context.before;
  const planned = plan?.run.id === run.id ? plan.run.files : undefined;
  const { details, names } = onFiles(context, run.files, ({ name, destination, md5, claimedMd5 }) => {
    const claimed = claimedMd5 ? `, but the source claims ${claimedMd5}` : '';
    return `${name} at ${destination}${md5 ? ` (MD5 ${md5}${claimed})` : ''}`;
  });
  const landed = new Set(names);
  const lost = namesOf(wanted(context, planned ?? [])).filter((name) => !landed.has(name));
  const verb = !isGroup(context.object) && context.object.type === 'fabricfiles' ? 'Recorded in place' : 'Landed';
  const line: FactLine = {
    type: 'pull',
    message: `${recoveredMs === undefined ? '' : 'Recovered from its manifest. '}${verb}: ${describeFiles(run.files)}.`,
    details: [...details, ...lost.map((name) => `${name} could not be copied`)],
    files: context.isBrief ? [] : wanted(context, run.files).map(pulledFile),
    names: [...names, ...lost],
    run: run.id,
  };
  return [...(planned || recoveredMs !== undefined ? [] : decisionLines(context, run)), line];
}

function holdLine(context: FactContext, hold: Extract<Fact, { type: 'hold' }>): FactLine {
  const { object, cause } = context;
  const causes = causesOf(hold.reason, hold.files);
  const limit = hold.reason === 'stale' && !isGroup(object) ? `, and ${describeLimit(object)}` : '';
  const why = describeHoldCause({ reason: hold.reason, causes: namesOf(causes) });
  const message = `Held ${describeCause(cause)}: ${why}${limit}. To release it: ${releaseCommand(object)}`;
  const describe = (file: AgedFile) => describeHeld(hold, file, object.timeZone);
  const line = onFiles(context, hold.files, describe);
  // In a set, the file of interest may be held because of another.
  const others = hold.mode === 'snapshot' && !context.isBrief ? causes.map(describe) : [];
  return { type: 'hold', message, ...line, details: [...new Set([...others, ...line.details])] };
}

/** Each audit repeats the run's earlier verdicts, so only the new ones get a line. */
function verdictLines(context: FactContext, audit: Audit): FactLine[] {
  const { runId: run, verdicts, remaining } = audit;
  const about = { type: 'verdict', run, delivery: String(audit.entry) } as const;
  if (verdicts.length + remaining.length === 0)
    return [{ ...about, message: `Accepted: the run ${run} passed its checks.` }];
  const keyOf = ({ verdict, names, evidence }: FileVerdict) => JSON.stringify([verdict, names, evidence]);
  const known = new Set(context.before.deliveries.runs.get(run)?.audit.verdicts.map(keyOf));
  return verdicts
    .filter((each) => !known.has(keyOf(each)))
    .map((each) => ({
      ...about,
      message: `${VERDICTS[each.verdict]}: ${listSome(each.names, String)} of the run ${run}.`,
      details: verdictDetails(each),
      names: each.names,
      // The others have a report.
      label: isUndecided(each) ? undefined : each.verdict,
    }));
}

/** What the line of a report is about. */
function subjectOf({ run, delivery, files = [], names = [] }: Partial<Finding>): Partial<FactLine> {
  const all = [...namesOf(files), ...names];
  return { run, delivery, names: all.length > 0 ? all : undefined };
}

function notificationLine(told: ReturnType<typeof notificationsIn>[number]): FactLine {
  const { sink, kind, state, severity, answer, repeat } = told;
  const what = `the ${kind} report ${state === 'firing' ? `is firing (${severity})` : 'is resolved'}`;
  const message =
    answer === 'delivered'
      ? `${sink} was ${repeat ? 'reminded' : 'notified'} that ${what}.`
      : `${sink} rejected the notification that ${what}.`;
  return { type: 'told', message, report: reportKey(told), atMs: told.toldMs };
}

/** Puts a fact into words, for `explain` and the page. */
export function describeFact(fact: Fact, context: FactContext): FactLine[] {
  const { object, before, cause } = context;
  const zone = object.timeZone;
  // A line is about the run, the files and the entry that its fact names, unless it says otherwise.
  const { runId: run, names, entry } = fact as { runId?: string; names?: string[]; entry?: number };
  const say = (type: FactLine['type'], message: string, rest?: Partial<FactLine>): FactLine[] => [
    { type, message, run, names, delivery: entry?.toString(), ...rest },
  ];
  switch (fact.type) {
    case 'watched': {
      const who = before.watchedSinceMs === undefined ? 'Landfall' : 'landfall run';
      return say('check', `${who} checked this object for the first time.`);
    }
    case 'no_files':
      return say('no_files', `Nothing in ${isGroup(object) ? '' : describeSource(object)} matches ${fact.filter}.`);
    case 'waiting':
      return fact.waiting ? say('check', fact.waiting.message, { names: fact.waiting.names }) : [];
    case 'unannounced':
      return say('check', `No event was received for ${fact.file.name}.`, { names: [fact.file.name] });
    case 'forget':
      return say('gone', `No longer in the source: ${listed(context, fact.names)}.`);
    case 'skip': {
      const message = `Skipped ${describeCause(cause)}: ${count(fact.files.length, 'file')} unchanged (${SKIP_BASES[fact.basis]}).`;
      const compared = onFiles(context, fact.files, (file) => comparison(context, file));
      return say('skip', message, compared);
    }
    case 'outdated': {
      const message = `Not pulled, because ${fact.latest} is later in SourceOrder: ${listed(context, namesOf(fact.files))}.`;
      return say('skip', message, { ...onFiles(context, fact.files, String), details: [] });
    }
    case 'hold':
      return [holdLine(context, fact)];
    case 'release':
      return say('release', `The hold ended on ${listed(context, fact.names)}.`);
    case 'plan':
      return decisionLines(context, fact.run);
    case 'adopt':
      return say('check', 'The run had been left unfinished, and was resumed.');
    case 'abandon':
      return say('abandon', `The run was abandoned, and none of its files count as pulled: ${fact.cause}`);
    case 'commit':
      return commitLines(context, fact);
    case 'published': {
      const manifest = before.deliveries.runs.get(fact.runId)?.run.manifest;
      return say('manifest', manifest ? `Written to ${manifest}` : `Written for the run ${fact.runId}.`);
    }
    case 'audit':
      return verdictLines(context, fact.audit);
    case 'owed':
      if (!fact.owed.some(({ steps }) => steps.includes('load'))) return [];
      return say('load', `The table load was requested for ${count(fact.owed.length, 'earlier run')}.`);
    case 'load':
      return say('load', `${fact.isUndo ? 'Wrote' : 'Loaded'} ${describeLoad({ ...fact, undo: fact.isUndo })}.`, {
        details: findingsIn(fact),
      });
    case 'step_done': {
      const { step, runId, leftOut } = fact;
      if (step !== 'load')
        return say('handoff', `Done: ${STEP_NAMES[step]} of the run ${runId}.`, { label: 'hand-off' });
      return leftOut?.length ? say('load', `The load skipped ${listSome(leftOut, String)}.`, { names: leftOut }) : [];
    }
    case 'job': {
      const [type, what] =
        fact.task === 'start' ? (['script', 'pre step'] as const) : (['handoff', 'hand-off'] as const);
      return say(type, `The Fabric job of the ${what} ${fact.job ? `started: ${fact.job.location}` : 'ended.'}`, {
        run: fact.job?.runId,
      });
    }
    case 'script_ran':
      return say('script', `${describeScriptRun(fact.script)} It wrote no files.`);
    case 'pre_step_ran':
      return say('script', 'The pre step ran.');
    case 'archived': {
      const files = wanted(context, fact.files);
      const details = files.map(({ name, to }) => (to ? `${name} to ${to}` : `${name} had already been moved`));
      return say('archive', `Archived ${count(files.length, 'file')}.`, { details, names: namesOf(files) });
    }
    case 'deadlines':
      return fact.outcomes.flatMap((outcome) => say('deadline', describeOutcome(outcome, zone)));
    case 'report': {
      const message = `${fact.kind} ${fact.state === 'firing' ? `fired as ${fact.severity}` : 'resolved'}: ${fact.message}`;
      return say('report', message, { ...subjectOf(fact), report: reportKey(fact) });
    }
    case 'reworded':
      return say('report', `${fact.kind} now reads: ${fact.message}`, subjectOf(fact));
    case 'muted': {
      const { kind, finding } = fact;
      if (!finding) return [];
      return say('report', `${kind} was muted by the snooze: ${finding.message}`, {
        ...subjectOf(finding),
        label: 'muted',
      });
    }
    case 'cursor':
      return notificationsIn(fact).map(notificationLine);
    case 'snooze':
      return say(
        'snooze',
        `Snoozed until ${describeTime(fact.untilMs, zone)}${fact.reason ? `: ${fact.reason}` : '.'}`,
        { label: 'snooze' },
      );
    case 'snooze_cleared':
      return say('snooze', 'The snooze was cleared.', { label: 'snooze' });
    case 'run_rows':
    case 'table_checked':
      return [];
    case 'anomaly_approved':
      return say('verdict', 'A person approved the odd delivery.', { label: 'approved' });
    case 'operation': {
      const { operation, note, isCommand } = fact;
      const message = `An operator chose "${OPERATIONS[operation]}" ${isCommand ? 'in a terminal' : 'on the page'}.${note === undefined ? '' : ` Note: ${note}`}`;
      return say('operator', message, { label: 'operator' });
    }
    case 'operation_failed':
      return say('operator', `"${OPERATIONS[fact.operation]}" failed: ${fact.message}`, { label: 'operator' });
    case 'checked':
      return say('operator', `The check has ended with ${fact.outcome}.`, { label: 'checked' });
    case 'renamed':
      return say('check', `The object was renamed from ${fact.from}.`, { label: 'renamed' });
    case 'group_withdrawn':
      return say(
        'operator',
        `The steps of ${fact.runId} were dropped, because a delivery of ${fact.member} was rejected.`,
        { label: 'withdrawn' },
      );
    case 'group_ready':
    case 'inspected':
    case 'uploads':
    case 'files_found':
    case 'announced':
    case 'bronze':
    case 'moved':
    case 'maintained':
    case 'swept':
    case 'claim':
    case 'audit_published':
    case 'operation_done':
      return [];
  }
}
