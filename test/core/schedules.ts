import { parseCron } from '../../src/core/calendar/cron.js';
import { Schedule, type ScheduleRules } from '../../src/core/calendar/schedule.js';

export const scheduleWith = (crons: string | string[], rules: Partial<ScheduleRules> = {}) =>
  new Schedule({
    crons: [crons].flat().map(parseCron),
    timeZone: 'UTC',
    isHoliday: () => false,
    onHoliday: 'skip',
    ...rules,
  });

/** The next deadlines after `from`, as `03-29 01:30` in UTC. */
export function upcoming(schedule: Schedule, from: string, amount: number): string {
  let ms = Date.parse(`${from}Z`);
  const next = () => new Date((ms = schedule.after(ms))).toISOString().slice(5, 16).replace('T', ' ');
  return Array.from({ length: amount }, next).join(', ');
}
