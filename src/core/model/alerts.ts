import { backoffMs } from '../util/backoff.js';
import { LandfallError } from '../util/errors.js';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../util/time.js';
import type { Report } from './actions.js';
import type { ObjectSettings, Severity } from './settings.js';

/** A report on its way to one sink. */
export interface Notice extends Report {
  /** Counts the reminders of `RepeatHours`, from 1. */
  repeat?: number;
  /** The severity that this sink last heard, where that was another. */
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

export type SinkFunction = (report: Alert, attempt: { signal: AbortSignal }) => unknown;

/** Has taken the report when it returns, or when its promise resolves. */
export type Sink = SinkFunction | { send: SinkFunction };

/** Its message is safe to show: it holds nothing of an address, a key or an answer's body. */
export class SinkError extends LandfallError {
  override name = 'SinkError';

  constructor(
    message: string,
    /** `permanent`: the sink will never take this very message, though it may take others. */
    readonly advice: { permanent?: boolean; retryAfterMs?: number } = {},
  ) {
    super(message);
  }
}

/** What is left to do when a sink has answered. A failure is not an answer: it is tried again. */
export type SinkAnswer = 'delivered' | 'refused';

/** What one object has for one sink. */
export interface Batch {
  object: ObjectSettings;
  notices: Notice[];
  settle(answer: SinkAnswer, atMs: number): Promise<void>;
}

/** What one sink has still to be told. */
export interface Backlog {
  /** This process has recorded the report. */
  raised(object: ObjectSettings, report: Report): void;
  /** When there is next something to do. It reads no store. */
  dueMs(object: ObjectSettings): number;
  /** The oldest notices, which stay in the backlog until the parcel is settled. */
  open(object: ObjectSettings, most: number): Promise<Batch>;
}

const RESEND_BACKOFF = { firstMs: SECOND_MS, longestMs: MINUTE_MS };
const LONGEST_RETRY_AFTER_MS = HOUR_MS;

export const resendDelayMs = (failures: number, retryAfterMs = 0): number =>
  Math.max(backoffMs(failures, RESEND_BACKOFF), Math.min(retryAfterMs, LONGEST_RETRY_AFTER_MS));
