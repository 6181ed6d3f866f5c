import { emptyArrivalLog } from '../delivery/arrivals.js';
import { emptyDeliveryLog } from '../delivery/delivery.js';
import type { UploadMark } from '../events/uploads.js';
import { isSameVersion, type FileVersion } from '../model/files.js';
import type { KeptProfile, OddLoad } from '../model/valueProfile.js';
import type { DeepReadonly } from '../util/collections.js';
import type { Audit, Baseline, TablePosition } from './audits.js';
import type {
  ClaimedTask,
  Cursor,
  DeadlineProgress,
  Fact,
  GroupReadyFact,
  HoldReason,
  Job,
  LandedFile,
  Offset,
  OperationFact,
  PendingSteps,
  ReportKind,
  Run,
  Snooze,
  UsualArrival,
  Waiting,
  TableCheck,
} from './facts.js';
import { emptyMarks } from './history.js';
import type { KnownReport, OpenReport } from './openReports.js';

export interface HeldFile extends FileVersion {
  reason: HoldReason;
  judgedAgeMs: number;
  heldMs: number;
  /** The others are held because of it. */
  isCause: boolean;
}

/** What an ended run may have left in bronze. */
export interface Sweep {
  runId: string;
  endedMs: number;
  strays: readonly string[];
  /** Committed destinations, beside which a second copier may have left a partial file. */
  landed: readonly string[];
  sweptOnce: boolean;
}

/** What the object's table loads have left to remember. */
interface LoadState {
  /** The Delta `txn` version of the last load. */
  txn: number;
  /** Unset until a load or a new name has fixed it. */
  appId?: string;
  last?: Pick<TablePosition, 'table' | 'mode' | 'version'>;
  /** The entry of the first run that landed with no load to follow, and has not been queued since. */
  unloadedEntry?: number;
  /** Later runs were loaded without those, because another program had filled the table. */
  isBacklogLeft?: boolean;
  checked?: TableCheck;
  versions: readonly FileVersion[];
  /** The entry of the newest run that has files in the table. */
  newestEntry: number;
  lastCommitEntry?: number;
  /** The entry of the run whose load step ended last. */
  lastDoneEntry: number;
  baseline: Baseline;
  /** The MD5s of the files that were appended or merged lately, by name, oldest first. */
  digests: Map<string, { md5: string; atMs: number; size?: number; packedMd5?: string; rowsDigest?: string }>;
  /** Those of the latest deliveries, oldest first. */
  profiles?: readonly KeptProfile[];
  /** Set while the last load is odd, and nobody has approved or rejected it. */
  odd?: OddLoad;
}

/** Only a group's ledger has these. */
interface GroupState {
  /** By a member's `appId`, when the delivery was recorded that the group used last. */
  usedMs: Map<string, number>;
  /** When it was last ready, and when the last of those deliveries arrived. */
  last?: { atMs: number; arrivedMs: number };
  /** The runs whose steps may not have finished, oldest first. */
  runs: GroupReadyFact[];
}

/** An object's ledger, folded. Only the ledger that owns it changes it. A snapshot restores no method. */
export class MutableState {
  /** The number of entries folded in. */
  entries = 0;
  /** Counts the facts that a decision depends on, so that a check can tell when its input is out of date. */
  revision = 0;
  /** When the last of them was written. */
  revisedMs?: number;
  watchedSinceMs?: number;
  /** Whether `landfall run` has checked it, and not only `landfall pull`. */
  isWatched?: boolean;
  inspected = false;
  noFilesSaid = false;
  lastPullMs?: number;
  /** When the newest file that was pulled or skipped arrived. */
  lastDeliveryMs?: number;
  /** Per name, the latest version that was pulled or skipped. */
  settled = new Map<string, FileVersion>();
  /** Per name, the content last pulled. For a snapshot, exactly the last pulled set. */
  pulled = new Map<string, FileVersion>();
  /** The names in `pulled` that have left an incremental object's folder, and since when, oldest first. */
  gone = new Map<string, number>();
  /** The snapshot that was skipped last, if none has been pulled since. */
  lastSkipped?: FileVersion[];
  /** The older dumps that have come since the last delivery, which was `latest`. */
  outOfOrder?: { files: FileVersion[]; latest: string };
  /** The files that were last renamed into an archive, by their path there, oldest first. */
  archived = new Map<string, { file: FileVersion; atMs: number }>();
  held = new Map<string, HeldFile>();
  /** The ETags of an incremental object's empty files whose hold a later delivery has ended, by name. */
  dismissed = new Map<string, string>();
  uploads = new Map<string, UploadMark>();
  waiting?: Waiting;
  reports = new Map<ReportKind, OpenReport>();
  /** What has been found during the latest snooze. */
  muted = new Map<ReportKind, KnownReport>();
  deadlines?: DeadlineProgress;
  /** The deliveries for the latest deadlines, oldest first. */
  usualArrivals: UsualArrival[] = [];
  deliveries = emptyDeliveryLog();
  arrivals = emptyArrivalLog();
  /** The ids of the latest operations that took effect. */
  operations: string[] = [];
  /** An approval or a rejection from the page that has not ended. It can take a rebuild, so a restart resumes it. */
  openRuling?: OperationFact;
  group: GroupState = { usedMs: new Map(), runs: [] };
  /** The first deliveries that listings have found since the last event. */
  unannounced?: { file: FileVersion; atMs: number }[];
  /** The latest snooze, which may have run out. */
  snooze?: Snooze;
  plan?: { run: Run; entry: number; shared: boolean };
  /** Committed runs whose manifest is still to be written, oldest first. */
  unpublished: { run: Run<LandedFile>; committedMs: number }[] = [];
  sweeps: Sweep[] = [];
  /** The steps that are pending after commits, oldest first. The name is part of the snapshot's format. */
  owed: PendingSteps[] = [];
  claims: Partial<Record<ClaimedTask, string>> = {};
  jobs: Partial<Record<ClaimedTask, Job>> = {};
  /** When the script or the pre step last ran to its end. */
  startedMs?: number;
  /** Whether the pre step has run since the script last did. */
  prepared?: boolean;
  offset?: Offset;
  /** The committed run with the highest id. */
  lastRun?: Pick<Run, 'id' | 'manifest'>;
  bronzeId?: string;
  bronzeAddress?: number;
  /** The object that took this ledger over from its former name. */
  renamedTo?: string;
  /** The object goes on in the ledger in this folder. */
  movedTo?: string;
  /** When an ETag without a change time was last recorded. */
  shortEtagsMs?: number;
  /** When old files were last deleted, and the entry up to which no run has landed files left to delete. */
  maintained?: { atMs: number; entry: number };
  /** The audits of the runs that have work pending, by run. */
  audits = new Map<string, Audit>();
  /** By run, the revision of each audit that its manifest does not show yet. */
  unpublishedAudits = new Map<string, number>();
  loads: LoadState = {
    txn: 0,
    versions: [],
    newestEntry: 0,
    lastDoneEntry: 0,
    baseline: { rows: [] },
    digests: new Map(),
  };
  cursors = new Map<string, Cursor>();
  /** The latest entries that have something for sinks, so that those can skip the others. */
  noticeEntries: number[] = [];
  history = emptyMarks();
}

/** The state as everything but its ledger sees it. */
export type ObjectState = DeepReadonly<MutableState>;

/** What facts do to the state, by their type. `atMs` is the time of their entry. */
export type Folds = {
  [Type in Fact['type']]?: (state: MutableState, fact: Extract<Fact, { type: Type }>, atMs: number) => void;
};

export const emptyState = (): MutableState => new MutableState();

export const isSettled = (state: ObjectState, file: FileVersion): boolean =>
  isSameVersion(state.settled.get(file.name), file);

/** Whether the run's manifest is written, and shows its latest audit. */
export const isPublished = ({ unpublished, unpublishedAudits }: ObjectState, runId: string): boolean =>
  !unpublishedAudits.has(runId) && !unpublished.some(({ run }) => run.id === runId);

export const awaitsLoad = ({ owed }: ObjectState, runId: string | undefined): boolean =>
  owed.some((pending) => pending.runId === runId && pending.steps.includes('load'));

export const isSnoozed = ({ snooze }: ObjectState, nowMs: number): boolean => nowMs < (snooze?.untilMs ?? -Infinity);

/** Whether the report is open, or would be without a snooze. */
export const isOpenOrMuted = ({ reports, muted }: ObjectState, kind: ReportKind): boolean =>
  reports.has(kind) || muted.has(kind);
