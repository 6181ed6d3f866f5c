import { settledIn } from '../../core/delivery/delivery.js';
import { isGroup, isObject, type GroupSettings, type ObjectOrGroup } from '../../core/model/settings.js';
import { awaitedBy, readinessOf, type Awaited } from '../../core/policy/groups.js';
import { listSome } from '../../core/util/text.js';
import { largest } from '../../core/util/statistics.js';
import { isoTime } from '../../core/util/time.js';
import type { ResultOf } from './ledgerReader.js';
import { pendingNote, reportsOf, statusesOf, type Status } from './status.js';
import { statusJson } from './statusViews.js';

export interface GroupStatus extends Status<GroupSettings> {
  waitingFor: Awaited[];
}

export const isGroupStatus = (status: Status | GroupStatus): status is GroupStatus => 'waitingFor' in status;

export const describeAwaited = ({ object, why }: Awaited): string => `${object.id} ${why}`;

/** A group is `ok` from when it was ready until a member delivers again, and `waiting` from then until all have. */
export function groupStatusOf(group: GroupSettings, resultOf: ResultOf, nowMs: number): GroupStatus {
  const result = resultOf(group);
  const { state } = result;
  if (!group.active) return { ...result, object: group, health: 'off', reports: [], refusals: [], waitingFor: [] };
  const members = group.members.map(resultOf);
  const readiness = readinessOf(group, state, members);
  const waitingFor = awaitedBy(group, state, readiness);
  const { alertSeverity, ...reported } = reportsOf(state, nowMs);
  const known = { ...result, ...reported, object: group, waitingFor };

  const unread = members.find(({ problem }) => problem !== undefined);
  const problem =
    result.problem ?? (unread && `The ledger of ${unread.object.id} is not known. ${unread.problem ?? ''}`);
  if (problem !== undefined) return { ...known, health: alertSeverity ?? 'unknown', note: problem, waitingFor: [] };

  const changedMs = largest(members.map((member) => member.state.revisedMs ?? -Infinity));
  const isStuck =
    waitingFor.length === 0 &&
    nowMs - changedMs > 2 * group.tickMs + largest(group.members.map(({ windowMaxMs }) => windowMaxMs));
  const hasStarted = members.some(
    (member) => (settledIn(member.state.deliveries).at(-1)?.recordedMs ?? 0) > (state.group.last?.atMs ?? 0),
  );
  const isWaiting = hasStarted || state.group.last === undefined;
  const awaited = isWaiting
    ? `${waitingFor.length} of ${members.length}: ${listSome(waitingFor, describeAwaited, '; ')}`
    : `the next delivery of ${listSome(waitingFor, ({ object }) => object.id)}`;
  const allIn = `Every member is in${isStuck ? ', and no check has noticed. Is Landfall running?' : '.'}`;
  const notes = [pendingNote(group, state), waitingFor.length > 0 ? `It waits for ${awaited}.` : allIn];
  const health = reported.snooze ? 'snoozed' : (alertSeverity ?? (isStuck ? 'unknown' : isWaiting ? 'waiting' : 'ok'));
  return { ...known, health, note: notes.filter(Boolean).join(' ') };
}

/** The objects among the subjects, worst first, and the groups. */
export const overviewOf = (subjects: readonly ObjectOrGroup[], resultOf: ResultOf, nowMs: number) => ({
  statuses: statusesOf(subjects.filter(isObject).map(resultOf), nowMs),
  groups: subjects.filter(isGroup).map((group) => groupStatusOf(group, resultOf, nowMs)),
});

/** A group's line has the fields of an object's, so that a program can treat the two alike. */
export const groupJson = (status: GroupStatus) => ({
  ...statusJson(status),
  group: status.object.name,
  members: status.object.members.map(({ id }) => id),
  lastReady: status.state.group.last ? isoTime(status.state.group.last.atMs) : null,
  waitingFor: status.waitingFor.map(({ object, why }) => ({ connection: object.connection, object: object.name, why })),
});
