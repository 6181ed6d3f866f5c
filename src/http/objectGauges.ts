import { Gauge, type Registry } from 'prom-client';
import { agedSinceMs } from '../core/freshness/expectation/ageLimit.js';
import type { ObjectState } from '../core/ledger/state.js';
import { arrivalMs } from '../core/model/files.js';
import { isGroup, type ObjectOrGroup, type ObjectSettings } from '../core/model/settings.js';
import { SECOND_MS } from '../core/util/time.js';
import { reportsOf } from '../insights/status/status.js';

export interface Ownership {
  owns: (object: ObjectOrGroup) => boolean;
  stateOf: (object: ObjectOrGroup) => ObjectState;
}

/** If an object's only delivery is held, the object is as old as that delivery. */
function ageMs(object: ObjectSettings, state: ObjectState, nowMs: number): number {
  if (state.lastDeliveryMs !== undefined || state.held.size === 0) return nowMs - agedSinceMs(object, state);
  const pick = object.mode === 'snapshot' ? Math.max : Math.min;
  return Array.from(state.held.values(), (file) => nowMs - arrivalMs(file)).reduce((a, b) => pick(a, b));
}

/** The per-object metrics. They come from the ledgers in memory, so a scrape does not read storage. */
export class ObjectGauges {
  /** Objects checked since this replica took ownership. The in-memory ledger of any other may be out of date. */
  private readonly current = new Set<ObjectOrGroup>();
  private readonly age: Gauge;
  private readonly openReports: Gauge;

  constructor(
    registry: Registry,
    private readonly ownership: Ownership,
  ) {
    this.age = new Gauge({
      name: 'landfall_object_age_seconds',
      help: "The age of a snapshot's oldest file, or else the time since the last delivery or since watching began.",
      labelNames: ['connection', 'object'],
      registers: [registry],
    });
    this.openReports = new Gauge({
      name: 'landfall_open_reports',
      help: '1 for each report that is open, and 0 while it is snoozed.',
      labelNames: ['connection', 'object', 'kind', 'severity'],
      registers: [registry],
    });
  }

  checked(object: ObjectOrGroup): void {
    if (this.ownership.owns(object)) this.current.add(object);
  }

  update(nowMs: number): void {
    this.age.reset();
    this.openReports.reset();
    for (const object of this.current) {
      if (this.ownership.owns(object)) this.setGauges(object, nowMs);
      else this.current.delete(object);
    }
  }

  private setGauges(settings: ObjectOrGroup, nowMs: number): void {
    const { connection, name: object } = settings;
    const state = this.ownership.stateOf(settings);
    const age = isGroup(settings) ? NaN : ageMs(settings, state, nowMs);
    if (Number.isFinite(age)) this.age.set({ connection, object }, Math.max(age, 0) / SECOND_MS);
    const { reports, snooze } = reportsOf(state, nowMs);
    for (const { kind, severity } of reports) {
      this.openReports.set({ connection, object, kind, severity }, snooze ? 0 : 1);
    }
  }
}
