import * as rx from 'rxjs';
import type { Failure } from '../core/ledger/facts.js';
import { Journal } from '../core/ledger/journal.js';
import type { Action } from '../core/model/actions.js';
import type { ObjectContext } from '../core/model/objectContext.js';
import type { CheckRequest } from '../core/model/request.js';
import type { CheckEnding, CheckResult } from '../core/model/result.js';
import { describeSource, type ObjectSettings } from '../core/model/settings.js';
import type { RequestedAt } from '../core/policy/inspection.js';
import { causeOf, describeError, SourceError, SupersededError } from '../core/util/errors.js';

/** What every stage knows of its check. Each stage returns a copy with its own `stage` name and its own findings. */
export interface Started {
  readonly stage: 'started';
  readonly object: ObjectSettings;
  readonly context: ObjectContext;
  readonly request: CheckRequest;
  readonly journal: Journal;
  readonly requestedAt: RequestedAt;
}

/** The value that a stage makes from the one before it. */
export type Next<Previous, Name extends string, Findings = unknown> = Omit<Previous, 'stage' | keyof Findings> &
  Readonly<Findings & { stage: Name }>;

/** Not an object spread, which is several times slower when it adds fields. */
export const next = <Previous extends object, Name extends string, Findings extends object>(
  previous: Previous,
  stage: Name,
  findings: Findings,
): Next<Previous, Name, Findings> => Object.assign({}, previous, findings, { stage });

type Running = Omit<Started, 'stage'> & Partial<CheckResult['decided']> & { stage: string };

/** A check that has no work left but to be reported. */
export interface Ended
  extends Pick<Started, 'context' | 'request' | 'journal' | 'requestedAt'>, Pick<CheckResult, 'ended' | 'decided'> {
  readonly type: 'ended';
  /** Why the source could not be read, if that is what ended the check. */
  readonly unreachable?: Omit<Failure, 'files'>;
}

/** What every stage passes on untouched. */
export type Passthrough = Action | Ended;

export type Stage<In, Out> = rx.OperatorFunction<In | Passthrough, Out | Passthrough>;

export function begin(given: CheckRequest, context: ObjectContext): Started {
  const { object, ports, deps } = context;
  const request = context.withUnfinished(given);
  const requestedAt = { atMs: deps.now(), revision: ports.ledger.state.revision };
  const journal = new Journal(object, ports.ledger, request.options.isSinglePass ? 'manual' : request.cause, deps.now);
  return { stage: 'started', object, context, request, journal, requestedAt };
}

export function end(check: Running, ended: CheckEnding): Ended {
  const { context, request, journal, requestedAt, input, decision, found } = check;
  const decided = input && decision && found && { input, decision, found };
  return { type: 'ended', context, request, journal, requestedAt, ended, decided };
}

export function endWithError(check: Running, error: unknown): Ended {
  const { object, context } = check;
  if (context.deps.isStopping()) return end(check, { ending: 'dropped' });
  if (error instanceof SupersededError) return end(check, { ending: 'overtaken' });
  const [text, cause] = [describeError(error), causeOf(error)];
  if (!(error instanceof SourceError)) return end(check, { ending: 'failed', message: text, cause });
  const advised = error.changed ? undefined : context.ports.source.describeFailure?.(text);
  const message = advised ?? `Cannot read ${describeSource(object)}: ${text}`;
  const ended = context.endingAfter({ message, cause, changed: error.changed });
  return { ...end(check, ended), unreachable: ended.ending === 'failed' ? { message, cause } : undefined };
}

/** A stage's work may emit actions before it returns. */
type Work<In, Out> = (check: In, emit: (action: Action) => void) => Out | Ended | Promise<Out | Ended>;

/**
 * Makes an operator from the work of one stage. Actions and checks that have ended skip the work.
 *
 * An error in the work ends that check, not the stream. Completion waits for the work. A source's error passes through.
 */
export const stage =
  <In extends Running, Out>(work: Work<In, Out>): Stage<In, Out> =>
  (source) =>
    new rx.Observable((subscriber) => {
      let unfinished = 1;
      const finish = (value?: Out | Ended) => {
        if (value) subscriber.next(value);
        if (--unfinished === 0) subscriber.complete();
      };
      const start = (check: In) => {
        unfinished++;
        const fail = (error: unknown) => finish(endWithError(check, error));
        try {
          const result = work(check, (action) => subscriber.next(action));
          if (result instanceof Promise) result.then(finish, fail);
          else finish(result);
        } catch (error) {
          fail(error);
        }
      };
      return source.subscribe({
        next: (value) => ('stage' in value ? start(value) : subscriber.next(value)),
        error: (error: unknown) => subscriber.error(error),
        complete: finish,
      });
    });
