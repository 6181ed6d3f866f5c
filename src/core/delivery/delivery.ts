import type { FileVerdict } from '../ledger/audits.js';
import type { HoldReason } from '../ledger/facts.js';
import type { CheckName } from '../model/checkSettings.js';
import type { FileVersion } from '../model/files.js';
import type { Basis } from '../policy/content.js';
import type { DeepReadonly } from '../util/collections.js';
import type { RunRecord } from './run.js';

export type DeliveryState =
  'held' | 'skipped' | 'landed' | 'waiting' | 'loaded' | 'failed' | 'quarantined' | 'rejected' | 'superseded';

/** What one run has made of a delivery. */
export interface DeliveryRun {
  id: string;
  state: DeliveryState;
  verdict?: Pick<FileVerdict, 'verdict' | 'evidence' | 'note' | 'effect'>;
}

/** What a supplier sent: a snapshot's set, or one file of an incremental object. */
export interface Delivery {
  /** The ledger entry that first had its versions, as in `12`. That entry's further deliveries are `12_2` and so on. */
  id: string;
  /** The entries that have held, skipped or pulled it. A bounded log keeps only the first. */
  entries: number[];
  /** When it was first pulled or skipped, or else held. */
  recordedMs: number;
  /** When its first new file arrived, and its last. */
  firstMs: number;
  arrivedMs: number;
  /** A bounded log keeps only the first file of a whole set. */
  files: (FileVersion & { rows?: number })[];
  fileCount: number;
  state: DeliveryState;
  /** Oldest first. */
  runs: DeliveryRun[];
  /** It stays when the hold has ended. `causes` are names, and `note` is that of the person who released it. */
  hold?: { reason: HoldReason; causes: string[]; note?: string };
  /** `of` is the delivery with the same content. A partial set was sent again only in part. */
  skip?: { basis: Basis; of?: string; isPartial: boolean };
  /** All its content had been pulled before, whether it was skipped or not. */
  isUnchanged: boolean;
  /** It was found after a time without watching, so it may have overwritten other deliveries. */
  isAfterGap: boolean;
  /** A script made it for a past date. It counts for no deadline, group or total. */
  isBackfill?: boolean;
  /** It counts towards one of the arrivals. */
  isInArrival?: boolean;
  /** It has been quarantined, or its load has failed, and no load has taken it since. */
  hadFailed?: boolean;
  /** It was approved after a later delivery had taken its place in the table. */
  isReplaced?: boolean;
  /** The rows that it gave to the table. */
  rows?: number;
  /** The rows that its load replaced. Those that one load of several files merged away count for the last. */
  replaced?: number;
  /** The delivery checks that ran. Unset where the ledger does not say. */
  checks?: readonly CheckName[];
}

/** An object's deliveries and runs. */
export interface DeliveryLog {
  /** Unset in an object's state, which keeps only the latest few. */
  keepsAll?: boolean;
  /** Oldest first. */
  byId: Map<string, Delivery>;
  /** The id of the latest delivery that begins with each file name. */
  byName: Map<string, string>;
  runs: Map<string, RunRecord>;
  lastId?: string;
  heldIds: string[];
  /** Of all time. */
  total: number;
  /** The files and runs that have been added since the log was last trimmed. */
  untrimmed: number;
}

export type Deliveries = DeepReadonly<DeliveryLog>;
export type KnownDelivery = DeepReadonly<Delivery>;

export const emptyDeliveryLog = (): DeliveryLog => ({
  byId: new Map(),
  byName: new Map(),
  runs: new Map(),
  heldIds: [],
  total: 0,
  untrimmed: 0,
});

/** Of the runs of one delivery, the first of these decides. */
const PRECEDENCE = ['quarantined', 'failed', 'loaded', 'waiting', 'rejected', 'landed', 'superseded'] as const;

export function decidingRun({ runs }: KnownDelivery): DeepReadonly<DeliveryRun> | undefined {
  const state = runs.length > 1 && PRECEDENCE.find((each) => runs.some((run) => run.state === each));
  return state ? runs.findLast((run) => run.state === state) : runs[0];
}

/** Whether it was pulled or skipped, and not only held. */
export const isSettledDelivery = ({ runs, skip }: KnownDelivery): boolean => runs.length > 0 || skip !== undefined;

/** A skipped delivery shares the fate of the one that was pulled with its content. */
export const originalOf = ({ byId }: Deliveries, delivery: KnownDelivery): KnownDelivery =>
  (delivery.runs.length === 0 && byId.get(delivery.skip?.of ?? '')) || delivery;

export const isRejected = (log: Deliveries, delivery: KnownDelivery): boolean =>
  originalOf(log, delivery).state === 'rejected';

/** Those that were pulled or skipped, in that order. */
export const settledIn = ({ byId }: Deliveries): KnownDelivery[] =>
  [...byId.values()]
    .filter((delivery) => isSettledDelivery(delivery) && !delivery.isBackfill)
    .sort((a, b) => a.recordedMs - b.recordedMs || a.arrivedMs - b.arrivedMs);

/** How many deliveries the checks compare a new one with. */
export const DELIVERIES_COMPARED = 30;

/** The row counts of the latest deliveries that were loaded, oldest first. */
export const loadedRowsIn = ({ byId }: Deliveries): number[] =>
  [...byId.values()]
    .flatMap(({ runs, rows }) => (runs.some(({ state }) => state === 'loaded') ? (rows ?? []) : []))
    .slice(-DELIVERIES_COMPARED);

/** Also takes the entry of any of its runs. */
export const findDelivery = ({ byId }: Deliveries, id: string): KnownDelivery | undefined =>
  byId.get(id) ?? [...byId.values()].find(({ entries }) => entries.includes(Number(id)));

export const deliveriesOfRun = <Each>(
  { byId, runs }: { byId: ReadonlyMap<string, Each>; runs: Deliveries['runs'] },
  runId: string,
): Each[] => runs.get(runId)?.deliveryIds.flatMap((id) => byId.get(id) ?? []) ?? [];
