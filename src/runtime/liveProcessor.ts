import type { Hono } from 'hono';
import * as rx from 'rxjs';
import { activeGroups, activeObjects, type Config } from '../config/load.js';
import { actionsOf, type Action } from '../core/model/actions.js';
import type { Sink } from '../core/model/alerts.js';
import { listingCheck, type CheckCause, type EntryCause } from '../core/model/request.js';
import type { CheckResult } from '../core/model/result.js';
import { byObjectName, isGroup, type ObjectOrGroup, type ObjectSettings } from '../core/model/settings.js';
import { UsageError, describeError } from '../core/util/errors.js';
import { count } from '../core/util/text.js';
import { SECOND_MS } from '../core/util/time.js';
import type { Metrics } from '../http/metrics.js';
import type { EventStream } from '../streams/eventStream.js';
import { ProcessorHealth } from '../streams/health.js';
import { pipeline } from '../streams/pipeline.js';
import { reconcile } from '../streams/reconcile.js';
import { ticks } from '../streams/ticks.js';
import { withTimeout } from '../timeout.js';
import { Alerts } from './alerts.js';
import { BronzeWatch } from './bronzeWatch.js';
import { Steps, type Host } from './host.js';
import { Intake } from './intake.js';
import { removeLeftovers } from './leftovers.js';
import { liveDeps } from './liveDeps.js';
import { PortFactory } from './objectPorts.js';
import { observing } from './observing.js';
import { Operator } from './operator.js';
import type { Processor } from './processor.js';
import type { Resources } from './resources.js';
import { snoozeChecks } from './snoozes.js';

/** Together well inside the ten seconds that Docker allows after SIGTERM. */
const GRACE_MS = 5 * SECOND_MS;
const CLEAN_UP_MS = 3 * SECOND_MS;
/** Part of the clean-up. */
const FLUSH_MS = 2 * SECOND_MS;
/** Partitions are gained in bursts, and one listing covers all of them. */
const GAINS_DEBOUNCE_MS = SECOND_MS;

/** A store that does not answer must not hold up the configuration that would fix that. */
const VERIFY_MS = 30 * SECOND_MS;

const within = (ms: number, work: Promise<unknown>) => withTimeout(ms, work, { onTimeout: () => undefined });

export class LiveProcessor implements Processor {
  private readonly actions = new rx.Subject<Action>();
  readonly actions$ = this.actions.asObservable();
  readonly reports$ = this.actions.pipe(rx.filter((action) => action.type === 'report'));
  private readonly objects: ObjectSettings[];
  private readonly byId: Map<string, ObjectOrGroup>;
  private readonly intake: Intake;
  private readonly alerts: Alerts;
  private readonly operator: Operator;
  private readonly halt = new rx.ReplaySubject<void>(1);
  private readonly outputs = new rx.Subject<Action | CheckResult>();
  private readonly steps: Steps;
  private readonly health = new ProcessorHealth(() => ({
    isStopping: this.isStopping,
    isReloading: this.isReloading,
    tickMs: this.resources.config.tickMs,
    isLogWritable: this.intake.log.problem === undefined,
    sourceProblems: this.intake.sources.flatMap((source) => source.health().problem ?? []),
  }));
  /** Both are only for a configuration with `Http`. */
  private metrics?: Metrics;
  private listening?: Promise<Hono | undefined>;
  private running?: Promise<void>;
  private draining?: Promise<void>;
  private stopping?: Promise<void>;
  private isStopping = false;
  private isReloading = false;

  constructor(
    readonly resources: Resources,
    private readonly host: Host,
    events?: EventStream,
  ) {
    this.objects = activeObjects(resources.config).sort(byObjectName);
    this.byId = new Map([...this.objects, ...activeGroups(resources.config)].map((each) => [each.id, each]));
    this.steps = new Steps(resources, host, this.halt);
    this.intake = new Intake(resources, this.objects, events);
    this.alerts = new Alerts(resources, this.objects, ({ sink, result }) =>
      this.metrics?.sinkFailures.inc({ sink }, result === 'delivered' ? 0 : 1),
    );
    this.operator = new Operator(resources, this.outputs.pipe(rx.takeUntil(this.halt)));
  }

  addSink(sink: Sink): () => void {
    return this.alerts.addSink(sink);
  }

  async start(): Promise<void> {
    if (this.isStopping) throw new UsageError('A stopped processor does not start again.');
    const app = await (this.listening ??= this.listen().catch((error: unknown) => {
      this.listening = undefined;
      throw error;
    }));
    this.running ??= this.run().catch((error: unknown) => {
      this.resources.logger.error({}, `The pipeline has stopped: ${describeError(error)}`);
      this.actions.error(error);
    });
    this.host.server?.resume(app);
  }

  stop(): Promise<void> {
    return (this.stopping ??= this.shutDown());
  }

  /** Writes nothing. Rejects with what would make this processor give up once it has started. */
  async verify(): Promise<void> {
    await within(VERIFY_MS, new PortFactory(this.resources, []).verify(this.objects));
  }

  /**
   * Takes no new work, and interrupts the steps that `next` changes. The others go on, and it stops when they have ended.
   * The HTTP server listens on, and its requests wait for the next processor.
   */
  async handOver(next: Config): Promise<void> {
    await this.host.server?.pause();
    this.isReloading = true;
    this.operator.requests.subscribe((trigger) => {
      this.announce(trigger.object, 'operator');
      this.host.followUps.next(trigger);
    });
    await within(GRACE_MS, this.drain());
    this.steps.interruptChangedBy(next);
    await this.alerts.close(FLUSH_MS);
    this.drain()
      .then(() => this.stop())
      .catch((error: unknown) => this.actions.error(error));
  }

  /** Takes a replaced processor's action as its own. The sinks would otherwise wait for that one to send a report. */
  async adopt(action: Action): Promise<void> {
    const object = this.byId.get(`${action.connection}/${action.object}`);
    if (object) await Promise.allSettled([this.resources.ledgerOf(object).catchUp()]);
    this.alerts.note(action);
  }

  private async listen(): Promise<Hono | undefined> {
    const { resources, host, intake, operator, health } = this;
    if (!resources.config.http) return undefined;
    const { serveProcessor } = await import('./serveProcessor.js');
    const { metrics, app } = await serveProcessor(resources.config.http, { resources, host, intake, operator, health });
    this.metrics = metrics;
    return app;
  }

  private run(): Promise<void> {
    const { resources, objects, intake, health, alerts, steps } = this;
    const { owns } = intake;
    const everyTick = ticks(resources.config.tickMs, rx.asyncScheduler);
    const checkAll = (cause: CheckCause) => objects.map((object) => listingCheck(object, cause));
    const gains = intake.gained.pipe(rx.auditTime(GAINS_DEBOUNCE_MS));
    const recoveries = new rx.Subject<void>();
    const requests = rx.merge(
      recoveries.pipe(
        rx.mergeMap(() => objects.filter(owns).map((each) => listingCheck(each, 'retry', { isRetry: true }))),
      ),
      rx.from(checkAll('start')),
      gains.pipe(rx.mergeMap(() => checkAll('partition'))),
      snoozeChecks(resources, objects, everyTick),
      this.operator.requests,
      this.host.followUps.pipe(
        rx.mergeMap((trigger) => {
          const object = this.byId.get(trigger.object.id);
          return object && !isGroup(object) ? [{ ...trigger, object }] : [];
        }),
      ),
      reconcile(objects, rx.asyncScheduler).pipe(rx.filter(({ object }) => owns(object))),
    );
    const ports = new PortFactory(resources, objects, { steps, onRefusal: (error) => this.refuse(error) });
    const observe = observing(intake.log);
    const healthy = () => health.whyNotReady().length === 0;
    alerts.start({ ticks: everyTick, owns, healthy, onReport: (report) => this.actions.next(report) });
    const bronze = this.watchBronze(everyTick, recoveries);
    if (this.host.reloads.counts.applied === 0) void removeLeftovers(resources.config, objects);
    resources.logger.info({}, `Watching ${count(objects.length, 'object')}.`);
    return pipeline(
      { messages: intake.messages, ticks: everyTick.pipe(health.watchTicks()), requests, stop: this.halt },
      {
        ...liveDeps(resources, objects, (outcome) => this.metrics?.events.inc({ outcome })),
        portsOf: (object) => ports.portsOf(object),
        groups: activeGroups(resources.config).map((object) => ({ object, ports: ports.groupPortsOf(object) })),
        onGroupChecked: (group) => {
          alerts.touch(group);
          this.metrics?.checked(group);
        },
        owns,
        expectsEvents: intake.sources.some((source) => source.announcesBlobs),
        isStopping: () => this.isStopping,
        wasBronzeDownSince: bronze.wasDownSince,
      },
    ).forEach((output) => {
      this.metrics?.note(output);
      alerts.note(output);
      observe(output);
      this.outputs.next(output);
      if (output.type !== 'check') {
        this.actions.next(output);
        return;
      }
      steps.end(output.object, 'check');
      // After a reload, the processor that began a ruling is still at work on it. The ledger has any failure.
      if (output.request.cause === 'start' && this.host.reloads.counts.applied === 0)
        this.operator.resume(output.object).catch(() => undefined);
    });
  }

  /** An outage ends at the first tick, pull or load after which bronze answers. */
  private watchBronze(everyTick: rx.Observable<number>, recoveries: rx.Subject<void>): BronzeWatch {
    const { resources, alerts } = this;
    const emit = (action: Action) => {
      this.metrics?.note(action);
      alerts.note(action);
      this.actions.next(action);
    };
    const bronze = new BronzeWatch(resources, emit, () => recoveries.next());
    const successes = this.outputs.pipe(rx.filter(({ type }) => !!bronze.failure && ['pull', 'load'].includes(type)));
    rx.merge(rx.of(0), everyTick, successes)
      .pipe(
        rx.exhaustMap(() => bronze.recheck()),
        rx.takeUntil(this.halt),
      )
      .subscribe(() => {
        alerts.touch(resources.bronzeSubject);
        this.metrics?.checked(resources.bronzeSubject);
      });
    return bronze;
  }

  /** Going on would record deliveries as landed that the ledger's own bronze never gets. A replaced one does not go on. */
  private refuse(error: UsageError): void {
    if (this.isReloading) return;
    this.actions.error(error);
    void this.stop();
  }

  /** Emits what the object's next check would have. */
  private announce(object: ObjectSettings, cause?: EntryCause): void {
    for (const entry of this.resources.ledgerOf(object).takeWritten(cause))
      for (const action of actionsOf(object, entry)) this.actions.next(action);
  }

  /** Takes no new work, and resolves when the running work has ended. */
  private drain(): Promise<void> {
    const { intake, operator } = this;
    this.isStopping = true;
    this.halt.next();
    this.draining ??= Promise.all([this.running?.then(() => intake.log.close()), intake.close(), operator.idle()]).then(
      () => this.objects.forEach((object) => this.announce(object)),
    );
    return this.draining;
  }

  private async shutDown(): Promise<void> {
    const ended = this.drain();
    await within(GRACE_MS, ended);
    this.steps.interruptOwn();
    this.resources.interruption.abort();
    await within(CLEAN_UP_MS, Promise.all([ended, this.alerts.close(FLUSH_MS)]));
    await this.listening?.catch(() => undefined);
    if (!this.isReloading) await this.host.server?.close();
    this.actions.complete();
  }
}
