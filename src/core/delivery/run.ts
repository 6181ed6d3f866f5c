import { hasVerdict, isUndecided, leftOutOf, namesWith, RULINGS, type Audit, type Ruling } from '../ledger/audits.js';
import type { LandedFile, RebuildScope, Run } from '../ledger/facts.js';
import type { TableMode } from '../model/tableSettings.js';
import { compareText } from '../util/text.js';

/** All that the ledger says of one run, which copies one or more deliveries. */
export interface RunRecord {
  /** Without its files in a bounded log. */
  run: Run<LandedFile>;
  entry: number;
  committedMs: number;
  audit: Audit;
  deliveryIds: readonly string[];
  isRecovered: boolean;
  /** Whether its load step is pending. */
  isQueued: boolean;
  wasHandedOff: boolean;
  /** How its rows were last written, and how many rows that replaced. A rebuild does not say the latter. */
  loaded?: { mode: TableMode; replaced?: number };
  /** When files of it were last rejected. */
  rejectedMs?: number;
}

/** Whether it has files that no load was ever asked to take, as when `LoadTable` was off. */
export const isOnlyLanded = ({ audit, isQueued }: RunRecord): boolean =>
  !isQueued && audit.remaining.length > 0 && !audit.verdicts.some(isUndecided);

export const isFirstLoadedBy = (record: RunRecord, scope: RebuildScope): boolean =>
  isOnlyLanded(record) && (scope === 'all' || (scope === 'recovered' && record.isRecovered));

/** The files that have been dealt with and not left out. */
export function acceptedFiles({ run, audit }: RunRecord, withRemaining = false): LandedFile[] {
  const others = new Set([...leftOutOf(audit), ...(withRemaining ? [] : audit.remaining)]);
  return run.files.filter(({ name }) => !others.has(name));
}

/** In the order of delivery. A run that was recovered from its manifest has its place by its id, which is its time. */
export function inOrder(records: Iterable<RunRecord>): RunRecord[] {
  let highest = '';
  const keyed = Array.from(records, (record) => {
    if (!record.isRecovered && record.run.id > highest) highest = record.run.id;
    return { record, key: record.isRecovered ? record.run.id : highest };
  });
  return keyed.sort((a, b) => compareText(a.key, b.key)).map(({ record }) => record);
}

/** The runs of which files are rejected, in the order of their rejection. */
export const withRejections = (records: Iterable<RunRecord>): RunRecord[] =>
  [...records]
    .filter(({ audit }) => audit.verdicts.length > 0 && hasVerdict(audit, 'rejected'))
    .sort((a, b) => (a.rejectedMs ?? 0) - (b.rejectedMs ?? 0));

/** The latest ruling on all of the same file versions, so that pulling them again needs no second one. */
export function rulingOn(records: Iterable<RunRecord>, key: string): Ruling | undefined {
  const rulingIn = ({ audit }: RunRecord) =>
    RULINGS.find((ruling) => namesWith(audit, ruling).length === audit.fileCount);
  const judged = [...records].filter(({ audit }) => audit.verdicts.length > 0 && audit.key === key);
  return judged.map(rulingIn).findLast(Boolean);
}
