import { lastArrivalMs, type FileVersion } from '../model/files.js';
import { equalContent } from '../policy/content.js';
import { DAY_MS, HOUR_MS } from '../util/time.js';
import { isMissingKind, type Fact, type ReportFact, type ReportKind, type Run } from './facts.js';

/** `late`: a delivery was missing. `problem`: any other report was open. Their order is part of a snapshot's format. */
export const MARKS = ['pull', 'skip', 'hold', 'late', 'problem'] as const;
export type Mark = (typeof MARKS)[number];

export const HISTORY_DAYS = 14;

/** A day's number since 1970 in UTC, and then for each of `MARKS` a bit per hour. */
type Day = [day: number, ...hours: number[]];

/** What the status views need of an object's past, so that they read no old entry. Its size is fixed. */
export interface Marks {
  /** The latest days on which something happened, oldest first. */
  days: Day[];
  /** When the newest file arrived, of the pulls that brought new content. */
  newContentMs?: number;
}

/** Consecutive whole hours that have a mark. */
export interface MarkedPeriod {
  mark: Mark;
  fromMs: number;
  toMs: number;
}

export const emptyMarks = (): Marks => ({ days: [] });

export const markOfReport = (kind: ReportKind): Mark => (isMissingKind(kind) ? 'late' : 'problem');

/** Replicas' clocks differ, and a report is marked when it ends, so the day may not be the last. */
function dayIn(days: Day[], number: number): Day {
  const before = days.findLastIndex((day) => day[0] <= number);
  const known = before < 0 ? undefined : days[before];
  if (known?.[0] === number) return known;
  const day: Day = [number, 0, 0, 0, 0, 0];
  if (before === days.length - 1) days.push(day);
  else days.splice(before + 1, 0, day);
  if (days.length > HISTORY_DAYS + 1) days.shift();
  return day;
}

export function markHours({ days }: Marks, mark: Mark, fromMs: number, toMs = fromMs): void {
  const column = MARKS.indexOf(mark) + 1;
  const lastHour = Math.floor(toMs / HOUR_MS);
  let hour = Math.floor(Math.max(fromMs, toMs - HISTORY_DAYS * DAY_MS) / HOUR_MS);
  while (hour <= lastHour) {
    const number = Math.floor(hour / 24);
    const first = hour - number * 24;
    const hours = Math.min(24 - first, lastHour - hour + 1);
    const day = dayIn(days, number);
    day[column] = (day[column] ?? 0) | (((1 << hours) - 1) << first);
    hour += hours;
  }
}

/** The reason is not enough: only the copy learns the MD5 of a file that was judged by its size. */
const hasNewContent = ({ reason, files }: Run, pulled: ReadonlyMap<string, FileVersion>): boolean =>
  reason === 'first_run' || reason === 'changed' || files.some((file) => !equalContent(pulled.get(file.name), file));

/** `pulled` is the content last pulled under each name, before this fact. */
export function noteHistory(history: Marks, fact: Fact, atMs: number, pulled: ReadonlyMap<string, FileVersion>): void {
  if (fact.type === 'commit' && fact.run.reason !== 'backfill') {
    markHours(history, 'pull', fact.recoveredMs ?? atMs);
    if (!hasNewContent(fact.run, pulled)) return;
    history.newContentMs = Math.max(history.newContentMs ?? -Infinity, Math.min(lastArrivalMs(fact.run.files), atMs));
  } else if (fact.type === 'skip' || fact.type === 'hold') markHours(history, fact.type, atMs);
  else if (fact.type === 'report' && fact.state === 'resolved')
    markHours(history, markOfReport(fact.kind), fact.dueMs ?? fact.sinceMs, atMs);
}

/** The periods of the last `HISTORY_DAYS`, by mark and then by time. Open reports are extended to `nowMs`. */
export function periodsIn(
  history: { readonly days: readonly Readonly<Day>[] },
  nowMs: number,
  openReports: readonly Pick<ReportFact, 'kind' | 'dueMs' | 'sinceMs'>[] = [],
): MarkedPeriod[] {
  const days = history.days.map((day): Day => [...day]);
  for (const { kind, dueMs, sinceMs } of openReports) markHours({ days }, markOfReport(kind), dueMs ?? sinceMs, nowMs);
  const periods: MarkedPeriod[] = [];
  MARKS.forEach((mark, index) => {
    for (const day of days) {
      for (let hour = 0, bits = day[index + 1] ?? 0; bits !== 0; hour++, bits >>= 1) {
        const fromMs = day[0] * DAY_MS + hour * HOUR_MS;
        const toMs = fromMs + HOUR_MS;
        if ((bits & 1) === 0 || toMs <= nowMs - HISTORY_DAYS * DAY_MS || fromMs > nowMs) continue;
        const last = periods.at(-1);
        if (last?.mark === mark && last.toMs === fromMs) last.toMs = toMs;
        else periods.push({ mark, fromMs, toMs });
      }
    }
  });
  return periods;
}
