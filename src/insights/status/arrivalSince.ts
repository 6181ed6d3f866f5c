import { isGroup, type ObjectOrGroup } from '../../core/model/settings.js';
import { awaited, lastAccepted, rejectedSinceReady } from '../../core/policy/groups.js';
import { describeTime } from '../../core/util/timeText.js';
import { describeAwaited, groupStatusOf } from './groupStatus.js';
import type { ResultOf } from './ledgerReader.js';

/** It has either `arrivedMs` or `why`, which is a clause that follows the name. */
export interface ArrivalSince {
  object: ObjectOrGroup;
  arrivedMs?: number;
  why?: string;
}

/** Whether an object has an accepted delivery from `sinceMs` on, or a group was made ready by one. */
export function arrivalSince(object: ObjectOrGroup, sinceMs: number, resultOf: ResultOf): ArrivalSince {
  const result = resultOf(object);
  const { arrivedMs = -Infinity } =
    (isGroup(object) ? result.state.group.last : lastAccepted({ ...result, object })) ?? {};
  const members = isGroup(object) && arrivedMs >= sinceMs ? object.members.map(resultOf) : [];
  const problem = result.problem ?? members.find((member) => member.problem !== undefined)?.problem;
  if (problem !== undefined) return { object, why: `is not known. ${problem.replace(/\.$/, '')}` };
  const rejected = rejectedSinceReady(result.state, members);
  if (rejected) return { object, why: `was ready with a delivery of ${rejected.object.id} that has been rejected` };
  if (arrivedMs >= sinceMs) return { object, arrivedMs };
  const time = (ms: number) => describeTime(ms, object.timeZone);
  if (!isGroup(object))
    return awaited(
      { ...result, object },
      (last) => `last delivered at ${time(last.arrivedMs)}, which is before ${time(sinceMs)}`,
    );
  const { waitingFor, note = '' } = groupStatusOf(object, resultOf, Date.now());
  const detail = waitingFor.length > 0 ? waitingFor.map(describeAwaited).join('; ') : note.replace(/\.$/, '');
  return { object, why: `has not been ready since ${time(sinceMs)}: ${detail}` };
}
