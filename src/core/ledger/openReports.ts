import type { Severity } from '../model/settings.js';
import type { Cause, Finding, ReportFact, ReportKind } from './facts.js';

export interface OpenReport {
  kind: ReportKind;
  severity: Severity;
  sinceMs: number;
  message: string;
  dueMs?: number;
  cause?: Cause;
  /** It was open when a snooze began, so it fires again afterwards if it is still true. */
  muted?: boolean;
  /** Its latest firing: when, the how-manieth, and for which `causeKey`. */
  fired: { atMs: number; times: number; causeKey: string };
}

/** What is known of a report, whether or not it has fired. */
export type KnownReport = Omit<OpenReport, 'muted' | 'fired'>;

/** A message without the numbers and ids that differ between two tries. A status code stays. */
export const gistOf = (message: string): string =>
  message.replace(/[\w.:+-]+/g, (word) => (/\d/.test(word) && !/^[45]\d\d[.:]?$/.test(word) ? '#' : word));

/** Equal for two findings of one kind that have the same cause. */
export const causeKey = ({ cause, hold, message }: Finding): string =>
  cause ? [cause, hold ?? []].flat().join(' ') : gistOf(message);

export function openedBy(fact: ReportFact, atMs: number, before: OpenReport | undefined): OpenReport {
  const { kind, severity, sinceMs, message, dueMs, cause } = fact;
  const fired = { atMs, times: (before?.fired.times ?? 0) + 1, causeKey: causeKey(fact) };
  return { kind, severity, sinceMs, message, dueMs, cause, fired };
}
