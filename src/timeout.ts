import { firstValueFrom, from, map, race, timer } from 'rxjs';
import { LandfallError } from './core/util/errors.js';
import { describeDuration } from './core/util/timeText.js';

/** What `work` gives, or what `late` gives once `ms` have passed. The work itself goes on. */
export const orAfter = <T, Late>(ms: number, work: Promise<T>, late: () => Late): Promise<T | Late> =>
  firstValueFrom(race(from(work), timer(ms).pipe(map(late))));

export const answeredIn = <T>(ms: number, work: Promise<T>): Promise<T> =>
  orAfter(ms, work, () => {
    throw new LandfallError(`there was no answer in ${describeDuration(ms)}`);
  });
