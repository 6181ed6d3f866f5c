import type { KeptBadRows } from '../model/badRows.js';
import type { CheckName } from '../model/checkSettings.js';
import { namesOf, type FileVersion } from '../model/files.js';
import type { LoadSettings, TableMode } from '../model/tableSettings.js';
import type { KeptProfile, OddLoad } from '../model/valueProfile.js';
import { stableHash } from '../util/text.js';

// The ledger stores these shapes: add to them, never change them.

/** Why files are not loaded. Without `check`, it is the error of a load. */
export interface Evidence {
  check?: CheckName | 'BadRows';
  message: string;
  /** An approval covers this many. */
  badRows?: number;
}

export const RULINGS = ['approved', 'rejected'] as const;
export type Ruling = (typeof RULINGS)[number];

/** Files of one run that did not simply load: all of a set, or one file of an incremental object. */
export interface FileVerdict {
  /** `skipped` files are accepted, but add nothing to the table. `repeated` ones are copies of what landed before. */
  verdict: 'quarantined' | 'failed' | 'superseded' | 'skipped' | 'repeated' | Ruling;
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
  /** The checks that ran before a quarantine. */
  checks?: readonly CheckName[];
  /** For a ruling: what the person wrote, and what it did to the table. */
  note?: string;
  effect?: string;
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
  /** The table's state after the run's latest load, from which a ledger that has lost that load can go on. */
  load?: TablePosition & { rows?: number; writes?: readonly TableWrite[] };
}

/** One commit to the table. A rebuild is recorded with the newest run that has been loaded. */
export interface TableWrite {
  /** `undo` takes the rows of these files out, and `load` puts them in, also as a part of a ruling. */
  kind: 'load' | 'undo' | 'rebuild';
  txn: number;
  version: number;
  /** Unset: all of the run's files. */
  names?: readonly string[];
  /** The `ReadSettings`, as JSON. */
  read?: unknown;
  write?: LoadSettings;
  /** In a merge, the columns that the files had. A rebuild also lists the runs that had other ones. */
  columns?: readonly string[];
  otherColumns?: readonly (readonly [columns: readonly string[], runIds: readonly string[]])[];
  /** The columns that the next delivery must have, if this one is the last. */
  required?: readonly string[];
  addedColumns?: readonly string[];
  /** Files of replaced rows, by their paths in the table's folder: the new ones, and those that they take the place of. */
  replacedFiles?: readonly string[];
  obsoleteFiles?: readonly string[];
  /** The rows that an `undo` has taken out. */
  rejectedFiles?: readonly string[];
  badRows?: readonly KeptBadRows[];
}

/** Where a ledger has left its table. */
export interface TablePosition {
  table: string;
  mode: TableMode;
  version: number;
  /** The Delta `txn`. */
  appId: string;
  txn: number;
}

/** What the accepted deliveries were like, which the next one is compared with. */
export interface Baseline {
  /** The row counts of the latest deliveries, oldest first. A load takes them from the deliveries themselves. */
  rows: readonly number[];
  /** How many of the latest deliveries in a row ended with a line break. */
  lineBreaks?: number;
  /** The columns that the next delivery must have. Unset until a delivery has had columns. */
  required?: readonly string[];
  /** JSON and XML: the fields that some record has lacked since they were first seen. */
  optional?: readonly string[];
  /** JSON and XML: the fields that are too new to be required, with the number of records that had them. */
  recent?: readonly (readonly [string, number])[];
  /** XML: what stood around the rows. Each value is a hash, unless an earlier release wrote it. */
  envelope?: readonly string[];
  /** The hashes of the column names that deliveries have had, loaded or not. */
  names?: readonly number[];
}

/** The rows that each file gave, and those that it corrected. Null: it is accepted, but a later file has its place. */
export type FileRows = readonly (readonly [name: string, rows: number | null, corrected?: number])[];

/** What a load adds to the object's history. The table's commit has it too, in case the process dies before the ledger. */
export interface LoadRecord {
  runId: string;
  /** Set if they are not all of the run's files. */
  names?: readonly string[];
  baseline: Baseline;
  /** For the `Duplicate` check: the MD5 of each file's content, or null if it has no rows. A packed file also has the MD5 of its bytes. */
  digests?: readonly (readonly [
    name: string,
    md5: string | null,
    size?: number,
    packedMd5?: string | null,
    rowsDigest?: string,
  ])[];
  /** The versions that are in the table, where the next run is compared with them. */
  versions?: readonly FileVersion[];
  fileRows?: FileRows;
  /** Of its last deliveries. */
  profiles?: readonly KeptProfile[];
  /** Null if no delivery of it was odd. Unset if none was compared. */
  odd?: OddLoad | null;
  /** The checks that ran, on the files that were not approved. */
  checks?: readonly CheckName[];
  /** How many records were dropped, and the columns in which dates became null. */
  dropped?: number;
  nullDateColumns?: readonly string[];
}

export function newAudit({ id, files }: { id: string; files: readonly FileVersion[] }, entry: number): Audit {
  const versions = files.map(({ name, modifiedMs, etag, md5 }) => `${name}/${modifiedMs}/${md5 ?? etag}`);
  // Two hashes, because one has only 32 bits.
  const key = [versions.join(), `/${versions.reverse().join('/')}`]
    .map((text) => stableHash(text).toString(36))
    .join('-');
  return { runId: id, entry, revision: 0, key, fileCount: files.length, remaining: namesOf(files), verdicts: [] };
}

export const isUndecided = ({ verdict }: FileVerdict): boolean => verdict === 'quarantined' || verdict === 'failed';

const isLeftOut = ({ verdict }: FileVerdict): boolean =>
  verdict === 'rejected' || verdict === 'superseded' || verdict === 'repeated';

/** Whether the verdict means that the files will not be loaded. */
export const endsLoad = (each: FileVerdict): boolean => !isUndecided(each) && each.verdict !== 'approved';

export const hasVerdict = ({ verdicts }: Audit, wanted: FileVerdict['verdict']): boolean =>
  verdicts.some(({ verdict }) => verdict === wanted);

export const verdictsWith = ({ verdicts }: Audit, wanted: FileVerdict['verdict']): FileVerdict[] =>
  verdicts.filter(({ verdict }) => verdict === wanted);

export const namesWith = (audit: Audit, wanted: FileVerdict['verdict']): string[] =>
  verdictsWith(audit, wanted).flatMap(({ names }) => names);

export const approvedIn = ({ verdicts }: Pick<Audit, 'verdicts'>): Set<string> =>
  new Set(verdicts.flatMap(({ verdict, wasApproved, names }) => (verdict === 'approved' || wasApproved ? names : [])));

export const leftOutOf = ({ verdicts }: Audit): string[] => verdicts.filter(isLeftOut).flatMap(({ names }) => names);

export const isAllLeftOut = (audit: Audit): boolean => leftOutOf(audit).length === audit.fileCount;

/** The verdict on the run as a whole. */
export function verdictOf(audit: Audit): Exclude<FileVerdict['verdict'], 'skipped' | 'repeated'> | 'accepted' {
  if (isAllLeftOut(audit)) return hasVerdict(audit, 'rejected') ? 'rejected' : 'superseded';
  return (['quarantined', 'failed', 'approved'] as const).find((each) => hasVerdict(audit, each)) ?? 'accepted';
}
