import { agedSinceMs } from '../core/freshness/expectation/ageLimit.js';
import type { ObjectState } from '../core/ledger/state.js';
import { arrivalMs } from '../core/model/files.js';
import { isGroup, type ObjectOrGroup, type ObjectSettings } from '../core/model/settings.js';
import { SECOND_MS } from '../core/util/time.js';
import { reportsOf } from '../insights/status/status.js';

// The per-object metrics. They come from the ledgers in memory, so a scrape does not read storage.

export type Sample = [value: number, labels: Record<string, string>];

const labelsOf = ({ connection, name }: ObjectOrGroup) => ({ connection, object: name });

/** If an object's only delivery is held, the object is as old as that delivery. */
function ageMs(object: ObjectSettings, state: ObjectState, nowMs: number): number {
  if (state.lastDeliveryMs !== undefined || state.held.size === 0) return nowMs - agedSinceMs(object, state);
  const pick = object.mode === 'snapshot' ? Math.max : Math.min;
  return Array.from(state.held.values(), (file) => nowMs - arrivalMs(file)).reduce((a, b) => pick(a, b));
}

export function ageSamples(object: ObjectOrGroup, state: ObjectState): Sample[] {
  const age = isGroup(object) ? NaN : ageMs(object, state, Date.now());
  return Number.isFinite(age) ? [[Math.max(age, 0) / SECOND_MS, labelsOf(object)]] : [];
}

export function reportSamples(object: ObjectOrGroup, state: ObjectState): Sample[] {
  const { reports, snooze } = reportsOf(state, Date.now());
  return reports.map(({ kind, severity }) => [snooze ? 0 : 1, { ...labelsOf(object), kind, severity }]);
}
