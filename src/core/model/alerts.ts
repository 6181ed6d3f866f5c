import { backoffMs } from '../util/backoff.js';
import { LandfallError } from '../util/errors.js';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../util/time.js';
import type { GroupReadyAction, Report } from './actions.js';
import type { ObjectOrGroup, Severity } from './settings.js';

/** A report on its way to one sink. */
export interface Notice extends Report {
  /** Counts the reminders of `RepeatHours`, from 1. */
  repeat?: number;
  /** The severity that this sink last received, if it was different. */
  previousSeverity?: Severity;
  /** Set by `landfall alerts test`. */
  test?: true;
}

/** A report as a sink receives it. */
export interface Alert extends Notice {
  /** The same on every attempt to send this, from any replica. */
  id: string;
  /** The same from a report's first firing to its resolution. */
  key: string;
}

type SinkFunction = (report: Alert, attempt: { signal: AbortSignal }) => unknown;

/** The report counts as accepted when it returns, or when its promise resolves. */
export type Sink = SinkFunction | { send: SinkFunction };

/** Its message is safe to show: it contains no address, key or response body. */
export class SinkError extends LandfallError {
  override name = 'SinkError';

  constructor(
    message: string,
    /** `permanent`: the sink will never accept this message, though it may accept others. */
    readonly advice: { permanent?: boolean; retryAfterMs?: number } = {},
  ) {
    super(message);
  }
}

/** The sink's answer. A failure is not an answer: it is retried. */
export type SinkAnswer = 'delivered' | 'refused';

/** One object's notifications for one sink. */
export interface Batch {
  object: ObjectOrGroup;
  notices: Notice[];
  settle(answer: SinkAnswer, atMs: number): Promise<void>;
}

/** The notifications that are still to be sent to one sink. */
export interface Backlog {
  /** This process has recorded the action. */
  raised(object: ObjectOrGroup, action: Report | GroupReadyAction): void;
  /** When there is next something to do. It reads no store. */
  dueMs(object: ObjectOrGroup): number;
  /** The oldest notifications, which stay in the backlog until the batch is settled. */
  open(object: ObjectOrGroup, most: number): Promise<Batch>;
}

const RESEND_BACKOFF = { firstMs: SECOND_MS, longestMs: MINUTE_MS };
const LONGEST_RETRY_AFTER_MS = HOUR_MS;

export const resendDelayMs = (failures: number, retryAfterMs = 0): number =>
  Math.max(backoffMs(failures, RESEND_BACKOFF), Math.min(retryAfterMs, LONGEST_RETRY_AFTER_MS));
