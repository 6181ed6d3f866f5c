import pLimit from 'p-limit';
import { Journal } from '../../core/ledger/journal.js';
import type { ObjectState } from '../../core/ledger/state.js';
import type { Action } from '../../core/model/actions.js';
import type { GroupContext } from '../../core/model/objectContext.js';
import type { ObjectPorts } from '../../core/model/ports.js';
import type { ObjectOrGroup, ObjectSettings } from '../../core/model/settings.js';
import {
  groupDelivery,
  isUnused,
  readinessOf,
  usedUpToMs,
  withdrawalOf,
  type Member,
  type Readiness,
} from '../../core/policy/groups.js';
import { idStart } from '../../core/policy/runs.js';
import { stepsOf } from '../../core/policy/tasks.js';
import { isoTime } from '../../core/util/time.js';

const READS_AT_ONCE = 16;

export type MemberPorts = (member: ObjectSettings) => Pick<ObjectPorts, 'ledger' | 'runsAfter'>;

const membersOf = ({ object: group, ports }: GroupContext, portsOf: MemberPorts): Member[] =>
  group.members.map((object) => ({
    object,
    state: portsOf(object).ledger.state,
    runsTasks: ports.tasks !== undefined,
  }));

async function withdrawRejected(
  context: GroupContext,
  portsOf: MemberPorts,
  journal: Journal<ObjectOrGroup>,
): Promise<void> {
  if (journal.state.owed.length === 0) return;
  await pLimit(READS_AT_ONCE).map(context.object.members, (object) => portsOf(object).ledger.catchUp());
  await journal.recordIf((state) => {
    const withdrawal = withdrawalOf(state, membersOf(context, portsOf));
    return withdrawal && [withdrawal];
  });
}

/**
 * Other replicas may have recorded more, so it reads ledgers, but it stops once it has read one of a member that is
 * missing. A delivery therefore costs a read or two, however large the group is.
 */
async function readReadiness(context: GroupContext, portsOf: MemberPorts): Promise<Readiness> {
  const { object: group, ports } = context;
  const unread = new Set(group.members);
  for (;;) {
    const members = membersOf(context, portsOf);
    const readiness = readinessOf(group, ports.ledger.state, members);
    const missing = readiness.waitingFor.map(({ object }) => object);
    if (unread.size === 0 || missing.some((object) => !unread.has(object))) return readiness;
    const next = missing.length > 0 ? missing.slice(0, Math.max(members.length - unread.size, 1)) : [...unread];
    await pLimit(READS_AT_ONCE).map(next, (object) => portsOf(object).ledger.catchUp());
    for (const object of next) unread.delete(object);
  }
}

/** Records `group_ready` if every member is in. An entry's number can be taken once, so only one replica does. */
export async function recordIfReady(context: GroupContext, portsOf: MemberPorts): Promise<Action[]> {
  const { object: group, ports, deps } = context;
  const journal = new Journal(group, ports.ledger, 'group', deps.now);
  await ports.ledger.catchUp();
  await withdrawRejected(context, portsOf, journal);
  const { waitingFor, delivered, newestMs } = await readReadiness(context, portsOf);
  if (waitingFor.length > 0) return [];
  const deliveries = await pLimit(READS_AT_ONCE).map(delivered, async ([member, delivery]) => {
    const afterMs = usedUpToMs(journal.state, member) ?? newestMs - group.withinMs - 1;
    const { runsAfter } = member.object.mode === 'incremental' ? portsOf(member.object) : {};
    const runs = await runsAfter?.(afterMs, journal.state.group.last?.atMs ?? afterMs);
    return groupDelivery(member, delivery, afterMs, runs ?? []);
  });
  const isStillNew = (state: ObjectState) => [...delivered].every(([member, each]) => isUnused(state, member, each));
  await journal.recordIf((state) => {
    const runId = `${idStart(isoTime(deps.now()), state.entries)}group`;
    const steps = ports.tasks ? stepsOf(group) : [];
    return isStillNew(state) ? [{ type: 'group_ready', runId, deliveries, steps }] : undefined;
  });
  return journal.takeActions();
}
