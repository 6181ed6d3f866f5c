import type { Config } from '../../config/load.js';
import { runReplay } from '../../replay/engine.js';
import type { Records } from '../../replay/records.js';
import { Scorer, type Score, type Stretch } from './scorer.js';

/** Scores the ledgers that a replay writes. It plays from the log's start, so that it knows what came before `sinceMs`. */
export async function scoreLog(
  config: Config,
  records: Records,
  { sinceMs, untilMs }: Partial<Pick<Stretch, 'sinceMs' | 'untilMs'>> = {},
): Promise<{ scores: Score[]; stretch?: Stretch }> {
  const scorers = new Map(config.objects.map((object) => [object, new Scorer(object)]));
  const { objects, startMs, nowMs } = await runReplay(config, records, {
    untilMs,
    onEntry: (object, entry) => scorers.get(object)?.note(entry),
  });
  if (startMs === undefined) return { scores: [] };
  const stretch = { sinceMs: sinceMs ?? -Infinity, untilMs: nowMs, openEnded: untilMs === undefined };
  return {
    scores: objects.flatMap((object) => scorers.get(object)?.score(stretch) ?? []),
    stretch: { ...stretch, sinceMs: sinceMs ?? startMs },
  };
}
