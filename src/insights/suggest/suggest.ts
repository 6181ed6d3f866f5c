import type { Config, ExplainedConfig } from '../../config/load.js';
import type { ResolvedObject } from '../../config/resolveObject.js';
import { scheduleOf } from '../../config/schedules.js';
import { parseCron } from '../../core/freshness/cron.js';
import type { ObjectSettings } from '../../core/model/settings.js';
import { HOUR_MS } from '../../core/util/time.js';
import { playLog, Replay } from '../../replay/engine.js';
import type { Records } from '../../replay/records.js';
import { Deliveries } from '../scorecard/deliveries.js';
import { propose } from './proposal.js';
import type { Rhythm } from './rhythm.js';

/** Named as in the configuration. */
export interface SuggestedSettings {
  ExpectedBy?: string[];
  BronzeMaxFileAgeHours: number;
  /** Only where today's would no longer be above the limit. */
  BronzeMaxFileAgeCriticalHours?: number;
}

export interface Suggestion {
  connection: string;
  object: string;
  timeZone: string;
  deliveries: number;
  pattern: Rhythm['name'] | 'irregular' | 'too_little_history';
  settings: SuggestedSettings | null;
  /** Under today's settings, all those suggested, and those without `ExpectedBy`. */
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

/** The object as it is with these settings laid over its own. */
function applied({ settings, draft: { values } }: ResolvedObject, suggested: SuggestedSettings): ObjectSettings {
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

/** A replay that counts each object's reports, as its summary does: when they first fire. */
function counting(config: Config, objects: ObjectSettings[], untilMs?: number) {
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

/** Plays the log twice: to learn when deliveries came, and to try what is proposed. */
export async function suggestFor(
  { config, objects }: Pick<ExplainedConfig, 'config' | 'objects'>,
  records: Records,
  again: () => Records | Promise<Records>,
): Promise<Suggestion[]> {
  // With no limit nothing is held, so today's settings hide no delivery.
  const unlimited = { maxAgeMs: Infinity, criticalAgeMs: Infinity, schedule: undefined };
  const lenient = config.objects.map((object) => ({ ...object, ...unlimited }));
  const gathered = new Map(lenient.map((object) => [object.id, new Deliveries(object)]));
  const learning = new Replay(
    { ...config, objects: lenient },
    { onEntry: ({ id }, entry) => gathered.get(id)?.note(entry) },
  );
  const today = counting(config, config.objects);
  await playLog([learning, today.replay], records);

  const replayed = new Set(learning.objects.map(({ id }) => id));
  const studied = objects
    .filter(({ settings }) => replayed.has(settings.id))
    .map((object) => {
      const deliveries = gathered.get(object.settings.id)?.all() ?? [];
      const proposal = propose(deliveries, object.settings.timeZone);
      const suggested = proposal && settingsFor(object, proposal.maxAgeHours, proposal.rhythm?.crons);
      return { object, deliveries: deliveries.length, proposal, suggested };
    });

  const replayWith = (change: Partial<SuggestedSettings>) => {
    const changed = studied.flatMap(({ object, suggested }) =>
      suggested ? applied(object, { ...suggested, ...change }) : [],
    );
    return counting(config, changed, today.replay.nowMs);
  };
  const [whole, ageOnly] = [replayWith({}), replayWith({ ExpectedBy: undefined })];
  if (studied.some(({ suggested }) => suggested)) await playLog([whole.replay, ageOnly.replay], await again());

  return studied.map(({ object: { settings }, deliveries, proposal, suggested }) => ({
    connection: settings.connection,
    object: settings.name,
    timeZone: settings.timeZone,
    deliveries,
    pattern: proposal ? (proposal.rhythm?.name ?? 'irregular') : 'too_little_history',
    settings: suggested ?? null,
    reports: {
      today: today.of(settings.id),
      suggested: suggested ? whole.of(settings.id) : null,
      ageLimit: suggested ? ageOnly.of(settings.id) : null,
    },
  }));
}
