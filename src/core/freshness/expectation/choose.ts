import type { CheckOptions } from '../../model/request.js';
import { judgedBy, type ObjectSettings } from '../../model/settings.js';
import { AGE_LIMIT } from './ageLimit.js';
import { byDeadlines } from './deadline.js';
import type { Expectation } from './expectation.js';
import { LEARNED } from './learned.js';

/** A scheduler's pull judges by the default age limit, since no `landfall run` is there to report a learned deadline. */
export function expectationOf(object: ObjectSettings, { measuresAgeNow }: CheckOptions = {}): Expectation {
  if (object.schedule) return byDeadlines(object.schedule);
  return judgedBy(object) === 'learned' && !measuresAgeNow ? LEARNED : AGE_LIMIT;
}
