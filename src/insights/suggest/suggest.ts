import type { Config, ExplainedConfig } from '../../config/load.js';
import type { ResolvedObject } from '../../config/resolveObject.js';
import { scheduleOf } from '../../config/schedules.js';
import { parseCron } from '../../core/freshness/cron.js';
import type { ObjectSettings } from '../../core/model/settings.js';
import { HOUR_MS } from '../../core/util/time.js';
import { playLog, Replay } from '../../replay/engine.js';
import type { Records } from '../../replay/records.js';
import { Deliveries } from '../scorecard/deliveries.js';
import type { Cadence } from './cadence.js';
import { propose } from './proposal.js';

/** Named as in the configuration. */
interface SuggestedSettings {
  ExpectedBy?: string[];
  BronzeMaxFileAgeHours: number;
  /** Set only if the current value would no longer be above the suggested limit. */
  BronzeMaxFileAgeCriticalHours?: number;
}

export interface Suggestion {
  connection: string;
  object: string;
  timeZone: string;
  deliveries: number;
  pattern: Cadence['name'] | 'irregular' | 'too_little_history';
  settings: SuggestedSettings | null;
  /** Report counts with the current settings, with all suggested settings, and with those but without `ExpectedBy`. */
  reports: { today: number; suggested: number | null; ageLimit: number | null };
}

function settingsFor({ draft, settings }: ResolvedObject, hours: number, crons?: string[]): SuggestedSettings {
  const { BronzeMaxFileAgeCriticalHours: critical = Infinity } = draft.values;
  const margin = settings.maxAgeMs < Infinity ? critical - settings.maxAgeMs / HOUR_MS : hours;
  return {
    ...(crons && { ExpectedBy: crons }),
    BronzeMaxFileAgeHours: hours,
    ...(critical <= hours && { BronzeMaxFileAgeCriticalHours: Math.ceil(hours + margin) }),
  };
}

/** The object's settings, overridden by the suggested ones. */
function withSuggested({ settings, draft: { values } }: ResolvedObject, suggested: SuggestedSettings): ObjectSettings {
  const inMs = (hours = Infinity) => Math.round(hours * HOUR_MS);
  const schedule = scheduleOf({ ...values, ExpectedBy: suggested.ExpectedBy?.map(parseCron) ?? values.ExpectedBy });
  return {
    ...settings,
    maxAgeMs: inMs(suggested.BronzeMaxFileAgeHours),
    criticalAgeMs: inMs(suggested.BronzeMaxFileAgeCriticalHours ?? values.BronzeMaxFileAgeCriticalHours),
    schedule,
    overdueCriticalMs: schedule && inMs(values.OverdueCriticalHours),
  };
}

/** A replay that counts each object's reports when they first fire, as the replay summary does. */
function countingReplay(config: Config, objects: ObjectSettings[], untilMs?: number) {
  const counts = new Map<string, number>();
  const replay = new Replay(
    { ...config, objects },
    {
      untilMs,
      onAction: (action) => {
        if (action.type !== 'report' || action.state !== 'firing' || action.since !== action.at) return;
        const id = `${action.connection}/${action.object}`;
        counts.set(id, (counts.get(id) ?? 0) + 1);
      },
    },
  );
  return { replay, of: (id: string) => counts.get(id) ?? 0 };
}

/** Replays the log twice: first to learn when deliveries arrived, then to test the proposed settings. */
export async function suggestFor(
  { config, objects }: Pick<ExplainedConfig, 'config' | 'objects'>,
  records: Records,
  reopenLog: () => Records | Promise<Records>,
): Promise<Suggestion[]> {
  // Without a limit nothing is held, so the current settings cannot hide a delivery.
  const unlimited = { maxAgeMs: Infinity, criticalAgeMs: Infinity, schedule: undefined };
  const lenient = config.objects.map((object) => ({ ...object, ...unlimited }));
  const deliveriesById = new Map(lenient.map((object) => [object.id, new Deliveries(object)]));
  const learning = new Replay(
    { ...config, objects: lenient },
    { onEntry: ({ id }, entry) => deliveriesById.get(id)?.add(entry) },
  );
  const today = countingReplay(config, config.objects);
  await playLog([learning, today.replay], records);

  const replayed = new Set(learning.objects.map(({ id }) => id));
  const analysed = objects
    .filter(({ settings }) => replayed.has(settings.id))
    .map((object) => {
      const deliveries = deliveriesById.get(object.settings.id)?.all() ?? [];
      const proposal = propose(deliveries, object.settings.timeZone);
      const suggested = proposal && settingsFor(object, proposal.maxAgeHours, proposal.cadence?.crons);
      return { object, deliveries: deliveries.length, proposal, suggested };
    });

  const replayWith = (change: Partial<SuggestedSettings>) => {
    const changed = analysed.flatMap(({ object, suggested }) =>
      suggested ? withSuggested(object, { ...suggested, ...change }) : [],
    );
    return countingReplay(config, changed, today.replay.nowMs);
  };
  const [whole, ageOnly] = [replayWith({}), replayWith({ ExpectedBy: undefined })];
  if (analysed.some(({ suggested }) => suggested)) await playLog([whole.replay, ageOnly.replay], await reopenLog());

  return analysed.map(({ object: { settings }, deliveries, proposal, suggested }) => ({
    connection: settings.connection,
    object: settings.name,
    timeZone: settings.timeZone,
    deliveries,
    pattern: proposal ? (proposal.cadence?.name ?? 'irregular') : 'too_little_history',
    settings: suggested ?? null,
    reports: {
      today: today.of(settings.id),
      suggested: suggested ? whole.of(settings.id) : null,
      ageLimit: suggested ? ageOnly.of(settings.id) : null,
    },
  }));
}
