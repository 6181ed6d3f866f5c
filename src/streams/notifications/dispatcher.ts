import * as rx from 'rxjs';
import { DueQueue } from '../../core/freshness/dueQueue.js';
import { resendDelayMs, type Backlog, type Batch, type Notice, type SinkAnswer } from '../../core/model/alerts.js';
import type { Logger } from '../../core/model/ports.js';
import type { ObjectOrGroup } from '../../core/model/settings.js';
import { describeError } from '../../core/util/errors.js';
import { count, listSome } from '../../core/util/text.js';
import { SECOND_MS } from '../../core/util/time.js';
import { describeDuration } from '../../core/util/timeText.js';
import { bufferDebounced } from '../../operators/generic/bufferDebounced.js';
import { attempt } from './attempt.js';

/** One sink, as the dispatcher sees it. */
interface SinkChannel {
  name: string;
  /** Whether a connection's reports go in one message. Otherwise each is sent alone. */
  grouped: boolean;
  timeoutMs: number;
  backlog: Backlog;
  send: (notices: readonly Notice[], signal: AbortSignal) => Promise<unknown>;
}

export interface DispatcherInputs {
  /** Objects whose ledger has been read or written. */
  touched: rx.Observable<ObjectOrGroup>;
  ticks: rx.Observable<number>;
  /** Emits the time by which to be done, also to a late subscriber. What is waiting is sent, and the flow completes. */
  closing: rx.Observable<number>;
  /** In a single pass, all reports are raised together. */
  singlePass?: boolean;
}

/** One attempt to send one message. */
export interface SinkOutcome {
  sink: string;
  result: SinkAnswer | 'failed';
  reports: number;
}

const BATCH_QUIET_MS = 2 * SECOND_MS;
const BATCH_LONGEST_MS = 30 * SECOND_MS;
const OBJECTS_PER_ROUND = 32;
const NOTICES_PER_OBJECT = 50;
const LEDGERS_AT_ONCE = 16;
const LEDGER_RETRY_MS = 10 * SECOND_MS;
const TRIES_WHEN_CLOSING = 3;

/** Sends to one sink, one message at a time. It only queues objects, so the configuration bounds its queue. */
export class Dispatcher {
  private readonly dueQueue = new DueQueue<ObjectOrGroup>();
  private readonly waiting = new Set<ObjectOrGroup>();
  private readonly givenUp = new rx.Subject<void>();
  private failures = 0;
  private pauseMs = 0;
  private lastAttemptMs = 0;

  constructor(
    private readonly channel: SinkChannel,
    private readonly inputs: DispatcherInputs,
    private readonly logger: Logger,
  ) {}

  run(): rx.Observable<SinkOutcome> {
    const { touched, ticks, closing } = this.inputs;
    return rx.merge(touched, ticks.pipe(rx.mergeMap((nowMs) => this.dueQueue.takeDue(nowMs)))).pipe(
      rx.takeUntil(closing),
      rx.filter((object) => this.isDue(object)),
      this.together(),
      rx.tap((objects) => objects.forEach((object) => this.waiting.add(object))),
      rx.exhaustMap(() => rx.defer(() => this.round()).pipe(rx.repeat({ delay: () => this.pause() }))),
      rx.takeUntil(this.givenUp),
    );
  }

  /** What is not due yet is noted for a later tick. */
  private isDue(object: ObjectOrGroup): boolean {
    const dueMs = this.channel.backlog.dueMs(object);
    const isDue = dueMs <= Date.now();
    this.dueQueue.set(object, isDue ? Infinity : dueMs);
    return isDue;
  }

  private together(): rx.OperatorFunction<ObjectOrGroup, ObjectOrGroup[]> {
    if (!this.channel.grouped) return rx.map((object) => [object]);
    if (this.inputs.singlePass) return rx.toArray();
    return rx.pipe(
      rx.groupBy((object) => object.connection),
      rx.mergeMap((objects) => objects.pipe(bufferDebounced(BATCH_QUIET_MS, BATCH_LONGEST_MS, rx.asyncScheduler))),
    );
  }

  private takeRound(): Set<ObjectOrGroup> {
    const { waiting, channel } = this;
    const [first] = waiting;
    const round = new Set<ObjectOrGroup>();
    for (const object of waiting) {
      if (!channel.grouped && round.size === OBJECTS_PER_ROUND) break;
      if ((!channel.grouped || object.connection === first?.connection) && waiting.delete(object)) round.add(object);
    }
    return round;
  }

  /** Reads some objects' backlogs and sends them, up to the first failure. */
  private round(): rx.Observable<SinkOutcome> {
    const { backlog, grouped, name } = this.channel;
    const round = this.takeRound();
    // One object's damaged ledger must not block the others.
    const withLedger = <T>(object: ObjectOrGroup, work: Promise<T>) =>
      rx.from(work).pipe(
        rx.catchError((error: unknown) => {
          this.logger.warn({ sink: name, object: object.id }, `Reports must wait. ${describeError(error)}`);
          round.delete(object);
          this.dueQueue.set(object, Date.now() + LEDGER_RETRY_MS);
          return rx.EMPTY;
        }),
      );
    const follow = (batches: Batch[], outcome: SinkOutcome) => {
      const { result } = outcome;
      const atMs = Date.now();
      // Moved to the back, so that a message that always fails does not block the others.
      if (result === 'failed') for (const { object } of batches) if (round.delete(object)) round.add(object);
      const saves =
        result === 'failed' ? [] : batches.map((each) => withLedger(each.object, each.settle(result, atMs)));
      return rx.merge(rx.of(outcome), rx.from(saves).pipe(rx.mergeAll(), rx.ignoreElements()));
    };

    return rx.from([...round]).pipe(
      rx.mergeMap(
        (object) => withLedger(object, backlog.open(object, grouped ? NOTICES_PER_OBJECT : 1)),
        LEDGERS_AT_ONCE,
      ),
      rx.toArray(),
      rx.mergeMap((batches) => (grouped ? [batches] : batches.map((batch) => [batch]))),
      rx.concatMap((batches) => this.send(batches).pipe(rx.map((outcome) => ({ batches, outcome })))),
      rx.takeWhile(({ outcome }) => outcome.result !== 'failed', true),
      rx.mergeMap(({ batches, outcome }) => follow(batches, outcome)),
      rx.filter(({ reports }) => reports > 0),
      rx.tap({ complete: () => round.forEach((object) => this.isDue(object) && this.waiting.add(object)) }),
    );
  }

  private send(batches: readonly Batch[]): rx.Observable<SinkOutcome> {
    const { name: sink, send, timeoutMs } = this.channel;
    const notices = batches.flatMap((batch) => batch.notices);
    const outcome = (result: SinkOutcome['result']) => ({ sink, result, reports: notices.length });
    if (notices.length === 0) return rx.of(outcome('delivered'));
    const about = listSome(notices, ({ connection, object, kind }) => `${connection}/${object} ${kind}`);
    const what = `${count(notices.length, 'report')} (${about})`;
    return attempt((signal) => send(notices, signal), timeoutMs).pipe(
      rx.timeInterval(),
      rx.map(({ value: failure, interval }) => {
        this.lastAttemptMs = interval;
        if (failure && !failure.advice.permanent) {
          this.pauseMs = resendDelayMs(++this.failures, failure.advice.retryAfterMs);
          const again = `The next try is in ${describeDuration(this.pauseMs)}.`;
          this.logger.warn({ sink, attempt: this.failures }, `Cannot send ${what}: ${failure.message}. ${again}`);
          return outcome('failed');
        }
        if (failure) this.logger.error({ sink }, `The sink refuses ${what} permanently: ${failure.message}.`);
        else this.logger[this.failures > 0 ? 'info' : 'debug']({ sink }, `Sent ${what}.`);
        this.failures = 0;
        return outcome(failure ? 'refused' : 'delivered');
      }),
    );
  }

  /** Emits when the next round may begin, and completes empty when there is none. */
  private pause(): rx.Observable<unknown> {
    const { pauseMs } = this;
    this.pauseMs = 0;
    if (pauseMs === 0) return this.waiting.size > 0 ? rx.of(0) : rx.EMPTY;
    const nextAnswerMs = Date.now() + pauseMs + this.lastAttemptMs;
    const tooLate = this.inputs.closing.pipe(
      rx.filter((deadlineMs) => nextAnswerMs >= deadlineMs || this.failures >= TRIES_WHEN_CLOSING),
      rx.tap(() => this.givenUp.next()),
    );
    return rx.timer(pauseMs).pipe(rx.takeUntil(tooLate));
  }
}
