import { observationLine } from '../core/events/logLines.js';
import type { Observation } from '../core/events/observations.js';
import { Observer } from '../core/events/observer.js';
import type { Action } from '../core/model/actions.js';
import type { CheckResult } from '../core/model/result.js';
import { isoTime } from '../core/util/time.js';
import type { EventLog } from '../storage/eventLog.js';

function* linesOf(observations: Iterable<Observation>): Generator<string> {
  for (const observed of observations) yield observationLine(observed, isoTime(Date.now()));
}

/** Adds to the event log what only a check learns, so that a replay of it can reach the same decisions. */
export function observing(log: EventLog): (output: Action | CheckResult) => void {
  const observer = new Observer(Date.now());
  return (output) => {
    const observations = observer.note(output);
    if (!observations) return;
    // A check must not wait for a log that cannot be written.
    if (log.isFull) observer.forget();
    else void log.append(linesOf(observations));
  };
}
