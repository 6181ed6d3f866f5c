import cronstrue from 'cronstrue';
import type { Schedule } from '../core/calendar/schedule.js';
import { listSome } from '../core/util/text.js';

function inWords(cron: string): string {
  try {
    const text = cronstrue.toString(cron, { use24HourTimeFormat: true });
    const words = text.replace(/^At /, 'by ').replace(/^\w/, (first) => first.toLowerCase());
    return words.replaceAll(', only ', ', ').replace(/^by [\d:, and]+$/, '$&, every day');
  } catch {
    // The scheduler reads a few forms that this library does not.
    return `as in '${cron}'`;
  }
}

/** `ExpectedBy` as a sentence. */
export function describeSchedule({ rules: { crons, holidays = [], onHoliday, timeZone } }: Schedule): string {
  const exception = onHoliday === 'skip' ? 'has no deadline' : 'moves its deadline to the next working day';
  const onHolidays = holidays.length > 0 ? ` A holiday (${listSome(holidays, String)}) ${exception}.` : '';
  return `A delivery is due ${crons.map(({ source }) => inWords(source)).join(', and ')} (${timeZone}).${onHolidays}`;
}
