import { DateTime } from 'luxon';
import { Random } from './random.js';
import { DAY, HOUR, makeSupplier, MINUTE, PARTS, START, type Supplier } from './suppliers.js';

/** One write of a file. `period` is the deadline that its content is for. */
interface Write {
  atMs: number;
  name: string;
  size: number;
  content: string;
  period: number;
}

const CAUSES = {
  missing: 'nothing_delivered',
  late: 'nothing_delivered',
  misnamed: 'near_miss',
  empty: 'upload_unfinished',
  unrenamed: 'upload_unfinished',
  partial: 'partial_delivery',
};

/** A deadline that was not met, from when its first sign could be seen to when a delivery had come again. */
export interface Fault {
  kind: keyof typeof CAUSES;
  cause: string;
  fromMs: number;
  dueMs: number;
  untilMs: number;
}

/** A supplier's files, and the truth about them. */
export interface Year {
  supplier: Supplier;
  writes: Write[];
  faults: Fault[];
  /** When each delivery was complete, and whether its size or content was wrong. */
  deliveries: { atMs: number; period: number; isOdd: boolean }[];
}

/** The first deliveries are healthy, since nobody can tell a fault from a habit before that. */
const HEALTHY_FIRST = 3;
const ODD_FROM = 14;

class YearWriter {
  readonly year: Year;
  private content = { id: 0, size: 0 };
  /** A file that rarely changes also keeps its size. */
  private referenceSize = 0;

  constructor(
    private readonly supplier: Supplier,
    private readonly random: Random,
  ) {
    this.year = { supplier, writes: [], faults: [], deliveries: [] };
  }

  private namesFor(dueMs: number): string[] {
    const { shape, zone, periodMs } = this.supplier;
    if (shape === 'single') return ['data.csv'];
    if (shape !== 'dated') return Array.from({ length: PARTS }, (_, part) => `part${part}.csv`);
    // In UTC, so that an hour that the clock repeats has a name of its own.
    const date = DateTime.fromMillis(dueMs, { zone: periodMs < DAY ? 'UTC' : zone });
    return [`data_${date.toFormat(periodMs < DAY ? 'yyyyMMddHH' : 'yyyyMMdd')}.csv`];
  }

  /** Returns when the last file was written. */
  private write(
    atMs: number,
    period: number,
    names: readonly string[],
    withMarker = true,
    content = this.content,
  ): number {
    const { shape, partGapMs } = this.supplier;
    for (const [index, name] of names.entries()) {
      if (index > 0) atMs += partGapMs * this.random.between(0.5, 1.5);
      const own = `${content.id}${/^part\d/.exec(name)?.[0] ?? ''}`;
      this.year.writes.push({ atMs: Math.round(atMs), name, size: Math.round(content.size), content: own, period });
    }
    if (shape !== 'marked parts' || !withMarker) return atMs;
    this.year.writes.push({ atMs: Math.round(atMs + 1000), name: 'done', size: 0, content: '', period });
    return atMs + 1000;
  }

  private startOf(dueMs: number): number {
    const { leadMs, jitter, change, shape, partGapMs } = this.supplier;
    const earlierMs = dueMs > change.atMs ? Math.max(change.earlierMs, 0) : Math.max(-change.earlierMs, 0);
    const spanMs = shape.endsWith('parts') ? 1.5 * (PARTS - 1) * partGapMs : 0;
    return dueMs - leadMs - earlierMs + Math.min(jitter(), leadMs - spanMs - 2 * MINUTE);
  }

  /** Returns when the delivery came after all, if it did. */
  private writeFault(kind: Fault['kind'], startMs: number, dueMs: number, roomMs: number): number | undefined {
    const { random } = this;
    const names = this.namesFor(dueMs);
    if (kind === 'misnamed')
      this.write(
        startMs,
        dueMs,
        names.map((name) => name.toUpperCase()),
        false,
      );
    if (kind === 'unrenamed') this.write(startMs, dueMs, [`${names[0]}.filepart`], false);
    if (kind === 'partial') this.write(startMs, dueMs, names.slice(0, -1), false);
    if (kind === 'empty') this.write(startMs, dueMs, names, true, { id: -1, size: 0 });
    if (kind !== 'late' && (kind === 'missing' || random.chance(0.6))) return undefined;
    return this.write(dueMs + 2 * MINUTE + random.next() ** 1.5 * roomMs, dueMs, names);
  }

  /** A correction of all or one of the files, or the same bytes again. */
  private writeExtra(atMs: number, dueMs: number): void {
    const { random, supplier } = this;
    const names = this.namesFor(dueMs);
    const isCorrection = supplier.changeRate === 1 && random.chance(0.6);
    if (isCorrection) this.content = { id: this.content.id + 1, size: this.content.size * random.between(0.98, 1.02) };
    const isOnePart =
      isCorrection && atMs - this.year.deliveries.at(-1)!.atMs < 0.35 * supplier.periodMs && random.chance(0.5);
    this.write(atMs, dueMs, isOnePart ? [random.pick(names)] : names);
  }

  run(): Year {
    const { supplier, random, year } = this;
    const { deadlines, periodMs, leadMs, shape, changeRate, sizeAt, change } = supplier;
    const faultRate = Math.min(5 / deadlines.length, 0.08);
    let isShaky = false;
    for (const [index, dueMs] of deadlines.entries()) {
      const startMs = this.startOf(dueMs);
      // A late file or a correction comes before the supplier starts on the next.
      const nextStartMs =
        Math.min(deadlines[index + 1] ?? Infinity, dueMs + periodMs) - leadMs - Math.abs(change.earlierMs);
      const kinds = Object.keys(CAUSES).filter(
        (kind) => kind !== 'partial' || shape.endsWith('parts'),
      ) as Fault['kind'][];
      const isFault: boolean =
        index >= HEALTHY_FIRST &&
        dueMs > START + 2 * DAY &&
        random.chance(isShaky ? Math.max(faultRate, periodMs > HOUR ? 0.12 : 0.01) : faultRate);
      const isOdd =
        !isFault &&
        index >= ODD_FROM &&
        year.deliveries.at(-1)?.isOdd === false &&
        random.chance(2 / Math.max(deadlines.length, 100));
      const oddity = isOdd ? random.pick([0.01, 0.05, 20, 100, ...(changeRate === 1 ? ['same' as const] : [])]) : 1;
      const before = this.content;
      if (oddity !== 'same' && (index === 0 || isOdd || year.deliveries.at(-1)?.isOdd || random.chance(changeRate))) {
        const size =
          changeRate === 1 || index === 0 ? sizeAt(dueMs) : (this.referenceSize *= random.between(0.98, 1.03));
        if (index === 0) this.referenceSize = size;
        this.content = { id: before.id + 1, size: size * oddity };
      }
      let atMs: number | undefined;
      if (isFault) {
        // One who delivers just after a deadline has no time to be late in.
        const roomMs = 0.75 * (nextStartMs - dueMs) - 0.1 * periodMs;
        const kind = roomMs > 0 ? random.pick([...kinds, 'missing', 'late'] as const) : 'missing';
        atMs = this.writeFault(kind, startMs, dueMs, Math.min(roomMs, 3 * DAY));
        year.faults.push({ kind, cause: CAUSES[kind], fromMs: startMs, dueMs, untilMs: Infinity });
        if (atMs === undefined) this.content = { ...before, id: year.deliveries.length > 0 ? before.id : 0 };
      } else atMs = this.write(startMs, dueMs, this.namesFor(dueMs));
      if (atMs !== undefined) {
        year.deliveries.push({ atMs, period: dueMs, isOdd });
        for (const fault of year.faults) fault.untilMs = Math.min(fault.untilMs, atMs);
      }
      const extraMs = (atMs ?? Infinity) + Math.min(periodMs, 2 * DAY) * random.between(0.06, 0.55);
      const hasExtra =
        index >= HEALTHY_FIRST &&
        dueMs > START + 2 * DAY &&
        !isFault &&
        !isOdd &&
        extraMs < nextStartMs - 0.35 * periodMs &&
        random.chance(0.06);
      if (hasExtra) this.writeExtra(extraMs, dueMs);
      isShaky = isFault || hasExtra;
    }
    return year;
  }
}

export function makeYears(seed: number, suppliers: number, days: number): Year[] {
  return Array.from({ length: suppliers }, (_, index) => {
    const random = new Random(seed * 100_000 + index);
    return new YearWriter(makeSupplier(index, random, days), random).run();
  });
}
