import { lastArrivalMs, type FileVersion } from '../model/files.js';
import { equalContent } from '../policy/content.js';
import { countBefore, type DeepReadonly } from '../util/collections.js';
import { DAY_MS, HOUR_MS } from '../util/time.js';
import { isMissingKind, type Fact, type ReportFact, type ReportKind, type Run } from './facts.js';

/** `late`: a delivery was missing. `problem`: any other report was open. */
export const MARKS = ['pull', 'skip', 'hold', 'late', 'problem'] as const;
export type Mark = (typeof MARKS)[number];

export const HISTORY_DAYS = 14;

/** Consecutive hours, counted from 1970. */
type Hours = [first: number, last: number];

/** What the status views need of an object's past, so that they read no old entry. Its size is bounded. */
export interface Marks {
  /** Oldest first. No two touch. */
  hours: Record<Mark, Hours[]>;
  /** When the newest file arrived, of the pulls that brought new content. */
  newContentMs?: number;
}

/** Consecutive whole hours that have a mark. */
export interface MarkedPeriod {
  mark: Mark;
  fromMs: number;
  toMs: number;
}

export const emptyMarks = (): Marks => ({ hours: { pull: [], skip: [], hold: [], late: [], problem: [] } });

export const markOfReport = (kind: ReportKind): Mark => (isMissingKind(kind) ? 'late' : 'problem');

const hourOf = (ms: number): number => Math.floor(ms / HOUR_MS);

/** Replicas' clocks differ, and a report is marked when it ends, so the hours may not be the last. */
export function markHours({ hours }: Marks, mark: Mark, fromMs: number, toMs = fromMs): void {
  const [spans, first, last] = [hours[mark], hourOf(fromMs), hourOf(toMs)];
  if (first > last) return;
  const start = countBefore(spans, (span) => span[1] < first - 1);
  const end = countBefore(spans, (span) => span[0] <= last + 1);
  const [low, high] = start < end ? [spans[start]?.[0], spans[end - 1]?.[1]] : [];
  spans.splice(start, end - start, [Math.min(first, low ?? first), Math.max(last, high ?? last)]);
  // One wrong clock must not wipe them all.
  while (spans.length > 2 * HISTORY_DAYS && last - (spans[0]?.[1] ?? last) > (HISTORY_DAYS + 1) * 24) spans.shift();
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
  history: DeepReadonly<Marks>,
  nowMs: number,
  openReports: readonly Pick<ReportFact, 'kind' | 'dueMs' | 'sinceMs'>[] = [],
): MarkedPeriod[] {
  const marks = structuredClone(history) as Marks;
  for (const { kind, dueMs, sinceMs } of openReports) markHours(marks, markOfReport(kind), dueMs ?? sinceMs, nowMs);
  return MARKS.flatMap((mark) =>
    marks.hours[mark].flatMap(([first, last]) => {
      const fromMs = Math.max(first, hourOf(nowMs - HISTORY_DAYS * DAY_MS)) * HOUR_MS;
      const toMs = (Math.min(last, hourOf(nowMs)) + 1) * HOUR_MS;
      return fromMs < toMs ? { mark, fromMs, toMs } : [];
    }),
  );
}
