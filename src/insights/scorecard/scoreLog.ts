import type { Config } from '../../config/load.js';
import { runReplay } from '../../replay/engine.js';
import type { Records } from '../../replay/records.js';
import { Scorer, type Score, type Period } from './scorer.js';

/** Scores the ledgers that a replay writes. It replays from the start of the log, to know the state at `sinceMs`. */
export async function scoreLog(
  config: Config,
  records: Records,
  { sinceMs, untilMs }: Partial<Pick<Period, 'sinceMs' | 'untilMs'>> = {},
): Promise<{ scores: Score[]; period?: Period }> {
  const scorers = new Map(config.objects.map((object) => [object, new Scorer(object)]));
  const { objects, startMs, nowMs } = await runReplay(config, records, {
    untilMs,
    onEntry: (object, entry) => scorers.get(object)?.add(entry),
  });
  if (startMs === undefined) return { scores: [] };
  const period = { sinceMs: sinceMs ?? -Infinity, untilMs: nowMs, openEnded: untilMs === undefined };
  return {
    scores: objects.flatMap((object) => scorers.get(object)?.score(period) ?? []),
    period: { ...period, sinceMs: sinceMs ?? startMs },
  };
}
