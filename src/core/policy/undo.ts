import { acceptedFiles, type RunRecord } from '../delivery/run.js';
import type { TableWrite } from '../ledger/audits.js';
import { namesOf } from '../model/files.js';
import type { RebuildDelivery } from '../model/loads.js';
import type { ObjectSettings } from '../model/settings.js';
import type { LoadSettings, TableSettings } from '../model/tableSettings.js';
import type { Addition, Origin, Removal, UndoPlan } from '../model/undo.js';
import { groupBy } from '../util/collections.js';
import { smallest } from '../util/statistics.js';
import { deliveriesOf, withCopies, type Delivered } from './rebuild.js';
import { loadSettingsOf, TableWrites } from './tableWrites.js';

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

  constructor(
    private readonly object: ObjectSettings,
    private readonly table: TableSettings,
    private readonly before: readonly RunRecord[],
    private readonly after: readonly RunRecord[],
  ) {
    this.writes = new TableWrites(before);
    const [ruled] = [...without(accepted(before), accepted(after)), ...without(accepted(after), accepted(before))];
    this.settings = (ruled && this.recordedFor(ruled).write) ?? loadSettingsOf(object, table);
    const union = before.map((record, n) => {
      const other = after[n] ?? record;
      return acceptedFiles(other).length > acceptedFiles(record).length ? other : record;
    });
    const mode = this.isCorrecting || this.settings.mode === 'overwrite' ? 'merge' : this.settings.mode;
    this.history = this.inTable(union, { mode });
  }

  /** Undefined if the table stays as it is. */
  plan(): UndoPlan | undefined {
    const [was, is] = [this.inTable(this.before), this.inTable(this.after)];
    const rejected = without(accepted(this.before), accepted(this.after));
    const leaving = without(was.flat(), is.flat());
    // In these modes, what an approved file displaces is replaced by its load.
    const isReplacedByLoad = this.isCorrecting || this.settings.mode === 'overwrite';
    const standing = this.isCorrecting ? this.history.flat() : was.flat();
    const removed = (isReplacedByLoad ? without(standing, without(standing, rejected)) : leaving).filter(
      (file) => !this.isOverwritten(file),
    );
    const arriving = new Set(without(is.flat(), was.flat()));
    const added = is.map((files) => files.filter((file) => arriving.has(file))).filter(({ length }) => length > 0);
    if (removed.length === 0 && added.length === 0) return undefined;

    const byLoad = groupBy(removed, (file) => `${file.record.run.id}/${this.lastWriteOf(file)?.txn ?? 0}`);
    const removals = [...byLoad.values()].reverse().map((files) => this.removalOf(files, removed));
    const order = this.history.flat();
    const ranks = new Map(order.map((file, rank) => [idOf(file), rank]));
    const remaining = new Set(accepted(this.after).map(idOf));
    const fileOf = ({ runId, name }: Origin) => order[ranks.get(`${runId}/${name}`) ?? -1];
    return {
      removals,
      additions: added.map((files) => this.additionOf(files, removed)),
      replacedFiles: this.replacedFilesFor([...removed, ...added.flat()], removed),
      rankOf: ({ runId, name }) => ranks.get(`${runId}/${name}`),
      isAccepted: ({ runId, name }) => remaining.has(`${runId}/${name}`),
      columnsOf: (origin) => {
        const file = fileOf(origin);
        return file && this.writes.columnsOf(file.record, file.name);
      },
      mergedColumns: this.writes.all.flatMap(({ columns, otherColumns = [] }) => [
        ...(columns ? [columns] : []),
        ...otherColumns.map(([each]) => each),
      ]),
    };
  }

  private get isCorrecting(): boolean {
    const { mode, type } = this.object;
    return (
      mode === 'incremental' && type !== 'script' && this.settings.mode === 'append' && !this.settings.appendsSameName
    );
  }

  private inTable(records: readonly RunRecord[], more: Partial<LoadSettings> = {}): Delivered[][] {
    return deliveriesOf({ ...this.object, table: { ...this.table, ...this.settings, ...more } }, records, 'loaded');
  }

  private lastWriteOf({ record, name }: Delivered): TableWrite | undefined {
    return this.writes.of(record, name).at(-1);
  }

  /** A delivery that has never been loaded has no settings but today's. */
  private recordedFor({ record, name }: Delivered): ReturnType<TableWrites['settingsOf']> {
    const wasLoaded =
      record.audit.load !== undefined ||
      acceptedFiles(this.before.find(({ run }) => run.id === record.run.id) ?? record).some(
        (file) => file.name === name,
      );
    return wasLoaded ? this.writes.settingsOf(record, name) : {};
  }

  private lacksRunId(file: Delivered): boolean {
    return !this.writes.hasRunId(file.record, file.name);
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

  private withFiles(deliveries: readonly Delivered[][]): RebuildDelivery[] {
    return withCopies(deliveries, this.after, (file) => this.recordedFor(file).read);
  }

  private removalOf(files: readonly Delivered[], allRemoved: readonly Delivered[]): Removal {
    const [first] = files as [Delivered];
    const { run } = first.record;
    const order = this.history.flat();
    const start = order.findIndex((file) => idOf(file) === idOf(first));
    const later = without(order.slice(start + 1), allRemoved);
    const load = this.lastWriteOf(first);
    const previous = this.writes.all.findLast(({ kind, txn }) => kind === 'load' && txn < (load?.txn ?? 0));
    return {
      runId: run.id,
      names: namesOf(files),
      write: this.settings,
      version: load?.kind === 'load' ? load.version : undefined,
      addedColumns: load?.addedColumns ?? [],
      successors: files.flatMap(({ name }) => later.find((file) => file.name === name) ?? []).map(originOf),
      previousRunId: previous?.runId,
      withoutRunId: this.lacksRunId(first) ? this.withoutRunId(files, start, allRemoved) : undefined,
    };
  }

  private withoutRunId(
    files: readonly Delivered[],
    start: number,
    allRemoved: readonly Delivered[],
  ): Removal['withoutRunId'] {
    const [order, own, names] = [this.history.flat(), new Set(files.map(idOf)), new Set(namesOf(files))];
    const only = (some: readonly Delivered[]) => {
      const ids = new Set(some.map(idOf));
      return this.withFiles(
        this.history.map((each) => each.filter((file) => ids.has(idOf(file)))).filter(({ length }) => length > 0),
      );
    };
    const [earlier, later] = [
      order.slice(0, start),
      order.slice(start).filter((file) => !own.has(idOf(file)) && this.lacksRunId(file)),
    ];
    const ownTxn = files[0] && this.lastWriteOf(files[0])?.txn;
    const namesakes = [...(this.isCorrecting ? [] : earlier), ...later].filter(
      (file) => names.has(file.name) && this.lacksRunId(file),
    );
    const correctedNames = new Set(this.isCorrecting ? namesOf(namesakes) : []);
    return {
      names: [...names].filter((name) => !correctedNames.has(name)),
      hasNamesakes: !this.isCorrecting && namesakes.length > 0,
      wasLoadedInOrder:
        earlier.every((file) => (this.lastWriteOf(file)?.txn ?? 0) <= (ownTxn ?? 0)) &&
        without(earlier, allRemoved).length === earlier.length,
      earlier: only(earlier),
      own: only(files),
      later: only(without(later, allRemoved)),
    };
  }

  private additionOf(files: Delivered[], removed: readonly Delivered[]): Addition {
    const [[first], [delivery]] = [files as [Delivered], this.withFiles([files]) as [RebuildDelivery]];
    const order = this.history.flat();
    const later = order.slice(order.findIndex((file) => idOf(file) === idOf(first)) + 1);
    const legacy = new Set(without(later, [...files, ...removed]).filter((file) => this.lacksRunId(file)));
    const load = this.lastWriteOf(first);
    const replacer = removed.find(({ name }) => name === first.name);
    const replacing = replacer && this.lastWriteOf(replacer);
    const isKeyed = this.settings.mode === 'merge' || this.settings.mode === 'snapshot';
    return {
      ...delivery,
      write: this.settings,
      lacksRunId: this.lacksRunId(first),
      wasReplaced:
        this.isCorrecting &&
        load?.kind === 'load' &&
        replacing?.write !== undefined &&
        load.txn < replacing.txn &&
        !this.writes.all.some(({ kind, runId, txn }) => kind === 'undo' && runId === delivery.runId && txn > load.txn),
      laterWithoutRunId:
        isKeyed && !this.settings.keepsSourceOrder
          ? this.withFiles(
              this.history.map((each) => each.filter((file) => legacy.has(file))).filter(({ length }) => length > 0),
            )
          : [],
    };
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
