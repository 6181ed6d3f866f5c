import type { Decision } from '../core/model/decision.js';
import { decide, factsOf } from '../core/policy/decide.js';
import type { Hashed } from './hashContent.js';
import { endWithError, next, stage, type Next } from './stage.js';

export type Decided = Next<Hashed, 'decided', { decision: Decision }>;

/** Decides what to pull, skip or hold, and records all of the decision but the pull. */
export const applyPolicy = stage<Hashed, Decided>((check) => {
  const { journal, input } = check;
  const decided: Decided = next(check, 'decided', { decision: decide(input) });
  return journal.record(factsOf(input, decided.decision)).then(
    () => decided,
    // What the check found still schedules the next one, and goes into the event log.
    (error: unknown) => endWithError(decided, error),
  );
});
