import type { Audit } from '../../core/ledger/audits.js';
import type { Entry, Fact, LandedFile, NoticeFact, ReportFact, Run } from '../../core/ledger/facts.js';
import { reportKey, notificationsIn } from '../../core/ledger/notificationLog.js';
import { actionFile, pulledFile } from '../../core/model/actions.js';
import { isSameVersion, type FileVersion } from '../../core/model/files.js';
import type { ObjectSettings } from '../../core/model/settings.js';
import { releaseCommand } from '../../core/policy/holds.js';
import { count, listSome } from '../../core/util/text.js';
import { describeDuration } from '../../core/util/timeText.js';
import { describeFiles, PULL_REASONS, SKIP_BASES } from '../describeAction.js';
import { auditEntries, describeScriptRun, objectEntries, runEntries } from './factTimeline.js';
import { describeAge, describeChange, describeHeld, describeLimit } from './reasons.js';
import { describeCause, describeVersion, type TimelineEntry } from './timelineEntry.js';

type UntimedEntry = Omit<TimelineEntry, 'atMs' | 'object'>;

/** Whether the text contains the name as a whole word. */
function mentions(text: string, name: string): boolean {
  const parts = text.split(name);
  return parts.slice(1).some((after, index) => /(^|[\s(/])$/.test(parts[index] ?? '') && /^([\s),;:]|$)/.test(after));
}

export function describeNotification({
  sink,
  kind,
  state,
  severity,
  answer,
  repeat,
}: ReturnType<typeof notificationsIn>[number]): string {
  const reportText = `the ${kind} report ${state === 'firing' ? `is firing (${severity})` : 'is resolved'}`;
  return answer === 'delivered'
    ? `${sink} was ${repeat ? 'reminded' : 'notified'} that ${reportText}.`
    : `${sink} rejected the notification that ${reportText}.`;
}

/** Turns one object's ledger entries into timeline entries. With `name`, it keeps only those about that file. */
export class LedgerTimeline {
  /** The runs that appear in the timeline. */
  readonly runs = new Map<string, Run>();
  /** The version last pulled or skipped, by name. The folded state drops it once the file is archived or deleted. */
  readonly settled = new Map<string, { file: FileVersion; wasPulled: boolean }>();
  private readonly reports = new Set<string>();
  private readonly audits = new Map<string, Audit>();
  private readonly pulled = new Map<string, FileVersion>();
  /** Whether `pulled` has every name. It may not if the entries do not go back far enough. */
  private hasAllNames = false;

  constructor(
    private readonly object: ObjectSettings,
    private readonly name?: string,
  ) {}

  entriesOf(entry: Entry): TimelineEntry[] {
    const untimedEntries = entry.facts.flatMap((fact) => this.entriesOfFact(fact, entry));
    const entries: TimelineEntry[] = untimedEntries.map((untimed) => ({
      ...untimed,
      atMs: entry.atMs,
      object: this.object,
    }));
    for (const notification of notificationsIn(entry)) {
      if (!this.concerns(notification)) continue;
      entries.push({
        type: 'told',
        atMs: notification.toldMs,
        object: this.object,
        message: describeNotification(notification),
      });
    }
    return entries;
  }

  private relevant<File extends { name: string }>(files: readonly File[]): File[] {
    return files.filter((file) => this.name === undefined || file.name === this.name);
  }

  private entriesOfFact(fact: Fact, entry: Entry): UntimedEntry[] {
    const { object } = this;
    const zone = object.timeZone;
    const during = describeCause(entry.cause);
    switch (fact.type) {
      case 'plan':
        return this.decision(fact.run, entry);
      case 'commit':
        if (fact.recoveredMs !== undefined) {
          if (this.relevant(fact.run.files).length > 0) this.runs.set(fact.run.id, fact.run);
          return this.landing(fact.run).map((each) => ({
            ...each,
            message: `Recovered from its manifest. ${each.message}`,
          }));
        }
        return [...(this.runs.has(fact.run.id) ? [] : this.decision(fact.run, entry)), ...this.landing(fact.run)];
      case 'skip': {
        for (const file of fact.files) {
          // The skip of a set also lists the parts that were not sent again.
          if (!isSameVersion(this.settled.get(file.name)?.file, file))
            this.settled.set(file.name, { file, wasPulled: false });
        }
        const files = this.relevant(fact.files);
        const message = `Skipped ${during}: ${count(fact.files.length, 'file')} unchanged (${SKIP_BASES[fact.basis]}).`;
        const details = files.map((file) => this.describeComparison(file));
        return files.length > 0 ? [{ type: 'skip', message, details, files: files.map(actionFile) }] : [];
      }
      case 'outdated': {
        const files = this.relevant(fact.files);
        const message = `Not pulled, because ${fact.latest} is later in SourceOrder: ${listSome(files, ({ name }) => name)}.`;
        return files.length > 0 ? [{ type: 'skip', message, files: files.map(actionFile) }] : [];
      }
      case 'hold': {
        const files = this.relevant(fact.files);
        const age = describeDuration(fact.ageMs);
        const why = {
          stale: `a file was ${age} old when the delivery was checked, and ${describeLimit(object)}`,
          mixed: `its parts came ${age} apart, so they are not one delivery (see MaxSetSpreadHours)`,
          empty: 'a file is empty, and AllowEmpty is off',
        }[fact.reason];
        const message = `Held ${during}: ${why}. To release it: ${releaseCommand(object, fact.reason)}`;
        // In a set, the requested file may be held because of another file.
        const causes = fact.files.filter((file) => (fact.reason === 'empty' ? file.size === 0 : file.ageMs));
        const shown = new Set(object.mode === 'snapshot' ? [...causes, ...files] : files);
        const details = [...shown].map((file) => describeHeld(fact, file, zone));
        return files.length > 0 ? [{ type: 'hold', message, details, files: files.map(actionFile) }] : [];
      }
      case 'release':
      case 'forget': {
        const names = listSome(this.relevant(fact.names.map((name) => ({ name }))), ({ name }) => name);
        if (names === '') return [];
        return fact.type === 'release'
          ? [{ type: 'release', message: `The hold ended on ${names}.` }]
          : [{ type: 'gone', message: `No longer in the source: ${names}.` }];
      }
      case 'archived': {
        const files = this.relevant(fact.files);
        const details = files.map(({ name, to }) => (to ? `${name} to ${to}` : `${name} had already been moved`));
        return files.length > 0
          ? [{ type: 'archive', message: `Archived ${count(files.length, 'file')}.`, details }]
          : [];
      }
      case 'unannounced':
        return this.relevant([fact.file]).map(({ name }) => ({
          type: 'check',
          message: `No event was received for ${name}.`,
        }));
      case 'report':
        return this.report(fact);
      case 'reworded':
        return this.name === undefined || mentions(fact.message, this.name)
          ? [{ type: 'report', message: `${fact.kind} now reads: ${fact.message}` }]
          : [];
      case 'audit': {
        const { audit } = fact;
        const before = this.audits.get(audit.runId);
        this.audits.set(audit.runId, audit);
        return this.name === undefined || this.runs.has(audit.runId) ? auditEntries(audit, before, this.name) : [];
      }
      case 'job':
        if (this.runs.has(fact.job?.runId ?? '')) return objectEntries(object, fact);
        break;
      case 'watched':
        this.hasAllNames = true;
        break;
    }
    if (!('runId' in fact)) return this.name === undefined ? objectEntries(object, fact) : [];
    const run = this.runs.get(fact.runId);
    return run || this.name === undefined ? runEntries(fact, run) : [];
  }

  private describeComparison(file: FileVersion): string {
    const before = this.pulled.get(file.name);
    const change = before ? describeChange(file, before) : this.hasAllNames && 'a name that was not pulled before';
    return describeVersion(file, this.object.timeZone) + (change ? `: ${change}` : '');
  }

  private decision(run: Run, { cause }: Entry): UntimedEntry[] {
    const files = this.relevant(run.files);
    if (files.length === 0) return [];
    this.runs.set(run.id, run);
    const why = `${describeFiles(run.files)} (${PULL_REASONS[run.reason]})`;
    const decided: UntimedEntry = {
      type: 'decision',
      message: `Decided ${describeCause(cause)} to pull ${why}.`,
      files: files.map(actionFile),
    };
    // A script's output is always pulled, so there are no reasons to give.
    if (run.script) return [{ type: 'script', message: describeScriptRun(run.script) }, decided];
    const names = new Set(run.files.map((file) => file.name));
    const removed = run.mode === 'snapshot' ? [...this.pulled.keys()].filter((name) => !names.has(name)) : [];
    const details = [
      ...files.map((file) => this.describeComparison(file)),
      ...removed.map((name) => `${name} is no longer in the set`),
    ];
    return [
      { ...decided, message: `${decided.message} ${describeAge(this.object, run, cause === 'manual')}`, details },
    ];
  }

  private landing(run: Run<LandedFile>): UntimedEntry[] {
    const planned = this.runs.get(run.id)?.files ?? [];
    if (run.reason !== 'backfill') {
      if (run.mode === 'snapshot') this.pulled.clear();
      this.hasAllNames ||= run.mode === 'snapshot';
      for (const file of run.files) {
        this.pulled.set(file.name, file);
        this.settled.set(file.name, { file, wasPulled: true });
      }
    }
    if (!this.runs.has(run.id)) return [];
    const files = this.relevant(run.files);
    const landed = new Set(run.files.map((file) => file.name));
    const details = [
      ...files.map(({ name, destination, md5, claimedMd5 }) => {
        const claimed = claimedMd5 ? `, but the source claims ${claimedMd5}` : '';
        return `${name} at ${destination}${md5 ? ` (MD5 ${md5}${claimed})` : ''}`;
      }),
      ...this.relevant(planned).flatMap(({ name }) => (landed.has(name) ? [] : `${name} could not be copied`)),
    ];
    if (files.length === 0) this.runs.delete(run.id);
    const verb = this.object.type === 'fabricfiles' ? 'Recorded in place' : 'Landed';
    return [{ type: 'pull', message: `${verb}: ${describeFiles(run.files)}.`, details, files: files.map(pulledFile) }];
  }

  private report(fact: ReportFact): UntimedEntry[] {
    const { name } = this;
    const concerns = name === undefined || this.relevant(fact.files).length > 0 || mentions(fact.message, name);
    if (!concerns && !this.reports.has(reportKey(fact))) return [];
    this.reports.add(reportKey(fact));
    const state = fact.state === 'firing' ? `fired as ${fact.severity}` : 'resolved';
    return [{ type: 'report', message: `${fact.kind} ${state}: ${fact.message}` }];
  }

  concerns(report: Pick<NoticeFact, 'kind' | 'sinceMs'>): boolean {
    return this.name === undefined || this.reports.has(reportKey(report));
  }
}
