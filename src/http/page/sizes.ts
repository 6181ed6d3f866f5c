import { html } from 'hono/html';
import { describeBytes } from '../../core/util/text.js';
import { formatTime } from '../../core/util/timeText.js';
import type { HistoryRow } from './history.js';
import type { Html } from './layout.js';

const TOP = 10;
const BOTTOM = 150;

/** The size of each delivery over time. The axis starts at zero, so that a truncated file stands out. */
export function sizeChart(rows: readonly HistoryRow[], zone: string): Html {
  const points = rows.flatMap(({ at, type, bytes }) =>
    bytes === undefined ? [] : { atMs: Date.parse(at), type, bytes },
  );
  if (points.length === 0) return html`<p class="soft">No deliveries to show.</p>`;
  const times = points.map(({ atMs }) => atMs);
  const [firstMs, lastMs] = [Math.min(...times), Math.max(...times)];
  const maxBytes = Math.max(...points.map(({ bytes }) => bytes));
  const y = (bytes: number) => Math.round(BOTTOM - (bytes / (maxBytes || 1)) * (BOTTOM - TOP));
  const when = (ms: number) => formatTime(ms, 'd LLL HH:mm', zone);

  const levels = [...new Set([0, Math.round(maxBytes / 2), maxBytes])].map(
    (bytes) =>
      html`<line class="grid" x2="100%" y1="${y(bytes)}" y2="${y(bytes)}" />
        <text x="-10" y="${y(bytes) + 4}" text-anchor="end">${describeBytes(bytes)}</text>`,
  );
  const marks = points.map(({ atMs, type, bytes }) => {
    const x = lastMs === firstMs ? 50 : 1 + (98 * (atMs - firstMs)) / (lastMs - firstMs);
    const shape = type === 'hold' ? 'M0-7l6 11H-6z' : type === 'skip' ? 'M0-4a4 4 0 1 0 .01 0' : 'M-3-5h6V5h-6z';
    // prettier-ignore
    return html`<svg x="${x.toFixed(2)}%" y="${y(bytes)}"><title>${when(atMs)}: ${type}, ${describeBytes(bytes)}</title><path class="stem" d="M0 0V${BOTTOM - y(bytes)}"/><path class="s-${type}" d="${shape}"/></svg>`;
  });
  return html`<div class="sizes">
    <svg role="img" aria-label="The size of each delivery, which the history also lists">
      ${levels}${marks}
      <text y="172">${when(firstMs)}</text>
      <text x="100%" y="172" text-anchor="end">${when(lastMs)}</text>
    </svg>
  </div>`;
}
