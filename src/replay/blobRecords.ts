import type { Change } from '../core/events/events.js';
import type { ObservedFile } from '../core/events/observations.js';

/** What last changed a name, and when. */
export interface LastChange {
  change: Change | 'observed';
  timeMs: number;
  sequencer?: string;
}

export interface BlobRecord extends LastChange {
  file: ObservedFile | undefined;
}

type Text = string | null;
type PackedFile = [
  size: number | null,
  etag: string,
  modifiedMs: number | null,
  md5: Text,
  bytesMd5: Text,
  isOffline?: boolean,
  mayGrow?: boolean,
];
type Packed = [change: LastChange['change'], timeMs: number, sequencer: Text, file?: PackedFile];

const NEVER_SEEN: BlobRecord = { change: 'deleted', timeMs: -Infinity, sequencer: undefined, file: undefined };

/**
 * Copies a string into one flat piece. In V8 a slice keeps its whole source alive, and `JSON.stringify` returns a rope.
 */
export const compact = (text: string): string => [text.slice(0, 1), text.slice(1)].join('');

/**
 * The records of one folder, by name. A record outlives its file, so that a late event cannot restore a deleted file. A
 * year of dated names would not fit in memory as objects, so each record is stored as a string.
 */
export class BlobRecords {
  private readonly packed = new Map<string, string>();

  names(): string[] {
    return [...this.packed.keys()];
  }

  get(name: string): BlobRecord {
    const text = this.packed.get(name);
    if (text === undefined) return NEVER_SEEN;
    const [change, timeMs, sequencer, packedFile] = JSON.parse(text) as Packed;
    let file: ObservedFile | undefined;
    if (packedFile) {
      const [size, etag, modifiedMs, md5, bytesMd5, isOffline, mayGrow] = packedFile;
      file = { name, size, etag, modifiedMs: modifiedMs ?? timeMs, md5: md5 ?? undefined };
      if (bytesMd5 !== null) file.bytesMd5 = bytesMd5;
      if (isOffline) file.isOffline = true;
      if (mayGrow) file.mayGrow = true;
    }
    return { change, timeMs, sequencer: sequencer ?? undefined, file };
  }

  set(name: string, file: ObservedFile | undefined, { change, timeMs, sequencer }: LastChange): void {
    const packed: Packed = [change, timeMs, sequencer?.replace(/^0+/, '') ?? null];
    if (file) {
      const { size, etag, modifiedMs, md5 = null, bytesMd5 = null } = file;
      packed.push([size, etag, modifiedMs === timeMs ? null : modifiedMs, md5, bytesMd5]);
      if (file.isOffline || file.mayGrow) packed[3]?.push(file.isOffline, file.mayGrow);
    }
    this.packed.set(name, compact(JSON.stringify(packed)));
  }
}
