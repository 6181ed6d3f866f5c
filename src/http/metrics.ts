import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Action, PullAction } from '../core/model/actions.js';
import { totalBytes } from '../core/model/files.js';
import type { CheckResult } from '../core/model/result.js';
import { SECOND_MS } from '../core/util/time.js';
import type { ProcessorHealth } from '../streams/health.js';
import type { Reloads } from '../streams/reloads.js';
import type { EventSource } from '../streams/sources/eventSource.js';
import { ObjectGauges, type Ownership } from './objectGauges.js';

interface Measured extends Ownership {
  health: ProcessorHealth;
  reloads?: Reloads;
  sources: readonly Pick<EventSource, 'name' | 'health'>[];
}

const LANDING_SECONDS = [1, 2.5, 5, 7.5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600];

/** It differs between two scrapes that run at once, so it is in no registry. */
const OBJECTS_HIDDEN = `# HELP landfall_objects_hidden 1 if this scrape lacks the key, and so the series that name an object or a sink.
# TYPE landfall_objects_hidden gauge
landfall_objects_hidden`;

let ofProcess: Registry | undefined;

/** Once for all processors: its observers cannot be stopped. */
function processRegistry(): Registry {
  if (!ofProcess) collectDefaultMetrics({ register: (ofProcess = new Registry()) });
  return ofProcess;
}

/** One processor's Prometheus metrics. */
export class Metrics {
  private readonly registry = Registry.merge([processRegistry()]);
  /** The series that name an object or a sink. */
  private readonly named = new Registry();
  readonly contentType = this.registry.contentType;

  readonly events = this.counter('events', 'Events, by what became of them.', {
    outcome: ['routed', 'unrouted', 'ignored', 'rejected'],
  });
  readonly webhookRequests = this.counter('webhook_requests', 'Requests to the webhook.', {
    status: ['200', '400', '401', '413', '503'],
  });
  private readonly checkpointsOutOfRange = this.counter(
    'checkpoints_out_of_range',
    'Checkpoints outside their partition.',
  );
  private readonly lags = new Gauge({
    name: 'landfall_partition_lag_events',
    help: 'Messages in a partition, or in the queue, that have not been read.',
    labelNames: ['partition'],
    registers: [this.registry],
  });
  readonly sinkFailures = this.counter('sink_failures', 'Sends that failed or were refused.', { sink: [] }, this.named);
  private readonly actions = this.counter('actions', 'Actions.', {
    type: ['pull', 'skip', 'hold', 'no_files', 'report'],
  });
  private readonly checks = this.counter('checks', 'Checks, by how they ended.', {
    outcome: ['done', 'failed', 'deferred', 'overtaken', 'dropped'],
  });
  private readonly bytes = this.counter('landed_bytes', 'The size of the files that were pulled.');
  private readonly landing = new Histogram({
    name: 'landfall_event_to_landed_seconds',
    help: "From the time in a file's latest event to the commit of its run.",
    buckets: LANDING_SECONDS,
    registers: [this.registry],
  });
  private readonly reloads = this.counter('config_reloads', 'Changed configurations, by what became of them.', {
    outcome: [],
  });
  readonly objects: ObjectGauges;
  /** By object, until their check's result shows which events led to them. */
  private readonly pulls = new Map<string, PullAction[]>();

  constructor(private readonly measured: Measured) {
    const { health, sources } = measured;
    this.objects = new ObjectGauges(this.named, measured);
    this.gauge(
      'config_current',
      '0 while a changed configuration is refused.',
      () => measured.reloads?.refusal === undefined,
    );
    this.gauge('live', '1 while /healthz answers 200.', () => health.whyNotLive().length === 0);
    this.gauge('ready', '1 while /readyz answers 200.', () => health.whyNotReady().length === 0);
    this.gauge('event_log_writable', '0 while writing the event log fails.', () => health.reported().isLogWritable);
    const connectable = sources.filter((source) => source.health().connected !== undefined).map(({ name }) => name);
    // The shipped alert rules name these gauges, so they are declared even without their source.
    for (const name of new Set(['hub', 'queue', ...connectable])) {
      const source = sources.find((each) => each.name === name);
      this.gauge(`${name}_connected`, `1 while the ${name} is connected.`, () => source?.health().connected);
    }
    this.gauge(
      'last_tick_timestamp_seconds',
      'When the last tick occurred.',
      () => health.lastTickMs && health.lastTickMs / SECOND_MS,
    );
  }

  note(output: Action | CheckResult): void {
    if (output.type === 'check') this.noteCheck(output);
    else this.actions.inc({ type: output.type });
    if (output.type === 'pull') this.notePull(output);
  }

  async text(withObjects = true): Promise<string> {
    this.updateSources();
    this.reloads.reset();
    for (const [outcome, total] of Object.entries(this.measured.reloads?.counts ?? {}))
      this.reloads.inc({ outcome }, total);
    const open = await this.registry.metrics();
    if (!withObjects) return `${open}\n${OBJECTS_HIDDEN} 1\n`;
    this.objects.update(Date.now());
    return `${open}\n${OBJECTS_HIDDEN} 0\n\n${await this.named.metrics()}`;
  }

  private updateSources(): void {
    this.lags.reset();
    this.checkpointsOutOfRange.reset();
    for (const source of this.measured.sources) {
      const { lags = [], checkpointsOutOfRange = 0 } = source.health();
      for (const [partition, messages] of lags) this.lags.set({ partition }, messages);
      this.checkpointsOutOfRange.inc(checkpointsOutOfRange);
    }
  }

  private notePull(pull: PullAction): void {
    this.bytes.inc(totalBytes(pull.files));
    const id = `${pull.connection}/${pull.object}`;
    this.pulls.set(id, [...(this.pulls.get(id) ?? []), pull]);
  }

  private noteCheck({ object, request, ended }: CheckResult): void {
    this.checks.inc({ outcome: ended.ending });
    this.objects.checked(object);
    for (const { at, files } of this.pulls.get(object.id) ?? []) {
      for (const { name } of files) {
        const event = request.marks.get(name);
        if (event) this.landing.observe(Math.max(Date.parse(at) - event.timeMs, 0) / SECOND_MS);
      }
    }
    this.pulls.delete(object.id);
  }

  /** Each known series starts at 0, since Prometheus sees no increase in a series' first sample. */
  private counter(
    name: string,
    help: string,
    labels: Record<string, string[]> = {},
    registry = this.registry,
  ): Counter {
    const labelNames = Object.keys(labels);
    const counter = new Counter({ name: `landfall_${name}_total`, help, labelNames, registers: [registry] });
    for (const [label, values] of Object.entries(labels))
      for (const value of values) counter.inc({ [label]: value }, 0);
    return counter;
  }

  /** It has no sample while `read` gives undefined. */
  private gauge(name: string, help: string, read: () => number | boolean | undefined): void {
    new Gauge({
      name: `landfall_${name}`,
      help,
      registers: [this.registry],
      collect() {
        const value = read();
        if (value === undefined) this.remove();
        else this.set(Number(value));
      },
    });
  }
}
