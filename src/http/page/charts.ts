import { html } from 'hono/html';
import { clockOf } from '../../core/calendar/learning/rhythm.js';
import type { ObjectState } from '../../core/ledger/state.js';
import type { ObjectSettings } from '../../core/model/settings.js';
import type { OddColumn } from '../../core/model/valueProfile.js';
import { describeOddColumn, measureNamed } from '../../core/policy/measures.js';
import { ascending, largest, quantile, smallest } from '../../core/util/statistics.js';
import { describeBytes, printable } from '../../core/util/text.js';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../core/util/time.js';
import { formatTime } from '../../core/util/timeText.js';
import { localMs } from '../../core/util/wallClock.js';
import type { HistoryRow } from './history.js';
import type { Html } from './layout.js';

const TOP = 10;
const BOTTOM = 150;
/** Fewer deliveries than these show nothing usual. */
const MIN_FOR_USUAL = 5;
const ARRIVALS_SHOWN = 60;
/** Times of day that are further apart belong to different deliveries of the day. */
const SAME_SLOT_MS = 45 * MINUTE_MS;

const SHAPES = {
  's-pull': 'M-3-5h6V5h-6z',
  's-skip': 'M0-4a4 4 0 1 0 .01 0',
  's-hold': 'M0-7l6 11H-6z',
  dot: 'M0-4a4 4 0 1 0 .01 0',
  'dot odd': 'M0-6l6 6l-6 6l-6-6z',
};

type Range = [least: number, most: number];

interface Chart {
  title: string;
  points: { atMs: number; value: number; shape: keyof typeof SHAPES; remark?: string }[];
  /** The ends of the vertical axis. */
  axis: Range;
  usual?: Range[];
  deadlines?: number[];
  describe: (value: number) => string;
  caption?: string;
}

function chart(
  { title, points, axis: [least, most], usual = [], deadlines = [], describe, caption }: Chart,
  zone: string,
): Html {
  const times = points.map(({ atMs }) => atMs);
  const [firstMs, lastMs] = [smallest(times), largest(times)];
  const y = (value: number) => Math.round(BOTTOM - ((value - least) / (most - least || 1)) * (BOTTOM - TOP));
  const when = (ms: number) => formatTime(ms, 'd LLL HH:mm', zone);
  const bands = usual.map(
    ([from, to]) => html`<rect class="usual" width="100%" y="${y(to) - 4}" height="${y(from) - y(to) + 8}" />`,
  );
  const levels = [...new Set([least, most - least > 1 ? Math.round((least + most) / 2) : least, most])].map(
    (value) =>
      html`<line class="grid" x2="100%" y1="${y(value)}" y2="${y(value)}" />
        <text x="-10" y="${y(value) + 4}" text-anchor="end">${describe(value)}</text>`,
  );
  const limits = deadlines.map((value) => html`<line class="deadline" x2="100%" y1="${y(value)}" y2="${y(value)}" />`);
  const marks = points.map(({ atMs, value, shape, remark }) => {
    const x = lastMs === firstMs ? 50 : 1 + (98 * (atMs - firstMs)) / (lastMs - firstMs);
    // prettier-ignore
    return html`<svg x="${x.toFixed(2)}%" y="${y(value)}"><title>${when(atMs)}: ${remark && `${remark}, `}${describe(value)}</title><path class="${shape}" d="${SHAPES[shape]}"/></svg>`;
  });
  const drawing = html`<div class="chart">
    <svg role="img" aria-label="${title}. ${caption}">
      ${bands}${levels}${limits}${marks}
      <text y="172">${when(firstMs)}</text>
      <text x="100%" y="172" text-anchor="end">${when(lastMs)}</text>
    </svg>
  </div>`;
  return html`<div class="card">
    <h2>${title}</h2>
    ${drawing}${caption && html`<small>${caption}</small>`}
  </div>`;
}

/** Four of five deliveries are inside it. */
const middleOf = (sorted: readonly number[]): Range => [quantile(sorted, 0.1), quantile(sorted, 0.9)];

const describeRange = (range: Range, describe: Chart['describe']) => [...new Set(range.map(describe))].join(' to ');

/** The axis starts at zero, so that a truncated file stands out. */
function amountChart(title: string, points: Chart['points'], describe: Chart['describe'], zone: string): Html | false {
  if (points.length === 0) return false;
  const values = ascending(points.map(({ value }) => value));
  const usual = values.length >= MIN_FOR_USUAL ? middleOf(values) : undefined;
  const caption = usual && `The band shows what is usual: ${describeRange(usual, describe)}.`;
  return chart({ title, points, axis: [0, largest(values)], usual: usual && [usual], describe, caption }, zone);
}

export function sizeChart(rows: readonly HistoryRow[], zone: string): Html | false {
  const points = rows.flatMap(({ at, type, bytes }): Chart['points'] => {
    const shape = type === 'hold' ? 's-hold' : type === 'skip' ? 's-skip' : 's-pull';
    return bytes === undefined ? [] : [{ atMs: Date.parse(at), value: bytes, shape, remark: type }];
  });
  return amountChart('Size of each delivery', points, describeBytes, zone);
}

export function rowChart(history: readonly HistoryRow[], zone: string): Html | false {
  const points = history.flatMap(({ at, rows }): Chart['points'] =>
    rows === undefined ? [] : [{ atMs: Date.parse(at), value: rows, shape: 'dot' }],
  );
  return amountChart('Rows of each load', points, (rows) => rows.toLocaleString('en-US'), zone);
}

export function oddColumnChart(odd: OddColumn, zone: string): Html {
  const { label, describe } = measureNamed(odd.measure);
  const points = odd.history.map((point, at, { length }): Chart['points'][number] =>
    at < length - 1 ? { ...point, shape: 'dot' } : { ...point, shape: 'dot odd', remark: 'this delivery' },
  );
  const values = points.map(({ value }) => value);
  const rangeOf = (some: readonly number[]): Range => [smallest(some), largest(some)];
  const title = `${printable(odd.column) || 'All columns'}: ${label}`;
  const caption = `${describeOddColumn(odd)} The diamond is this delivery.`;
  return chart(
    { title, points, axis: rangeOf(values), usual: [rangeOf(values.slice(0, -1))], describe, caption },
    zone,
  );
}

/** Where the day is cut for the axis: in its longest pause, so that deliveries around midnight stay together. */
function dayStartOf(sorted: readonly number[]): number {
  const gaps = sorted.map((ms, at) => (ms - (sorted.at(at - 1) ?? ms) + DAY_MS) % DAY_MS);
  return sorted[gaps.indexOf(largest(gaps))] ?? 0;
}

/** The usual range of each time of day at which deliveries keep coming. */
function usualTimes(sorted: readonly number[]): Range[] {
  const slots: number[][] = [];
  for (const ms of sorted) {
    if (ms - (slots.at(-1)?.at(-1) ?? -Infinity) > SAME_SLOT_MS) slots.push([]);
    slots.at(-1)?.push(ms);
  }
  return slots.filter(({ length }) => length >= MIN_FOR_USUAL).map(middleOf);
}

export function arrivalChart({ timeZone, schedule }: ObjectSettings, state: ObjectState): Html | false {
  const arrivals = state.arrivals.recent.slice(-ARRIVALS_SHOWN);
  if (arrivals.length === 0) return false;
  const timeOfDay = (ms: number) => localMs(ms, timeZone) % DAY_MS;
  const dueTimes = [...new Set(schedule?.rules.crons.flatMap(({ timesOfDayMs }) => timesOfDayMs))];
  const shownDues = dueTimes.length <= 4 ? dueTimes : [];
  const startMs = dayStartOf(ascending([...arrivals.map(({ atMs }) => timeOfDay(atMs)), ...shownDues]));
  const onAxis = (ms: number) => (ms < startMs ? ms + DAY_MS : ms);
  const points = arrivals.map(({ atMs, wasOverdue }): Chart['points'][number] => ({
    atMs,
    value: onAxis(timeOfDay(atMs)),
    ...(wasOverdue ? { shape: 'dot odd', remark: 'late' } : { shape: 'dot' }),
  }));
  const values = ascending(points.map(({ value }) => value));
  const deadlines = shownDues.map(onAxis);
  const axis: Range = [
    Math.floor(startMs / HOUR_MS) * HOUR_MS,
    (Math.floor(largest([...values, ...deadlines]) / HOUR_MS) + 1) * HOUR_MS,
  ];
  const usual = usualTimes(values);
  const describe = (ms: number) => clockOf(ms % DAY_MS);
  const caption = [
    usual.length > 0 &&
      `The band shows what is usual: ${usual.map((range) => describeRange(range, describe)).join(', and ')}.`,
    deadlines.length > 0 && 'The dashed line is the deadline.',
    arrivals.some(({ wasOverdue }) => wasOverdue) && 'A diamond was late.',
  ];
  return chart(
    { title: 'Time of arrival', points, axis, usual, deadlines, describe, caption: caption.filter(Boolean).join(' ') },
    timeZone,
  );
}
