import { writeWorkload } from '../harness/eventLogs.js';
import { peakOf, ratioOf } from '../harness/figures.js';
import type { Line } from '../harness/trial.js';

/** Both sides replay the same number of events, so the ratio of their times is also the ratio per event. */
export const manyObjects: Line = async (trial) => {
  const objects = trial.scaled(1000);
  const large = writeWorkload(trial, { objects: 10 * objects, days: 20 });
  const small = writeWorkload(trial, { objects, days: 200 });
  const { many, few } = await trial.paired({ many: large.replayLessStart, few: small.replayLessStart });
  return [
    {
      what: `time per event with ${10 * objects} objects, against ${objects}`,
      ...ratioOf('logSeconds', many, few),
      atMost: 1.5,
    },
    { what: 'peak memory', ...peakOf(many) },
  ];
};
