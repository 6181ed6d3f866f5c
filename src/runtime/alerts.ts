import * as rx from 'rxjs';
import type { Action, GroupReadyAction, Report } from '../core/model/actions.js';
import type { Backlog, Notice, Sink } from '../core/model/alerts.js';
import type { CheckResult } from '../core/model/result.js';
import type { ObjectOrGroup } from '../core/model/settings.js';
import { UsageError } from '../core/util/errors.js';
import { SECOND_MS } from '../core/util/time.js';
import { LedgerBacklog } from '../effects/ledgerBacklog.js';
import { MemoryBacklog } from '../effects/memoryBacklog.js';
import { custom, isSink } from '../sinks/custom.js';
import { request } from '../sinks/request.js';
import { SinkCredentials, alertOf, type Sender } from '../sinks/sender.js';
import { senderFor } from '../sinks/senderFor.js';
import { Dispatcher, type DispatcherInputs, type SinkOutcome } from '../streams/notifications/dispatcher.js';
import { heartbeat } from '../streams/notifications/heartbeat.js';
import type { Resources } from './resources.js';
import { resolveUnwatched } from './unwatched.js';

const ADDED_SINK_TIMEOUT_MS = 10 * SECOND_MS;

interface LiveAlerts {
  ticks: rx.Observable<number>;
  owns: (object: ObjectOrGroup) => boolean;
  healthy: () => boolean;
  /** Receives the resolutions for objects that are switched off or removed, which the pipeline does not see. */
  onReport?: (report: Report) => void;
}

/** Sends the pipeline's reports to the sinks, each through its own dispatcher, and calls the heartbeat. */
export class Alerts {
  private readonly touched = new rx.Subject<ObjectOrGroup>();
  private readonly closing = new rx.ReplaySubject<number>(1);
  private readonly flows = new Map<Backlog, { name: string; flow: rx.Subscription }>();
  private readonly objects: Map<string, ObjectOrGroup>;
  private readonly byFormerName: Map<string | undefined, ObjectOrGroup>;
  private added = 0;

  constructor(
    private readonly resources: Resources,
    objects: readonly ObjectOrGroup[],
    private readonly onAttempt?: (outcome: SinkOutcome) => void,
  ) {
    const subjects = [...objects, ...resources.config.groups, resources.bronzeSubject];
    this.objects = new Map(subjects.map((object) => [object.id, object]));
    // The reports of a renamed object resolve under its former name.
    this.byFormerName = new Map(objects.map((object) => [object.renamedFrom?.id, object]));
  }

  /** Call before the pipeline runs. Without `live` it serves a single pass. */
  start(live?: LiveAlerts): void {
    const { resources } = this;
    const { config, secrets, logger } = resources;
    const { ticks = rx.NEVER, owns = () => true } = live ?? {};
    const deps = { ledgerOf: resources.ledgerOf, owns, now: Date.now, replica: live && resources.writer };
    for (const sink of config.sinks) {
      const sender = senderFor(sink.target, resources);
      this.follow(sink, sender, new LedgerBacklog(sink, deps, sender.refreshMs), { ticks, singlePass: !live });
    }
    if (!live) return;
    resolveUnwatched(resources, ticks)
      .pipe(rx.takeUntil(this.closing))
      .subscribe(({ object, reports }) => {
        for (const report of reports) {
          this.raise(object, report);
          live.onReport?.(report);
        }
        // A sink may also lack what an earlier process recorded.
        this.touched.next(object);
      });
    if (!config.heartbeat) return;
    const credentials = new SinkCredentials(secrets, config.heartbeat);
    heartbeat(ticks, live.healthy, (signal) => request(credentials, {}, signal), logger)
      .pipe(rx.takeUntil(this.closing))
      .subscribe();
  }

  /** Takes every output of the pipeline, and returns at once. */
  note(output: Action | CheckResult): void {
    if (output.type === 'check') this.touch(output.object);
    if (output.type !== 'report' && output.type !== 'group_ready') return;
    const id = `${output.connection}/${output.object}`;
    const object = this.objects.get(id) ?? this.byFormerName.get(id);
    if (object) this.raise(object, output);
  }

  /** The ledger of an object or a group has been read, and may have something to send. */
  touch(object: ObjectOrGroup): void {
    this.touched.next(object);
  }

  addSink(sink: Sink): () => void {
    if (!isSink(sink)) throw new UsageError('A sink is a function, or an object with a send method.');
    const name = `added-${++this.added}`;
    const backlog = new MemoryBacklog(({ id }) => {
      this.resources.logger.error(
        { sink: name, object: id },
        'The sink is too far behind: its oldest report is dropped.',
      );
    });
    const sender = custom(() => sink);
    const flow = this.follow({ name, timeoutMs: ADDED_SINK_TIMEOUT_MS }, sender, backlog, { ticks: rx.NEVER });
    return () => flow.unsubscribe();
  }

  /** Sends what is waiting, for at most `withinMs`. What is left stays in the ledger. */
  async close(withinMs: number, interrupted: rx.Observable<unknown> = rx.NEVER): Promise<void> {
    const flows = [...this.flows];
    const ended = Promise.all(flows.map(([, { flow }]) => new Promise<void>((resolve) => flow.add(resolve))));
    this.closing.next(Date.now() + withinMs);
    await rx.firstValueFrom(rx.race(ended, rx.timer(withinMs), interrupted));
    for (const [backlog, { name, flow }] of flows) {
      flow.unsubscribe();
      const left = [...this.objects.values()].filter((object) => backlog.dueMs(object) === 0).length;
      if (left > 0) this.resources.logger.warn({ sink: name, objects: left }, 'Some reports have not been sent yet.');
    }
  }

  private raise(object: ObjectOrGroup, report: Report | GroupReadyAction): void {
    for (const backlog of this.flows.keys()) backlog.raised(object, report);
    this.touched.next(object);
  }

  private follow(
    { name, timeoutMs }: { name: string; timeoutMs: number },
    sender: Sender,
    backlog: Backlog,
    timing: Pick<DispatcherInputs, 'ticks' | 'singlePass'>,
  ): rx.Subscription {
    const { touched, closing, resources } = this;
    const send = (notices: readonly Notice[], signal: AbortSignal) => sender.send(notices.map(alertOf), signal);
    const channel = { name, timeoutMs, backlog, grouped: sender.grouped, send };
    const dispatcher = new Dispatcher(channel, { touched, closing, ...timing }, resources.logger);
    const flow = dispatcher.run().subscribe(this.onAttempt);
    this.flows.set(backlog, { name, flow });
    flow.add(() => this.flows.delete(backlog));
    return flow;
  }
}
