import type { LoadSettings } from '../core/model/tableSettings.js';
import type { Change, RowSource } from './change.js';
import { ChangePlanner } from './changePlanner.js';
import { newMetadata, type Planned, type Upload } from './commit.js';
import { fileKey, tombstoneOf, type DataFile } from './delta/actions.js';
import type { Layout } from './delta/scan.js';
import { Snapshot } from './delta/snapshot.js';
import type { Field } from './delta/types.js';
import type { Lakehouse } from './lakehouse.js';
import { Numbering } from './numbering.js';

export type DraftChange = Pick<Change, 'layout' | 'added' | 'removed'>;

function without(some: readonly DataFile[], others: readonly DataFile[]): DataFile[] {
  const keys = new Set(others.map(fileKey));
  return some.filter((file) => !keys.has(fileKey(file)));
}

/** A table that exists only in memory and in uncommitted data files, so that several changes become one commit. */
export class Draft {
  readonly snapshot: Snapshot;

  /** It starts with these of the `old` table's files or, without them, with no columns either. */
  constructor(
    readonly lakehouse: Lakehouse,
    readonly old: Snapshot,
    readonly upload: Upload,
    files?: readonly DataFile[],
  ) {
    this.snapshot = new Snapshot(old.folder);
    // The change feed is worked out for the commit as a whole.
    const metaData = files &&
      old.metadata && {
        ...old.metadata,
        configuration: { ...old.metadata.configuration, 'delta.enableChangeDataFeed': null },
      };
    this.snapshot.apply(0, [{ protocol: old.protocol, metaData }, ...(files ?? []).map((add) => ({ add }))]);
  }

  /** One whose new files stay in the scratch folder. */
  static local(lakehouse: Lakehouse, old: Snapshot, files?: readonly DataFile[]): Draft {
    return new Draft(lakehouse, old, (added) => lakehouse.keepLocal(old.folder, added), files);
  }

  async apply({ layout, added, removed }: DraftChange): Promise<void> {
    this.snapshot.apply(0, [
      { metaData: newMetadata(this.snapshot, layout, 0) },
      ...removed.map((file) => ({ remove: tombstoneOf(file, true) })),
      ...(await this.upload(added)).map((add) => ({ add })),
    ]);
  }

  /** `identity` is the old table's identity column, for a draft that has started without columns. */
  async load(rowSource: RowSource, write: LoadSettings, identity?: Field) {
    const { lakehouse, snapshot, old } = this;
    const numbering = await Numbering.of(lakehouse, snapshot, write, identity);
    const planner = new ChangePlanner({ lakehouse, snapshot, write, rowSource, numbering }, old);
    const change = await planner.plan();
    await this.apply(change);
    return { ...change, shapes: planner.shapes };
  }

  get layout(): Layout {
    const { fields, partitionBy } = this.snapshot.metadata ? this.snapshot : this.old;
    return { fields, partitionBy };
  }

  /** What turns the old table into this one. */
  get changes(): Pick<Planned, 'layout' | 'added' | 'removed'> {
    const [before, after] = [this.old.files, this.snapshot.files];
    return { layout: this.layout, added: without(after, before), removed: without(before, after) };
  }
}
