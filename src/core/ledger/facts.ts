import type { UploadMark } from '../events/uploads.js';
import type { CheckName } from '../model/checkSettings.js';
import type { FileVersion } from '../model/files.js';
import type { EntryCause } from '../model/request.js';
import type { ObjectSettings, Severity } from '../model/settings.js';
import type { TableMode } from '../model/tableSettings.js';
import type { Basis } from '../policy/content.js';
import type { Audit, FileRows, LoadRecord } from './audits.js';

export type PullReason =
  'first_run' | 'changed' | 'redelivered' | 'unchanged_expired' | 'forced' | 'backfill' | 'refetched';
export type HoldReason = 'stale' | 'empty' | 'mixed';

/** Each kind of report, and what it means when one resolves. */
export const RESOLUTIONS = {
  stale: 'No file is stale any more',
  silent: 'The silence has ended',
  overdue: 'No deadline is missed any more',
  held: 'The hold has ended',
  anomaly: 'The last delivery is normal, or a person has decided on it',
  out_of_order: 'A new delivery has come',
  archive_tier: 'No new blob is in the Archive tier any more',
  unchanged_expired: 'A new delivery was pulled',
  checksum_mismatch: 'The last delivery has no checksum mismatch, or a person has decided on it',
  pull_failed: 'The pull no longer fails',
  source_unreachable: 'The source can be read again',
  bronze_unreachable: 'Bronze can be written again',
  events_missing: 'Events arrive again',
  pre_step_failed: 'The pre step no longer fails',
  load_failed: 'The load no longer fails',
  quarantined: 'No delivery is quarantined any more',
  schema_changed: 'A load left the columns as they were',
  table_changed: 'A person has approved the change, or the table was rebuilt',
  history_stopped: 'The history table is fed again or gone, or KeepHistory is false',
  rows_dropped: 'A load dropped no rows',
  column_missing: 'No column is missing any more',
  row_mismatch: 'A load wrote every row that it read',
  date_conversion: 'A load read every date',
  handoff_failed: 'The hand-off no longer fails',
  archive_failed: 'Archiving no longer fails',
  maintenance_failed: 'Deleting old files no longer fails',
};
export type ReportKind = keyof typeof RESOLUTIONS;

/** What a sink can be sent. `group_ready` is news and not a problem, so it never resolves. */
export const NOTICE_KINDS = [...(Object.keys(RESOLUTIONS) as ReportKind[]), 'group_ready'] as const;
export type NoticeKind = (typeof NOTICE_KINDS)[number];

/** The reports of a missing delivery. At most one of them is open. */
export const MISSING_KINDS = ['overdue', 'stale', 'silent'] as const;

export const isMissingKind = (kind: ReportKind): boolean => MISSING_KINDS.some((each) => each === kind);

/** Why a delivery is missing. */
export type Cause = 'nothing_delivered' | 'near_miss' | 'upload_unfinished' | 'partial_delivery' | 'rejected';

export interface AgedFile extends FileVersion {
  /** Set on a stale file, and on a part that is left over from another delivery. */
  ageMs?: number;
}

export interface PlannedFile extends FileVersion {
  /** Starts at `Files/`. */
  destination: string;
}

export interface LandedFile extends PlannedFile {
  /** The blob's Content-MD5, kept only where it disagrees with `md5`, which is that of the bytes. */
  claimedMd5?: string;
}

export interface ScriptRun extends ScriptResult {
  /** The date of a backfill, which has no offset and does not count as a delivery. */
  backfill?: string;
}

export type CommitStep = 'load' | 'refresh' | 'notebook' | 'pipeline' | 'script';

/** What a commit is still waiting for. */
export interface PendingSteps {
  /** The commit's entry. */
  entry: number;
  runId: string;
  steps: readonly CommitStep[];
}

/** What only one process at a time may do for an object: start its script or pre step, or hand its runs off. */
export type ClaimedTask = 'start' | 'handoff';

/** A job that Fabric has accepted. */
export interface Job {
  /** Otherwise it is a notebook's. */
  isPipeline?: true;
  /** The run that it was given. A pre step has none. */
  runId?: string;
  location: string;
  startedMs: number;
}

/** The supplier's own row count. `rows` is unset if the marker does not state one. */
export interface MarkerCount {
  name: string;
  rows?: number;
}

export interface Run<File extends PlannedFile = PlannedFile> {
  id: string;
  startedMs: number;
  reason: PullReason;
  mode: ObjectSettings['mode'];
  /** Where its manifest goes. */
  manifest: string;
  files: readonly File[];
  /** What the script that made the files returned. */
  script?: ScriptRun;
  marker?: MarkerCount;
  /** What follows its commit. */
  steps?: readonly CommitStep[];
}

export interface Hold {
  reason: HoldReason;
  files: AgedFile[];
  /** The age of the oldest judged file. */
  ageMs: number;
}

export interface Finding {
  severity: Severity;
  message: string;
  files: AgedFile[];
  /** When the missing delivery was due. */
  dueMs?: number;
  /** A short code. For a missing delivery it is a `Cause`. */
  cause?: string;
  /** On a missing delivery: the hold that this report covers. */
  hold?: HoldReason;
  /** The run that it is about or, if there may be none, the delivery. */
  run?: string;
  delivery?: string;
  /** The files that it is about beside `files`, such as a near miss. */
  names?: readonly string[];
  /** Stands for what it is about, where a change in that is news at once. */
  subject?: string;
  /** Stands for the message, where that changes with the time alone. */
  details?: number;
}

export interface ReportFact extends Finding {
  type: 'report';
  kind: ReportKind;
  state: 'firing' | 'resolved';
  /** When this report first fired. */
  sinceMs: number;
  /** How long after `dueMs` the delivery that resolves it arrived. */
  lateMs?: number;
  /** The name under which it fired, if the object has been renamed since. */
  formerly?: Pick<ObjectSettings, 'connection' | 'name'>;
}

/** A report, or the form in which sinks get a `group_ready`. It is not stored. */
export type NoticeFact = Omit<ReportFact, 'kind'> & { kind: NoticeKind };

/** A member's part in a group's run. */
export interface GroupDelivery extends Pick<ObjectSettings, 'connection' | 'name'> {
  /** Identifies the member through any change of its name. */
  appId: string;
  /** The group has the member's deliveries that were recorded after `afterMs`, up to `recordedMs`. */
  afterMs: number;
  recordedMs: number;
  arrivedMs: number;
  /** Oldest first. `rejectedMs` is the last rejection of some of the run's files that the group knew of. */
  runs: readonly (Pick<Run, 'id' | 'manifest'> & { rejectedMs?: number })[];
  isUnchanged: boolean;
}

/** In a group's own ledger: every member is in. */
export interface GroupReadyFact {
  type: 'group_ready';
  runId: string;
  deliveries: readonly GroupDelivery[];
  steps: readonly CommitStep[];
}

export type Operation = 'snooze' | 'unsnooze' | 'release' | 'approve' | 'reject' | 'retry' | 'check';

/** For an operator's note, and the reason of a snooze. */
export const MAX_NOTE_LENGTH = 1000;

/** What an operator has asked for. On the page, `id` is that of the form, which is therefore taken only once. */
export interface OperationFact {
  type: 'operation';
  id: string;
  operation: Operation;
  /** The entry that committed the run, if it is about one. */
  entry?: number;
  /** That run, and its files if it is about only some. */
  runId?: string;
  names?: readonly string[];
  note?: string;
  /** It comes from a command, and is recorded together with its effect. */
  isCommand?: boolean;
}

/** What a check is waiting for before it decides. */
export interface Waiting {
  reason: 'upload' | 'part';
  /** The first few files that are being written, or the parts that have come. */
  names: readonly string[];
  message: string;
}

/**
 * `strays` are planned destinations that the run's end leaves out and that may exist. `recoveredMs` is set for a run
 * that was read back from its manifest, to when it was first committed. `checks` are those that ran before any load.
 */
export interface CommitFact {
  type: 'commit';
  run: Run<LandedFile>;
  strays: string[];
  recoveredMs?: number;
  checks?: readonly CheckName[];
}

/** Consecutive deadlines. */
export interface Deadlines {
  firstMs: number;
  lastMs: number;
  count: number;
}

/** A later outcome for a deadline takes the place of an earlier one: `missed` can become `late`. */
export interface DeadlineOutcome extends Deadlines {
  /** `unknown`: no check ran, and a later snapshot may have overwritten the delivery. */
  outcome: 'met' | 'late' | 'missed' | 'unknown';
  /** Set with `late`. */
  lateMs?: number;
}

/** The delivery that came for one deadline. */
export interface UsualArrival {
  atMs: number;
  /** The date in its name, on the object's clock. */
  dateMs?: number;
  /** It was not taken for that deadline's delivery. */
  isUncounted?: boolean;
}

/** How far an object's deliveries have been matched to its deadlines. */
export interface DeadlineProgress {
  /** Deadlines and deliveries up to here are dealt with. */
  afterMs: number;
  /** Whether the first deadline after `afterMs` has its delivery. */
  covered: boolean;
  /** The last-modified time of the newest file that has been counted. */
  newestMs: number;
  /** Those since the last delivery. */
  missed?: Deadlines;
  /** The delivery that best shows when the supplier delivers for the next deadline, whether or not it has counted. */
  candidate?: UsualArrival & { isRepeat?: boolean };
  /** When a delivery came that did not count for the last deadline, which was then missed. */
  uncountedMs?: number;
  /** The last arrival that met a deadline or ended a miss, and the progress before it, to which a rejection goes back. */
  last?: { arrivedMs: number; before: Omit<DeadlineProgress, 'last'>; isRejected?: boolean };
}

export interface ArchivedFile extends Pick<FileVersion, 'name' | 'etag'> {
  /** Missing where another object or process has moved the file. */
  to?: string;
  /** It was renamed and not copied, so a writer that still has it open can add to it. */
  wasRenamed?: boolean;
}

export interface Snooze {
  untilMs: number;
  reason?: string;
}

/** The position of a reader of the ledger, such as a sink. */
export interface Cursor {
  /** The last entry that it has dealt with. */
  entry: number;
  /** What else it must know after a restart, as JSON. */
  memo?: unknown;
}

/** What the ledger records. Each shape is a stored format: add to it, never change it. */
export type Fact =
  /** The first check, and the first by `landfall run`. */
  | { type: 'watched' }
  | { type: 'inspected' }
  | { type: 'uploads'; marks: UploadMark[]; expiredMs: number }
  | { type: 'no_files'; filter: string; container: string | null; folder: string }
  | { type: 'files_found' }
  | { type: 'waiting'; waiting?: Waiting }
  | { type: 'forget'; names: string[]; mode: ObjectSettings['mode'] }
  | { type: 'skip'; basis: Basis; files: FileVersion[]; mode: ObjectSettings['mode'] }
  /** Older dumps than `latest`, which are never pulled. `late` names those that came after it. */
  | { type: 'outdated'; files: FileVersion[]; late: string[]; latest: string }
  | ({ type: 'hold'; mode: ObjectSettings['mode'] } & Hold)
  | { type: 'release'; names: string[] }
  | { type: 'plan'; run: Run }
  /** A second process has begun to copy the planned files. */
  | { type: 'adopt'; runId: string }
  | CommitFact
  /** `address` is a hash of the setting, which tells a copy of the bronze from the original. */
  | { type: 'bronze'; id: string; address?: number }
  /** `appId` is that of the table's loads under the former name. */
  | { type: 'renamed'; from: string; to: string; appId: string }
  | { type: 'moved'; folder: string }
  /** Without `allCopies`, the copies from sub-folders and those with shortened names were left. */
  | { type: 'maintained'; entry: number; allCopies?: true }
  | { type: 'abandon'; runId: string; cause: string; strays: string[] }
  | { type: 'published'; runId: string }
  | { type: 'swept'; runId: string; final: boolean }
  /** A script has run and left no file. */
  | { type: 'script_ran'; script: ScriptRun }
  | { type: 'pre_step_ran' }
  /** The task is taken for as long as the lease of this name is renewed. */
  | { type: 'claim'; task: ClaimedTask; lease: string }
  /** With no `job`, the last one is over. */
  | { type: 'job'; task: ClaimedTask; job?: Job }
  /** Pending steps for commits that were made without them. */
  | { type: 'owed'; owed: PendingSteps[] }
  /** The first release set `leftOut` to the files that a load skipped. An audit has those now. */
  | { type: 'step_done'; step: CommitStep; runId: string; leftOut?: string[] }
  | LoadFact
  | { type: 'audit'; audit: Audit; isRecovered?: boolean }
  /** The run's manifest shows this revision of its audit. */
  | { type: 'audit_published'; runId: string; revision: number }
  /** These versions have left the source. */
  | { type: 'archived'; files: ArchivedFile[]; mode: ObjectSettings['mode'] }
  | ({ type: 'cursor'; follower: string } & Cursor)
  /** With no `progress`, the object has no deadlines any more. */
  | { type: 'deadlines'; outcomes: DeadlineOutcome[]; progress?: DeadlineProgress; usual?: UsualArrival[] }
  /** A listing found a delivery that had no event. This is its newest file. */
  | { type: 'unannounced'; file: FileVersion }
  | { type: 'announced' }
  | ({ type: 'snooze' } & Snooze)
  | { type: 'snooze_cleared' }
  /** A person has said that the last delivery is normal. */
  | { type: 'anomaly_approved' }
  /** A ruling has left the table as it was. These are the approved files for which it has no place. */
  | { type: 'run_rows'; runRows: NonNullable<LoadFact['runRows']> }
  | ({ type: 'table_checked' } & TableCheck)
  /** An open report has new details, which are not worth a notification. */
  | ({ type: 'reworded'; kind: ReportKind } & Omit<Finding, 'severity' | 'files'>)
  /** A report that would fire if the object were not snoozed. With no `finding`, it is no longer true. */
  | { type: 'muted'; kind: ReportKind; finding?: Omit<Finding, 'files'> }
  | OperationFact
  | { type: 'operation_failed'; operation: Operation; message: string }
  | { type: 'operation_done'; id: string }
  /** What the check that an operator asked for has found. */
  | { type: 'checked'; outcome: string }
  | GroupReadyFact
  /** A member's delivery was rejected before the group's steps had finished. It also ends the group's later runs. */
  | { type: 'group_withdrawn'; runId: string; member: string }
  | ReportFact;

/** How far a table's log has been searched for the work of other programs. */
export interface TableCheck {
  version: number;
  /** One has deleted or updated rows since Landfall last wrote them all. */
  hasForeignChanges?: boolean;
  /** A hash of the names of the data files that are missing. */
  missingKey?: number;
}

/** Facts that are written together or not at all. */
export interface Entry {
  atMs: number;
  cause?: EntryCause;
  facts: Fact[];
}

/** The ledger stores this shape. A date is ISO 8601 text, and a number that a double cannot hold is its digits. */
export type Offset = ({ type: 'number'; value: number | string } | { type: 'text' | 'date'; value: string }) & {
  /** Only the script and the ledger may then have it. */
  hasSecret?: true;
};

/** What an ingestion script returned, once checked. The ledger stores this shape. */
export interface ScriptResult {
  rowCount: number;
  offset?: Offset;
}

/** One commit to a table. The ledger stores this shape. */
export interface Loaded {
  table: string;
  mode: TableMode;
  /** The rows that the files gave to the table. */
  rows: number;
  version: number;
  /** Says how the rows read differ from those written. */
  rowMismatch?: string;
  /** Says which dates the pattern turned into null. */
  nullDates?: string;
  /** Says which columns were added or changed their type. */
  schemaChanged?: string;
  /** Says how many rows were dropped, and why. */
  rowsDropped?: string;
  /** Says which columns the settings name and no delivery has had. */
  columnsMissing?: string;
}

/** `txn` is the load's Delta transaction version, and `entry` is the entry that committed its run. */
export interface LoadFact extends Loaded, Partial<LoadRecord> {
  type: 'load';
  runId: string;
  txn?: number;
  appId?: string;
  entry?: number;
  replaced?: number;
  rebuilt?: RebuildScope;
  /** With `rebuilt`: it was a ruling, which changed only its own rows. */
  isUndo?: boolean;
  /** For a rebuild, the rows of each run's files. */
  runRows?: readonly (readonly [runId: string, rows: FileRows])[];
}

/** Beside the runs that were loaded, a rebuild can take those that were recovered from manifests, or all that landed. */
export type RebuildScope = 'loaded' | 'recovered' | 'all';

/** What a check found for each kind: null when it is not true, and nothing when the check cannot tell. */
export type Verdicts = Partial<Record<ReportKind, Finding | null>>;

export interface Failure extends Pick<Finding, 'message' | 'cause' | 'run' | 'names'> {
  files: FileVersion[];
}
