import * as rx from 'rxjs';
import type { Logger } from '../../core/model/ports.js';
import { SECOND_MS } from '../../core/util/time.js';
import { attempt } from './attempt.js';

const TIMEOUT_MS = 10 * SECOND_MS;

/** Calls on each healthy tick, unless the previous call is still running. Logs when the result changes. */
export function heartbeat(
  ticks: rx.Observable<unknown>,
  healthy: () => boolean,
  call: (signal: AbortSignal) => Promise<unknown>,
  logger: Logger,
): rx.Observable<never> {
  return ticks.pipe(
    rx.filter(() => healthy()),
    rx.exhaustMap(() => attempt(call, TIMEOUT_MS)),
    rx.map((failure) => failure?.message),
    rx.startWith(undefined),
    rx.distinctUntilChanged(),
    rx.skip(1),
    rx.tap((failure) => {
      if (failure === undefined) logger.info({}, 'The heartbeat gets through again.');
      else logger.warn({}, `The heartbeat does not get through: ${failure}.`);
    }),
    rx.ignoreElements(),
  );
}
