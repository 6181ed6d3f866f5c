import type { Audit } from '../ledger/audits.js';
import type { Failure, LandedFile, PlannedFile, Run } from '../ledger/facts.js';
import type { Journal } from '../ledger/journal.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Pull } from './decision.js';
import type { FileVersion } from './files.js';
import type { CheckOptions } from './request.js';
import type { Tasks } from './tasks.js';

export interface StoredFile extends FileVersion {
  size: number;
}

export interface Listing {
  files: StoredFile[];
  folders: string[];
}

export interface ByteRange {
  offset: number;
  length: number;
}

export interface ReadOptions {
  /** Fail with `changed` unless the whole read is of this version. */
  pin?: Pick<StoredFile, 'etag' | 'size'>;
  range?: ByteRange;
  signal?: AbortSignal;
}

/** Copy a chunk to keep it: it may be overwritten once the next is requested. */
type Chunks = AsyncIterable<Uint8Array>;

export interface StreamedBody {
  size: number;
  chunks: Chunks;
}

/** Files under one root, addressed with forward slashes. Every failure is a `StoreError`. */
export interface FileStore {
  /** A file shows while it is being written, and nothing says when that has ended. */
  readonly showsUploads?: boolean;
  /**
   * Lists the entries directly in a folder that start with `prefix`. A folder that does not exist is empty.
   * It may stop once it has `enough` entries.
   */
  list(folder: string, prefix?: string, enough?: number): Promise<Listing>;
  /** Lists the files at any depth, each named by its path from `folder`, where that is cheaper than a walk. */
  listTree?(folder: string, prefix: string): Promise<StoredFile[]>;
  stat(path: string): Promise<StoredFile | undefined>;
  read(path: string, options?: ReadOptions): Chunks;
  /** Writes the file unless it exists, atomically, and says whether it did. */
  create(path: string, body: Uint8Array | StreamedBody, signal?: AbortSignal): Promise<boolean>;
  /** Renames this version unless `to` exists, and says whether it did. A writer that has it open follows it. */
  rename?(from: string, to: string, etag: string): Promise<boolean>;
  /** The file appears whole and flushed, or not at all. */
  put(path: string, body: Uint8Array | StreamedBody, signal?: AbortSignal): Promise<void>;
  /** Deleting what is not there succeeds. With `etag`, another version fails with `changed`. */
  delete(path: string, etag?: string): Promise<void>;
  /** Clears what interrupted writes to these paths left behind, and a folder that is then empty. */
  removePartials(paths: readonly string[]): Promise<void>;
}

/** The conditions under which a listing that was made for another object can be reused. */
export interface ListOptions {
  /** It must have begun at or after this. */
  notBeforeMs: number;
  /** Whether the folder's other objects are likely to be asking too. */
  together: boolean;
  /** Set if, of a tree that has been listed before, only these folders need to be listed again. */
  folders?: readonly string[];
}

/** One object's files at the supplier. Every failure is a `SourceError`. */
export interface Source extends Pick<FileStore, 'showsUploads'> {
  list(options?: ListOptions): Promise<FileVersion[]>;
  lookUp(names: readonly string[]): Promise<FileVersion[]>;
  /**
   * Files of any name in the folder and its sub-folders that were last modified at or after `sinceMs`, each named by
   * its path from the folder. It serves a diagnosis, so it may leave some out in order to stay quick.
   */
  nearby?(sinceMs: number): Promise<FileVersion[]>;
  /** The message for a failure to read it, with the account and what to try. */
  describeFailure?(cause: string): string;
  /** The MD5 of the bytes, where there are bytes to read. */
  hash(file: FileVersion): Promise<string | undefined>;
  /** The start of a small text file, where there are bytes to read. */
  text?(file: FileVersion): Promise<string>;
}

/** One object's side of bronze. */
export interface Bronze {
  /** Copies the file, unless `resuming` and it is already there. Resolves with the MD5 of the bytes. */
  copy(file: PlannedFile, resuming: boolean, signal?: AbortSignal): Promise<string | undefined>;
  /** Writes the manifest. Without `audit`, it never replaces one that shows a verdict. */
  publish(run: Run<LandedFile>, committedMs: number, audit?: Audit): Promise<void>;
  sweep(strays: readonly string[], landed: readonly string[]): Promise<void>;
}

export interface PullFailure extends Failure {
  /** The only problem was that a file changed while it was read. */
  changed: boolean;
  /** The pull's later runs must wait until this one succeeds. */
  halted?: boolean;
  /** The fault is in the files, and not in bronze. */
  isOfFiles?: boolean;
}

/** Plans, copies and commits one object's runs. */
export interface Puller {
  /** Called at the start of each check, before the ledger's state is used. */
  prepare?(journal: Journal): Promise<void>;
  /** Ends the run that a crash or another replica left open. */
  resume(journal: Journal): Promise<void>;
  /** For a script object: runs the script if it is due or a person asks, and lands its files. */
  produce?(journal: Journal, options: CheckOptions): Promise<PullFailure | undefined>;
  /** Makes one run of the files. */
  pull(journal: Journal, pull: Pull): Promise<PullFailure | undefined>;
  /** Writes the manifests and deletes the strays that the ledger says are due. */
  finalize(journal: Journal): Promise<PullFailure | undefined>;
}

export interface AcceptedRun extends Pick<Run, 'id' | 'manifest'> {
  committedMs: number;
}

export interface ObjectPorts {
  ledger: Ledger;
  source: Source;
  puller: Puller;
  tasks?: Tasks;
  /** For a member of a group: the runs that were committed, or approved, after these times and are not left out, oldest first. */
  runsAfter?: (committedMs: number, approvedMs: number) => Promise<AcceptedRun[]>;
  /** Called before a pull starts, so that its progress can be shown. */
  onPull?: (pull: Pull) => void;
}

export type LogLevel = 'trace' | 'debug' | 'info' | 'warn' | 'error' | 'silent';

/** The part of a pino logger that Landfall uses. */
export type Logger = Record<'debug' | 'info' | 'warn' | 'error', (fields: object, message: string) => void>;
