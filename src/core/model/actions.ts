import { releaseCommand } from '../delivery/holds.js';
import type {
  AgedFile,
  Entry,
  Fact,
  GroupReadyFact,
  HoldReason,
  LandedFile,
  NoticeFact,
  NoticeKind,
  PullReason,
  ScriptRun,
} from '../ledger/facts.js';
import type { Basis } from '../policy/content.js';
import { isoTime, toHours } from '../util/time.js';
import type { ObjectOrGroup, ObjectSettings, Severity } from './settings.js';
import type { TableMode } from './tableSettings.js';

export interface ActionFile {
  /** The base name. */
  name: string;
  size: number | null;
  etag: string;
  lastModified: string;
  /** Set on a stale file, and on a part that is left over from another delivery. */
  ageHours?: number;
}

export interface PulledFile extends ActionFile {
  /** Starts at `Files/`. */
  destination: string;
  /** Base64. */
  md5?: string;
}

interface ActionBase {
  at: string;
  connection: string;
  object: string;
}

export interface PullAction extends ActionBase {
  type: 'pull';
  reason: PullReason;
  files: PulledFile[];
  manifest: string;
  /** For a script: the number of rows that it reported. */
  rowCount?: number;
  /** For a script: the offset that was stored with this pull. A date is ISO 8601 text. */
  offset?: number | string;
}

export interface LoadAction extends ActionBase {
  type: 'load';
  table: string;
  mode: TableMode;
  rows: number;
  /** The table's version after the load. */
  version: number;
  /** The run, as its manifest names it. For a rebuild, the last one in the table. */
  run: string;
  /** The table's rows that were replaced. */
  replaced: number;
  /** Set for a rebuild and for an undo. `rows` are then all of the table's. */
  rebuilt?: true;
  /** Set if a person rejected or approved a delivery, which changed only its own rows. */
  undo?: true;
}

export interface SkipAction extends ActionBase {
  type: 'skip';
  basis: Basis;
  files: ActionFile[];
}

export interface HoldAction extends ActionBase {
  type: 'hold';
  reason: HoldReason;
  files: ActionFile[];
  /** The command that releases it. */
  release: string;
}

export interface NoFilesAction extends ActionBase {
  type: 'no_files';
  filter: string;
  container: string | null;
  folder: string;
}

export interface Report extends ActionBase {
  type: 'report';
  /** Only a sink gets `group_ready` in this form, and only if its `Kinds` ask for that. */
  kind: NoticeKind;
  state: 'firing' | 'resolved';
  severity: Severity;
  message: string;
  files: ActionFile[];
  /** When it first fired. */
  since: string;
  /** A short code for why it fires. On `stale`, `silent` and `overdue`, it says why the delivery is missing. */
  cause?: string;
  /** The run that it is about, if it is about one. */
  run?: string;
  /** On those three kinds: when the delivery was due. */
  due?: string;
  /** On the same kinds, when a delivery resolves them: how long after `due` it came. */
  lateHours?: number;
  /** The object's `Owner` and `Runbook`. */
  owner?: string;
  runbook?: string;
  /** While it is firing: the command that prints its section of Landfall's own runbook. */
  help?: string;
}

/** One member's part in a `group_ready`. */
export interface MemberDelivery {
  connection: string;
  object: string;
  arrivedAt: string;
  /** It was skipped as unchanged, so its manifest is that of an earlier pull. */
  unchanged: boolean;
  /** Oldest first. Only an incremental object has more than one. */
  manifests: string[];
}

/** Its `connection` is `group`, and its `object` is the group's name. */
export interface GroupReadyAction extends ActionBase {
  type: 'group_ready';
  group: string;
  run: string;
  /** Those of all members. Each starts at `Files/`. */
  manifests: string[];
  members: MemberDelivery[];
}

export type Action = PullAction | LoadAction | SkipAction | HoldAction | NoFilesAction | GroupReadyAction | Report;

export function actionFile({ name, size, etag, modifiedMs, ageMs }: AgedFile): ActionFile {
  const file: ActionFile = { name, size, etag, lastModified: isoTime(modifiedMs) };
  if (ageMs !== undefined) file.ageHours = toHours(ageMs);
  return file;
}

export function pulledFile({ name, size, etag, modifiedMs, destination, md5 }: LandedFile): PulledFile {
  const file: PulledFile = { name, size, etag, lastModified: isoTime(modifiedMs), destination };
  if (md5 !== undefined) file.md5 = md5;
  return file;
}

export const scriptFields = ({ rowCount, offset }: ScriptRun): Pick<PullAction, 'rowCount' | 'offset'> =>
  offset && !offset.hasSecret ? { rowCount, offset: offset.value } : { rowCount };

export const helpFor = (kind: NoticeKind): string => `landfall runbook ${kind}`;

export function reportOf(object: ObjectOrGroup, fact: NoticeFact, atMs: number): Report {
  const { kind, state, severity, message, cause, dueMs, lateMs } = fact;
  const report: Report = {
    type: 'report',
    ...base(fact.formerly ?? object, atMs),
    kind,
    state,
    severity,
    message,
    files: fact.files.map(actionFile),
    since: isoTime(fact.sinceMs),
  };
  if (cause) report.cause = cause;
  if (fact.run !== undefined) report.run = fact.run;
  if (dueMs !== undefined) report.due = isoTime(dueMs);
  if (lateMs !== undefined) report.lateHours = toHours(lateMs);
  if (object.owner !== undefined) report.owner = object.owner;
  if (object.runbook !== undefined) report.runbook = object.runbook;
  if (state === 'firing' && kind !== 'group_ready') report.help = helpFor(kind);
  return report;
}

export function groupReadyOf(
  group: ObjectOrGroup,
  { runId, deliveries }: GroupReadyFact,
  atMs: number,
): GroupReadyAction {
  const members = deliveries.map(({ connection, name, arrivedMs, isUnchanged, runs }) => ({
    connection,
    object: name,
    arrivedAt: isoTime(arrivedMs),
    unchanged: isUnchanged,
    manifests: runs.map(({ manifest }) => manifest),
  }));
  const manifests = members.flatMap((member) => member.manifests);
  return { type: 'group_ready', ...base(group, atMs), group: group.name, run: runId, manifests, members };
}

const base = (object: Pick<ObjectSettings, 'connection' | 'name'>, atMs: number): ActionBase => ({
  at: isoTime(atMs),
  connection: object.connection,
  object: object.name,
});

function actionOf(object: ObjectOrGroup, fact: Fact, atMs: number): Action | undefined {
  switch (fact.type) {
    case 'commit': {
      if (fact.recoveredMs !== undefined) return undefined;
      const { reason, files, manifest, script } = fact.run;
      const pulled = files.map(pulledFile);
      return {
        type: 'pull',
        ...base(object, atMs),
        reason,
        files: pulled,
        manifest,
        ...(script && scriptFields(script)),
      };
    }
    case 'load': {
      const { table, mode, rows, version, runId: run, replaced = 0 } = fact;
      const load: LoadAction = { type: 'load', ...base(object, atMs), table, mode, rows, version, run, replaced };
      return fact.rebuilt ? { ...load, rebuilt: true, ...(fact.isUndo && { undo: true }) } : load;
    }
    case 'skip':
      return { type: 'skip', ...base(object, atMs), basis: fact.basis, files: fact.files.map(actionFile) };
    case 'hold': {
      const release = releaseCommand(object);
      return { type: 'hold', ...base(object, atMs), reason: fact.reason, files: fact.files.map(actionFile), release };
    }
    case 'no_files': {
      const { filter, container, folder } = fact;
      return { type: 'no_files', ...base(object, atMs), filter, container, folder };
    }
    case 'group_ready':
      return groupReadyOf(object, fact, atMs);
    case 'report':
      return reportOf(object, fact, atMs);
    default:
      return undefined;
  }
}

/** Actions are derived from the ledger: nothing is emitted that is not recorded. */
export const actionsOf = (object: ObjectOrGroup, entry: Entry): Action[] =>
  entry.facts.map((fact) => actionOf(object, fact, entry.atMs)).filter((action) => action !== undefined);
