/** One version of a file: its name and ETag identify it. */
export interface FileVersion {
  /** The path from the object's folder. Without `Subfolders`, that is the base name. */
  name: string;
  /** Null only in a replay, for a file renamed from a source that the log does not have. */
  size: number | null;
  /** Without quotes. */
  etag: string;
  modifiedMs: number;
  /** Base64. */
  md5?: string;
  /** Set if it did not arrive at `modifiedMs`: it was moved in with an old time, or dated in the future. */
  arrivedMs?: number;
  /** It is in the Archive tier, and cannot be read until it is rehydrated. The ledger does not keep this. */
  isOffline?: boolean;
  /** It has not yet been seen to stay as it is, in a source that shows uploads. The ledger does not keep this. */
  mayGrow?: boolean;
}

export const arrivalMs = (file: FileVersion): number => file.arrivedMs ?? file.modifiedMs;

/** -Infinity if there is no file. */
export const lastArrivalMs = (files: readonly FileVersion[]): number =>
  files.reduce((last, file) => Math.max(last, arrivalMs(file)), -Infinity);

/** By the supplier's own times, which keep their order when files are moved. -Infinity if there is no file. */
export const lastModifiedMs = (files: readonly FileVersion[]): number =>
  files.reduce((last, file) => Math.max(last, file.modifiedMs), -Infinity);

export const namesOf = (files: readonly { name: string }[]): string[] => files.map(({ name }) => name);

export const bareEtag = (etag: string): string => etag.replaceAll('"', '');

export const isSameVersion = (known: FileVersion | undefined, file: FileVersion): boolean => known?.etag === file.etag;

/** On a disk an ETag is the size, the time of the last write, the inode, and the time of the last change of any kind. */
const DISK_ETAG = /^([\da-f]+--?[\da-f]+-[\da-f]+)(?:-([\da-f]+))?$/;

/** The first release had no change time in a disk's ETag. */
export const withoutChangeTime = (etag: string): string => DISK_ETAG.exec(etag)?.[1] ?? etag;

export function lacksChangeTime(etag: string): boolean {
  const parts = DISK_ETAG.exec(etag);
  return parts !== null && parts[2] === undefined;
}

export const changedMsOf = (etag: string): number => parseInt(DISK_ETAG.exec(etag)?.[2] ?? '', 16) / 1e6;

/** Whether the two differ at most in their change time. Only the bytes can then tell `cp -p` from `chown`. */
export const isTouchOf = (known: FileVersion | undefined, file: FileVersion): boolean =>
  known !== undefined && (known.etag === file.etag || withoutChangeTime(known.etag) === withoutChangeTime(file.etag));

/** Whether it is the same file of the same delivery, even if a copy of the folder has given it another ETag. */
export const isSameDelivery = (known: FileVersion | undefined, file: FileVersion): boolean =>
  isSameVersion(known, file) ||
  (file.md5 !== undefined && known?.md5 === file.md5 && known.modifiedMs === file.modifiedMs);

export const hasSameBytes = (known: FileVersion | undefined, file: FileVersion): boolean =>
  known?.md5 === undefined || file.md5 === undefined ? isSameVersion(known, file) : known.md5 === file.md5;

export function newestOf<T extends FileVersion>(files: readonly T[]): T | undefined {
  let newest: T | undefined;
  for (const file of files) if (!newest || arrivalMs(file) >= arrivalMs(newest)) newest = file;
  return newest;
}

/** Just the version, without what a plan or a hold adds to it. */
export function versionOf({ name, size, etag, modifiedMs, md5, arrivedMs }: FileVersion): FileVersion {
  const version = { name, size, etag, modifiedMs, md5 };
  return arrivedMs === undefined ? version : { ...version, arrivedMs };
}

export const totalBytes = (files: readonly Pick<FileVersion, 'size'>[]): number =>
  files.reduce((sum, { size }) => sum + (size ?? 0), 0);

export interface Selection {
  files: FileVersion[];
  markers: FileVersion[];
  temporaries: FileVersion[];
  /** Spark's `_SUCCESS` files. Each vouches for the empty parts in and below its folder. */
  successes: FileVersion[];
}
