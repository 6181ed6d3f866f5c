import type { Config, ExplainedConfig } from '../../config/load.js';
import type { ResolvedObject } from '../../config/objectDraft.js';
import { parseHoliday } from '../../config/holidays.js';
import { scheduleOf } from '../../config/schedules.js';
import { parseCron } from '../../core/calendar/cron.js';
import { learn, roundedLimit, type Learned } from '../../core/calendar/learning/learn.js';
import type { Rhythm } from '../../core/calendar/learning/rhythm.js';
import type { ObjectState } from '../../core/ledger/state.js';
import type { ObjectSettings } from '../../core/model/settings.js';
import { usualSpanMs } from '../../core/policy/sets.js';
import { HOUR_MS } from '../../core/util/time.js';
import { playLog, Replay } from '../../replay/engine.js';
import type { Records } from '../../replay/records.js';
import { ActionCounts } from '../actionCounts.js';

/** Named as in the configuration. */
interface SuggestedSettings {
  ExpectedBy?: string[];
  /** Set if the supplier may keep the public holidays of its `TimeZone`. */
  Holidays?: string[];
  BronzeMaxFileAgeHours: number;
  /** Set only if the current value would no longer be above the suggested limit. */
  BronzeMaxFileAgeCriticalHours?: number;
}

export interface Suggestion {
  connection: string;
  object: string;
  timeZone: string;
  deliveries: number;
  pattern: Rhythm['pattern'] | 'irregular' | 'too_little_history';
  /** The rhythm in words, if there is one. */
  description: string | null;
  settings: SuggestedSettings | null;
  /** Report counts with the current settings, with all suggested settings, and with those but without `ExpectedBy`. */
  reports: { today: number; suggested: number | null; ageLimit: number | null };
}

function ageLimitMs({ rhythm, gapLimitMs }: Learned, state: ObjectState): number | undefined {
  if (!rhythm) return gapLimitMs;
  // A set's oldest part becomes stale first, and a night is an hour longer when the clocks go back.
  return roundedLimit(rhythm.longestGapMs + usualSpanMs(state) + (rhythm.pattern === 'hourly' ? 0 : HOUR_MS));
}

function settingsFor(
  { draft, settings }: ResolvedObject,
  learned: Learned,
  state: ObjectState,
): SuggestedSettings | undefined {
  const [{ rhythm }, limitMs] = [learned, ageLimitMs(learned, state)];
  if (limitMs === undefined) return undefined;
  const hours = limitMs / HOUR_MS;
  const { BronzeMaxFileAgeCriticalHours: critical = Infinity, Holidays = [] } = draft.values;
  const margin = settings.maxAgeMs < Infinity ? critical - settings.maxAgeMs / HOUR_MS : hours;
  const country = rhythm && rhythm.holidays !== 'worked' ? settings.holidays.country() : undefined;
  return {
    ...(rhythm && { ExpectedBy: rhythm.crons }),
    ...(country && { Holidays: [...new Set([...Holidays.map(({ key }) => key), country])] }),
    BronzeMaxFileAgeHours: hours,
    ...(critical <= hours && { BronzeMaxFileAgeCriticalHours: Math.ceil(hours + margin) }),
  };
}

/** The object's settings, overridden by the suggested ones. */
function withSuggested({ settings, draft: { values } }: ResolvedObject, suggested: SuggestedSettings): ObjectSettings {
  const inMs = (hours = Infinity) => Math.round(hours * HOUR_MS);
  const ExpectedBy = suggested.ExpectedBy?.map(parseCron) ?? values.ExpectedBy;
  const schedule = scheduleOf({
    ...values,
    ExpectedBy,
    Holidays: suggested.Holidays?.map(parseHoliday) ?? values.Holidays,
  });
  return {
    ...settings,
    maxAgeMs: inMs(suggested.BronzeMaxFileAgeHours),
    criticalAgeMs: inMs(suggested.BronzeMaxFileAgeCriticalHours ?? values.BronzeMaxFileAgeCriticalHours),
    hasDefaultAge: false,
    schedule,
    overdueCriticalMs: schedule && inMs(values.OverdueCriticalHours),
  };
}

/** A replay that counts each object's reports. */
function countingReplay(config: Config, objects: ObjectSettings[], untilMs?: number) {
  const counts = new ActionCounts();
  const replay = new Replay({ ...config, objects }, { untilMs, onAction: counts.add });
  return { replay, of: (object: ObjectSettings) => counts.of(object, 'report') };
}

/** Replays the log twice: first to learn when deliveries arrived, then to test the proposed settings. */
export async function suggestFor(
  { config, objects }: Pick<ExplainedConfig, 'config' | 'objects'>,
  records: Records,
  reopenLog: () => Records | Promise<Records>,
): Promise<Suggestion[]> {
  // Without a limit nothing is held as stale, so the current settings cannot hide a delivery.
  const unlimited = { maxAgeMs: Infinity, criticalAgeMs: Infinity, hasDefaultAge: false, reportsAnomalies: false };
  const lenient = config.objects.map((object) => ({ ...object, ...unlimited }));
  const learning = new Replay({ ...config, objects: lenient });
  const today = countingReplay(config, config.objects);
  await playLog([learning, today.replay], records);

  const replayed = new Map(learning.objects.map((object) => [object.id, learning.stateOf(object)]));
  const analysed = objects.flatMap((object) => {
    const { settings } = object;
    const state = replayed.get(settings.id);
    if (!state) return [];
    const learned = learn(state.arrivals.recent, settings);
    const deliveries = state.deliveries.total;
    return { object, deliveries, rhythm: learned.rhythm, suggested: settingsFor(object, learned, state) };
  });

  const replayWith = (change: Partial<SuggestedSettings>) => {
    const changed = analysed.flatMap(({ object, suggested }) =>
      suggested ? withSuggested(object, { ...suggested, ...change }) : [],
    );
    return countingReplay(config, changed, today.replay.nowMs);
  };
  const [whole, ageOnly] = [replayWith({}), replayWith({ ExpectedBy: undefined })];
  if (analysed.some(({ suggested }) => suggested)) await playLog([whole.replay, ageOnly.replay], await reopenLog());

  return analysed.map(({ object: { settings }, deliveries, rhythm, suggested }) => ({
    connection: settings.connection,
    object: settings.name,
    timeZone: settings.timeZone,
    deliveries,
    pattern: rhythm?.pattern ?? (suggested ? 'irregular' : 'too_little_history'),
    description: rhythm?.description ?? null,
    settings: suggested ?? null,
    reports: {
      today: today.of(settings),
      suggested: suggested ? whole.of(settings) : null,
      ageLimit: suggested ? ageOnly.of(settings) : null,
    },
  }));
}
