import * as rx from 'rxjs';
import { closingFacts, conclude } from '../core/freshness/conclusion.js';
import { recentSinceMs, type Missing } from '../core/freshness/diagnosis.js';
import { failureFacts } from '../core/policy/reports/reports.js';
import type { FileVersion } from '../core/model/files.js';
import type { Action } from '../core/model/actions.js';
import type { CheckEnding, CheckResult } from '../core/model/result.js';
import { describeError, SupersededError } from '../core/util/errors.js';
import { joinPath } from '../core/util/paths.js';
import type { Pulled } from './pull.js';
import { end, stage, type Ended, type Passthrough } from './stage.js';

/** The recent files in and under the object's folder that no object takes. One may be the missing delivery. */
async function unclaimedFiles({ object, context, input }: Pulled, missing: Missing): Promise<FileVersion[]> {
  const { router, logger } = context.deps;
  const nearby = await context.ports.source.nearby?.(recentSinceMs(input, missing)).catch((error: unknown) => {
    logger.warn({ object: object.id }, `Cannot look for a near miss: ${describeError(error)}`);
    return [];
  });
  const { container, folder } = object.address;
  return nearby?.filter(({ name }) => !router.takes(container, joinPath(folder, name))) ?? [];
}

const recordReports = stage<Pulled, never>(async (check) => {
  const { context, request, journal, input, decision, failure } = check;
  const { readStartedMs, knownDeliveryMs, scriptSkipped } = check.inspection;
  const ended: CheckEnding = failure ? context.endingAfter(failure) : { ending: 'done' };
  const isUndecided = scriptSkipped || ended.ending === 'overtaken' || decision.situation === 'in_flight';
  const failed = ended.ending === 'failed' && {
    message: ended.message,
    cause: ended.cause,
    files: failure?.files ?? [],
  };
  const { expectsEvents, wasBronzeDownSince } = context.deps;
  const isOutage = failed && !failure?.isOfFiles && (await wasBronzeDownSince?.(check.requestedAt.atMs));
  const pullFailure = isOutage ? undefined : failed || (isUndecided ? undefined : null);
  const conclusion = conclude(input, { pullFailure, readStartedMs, knownDeliveryMs, expectsEvents });
  const { missing } = conclusion;
  const facts = closingFacts(input, conclusion, missing ? await unclaimedFiles(check, missing) : []);
  await journal.record(facts).catch((error: unknown) => {
    // Restarting a single pass would pull again. The process that overtook it reports instead.
    if (!(request.options.isSinglePass && error instanceof SupersededError)) throw error;
  });
  return end(check, ended);
});

/** For a check that failed before it could decide. */
async function recordUnreachable({ context, journal, requestedAt, unreachable: failure }: Ended): Promise<void> {
  const { object, deps } = context;
  const mayBeBronze = !failure || object.type === 'fabricfiles';
  if ((mayBeBronze && (await deps.wasBronzeDownSince?.(requestedAt.atMs))) || !failure) return;
  const nowMs = deps.now();
  await journal
    .recordIf((state) => failureFacts({ object, state, nowMs }, 'source_unreachable', failure))
    .catch((error: unknown) => deps.logger.error({ object: object.id }, describeError(error)));
}

function outputsOf({ context, request, journal, ended, decided }: Ended): (Action | CheckResult)[] {
  const { object, deps } = context;
  const failures = context.finish(request, ended);
  if (ended.ending === 'failed' && !request.options.isSinglePass) {
    deps.logger.warn({ object: object.id, attempt: failures }, ended.message);
  }
  return [...journal.takeActions(), { type: 'check', object, request, ended, failures, decided }];
}

/**
 * Records the deadlines and reports that follow from a check. However the check ended, it then emits the actions that
 * have not been emitted yet, and last the check's result.
 *
 * Completion waits for the ledger. A source's error passes through.
 */
export const report: rx.OperatorFunction<Pulled | Passthrough, Action | CheckResult> = rx.pipe(
  recordReports,
  rx.mergeMap((value) => {
    if (value.type !== 'ended') return [value];
    if (value.unreachable === undefined && (value.decided || value.ended.ending !== 'failed')) return outputsOf(value);
    return rx.from(recordUnreachable(value)).pipe(rx.mergeMap(() => outputsOf(value)));
  }),
);
