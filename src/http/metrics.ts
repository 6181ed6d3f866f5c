import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { ObjectState } from '../core/ledger/state.js';
import type { Action, PullAction } from '../core/model/actions.js';
import { totalBytes } from '../core/model/files.js';
import type { CheckResult } from '../core/model/result.js';
import type { ObjectOrGroup } from '../core/model/settings.js';
import { SECOND_MS } from '../core/util/time.js';
import type { ProcessorHealth } from '../streams/health.js';
import type { Reloads } from '../streams/reloads.js';
import type { EventSource } from '../streams/sources/eventSource.js';
import { ageSamples, reportSamples, type Sample } from './objectGauges.js';

interface Measured {
  owns: (object: ObjectOrGroup) => boolean;
  stateOf: (object: ObjectOrGroup) => ObjectState;
  health: ProcessorHealth;
  reloads?: Reloads;
  sources: readonly Pick<EventSource, 'name' | 'health'>[];
}

const LANDING_SECONDS = [1, 2.5, 5, 7.5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600];

const AGE_HELP =
  "The age of a snapshot's oldest file, or else the time since the last delivery or since watching began.";
const REPORTS_HELP = '1 for each report that is open, and 0 while it is snoozed.';
const LAG_HELP = 'Messages in a partition, or in the queue, that have not been read.';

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
  /** Objects checked since this replica took ownership. The in-memory ledger of any other may be out of date. */
  private readonly current = new Set<ObjectOrGroup>();
  /** By object, until their check's result shows which events led to them. */
  private readonly pulls = new Map<string, PullAction[]>();

  constructor(private readonly measured: Measured) {
    const { health, sources, reloads, stateOf } = measured;
    const ofObjects = (read: typeof ageSamples) => () => [...this.current].flatMap((each) => read(each, stateOf(each)));
    const lags = () => sources.flatMap((source) => [...(source.health().lags ?? [])]);
    this.series(this.named, 'object_age_seconds', AGE_HELP, ['connection', 'object'], ofObjects(ageSamples));
    this.series(
      this.named,
      'open_reports',
      REPORTS_HELP,
      ['connection', 'object', 'kind', 'severity'],
      ofObjects(reportSamples),
    );
    this.series(this.registry, 'partition_lag_events', LAG_HELP, ['partition'], () =>
      lags().map(([partition, lag]) => [lag, { partition }]),
    );
    this.gauge('config_current', '0 while a changed configuration is refused.', () => reloads?.refusal === undefined);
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

  checked(object: ObjectOrGroup): void {
    if (this.measured.owns(object)) this.current.add(object);
  }

  async text(withObjects = true): Promise<string> {
    const { sources, reloads, owns } = this.measured;
    this.checkpointsOutOfRange.reset();
    for (const source of sources) this.checkpointsOutOfRange.inc(source.health().checkpointsOutOfRange ?? 0);
    this.reloads.reset();
    for (const [outcome, total] of Object.entries(reloads?.counts ?? {})) this.reloads.inc({ outcome }, total);
    const open = await this.registry.metrics();
    if (!withObjects) return `${open}\n${OBJECTS_HIDDEN} 1\n`;
    for (const object of this.current) if (!owns(object)) this.current.delete(object);
    return `${open}\n${OBJECTS_HIDDEN} 0\n\n${await this.named.metrics()}`;
  }

  private notePull(pull: PullAction): void {
    this.bytes.inc(totalBytes(pull.files));
    const id = `${pull.connection}/${pull.object}`;
    this.pulls.set(id, [...(this.pulls.get(id) ?? []), pull]);
  }

  private noteCheck({ object, request, ended }: CheckResult): void {
    this.checks.inc({ outcome: ended.ending });
    this.checked(object);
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
    this.series(this.registry, name, help, [], () => {
      const value = read();
      return value === undefined ? [] : [[Number(value), {}]];
    });
  }

  /** A gauge whose samples are all read anew at each scrape. */
  private series(registry: Registry, name: string, help: string, labelNames: string[], read: () => Sample[]): void {
    function collect(this: Gauge) {
      this.reset();
      // A reset gives a gauge without labels the value 0.
      this.remove({});
      for (const [value, labels] of read()) this.set(labels, value);
    }
    new Gauge({ name: `landfall_${name}`, help, labelNames, registers: [registry], collect });
  }
}
