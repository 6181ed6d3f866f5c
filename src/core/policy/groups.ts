import {
  isRejected,
  originalOf,
  settledIn,
  type Delivery,
  type DeliveryState,
  type KnownDelivery,
} from '../delivery/delivery.js';
import { describeHoldCause, holdIn } from '../delivery/holds.js';
import { hasVerdict, isUndecided } from '../ledger/audits.js';
import { MISSING_KINDS, type Fact, type GroupDelivery, type Run } from '../ledger/facts.js';
import { unfinishedGroupRuns } from '../ledger/foldGroup.js';
import { isOpenOrMuted, isPublished, type ObjectState } from '../ledger/state.js';
import type { AcceptedRun } from '../model/ports.js';
import type { GroupSettings, ObjectSettings } from '../model/settings.js';
import { largest } from '../util/statistics.js';
import { describeDuration, describeTime } from '../util/timeText.js';
import { auditsWith } from './quarantine.js';
import { appIdOf } from './rebuild.js';

/** An object, and its ledger as far as it has been read. */
export interface Member {
  object: ObjectSettings;
  state: ObjectState;
  /** False in a replay, where a delivery is accepted as it lands. */
  runsTasks?: boolean;
}

/** An object that a group or `landfall wait` is waiting for. */
export interface Awaited {
  object: ObjectSettings;
  /** A clause that follows the object's name. */
  why: string;
}

/** A delivery that counts or may yet count, with the run that has its content. */
export interface Candidate extends Pick<Delivery, 'recordedMs' | 'arrivedMs'> {
  run: Pick<Run, 'id' | 'manifest'>;
  isSkipped: boolean;
  isAccepted: boolean;
}

function isAccepted(
  { object, state, runsTasks = true }: Member,
  { id, state: progress }: KnownDelivery['runs'][number],
): boolean {
  if (state.audits.get(id)?.verdicts.some(isUndecided)) return false;
  return !runsTasks || (isPublished(state, id) && (progress === 'loaded' || !object.table));
}

/** Oldest first. A set may have parts that are never sent again. */
function candidatesOf(member: Member): Candidate[] {
  const { deliveries: log, lastRun } = member.state;
  const stands = ({ state }: { state: DeliveryState }) => state !== 'rejected' && state !== 'superseded';
  return settledIn(log).flatMap((delivery) => {
    const original = originalOf(log, delivery);
    if (!stands(original) || (delivery.skip?.isPartial && member.object.maxSetSpreadMs !== Infinity)) return [];
    const runs = original.runs.filter(stands);
    const accepted = runs.findLast((each) => isAccepted(member, each));
    // An incremental file can be skipped long after the state has dropped its run.
    const run = log.runs.get((accepted ?? runs.at(-1))?.id ?? '')?.run ?? lastRun;
    const { recordedMs, arrivedMs } = delivery;
    const isSkipped = delivery.runs.length === 0;
    return run
      ? { recordedMs, arrivedMs, run, isSkipped, isAccepted: accepted !== undefined || runs.length === 0 }
      : [];
  });
}

export const lastAccepted = (member: Member): Candidate | undefined =>
  candidatesOf(member).findLast((candidate) => candidate.isAccepted);

/** Why the object's data is not fit to be used now, whatever it has delivered before. */
function obstacleOf(member: Member): string | undefined {
  const { object, state, runsTasks = true } = member;
  if (auditsWith(state.audits, 'quarantined').length > 0) return 'has a quarantined delivery';
  const last = candidatesOf(member).at(-1);
  const isLoading = runsTasks && object.table !== undefined && state.owed.some(({ steps }) => steps.includes('load'));
  const isPending = isLoading || last?.isAccepted === false;
  if (auditsWith(state.audits, 'failed').length > 0 || (isPending && state.reports.has('load_failed')))
    return 'has a delivery that cannot be loaded';
  if (state.plan) return 'has a delivery that is being copied';
  return isPending ? `has a delivery that is not ${object.table ? 'loaded' : 'published'} yet` : undefined;
}

/** What the ledger knows of why there is no newer delivery. */
function whyNoNewer({ state }: Member): string | undefined {
  const hold = holdIn(state);
  if (hold) return `its delivery is held, because ${describeHoldCause(hold)}`;
  const kinds = ['source_unreachable', 'pull_failed', ...MISSING_KINDS] as const;
  const kind = kinds.find((each) => isOpenOrMuted(state, each));
  const last = settledIn(state.deliveries).at(-1);
  if (last && isRejected(state.deliveries, last)) return 'its last delivery was rejected';
  if (kind) return `it is reported as ${kind}`;
  if (last?.skip?.isPartial) return 'only a part of its set was sent again';
  return state.inspected ? undefined : 'it has never been checked';
}

/** Why the object is waited for. `lack` says what is wrong with its last accepted delivery. */
export function awaited(member: Member, lack: (last: Candidate) => string): Awaited {
  const last = lastAccepted(member);
  const cause = whyNoNewer(member);
  const missing = `${last ? lack(last) : 'has no accepted delivery'}${cause ? `, and ${cause}` : ''}`;
  return { object: member.object, why: obstacleOf(member) ?? missing };
}

/** When the member's delivery was recorded that the group used last. */
export const usedUpToMs = ({ group }: ObjectState, { object, state }: Member): number | undefined =>
  group.usedMs.get(appIdOf(object, state));

export const isUnused = (state: ObjectState, member: Member, { recordedMs }: Candidate): boolean =>
  recordedMs > (usedUpToMs(state, member) ?? -Infinity);

/** The first member whose delivery the group used last, and which has been rejected since. */
export const rejectedSinceReady = (state: ObjectState, members: readonly Member[]): Member | undefined =>
  members.find((member) => (lastAccepted(member)?.recordedMs ?? -Infinity) < (usedUpToMs(state, member) ?? -Infinity));

function isRejectedSince({ deliveries }: ObjectState, { id, rejectedMs }: GroupDelivery['runs'][number]): boolean {
  const record = deliveries.runs.get(id);
  return record !== undefined && hasVerdict(record.audit, 'rejected') && record.rejectedMs !== rejectedMs;
}

/** Steps that have not finished must not go on with a delivery that has been rejected. */
export function withdrawalOf(state: ObjectState, members: readonly Member[]): Fact | undefined {
  for (const { runId, deliveries } of unfinishedGroupRuns(state)) {
    const used = deliveries.flatMap(({ runs }) => runs);
    const member = members.find((each) => used.some((run) => isRejectedSince(each.state, run)));
    if (member) return { type: 'group_withdrawn', runId, member: member.object.id };
  }
  return undefined;
}

export interface Readiness {
  /** The members that are in, each with its latest delivery. */
  delivered: Map<Member, Candidate>;
  waitingFor: Member[];
  /** When the newest delivery arrived that the group has not used. */
  newestMs: number;
}

/** Only each member's latest delivery counts, because that is what a job will find in its table. */
export function readinessOf(group: GroupSettings, state: ObjectState, members: readonly Member[]): Readiness {
  const delivered = new Map<Member, Candidate>();
  for (const member of members) {
    const last = obstacleOf(member) === undefined ? lastAccepted(member) : undefined;
    if (last && isUnused(state, member, last)) delivered.set(member, last);
  }
  const newestMs = largest([...delivered.values()].map(({ arrivedMs }) => arrivedMs));
  for (const [member, { arrivedMs }] of delivered) if (newestMs - arrivedMs > group.withinMs) delivered.delete(member);
  return { delivered, waitingFor: members.filter((member) => !delivered.has(member)), newestMs };
}

export const awaitedBy = (group: GroupSettings, state: ObjectState, { waitingFor }: Readiness): Awaited[] =>
  waitingFor.map((member) =>
    awaited(member, (last) => {
      const time = describeTime(last.arrivedMs, member.object.timeZone);
      return isUnused(state, member, last)
        ? `last delivered at ${time}, more than ${describeDuration(group.withinMs)} before another member`
        : `has not delivered since ${time}`;
    }),
  );

/**
 * A member's part in a group's run. An incremental member brings each of its `runs`, since a job that
 * got only the last would never see the files of the others.
 */
export function groupDelivery(
  { object, state }: Member,
  { recordedMs, arrivedMs, run: last, isSkipped }: Candidate,
  afterMs: number,
  runs: readonly AcceptedRun[],
): GroupDelivery {
  const earlier = runs.filter(({ id, committedMs }) => id !== last.id && committedMs <= recordedMs);
  const used = [...earlier, last].map(({ id, manifest }) => ({
    id,
    manifest,
    rejectedMs: state.deliveries.runs.get(id)?.rejectedMs,
  }));
  const isUnchanged = isSkipped && !runs.some(({ id }) => id === last.id);
  const member = { connection: object.connection, name: object.name, appId: appIdOf(object, state) };
  return { ...member, afterMs, recordedMs, arrivedMs, runs: used, isUnchanged };
}
