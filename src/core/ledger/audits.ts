import type { CheckName } from '../model/checkSettings.js';
import type { FileVersion } from '../model/files.js';

// The ledger stores these shapes: add to them, never change them.

/** Why files are not loaded. Without `check`, it is the error of a load. */
export interface Evidence {
  check?: CheckName;
  message: string;
}

export type Ruling = 'approved' | 'rejected';

/** Files of one run that did not simply load: all of a set, or one file of an incremental object. */
export interface FileVerdict {
  verdict: 'quarantined' | 'failed' | 'superseded' | Ruling;
  names: readonly string[];
  evidence: readonly Evidence[];
  /** The first few of their versions, for the report. */
  files?: readonly FileVersion[];
  /** A hash of the settings under which they were quarantined. */
  settings?: number;
  /** They were approved, and then failed to load. */
  wasApproved?: boolean;
  /** The load failed for a cause that is not in one file. */
  isGeneral?: boolean;
}

/** What has become of a run's files. Each `audit` fact replaces the run's previous one. */
export interface Audit {
  runId: string;
  /** The entry that committed the run. */
  entry: number;
  revision: number;
  /** Equal for two runs of the same file versions. */
  key: string;
  fileCount: number;
  /** The files that are neither loaded nor left out, in order. */
  remaining: readonly string[];
  verdicts: readonly FileVerdict[];
}

/** What the accepted deliveries were like, which the next one is compared with. */
export interface Baseline {
  /** The row counts of the latest deliveries, oldest first. */
  rows: readonly number[];
  /** How many of the latest deliveries in a row ended with a line break. */
  lineBreaks?: number;
  /** The columns that the next delivery must have. Unset until a delivery has had columns. */
  required?: readonly string[];
  /** JSON and XML: the fields that some record has lacked since they were first seen. */
  optional?: readonly string[];
  /** JSON and XML: the fields that are too new to be required, with the number of records that had them. */
  recent?: readonly (readonly [string, number])[];
  envelope?: readonly string[];
}

/** What a load adds to the object's history. The table's commit has it too, in case the process dies before the ledger. */
export interface LoadRecord {
  runId: string;
  /** Set if they are not all of the run's files. */
  names?: readonly string[];
  baseline: Baseline;
  /** For the `Duplicate` check: each file's MD5, or null if it has no rows. */
  digests?: readonly (readonly [name: string, md5: string | null])[];
}

export const isUndecided = ({ verdict }: FileVerdict): boolean => verdict === 'quarantined' || verdict === 'failed';

export const isLeftOut = ({ verdict }: FileVerdict): boolean => verdict === 'rejected' || verdict === 'superseded';

export const hasVerdict = ({ verdicts }: Audit, wanted: FileVerdict['verdict']): boolean =>
  verdicts.some(({ verdict }) => verdict === wanted);

export const leftOutOf = ({ verdicts }: Audit): string[] => verdicts.filter(isLeftOut).flatMap(({ names }) => names);

export const isAllLeftOut = (audit: Audit): boolean => leftOutOf(audit).length === audit.fileCount;

/** The verdict on the run as a whole. */
export function verdictOf(audit: Audit): FileVerdict['verdict'] | 'accepted' {
  if (isAllLeftOut(audit)) return hasVerdict(audit, 'rejected') ? 'rejected' : 'superseded';
  return (['quarantined', 'failed', 'approved'] as const).find((each) => hasVerdict(audit, each)) ?? 'accepted';
}
