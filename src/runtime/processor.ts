import type * as rx from 'rxjs';
import type { Action, Report } from '../core/model/actions.js';
import type { Sink } from '../core/model/alerts.js';
import type { EventStream } from '../streams/eventStream.js';
import type { RuntimeOptions } from './runtimeOptions.js';

// The library's types. They are apart from the class, whose declarations would need those of Node and the Azure SDKs.

export interface Processor {
  /** Every action, once it is in the ledger. Completes when the processor has stopped. */
  readonly actions$: rx.Observable<Action>;
  readonly reports$: rx.Observable<Report>;
  /** Sends later reports to `sink`, with a time-out and retries. Returns a function that unsubscribes. */
  addSink(sink: Sink): () => void;
  /** Starts watching. What cannot be reached is reported and retried. Only an `Http` address in use rejects. */
  start(): Promise<void>;
  /** Lets running copies finish for a few seconds, then drops them safely. A stopped processor does not start again. */
  stop(): Promise<void>;
}

export interface ProcessorOptions extends RuntimeOptions {
  /** Event Grid events, in addition to those of the sources in `Events`. It is subscribed by `start()`. */
  events?: EventStream;
}
