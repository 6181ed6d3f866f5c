import { html } from 'hono/html';
import type { DeliveryDiff } from '../../core/model/diff.js';
import type { ObjectSettings } from '../../core/model/settings.js';
import { hideCells, showCells as reveal } from '../../core/util/cells.js';
import { printable } from '../../core/util/text.js';
import { diffSummary, sampleLines } from '../../insights/describeDiff.js';
import { oddColumnChart } from './charts.js';
import type { Html, Site } from './layout.js';

const MAX_CHARTS = 6;

/** What a delivery does to the table, or why that is not known. `showsCells` needs the operator key. */
export function diffView(object: ObjectSettings, diff: DeliveryDiff | string, showsCells: boolean, site: Site): Html {
  const card = (content: Html) =>
    html`<div class="card">
      <h2>What it does to the table</h2>
      ${content}
    </div>`;
  if (typeof diff === 'string') return card(html`<p>${printable(diff)}</p>`);
  const rows = showsCells
    ? html`<pre>${sampleLines(diff).map(printable).join('\n')}</pre>`
    : site.canAct &&
      html`<p>
        <a href="${site.linkTo(object)}/diff?run=${encodeURIComponent(diff.run)}">Show some of the rows</a>, with the
        operator key.
      </p>`;
  return html`${card(
    html`<p>${printable((showsCells ? reveal : hideCells)(diffSummary(diff).join(' ')))}</p>
      ${rows}`,
  )}
  ${diff.oddColumns.slice(0, MAX_CHARTS).map((odd) => oddColumnChart(odd, object.timeZone))}`;
}
