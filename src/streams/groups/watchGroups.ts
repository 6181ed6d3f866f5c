import * as rx from 'rxjs';
import type { Action } from '../../core/model/actions.js';
import type { GroupContext } from '../../core/model/objectContext.js';
import type { ObjectSettings } from '../../core/model/settings.js';
import { backoffMs } from '../../core/util/backoff.js';
import { groupBy } from '../../core/util/collections.js';
import { describeError } from '../../core/util/errors.js';
import { limit } from '../../operators/generic/limit.js';
import { repeatWithBackoff } from '../../operators/generic/repeatWithBackoff.js';
import type { PipelineDeps } from '../pipelineDeps.js';
import { TaskScheduler, type Prompt } from '../taskScheduler.js';
import { recordIfReady, type MemberPorts } from './recordIfReady.js';

/** An object whose ledger has been read or written. */
export interface Touched extends Prompt {
  object: ObjectSettings;
}

function watchGroup(context: GroupContext, prompts: rx.Observable<Prompt>, portsOf: MemberPorts, deps: PipelineDeps) {
  const { object: group } = context;
  const scheduler = deps.schedulerOf(group);
  let failures = 0;
  const check = async (): Promise<{ actions: Action[]; againMs?: number }> => {
    try {
      const actions = deps.isStopping() ? [] : await recordIfReady(context, portsOf);
      failures = 0;
      return { actions };
    } catch (error) {
      deps.logger.warn({ object: group.id, attempt: ++failures }, describeError(error));
      return { actions: [], againMs: backoffMs(failures) };
    }
  };
  const tasks = new TaskScheduler(context, scheduler);
  const retries = prompts.pipe(rx.filter(({ isRetry }) => isRetry === true));
  return prompts.pipe(
    repeatWithBackoff(() => rx.defer(check).pipe(limit(deps.semaphore, group.connection)), scheduler),
    rx.connect((checks) => rx.merge(checks, tasks.afterCommit(rx.merge(checks.pipe(rx.map(() => ({}))), retries)))),
    rx.mergeMap(({ actions }) => rx.from(actions).pipe(rx.finalize(() => deps.onGroupChecked?.(group)))),
  );
}

/**
 * Checks a group whenever one of its members is touched. It emits `group_ready`, and the actions of the post steps.
 *
 * On completion, retries that are waiting are cancelled and running steps finish. An error passes through at once.
 */
export function watchGroups(portsOf: MemberPorts, deps: PipelineDeps): rx.OperatorFunction<Touched, Action> {
  const memberships = groupBy(
    deps.groups?.flatMap((group) => group.object.members.map((member) => ({ group, member }))) ?? [],
    ({ member }) => member,
  );
  return rx.pipe(
    rx.filter(({ object }) => memberships.has(object)),
    rx.mergeMap(({ object, isRetry }) => memberships.get(object)?.map(({ group }) => ({ group, isRetry })) ?? []),
    rx.groupBy(({ group }) => group),
    rx.mergeMap((prompts) => watchGroup({ ...prompts.key, deps }, prompts, portsOf, deps)),
  );
}
