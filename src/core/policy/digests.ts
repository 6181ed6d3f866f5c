import type { LoadRecord } from '../ledger/audits.js';
import { DIGESTS_KEPT_MS } from '../ledger/foldLoads.js';
import type { Situation } from '../model/checkInput.js';
import type { FileProfile } from '../model/profile.js';
import type { ObjectSettings } from '../model/settings.js';
import type { NamePattern } from '../util/pattern.js';

/** A small file of changes may well be sent again: a status goes back to what it was. */
const MIN_MERGED_ROWS = 20;

type Content = Pick<FileProfile, 'md5' | 'rowsDigest'>;

/** Whether the same rows under another name would do harm. */
export const tracksDigests = ({ mode, table }: ObjectSettings): boolean =>
  mode === 'incremental' && (table?.mode === 'append' || (table?.mode === 'merge' && table.sequenceBy === undefined));

/** The names under which rows were loaded lately. */
export class Digests {
  readonly added: NonNullable<LoadRecord['digests']>[number][] = [];
  private readonly contents = new Map<string, string[]>();
  private readonly names = new Map<string, string>();
  private readonly pathColumns: NamePattern | undefined;
  private readonly isMerged: boolean;
  private last: string[] = [];

  constructor({ object, state, nowMs }: Situation) {
    this.pathColumns = object.table?.read.pathColumns;
    this.isMerged = object.table?.mode === 'merge';
    for (const [name, digest] of state.loads.digests)
      if (nowMs - digest.atMs <= DIGESTS_KEPT_MS) this.set(name, digest);
  }

  duplicateOf(file: FileProfile): string | undefined {
    const keys = this.keysOf(file.name, file);
    // Merging the last file again changes nothing.
    if (this.isMerged && (file.rows < MIN_MERGED_ROWS || keys.some((key) => this.last.includes(key)))) return undefined;
    const has = (name: string | undefined, key: string) => name !== undefined && this.contents.get(name)?.includes(key);
    if (keys.some((key) => has(file.name, key))) return undefined;
    // The other file may have been corrected since.
    const key = keys.find((each) => has(this.names.get(each), each));
    return key && this.names.get(key);
  }

  add({ name, rows, rowsDigest, size = 0, ...file }: FileProfile, landedMd5: string | undefined): void {
    const md5 = rows > 0 ? (file.md5 ?? landedMd5 ?? rowsDigest) : undefined;
    this.set(name, { md5, rowsDigest });
    this.added.push([name, md5 ?? null, size, landedMd5 === md5 ? null : (landedMd5 ?? null), rowsDigest]);
  }

  private set(name: string, content: Content): void {
    const keys = this.keysOf(name, content);
    if (keys.length > 0) this.last = keys;
    this.contents.set(name, keys);
    for (const key of keys) this.names.set(key, name);
  }

  /** The same bytes give other rows under a path with other values. */
  private keysOf(name: string, { md5, rowsDigest }: Content): string[] {
    const ofBytes = md5 && JSON.stringify([md5, this.pathColumns?.regex.exec(name)?.groups]);
    return [ofBytes, rowsDigest].flatMap((key) => key ?? []);
  }
}
