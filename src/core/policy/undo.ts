import { acceptedFiles, type RunRecord } from '../delivery/run.js';
import { hasVerdict, type TableWrite } from '../ledger/audits.js';
import { namesOf } from '../model/files.js';
import type { RebuildDelivery } from '../model/loads.js';
import type { ObjectSettings } from '../model/settings.js';
import type { LoadSettings, TableSettings } from '../model/tableSettings.js';
import type { Addition, Origin, Removal, UndoPlan } from '../model/undo.js';
import { groupBy } from '../util/collections.js';
import { smallest } from '../util/statistics.js';
import { correctsBadRows } from './badRows.js';
import { sortFiles } from './order.js';
import { deliveriesOf, withCopies, type Delivered } from './rebuild.js';
import { coversFile, loadSettingsOf, TableWrites, writesOf } from './tableWrites.js';

const idOf = ({ record, name }: Delivered) => `${record.run.id}/${name}`;
const originOf = ({ record, name }: Delivered): Origin => ({ runId: record.run.id, name });

const accepted = (records: readonly RunRecord[]): Delivered[] =>
  records.flatMap((record) => acceptedFiles(record).map((file) => ({ ...file, record })));

function without(files: readonly Delivered[], others: readonly Delivered[]): Delivered[] {
  const ids = new Set(others.map(idOf));
  return files.filter((file) => !ids.has(idOf(file)));
}

/** Works out which rows a ruling is about. `before` and `after` are all the object's runs, without it and with it. */
export class UndoPlanner {
  private readonly writes: TableWrites;
  /** The settings of the ruled delivery's own load. */
  private readonly settings: LoadSettings;
  /** The deliveries in the order of their loads, with those that later ones have replaced. */
  private readonly history: Delivered[][];
  private readonly order: Delivered[];
  private readonly ranks: Map<string, number>;
  private readonly underUnmarked = new Set<string>();
  private readonly wasAccepted: Set<string>;

  constructor(
    private readonly object: ObjectSettings,
    private readonly table: TableSettings,
    private readonly before: readonly RunRecord[],
    private readonly after: readonly RunRecord[],
  ) {
    this.writes = new TableWrites(before);
    this.wasAccepted = new Set(accepted(before).map(idOf));
    const [ruled] = [...without(accepted(before), accepted(after)), ...without(accepted(after), accepted(before))];
    this.settings = ruled ? this.loadSettingsOf(ruled) : loadSettingsOf(object, table);
    for (const file of this.filesUnderUnmarked()) this.underUnmarked.add(idOf(file));
    const union = before.map((record, n) => {
      const other = after[n] ?? record;
      return acceptedFiles(other).length > acceptedFiles(record).length ? other : record;
    });
    const mode = this.isCorrecting || this.settings.mode === 'overwrite' ? 'merge' : this.settings.mode;
    this.history = this.inTable(union, { mode });
    this.order = this.history.flat();
    this.ranks = new Map(this.order.map((file, rank) => [idOf(file), rank]));
  }

  /** Undefined if the table stays as it is. */
  plan(): UndoPlan | undefined {
    const [was, is] = [this.inTable(this.before), this.inTable(this.after)];
    const rejected = without(accepted(this.before), accepted(this.after));
    const leaving = without(was.flat(), is.flat());
    // In these modes, what an approved file displaces is replaced by its load.
    const isReplacedByLoad = this.isCorrecting || this.settings.mode === 'overwrite';
    const standing = this.isCorrecting ? this.order : was.flat();
    const removed = (isReplacedByLoad ? without(standing, without(standing, rejected)) : leaving).filter(
      (file) => !this.isOverwritten(file),
    );
    const arriving = new Set(without(is.flat(), was.flat()));
    const added = is.map((files) => files.filter((file) => arriving.has(file))).filter(({ length }) => length > 0);
    if (removed.length === 0 && added.length === 0) return undefined;

    const byLoad = groupBy(removed, (file) =>
      // Files of other runs may sort between those of one, and must then be replayed between them.
      this.lacksRunId(file) && this.object.mode === 'incremental' && this.settings.keepsSourceOrder
        ? idOf(file)
        : `${file.record.run.id}/${this.lastWriteOf(file)?.txn ?? 0}`,
    );
    const removals = [...byLoad.values()].reverse().map((files) => this.removalOf(files, removed));
    const unmarked = this.order.filter((file) => this.wasAccepted.has(idOf(file)) && this.lacksRunId(file));
    const unmarkedByName = groupBy(unmarked, ({ name }) => name);
    const remaining = new Set(accepted(this.after).map(idOf));
    return {
      removals,
      additions: added.map((files) => this.additionOf(files, removed, added.flat())),
      badRows: this.badRowsBetween(was.flat(), is.flat()),
      replacedFiles: this.replacedFilesFor([...removed, ...added.flat()], removed),
      rankOf: (origin) => {
        // Under SourceOrder, the name alone gives a row its place.
        const file =
          origin.runId === '' && this.settings.keepsSourceOrder ? unmarkedByName.get(origin.name)?.[0] : undefined;
        return this.rankOf(file ? originOf(file) : origin);
      },
      isAccepted: ({ runId, name }) => remaining.has(`${runId}/${name}`),
      columnsOf: (origin) => {
        const file = this.order[this.rankOf(origin) ?? -1];
        return file && this.writes.columnsOf(file.record, file.name);
      },
      withoutRunIdNamed: (name) => this.withFiles((unmarkedByName.get(name) ?? []).map((file) => [file])),
      mergedColumns: this.writes.all.flatMap(({ columns, otherColumns = [] }) => [
        ...(columns ? [columns] : []),
        ...otherColumns.map(([each]) => each),
      ]),
    };
  }

  private badRowsBetween(...tables: [Delivered[], Delivered[]]): UndoPlan['badRows'] {
    const corrects = correctsBadRows(this.settings, this.object.mode === 'incremental');
    const lastOfEachName = (files: Delivered[]) => [...new Map(files.map((file) => [file.name, file])).values()];
    const [was = [], is = []] = corrects ? tables.map(lastOfEachName) : tables;
    return {
      leaving: without(was, is).map(originOf),
      arriving: without(is, was).map((file) => ({
        ...originOf(file),
        kept: this.writes.badRowsOf(file.record, file.name),
      })),
    };
  }

  private get isCorrecting(): boolean {
    const { mode, type } = this.object;
    return (
      mode === 'incremental' && type !== 'script' && this.settings.mode === 'append' && !this.settings.appendsSameName
    );
  }

  /** The deliveries that make up the table, under the settings of the ruled one. */
  inTable(records: readonly RunRecord[], more: Partial<LoadSettings> = {}): Delivered[][] {
    return deliveriesOf({ ...this.object, table: { ...this.table, ...this.settings, ...more } }, records, 'loaded');
  }

  private lastWriteOf({ record, name }: Delivered): TableWrite | undefined {
    return this.writes.of(record, name).at(-1);
  }

  /** A delivery that has never been loaded has no settings but today's. */
  private recordedFor(file: Delivered): ReturnType<TableWrites['settingsOf']> {
    return this.wasLoaded(file) ? this.writes.settingsOf(file.record, file.name) : {};
  }

  /** Of a load by an earlier release, the ledger has the mode, and shows whether files of one name replaced each other. */
  private loadSettingsOf(file: Delivered): LoadSettings {
    const recorded = this.recordedFor(file);
    const settings = recorded.write ?? loadSettingsOf(this.object, this.table);
    if (!this.wasLoaded(file) || !this.lacksRunId(file)) return settings;
    const { loaded, audit } = file.record;
    const namesakes = accepted(this.before).filter((each) => each.name === file.name);
    const counts = namesakes
      .slice(1)
      .map(({ record }) =>
        record.run.files.length === 1 || record.loaded?.replaced === 0 ? record.loaded?.replaced : undefined,
      );
    const mode = loaded?.mode ?? audit.load?.mode ?? settings.mode;
    const isKnown = mode === 'append' && counts.length > 0 && !counts.includes(undefined);
    return { ...settings, mode, ...(isKnown && { appendsSameName: counts.every((each) => each === 0) }) };
  }

  private wasLoaded(file: Delivered): boolean {
    const isWritten = writesOf(file.record.audit).some((write) => coversFile(write, file.name));
    return isWritten || this.wasAccepted.has(idOf(file));
  }

  private lacksRunId(file: Delivered): boolean {
    return !this.writes.hasRunId(file.record, file.name) || this.underUnmarked.has(idOf(file));
  }

  /**
   * The files that come before the last one of an earlier release. One that was loaded late has its `_run_id`, but the rows
   * that it would have replaced under that release's rows are not kept.
   */
  private filesUnderUnmarked(): Delivered[] {
    const { mode, keepsSourceOrder } = this.settings;
    if ((mode !== 'merge' && mode !== 'snapshot') || this.writes.isRebuilt) return [];
    const landed = this.before.flatMap((record) => record.run.files.map((file) => ({ ...file, record })));
    const files =
      keepsSourceOrder && this.object.mode === 'incremental' ? sortFiles(landed, this.object.order) : landed;
    const last = files.findLastIndex((file) => {
      const first = writesOf(file.record.audit).find((write) => coversFile(write, file.name));
      return this.wasLoaded(file) && first?.write === undefined;
    });
    return files.slice(0, Math.max(last, 0));
  }

  /** By a load under another `Mode`. */
  private isOverwritten(file: Delivered): boolean {
    const ownTxn = this.lastWriteOf(file)?.txn ?? 0;
    const standing = new Set(accepted(this.after).map(({ record }) => record.run.id));
    return (
      this.settings.mode !== 'overwrite' &&
      this.writes.all.some(
        ({ txn, write, runId }) => txn > ownTxn && write?.mode === 'overwrite' && standing.has(runId),
      )
    );
  }

  private rankOf({ runId, name }: Origin): number | undefined {
    return this.ranks.get(`${runId}/${name}`);
  }

  private withFiles(deliveries: readonly Delivered[][]): RebuildDelivery[] {
    return withCopies(deliveries, this.after, (file) => this.recordedFor(file).read);
  }

  private asDeliveries(files: readonly Delivered[]): RebuildDelivery[] {
    const ids = new Set(files.map(idOf));
    const deliveries = this.history.map((each) => each.filter((file) => ids.has(idOf(file))));
    return this.withFiles(deliveries.filter(({ length }) => length > 0));
  }

  private removalOf(files: readonly Delivered[], allRemoved: readonly Delivered[]): Removal {
    const [first] = files as [Delivered];
    const rank = this.rankOf(originOf(first)) ?? 0;
    const [earlier, later] = [this.order.slice(0, rank), without(this.order.slice(rank), allRemoved)];
    const load = this.lastWriteOf(first);
    const nextOfName = new Map(later.toReversed().map((file) => [file.name, file]));
    return {
      runId: first.record.run.id,
      names: namesOf(files),
      // One ruling can name runs that were loaded under different settings.
      write: this.loadSettingsOf(first),
      version: load?.kind === 'load' ? load.version : undefined,
      addedColumns: load?.addedColumns ?? [],
      successors: files.flatMap(({ name }) => nextOfName.get(name) ?? []).map(originOf),
      previousRunId: this.writes.all.findLast(({ kind, txn }) => kind === 'load' && txn < (load?.txn ?? 0))?.runId,
      withoutRunId: this.lacksRunId(first) ? this.withoutRunId(files, earlier, later, allRemoved) : undefined,
    };
  }

  private withoutRunId(
    files: readonly Delivered[],
    earlier: readonly Delivered[],
    later: readonly Delivered[],
    allRemoved: readonly Delivered[],
  ): Removal['withoutRunId'] {
    const names = new Set(namesOf(files));
    const [{ record }] = files as [Delivered];
    const unmarked = (some: readonly Delivered[]) => some.filter((file) => this.lacksRunId(file));
    const others = without([...earlier, ...later, ...allRemoved], files);
    const namesakes = unmarked(others.filter(({ name }) => names.has(name)));
    // In these modes only the last of them has rows, and an overwrite is removed only if it is that one.
    const isExclusive = this.isCorrecting || this.settings.mode === 'overwrite';
    const corrected = new Set(this.isCorrecting ? namesOf(unmarked(later)) : []);
    const txnOf = (file?: Delivered) => (file && this.lastWriteOf(file)?.txn) ?? 0;
    const ownTxn = txnOf(files[0]);
    // The earlier files of its own load were not in the table before it either.
    const wasInTable = (file: Delivered) => txnOf(file) < ownTxn;
    const wasLoadedInOrder = earlier.every(wasInTable) && !later.some(wasInTable);
    const isUndone = ({ audit }: RunRecord) => {
      const writes = writesOf(audit);
      return (writes[0]?.txn ?? 0) < ownTxn && writes.some(({ kind }) => kind === 'undo');
    };
    const isAsLoaded = wasLoadedInOrder && acceptedFiles(record).length === files.length && !this.before.some(isUndone);
    return {
      names: [...names].filter((name) => !corrected.has(name)),
      hasNamesakes: !isExclusive && namesakes.length > 0,
      wasLoadedInOrder,
      isLast:
        wasLoadedInOrder &&
        record.run.files.length === 1 &&
        !this.writes.all.some(({ kind, txn, write }) => kind === 'load' && !write && txn > ownTxn),
      runsOfNames: [...new Set(this.order.flatMap(({ name, record }) => (names.has(name) ? record.run.id : [])))],
      rows: this.isCorrecting ? record.audit.load?.rows : undefined,
      replaced: isAsLoaded ? record.loaded?.replaced : undefined,
      earlier: this.asDeliveries(earlier),
      own: this.asDeliveries(files),
      later: this.asDeliveries(unmarked(later)),
    };
  }

  private additionOf(files: Delivered[], removed: readonly Delivered[], allAdded: readonly Delivered[]): Addition {
    const [[first], [delivery]] = [files as [Delivered], this.withFiles([files]) as [RebuildDelivery]];
    const { mode } = this.settings;
    const later = without(this.order.slice(this.rankOf(originOf(first))), [...allAdded, ...removed]);
    const needsKeys = mode === 'merge' || mode === 'snapshot';
    return {
      ...delivery,
      write: this.settings,
      hasUnmarkedRows: this.lacksRunId(first) && !hasVerdict(first.record.audit, 'approved'),
      isReadingAssumed: this.wasLoaded(first) && this.lacksRunId(first),
      rejectedFiles: this.writes.rejectedFilesOf(first.record, first.name),
      required: this.lastWriteOf(first)?.required,
      badRows: files.flatMap(({ record, name }) => this.writes.badRowsOf(record, name) ?? []),
      wasReplaced: this.wasCorrected(first, removed),
      laterWithoutRunId: needsKeys ? this.asDeliveries(later.filter((file) => this.lacksRunId(file))) : [],
    };
  }

  /** Whether its rows were in the table when one of the removed files, or a file before that, corrected it. */
  private wasCorrected(file: Delivered, removed: readonly Delivered[]): boolean {
    const correction = removed.find(({ name }) => name === file.name);
    const [load, correcting] = [this.lastWriteOf(file), correction && this.lastWriteOf(correction)];
    if (!this.isCorrecting || load?.kind !== 'load' || !load.write || !correcting) return false;
    const isUndone = writesOf(file.record.audit).some(({ kind, txn }) => kind === 'undo' && txn > load.txn);
    return load.txn < correcting.txn && !isUndone;
  }

  /** A later load may have replaced the delivery's rows. Only its own load, or an undo, has those that it replaced. */
  private replacedFilesFor(files: readonly Delivered[], removed: readonly Delivered[]): UndoPlan['replacedFiles'] {
    const sinceTxn = smallest(files.map((file) => this.lastWriteOf(file)?.txn ?? 0));
    const removedTxn = smallest(removed.map((file) => this.lastWriteOf(file)?.txn ?? 0));
    const ownTxns = new Set(removed.map((file) => this.lastWriteOf(file)?.txn));
    return this.writes.replacedFiles
      .filter(({ write }) => write.txn >= sinceTxn)
      .map(({ path, write: { kind, txn } }) => ({
        path,
        isRequired: ownTxns.has(txn) || (kind !== 'load' && txn > removedTxn),
      }));
  }
}
