/** One version of a file: its name and ETag identify it. */
export interface FileVersion {
  /** The base name. */
  name: string;
  /** Null only in a replay, for a file renamed from a source that the log does not have. */
  size: number | null;
  /** Without quotes. */
  etag: string;
  modifiedMs: number;
  /** Base64. */
  md5?: string;
}

export const bareEtag = (etag: string): string => etag.replaceAll('"', '');

export const isSameVersion = (known: FileVersion | undefined, file: FileVersion): boolean => known?.etag === file.etag;

export function newestOf<T extends FileVersion>(files: readonly T[]): T | undefined {
  let newest: T | undefined;
  for (const file of files) if (!newest || file.modifiedMs >= newest.modifiedMs) newest = file;
  return newest;
}

/** Just the version, without what a plan or a hold adds to it. */
export const versionOf = ({ name, size, etag, modifiedMs, md5 }: FileVersion): FileVersion => ({
  name,
  size,
  etag,
  modifiedMs,
  md5,
});

export const totalBytes = (files: readonly Pick<FileVersion, 'size'>[]): number =>
  files.reduce((sum, { size }) => sum + (size ?? 0), 0);

export interface Selection {
  files: FileVersion[];
  markers: FileVersion[];
  temporaries: FileVersion[];
}
