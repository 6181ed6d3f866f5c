import { html } from 'hono/html';
import { DateTime } from 'luxon';
import { MARKS, type Mark, type MarkedPeriod } from '../../core/ledger/history.js';
import { count } from '../../core/util/text.js';
import { DAY_MS, HOUR_MS } from '../../core/util/time.js';
import type { Html } from './layout.js';

const MARK_LABELS: Record<Mark, string> = {
  pull: 'pulled',
  skip: 'skipped as unchanged',
  hold: 'held',
  late: 'late',
  problem: 'another report open',
};

type Span = [from: number, to: number];

const tenths = (value: number): number => Math.round(value * 10) / 10;
const lineAt = (y: number, [from, to]: Span): string => `M${from} ${y}H${to}`;

/** The layers of each mark, as class and path. Strokes keep their shape when a strip is scaled. */
const SHAPES: Record<Mark, Record<string, (span: Span) => string>> = {
  late: { late: ([from, to]) => `M${from} 4H${to}V29H${from}z`, rule: (span) => lineAt(29.5, span) },
  problem: { problem: (span) => lineAt(2, span) },
  pull: { pull: ([from, to]) => `M${from} 10H${to}V22H${from}z` },
  skip: { skip: (span) => lineAt(16, span), hole: (span) => lineAt(16, span) },
  hold: { hold: ([from, to]) => `M${from} 9H${to}l6 13H${tenths(from - 6)}z` },
};

const isSpan = (mark: Mark): boolean => mark === 'late' || mark === 'problem';

function paths(spansOf: (mark: Mark) => Span[]): Html[] {
  return Object.entries(SHAPES).flatMap(([mark, layers]) => {
    const spans = spansOf(mark as Mark);
    if (spans.length === 0) return [];
    return Object.entries(layers).map(
      ([name, draw]) => html`<path class="m-${name}" d="${spans.map(draw).join('')}" />`,
    );
  });
}

export function legend(): Html {
  const items = MARKS.map((mark) => {
    const sample = paths((each) => (each !== mark ? [] : [isSpan(mark) ? [2, 28] : [15, 15]]));
    return html`<li><svg class="strip" viewBox="0 0 30 32" aria-hidden="true">${sample}</svg>${MARK_LABELS[mark]}</li>`;
  });
  return html`<ul class="legend">
    ${items}
  </ul>`;
}

const UNITS_PER_DAY = 56;
const NOW = html`<text x="100%" y="12" text-anchor="end" class="minor">now</text>`;

/** The last few days, drawn on the same scale for every object. */
export class Timeline {
  private readonly fromMs: number;
  private readonly width: number;
  private readonly midnights: DateTime[];
  private readonly grid: string;

  constructor(
    private readonly days: number,
    private readonly nowMs: number,
    zone: string,
  ) {
    this.fromMs = nowMs - days * DAY_MS;
    this.width = days * UNITS_PER_DAY;
    const today = DateTime.fromMillis(nowMs, { zone, locale: 'en-US' }).startOf('day');
    this.midnights = Array.from({ length: days }, (_, back) => today.minus({ days: back }));
    this.grid = `M0 16H${this.width}${this.midnights.map((day) => `M${this.x(day.toMillis())} 0v32`).join('')}`;
  }

  axis(): Html {
    const labels = this.midnights.map((day, back) => {
      const percent = tenths((100 * this.x(day.toMillis())) / this.width);
      // Shortly after midnight, the "now" label would overlap yesterday's label.
      if (back === 0) return percent < 100 - 35 / this.days && NOW;
      const isMinor = this.days > 7 && back % 2 === 1;
      return html`<text x="${percent}%" dx="3" y="12" class="${isMinor ? 'minor' : ''}"
        >${day.toFormat('ccc d')}</text
      >`;
    });
    return html`<svg class="axis" role="img" aria-label="The last ${this.days} days">${labels}</svg>`;
  }

  strip(all: readonly MarkedPeriod[]): Html {
    const periods = all.filter(({ toMs }) => toMs > this.fromMs);
    const of = (mark: Mark) => periods.filter((period) => period.mark === mark);
    const descriptions = MARKS.flatMap((mark) => {
      const ms = of(mark).reduce((sum, { fromMs, toMs }) => sum + toMs - Math.max(fromMs, this.fromMs), 0);
      return ms > 0 ? `${MARK_LABELS[mark]} in ${count(Math.ceil(ms / HOUR_MS), 'hour')}` : [];
    });
    const marks = paths((mark) => {
      const insetMs = isSpan(mark) ? 0 : HOUR_MS / 2;
      return of(mark).map(({ fromMs, toMs }) => [this.x(fromMs + insetMs), this.x(toMs - insetMs)]);
    });
    const label = `Last ${this.days} days: ${descriptions.join(', ') || 'nothing'}`;
    // prettier-ignore
    return html`<svg class="strip" viewBox="0 0 ${this.width} 32" preserveAspectRatio="none" role="img"><title>${label}</title><path class="grid" d="${this.grid}"/>${marks}</svg>`;
  }

  private x(ms: number): number {
    return tenths((Math.min(Math.max(ms - this.fromMs, 0), this.nowMs - this.fromMs) / DAY_MS) * UNITS_PER_DAY);
  }
}
