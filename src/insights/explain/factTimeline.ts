import { describeEvidence } from '../../core/freshness/describeQuarantine.js';
import type { Audit, FileVerdict } from '../../core/ledger/audits.js';
import type { CommitStep, DeadlineOutcome, Fact, Run, ScriptRun } from '../../core/ledger/facts.js';
import { findingsIn } from '../../core/model/loads.js';
import { describeSource, type ObjectSettings } from '../../core/model/settings.js';
import { count, listSome } from '../../core/util/text.js';
import { describeDuration, describeTime } from '../../core/util/timeText.js';
import { describeLoad } from '../describeAction.js';
import { OPERATION_NAMES } from '../offers.js';
import type { TimelineEntry } from './timelineEntry.js';

export const STEP_NAMES: Record<CommitStep, string> = {
  load: 'the table load',
  refresh: 'the refresh of the SQL endpoint',
  notebook: 'the hand-off to the notebook',
  pipeline: 'the hand-off to the pipeline',
  script: 'the hand-off to the script',
};

function describeOutcome(
  { outcome, firstMs, lastMs, count: total, lateMs = 0 }: DeadlineOutcome,
  zone: string,
): string {
  const which =
    total === 1
      ? `The deadline of ${describeTime(firstMs, zone)} was`
      : `The ${total} deadlines from ${describeTime(firstMs, zone)} to ${describeTime(lastMs, zone)} were`;
  if (outcome === 'late') return `${which} met ${describeDuration(lateMs)} late.`;
  return outcome === 'unknown' ? `${which} not watched, so the outcome is unknown.` : `${which} ${outcome}.`;
}

export function describeScriptRun({ rowCount, offset, backfill }: ScriptRun): string {
  const offsetText = offset ? ` and the offset ${offset.hasSecret ? '[redacted]' : offset.value}` : '';
  return `The script ran${backfill ? ` as a backfill of ${backfill}` : ''} and returned ${count(rowCount, 'row')}${offsetText}.`;
}

/** Entries for a fact about the whole object, which can be described without earlier facts. */
export function objectEntries(object: ObjectSettings, fact: Fact): TimelineEntry[] {
  const zone = object.timeZone;
  switch (fact.type) {
    case 'watched':
      return [{ type: 'check', message: 'Landfall checked this object for the first time.' }];
    case 'no_files':
      return [{ type: 'no_files', message: `Nothing in ${describeSource(object)} matches ${fact.filter}.` }];
    case 'deadlines':
      return fact.outcomes.map((outcome) => ({ type: 'deadline', message: describeOutcome(outcome, zone) }));
    case 'snooze': {
      const message = `Snoozed until ${describeTime(fact.untilMs, zone)}${fact.reason ? `: ${fact.reason}` : '.'}`;
      return [{ type: 'snooze', message }];
    }
    case 'renamed':
      return [{ type: 'check', message: `The object was renamed from ${fact.from}.` }];
    case 'anomaly_approved':
      return [{ type: 'verdict', message: 'A person approved the odd delivery.' }];
    case 'snooze_cleared':
      return [{ type: 'snooze', message: 'The snooze was cleared.' }];
    case 'operation': {
      const note = fact.note === undefined ? '' : ` Note: ${fact.note}`;
      return [
        { type: 'operator', message: `An operator chose "${OPERATION_NAMES[fact.operation]}" on the page.${note}` },
      ];
    }
    case 'operation_failed':
      return [{ type: 'operator', message: `"${OPERATION_NAMES[fact.operation]}" failed: ${fact.message}` }];
    case 'group_withdrawn':
      return [
        {
          type: 'operator',
          message: `The steps of ${fact.runId} were dropped, because a delivery of ${fact.member} was rejected.`,
        },
      ];
    case 'muted':
      return fact.finding
        ? [{ type: 'report', message: `${fact.kind} was muted by the snooze: ${fact.finding.message}` }]
        : [];
    case 'script_ran':
      return [{ type: 'script', message: `${describeScriptRun(fact.script)} It wrote no files.` }];
    case 'pre_step_ran':
      return [{ type: 'script', message: 'The pre step ran.' }];
    case 'job': {
      const [type, what] =
        fact.task === 'start' ? (['script', 'pre step'] as const) : (['handoff', 'hand-off'] as const);
      return [
        { type, message: `The Fabric job of the ${what} ${fact.job ? `started: ${fact.job.location}` : 'ended.'}` },
      ];
    }
    case 'owed':
      if (!fact.owed.some(({ steps }) => steps.includes('load'))) return [];
      return [{ type: 'load', message: `The table load was requested for ${count(fact.owed.length, 'earlier run')}.` }];
    default:
      return [];
  }
}

/** Entries for a fact about one run. `run` is undefined if the run started before the timeline. */
export function runEntries(fact: Extract<Fact, { runId: string }>, run: Run | undefined): TimelineEntry[] {
  switch (fact.type) {
    case 'adopt':
      return [{ type: 'check', message: 'The run had been left unfinished, and was resumed.' }];
    case 'abandon':
      return [
        { type: 'abandon', message: `The run was abandoned, and none of its files count as pulled: ${fact.cause}` },
      ];
    case 'published':
      return [{ type: 'manifest', message: run ? `Written to ${run.manifest}` : `Written for the run ${fact.runId}.` }];
    case 'load':
      return [{ type: 'load', message: `Loaded ${describeLoad(fact)}.`, details: findingsIn(fact) }];
    case 'step_done': {
      const { step, runId, leftOut = [] } = fact;
      if (step !== 'load') return [{ type: 'handoff', message: `Done: ${STEP_NAMES[step]} of the run ${runId}.` }];
      return leftOut.length > 0 ? [{ type: 'load', message: `The load skipped ${listSome(leftOut, String)}.` }] : [];
    }
    default:
      return [];
  }
}

export const VERDICTS: Record<FileVerdict['verdict'], string> = {
  quarantined: 'Quarantined',
  failed: 'Could not be loaded',
  approved: 'Approved by a person',
  rejected: 'Rejected by a person, and left out',
  skipped: 'Accepted, with nothing to add to the table',
  repeated: 'Landed before, so not loaded again',
  superseded: 'Superseded by another delivery, and left out',
};

/** Entries for the verdicts that are new since `before`. With `name`, only those on that file. */
export function auditEntries(audit: Audit, before: Audit | undefined, name?: string): TimelineEntry[] {
  const keyOf = ({ verdict, names, evidence }: FileVerdict) => JSON.stringify([verdict, names, evidence]);
  const known = new Set(before?.verdicts.map(keyOf));
  if (audit.verdicts.length === 0 && audit.remaining.length === 0)
    return [{ type: 'verdict', message: `Accepted: the run ${audit.runId} passed its checks.` }];
  return audit.verdicts
    .filter((each) => !known.has(keyOf(each)) && (name === undefined || each.names.includes(name)))
    .map(({ verdict, names, evidence }) => ({
      type: 'verdict',
      message: `${VERDICTS[verdict]}: ${listSome(names, String)} of the run ${audit.runId}.`,
      details: evidence.map(describeEvidence),
    }));
}
