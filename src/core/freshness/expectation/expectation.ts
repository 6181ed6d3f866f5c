import type { OpenHold } from '../../delivery/holds.js';
import type { ReportFact, ReportKind } from '../../ledger/facts.js';
import type { ObjectState } from '../../ledger/state.js';
import type { CheckInput } from '../../model/checkInput.js';
import type { ObjectSettings } from '../../model/settings.js';
import type { DeadlineEvaluation } from '../deadlines.js';
import type { Missing } from '../diagnosis.js';

/** What a check finds out about the delivery that is due. */
export interface Judgement extends DeadlineEvaluation {
  /** `unknown`: this check cannot tell, so an open report stays as it is. */
  missing: Missing | 'none' | 'unknown';
}

/** By the ledger and the clock alone, a delivery is missing. `what` is a clause that a time follows. */
interface Lapse {
  what: string;
  atMs: number;
  /** Set while the delay is too common to be reported. */
  toleratedUntilMs?: number;
}

/** When an object's next delivery is due: by an age limit, by a deadline, or as was learned. */
export interface Expectation {
  /** The reports that it raises. */
  kinds: readonly ReportKind[];
  judge(input: CheckInput, readStartedMs: number): Judgement;
  /** The next moment at which a delivery becomes missing, or more so. One that has passed still needs its listing. */
  nextDueMs(input: CheckInput): number;
  /** Whether the held files are the delivery that is missing: no bad correction, and not followed by another miss. */
  isMetBy(input: CheckInput, hold: OpenHold, missing: Missing): boolean;
  /** Says how late the delivery was that ends a report, if one does. */
  lateness(
    input: CheckInput,
    report: ReportFact & { dueMs: number },
    judgement: Judgement,
  ): Pick<ReportFact, 'lateMs' | 'message'> | undefined;
  /** For a status: the next deadline, and whether its delivery has come already. */
  next(object: ObjectSettings, state: ObjectState, nowMs: number): { atMs: number; met: boolean };
  /** `silenced`: one is missing, but `BronzeLoadSeverity` is none. */
  lapse(object: ObjectSettings, state: ObjectState, nowMs: number): Lapse | 'silenced' | undefined;
}

export const aheadOf = (nowMs: number, ms = Infinity): number => (ms > nowMs ? ms : Infinity);
