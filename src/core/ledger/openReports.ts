import { stableHash } from '../util/text.js';
import type { Finding, ReportKind } from './facts.js';

/** What is known of a report, whether or not it has fired. */
export interface KnownReport extends Omit<Finding, 'files'> {
  kind: ReportKind;
  sinceMs: number;
}

/** When something last happened, and how often it has. */
export interface Repeats {
  atMs: number;
  times: number;
}

export interface OpenReport extends KnownReport {
  /** It was open when a snooze began, so it fires again afterwards if it is still true. */
  muted?: boolean;
  fired: Repeats & { causeKey?: string };
  /** Since it last fired. */
  reworded?: Repeats;
}

export const repeatedAt = (atMs: number, before?: Repeats): Repeats => ({ atMs, times: (before?.times ?? 0) + 1 });

/** Equal for two findings of one kind that have the same cause. An earlier release gave most findings none. */
export const causeKey = ({ cause, hold }: Pick<Finding, 'cause' | 'hold'>): string | undefined =>
  cause && [cause, hold ?? []].flat().join(' ');

/** These are about their files. */
const OF_FILES: readonly ReportKind[] = ['quarantined', 'out_of_order', 'checksum_mismatch'];

/** The finding as the state keeps it. */
export function withoutFiles(kind: ReportKind, finding: Finding): Omit<Finding, 'files'> {
  const { severity, message, dueMs, cause, hold, run, delivery, names, details, files } = finding;
  const versions = OF_FILES.includes(kind) && files.map(({ name, etag }) => `${name}/${etag}`).join();
  const subject = versions ? String(stableHash(versions)) : finding.subject;
  return { severity, message, dueMs, cause, hold, run, delivery, names, subject, details };
}
