import { judgedBy, type ObjectSettings } from '../../core/model/settings.js';
import { groupBy } from '../../core/util/collections.js';
import { largest, median, smallest, sum } from '../../core/util/statistics.js';
import { compareText } from '../../core/util/text.js';
import { isoTime, toHours } from '../../core/util/time.js';
import type { Score } from './scorer.js';

export type Figures = ReturnType<typeof figuresOf>;
export type SupplierFigures = ReturnType<typeof scorecardOf>[number];

/** The documented format of `scorecard --json`. */
function figuresOf(scores: readonly Score[]) {
  const total = (key: 'deliveries' | 'unchanged' | 'failed' | 'rejected' | 'onTime' | 'missed' | 'unknown') =>
    sum(scores.map((score) => score[key]));
  const latenessMs = scores.flatMap((score) => score.latenessMs);
  const [onTime, late, missed] = [total('onTime'), latenessMs.length, total('missed')];
  const [failed, rejected] = [total('failed'), total('rejected')];
  // A bad delivery counts against its supplier once, whether or not it has left a deadline unmet.
  const faultsOf = (each: Score) => Math.max(each.latenessMs.length + each.missed, each.failed + each.rejected);
  const due = onTime + sum(scores.map(faultsOf));
  const missingMs = smallest(scores.flatMap((score) => score.missingSinceMs ?? []));
  return {
    deliveries: total('deliveries'),
    unchanged: total('unchanged'),
    failed,
    rejected,
    onTime,
    late,
    missed,
    unknown: total('unknown'),
    // From 0 to 1. It is rounded down, so that only a perfect record shows as 100%.
    onTimeShare: due === 0 ? null : Math.floor((onTime * 10_000) / due) / 10_000,
    medianLateHours: late === 0 ? null : toHours(median(latenessMs)),
    worstLateHours: late === 0 ? null : toHours(largest(latenessMs)),
    missingSince: missingMs === Infinity ? null : isoTime(missingMs),
  };
}

const basisOf = (object: ObjectSettings) =>
  judgedBy(object) === 'age' && object.maxAgeMs === Infinity ? 'none' : judgedBy(object);

const byShare = (a: Figures, b: Figures) => (a.onTimeShare ?? 2) - (b.onTimeShare ?? 2);

/** Suppliers and their objects, the least punctual first. */
export function scorecardOf(scores: readonly Score[]) {
  return [...groupBy(scores, ({ object }) => object.connection)]
    .map(([connection, own]) => ({
      connection,
      ...figuresOf(own),
      objects: own
        .map((score) => ({ object: score.object.name, judgedBy: basisOf(score.object), ...figuresOf([score]) }))
        .sort((a, b) => byShare(a, b) || compareText(a.object, b.object)),
    }))
    .sort((a, b) => byShare(a, b) || compareText(a.connection, b.connection));
}
