import { html } from 'hono/html';
import { HISTORY_DAYS } from '../../core/ledger/history.js';
import { describeSource, type ObjectSettings } from '../../core/model/settings.js';
import { describeBytes, printable } from '../../core/util/text.js';
import { describeDuration, formatTime } from '../../core/util/timeText.js';
import type { Status } from '../../insights/status/status.js';
import { timelineOf } from '../../insights/status/statusViews.js';
import type { Happening, Past } from './happenings.js';
import { badge, remarks, TIME_COLUMNS, timeCells, type Html, type Site } from './layout.js';
import { sizeChart } from './sizes.js';
import { legend, Timeline } from './timeline.js';

function expectation({ schedule, maxAgeMs }: ObjectSettings): string {
  if (schedule) return 'by its deadlines';
  return maxAgeMs === Infinity ? 'at any time' : `within ${describeDuration(maxAgeMs)}`;
}

function historyRow({ at, type, label, detail, bytes }: Happening, zone: string): Html {
  return html`<tr>
    <td class="soft">${formatTime(Date.parse(at), 'yyyy-MM-dd HH:mm:ss', zone)}</td>
    <td class="label ${type === 'report' && label.toLowerCase()}">${label}</td>
    <td class="detail">${printable(detail)}</td>
    <td>${bytes !== undefined && describeBytes(bytes)}</td>
  </tr>`;
}

export function objectView(status: Status, { happenings, complete, problem }: Past, site: Site): Html {
  const { object, standing } = status;
  const { nowMs } = site;
  const zone = object.timeZone;
  const timeline = new Timeline(HISTORY_DAYS, nowMs, zone);
  const said = remarks(status, nowMs);
  const fact = (name: string | undefined, value: Html) =>
    html`<div>
      <dt>${name}</dt>
      <dd>${value}</dd>
    </div>`;
  return html`<a href="${site.home}">← All objects</a>
    <h1><span class="soft">${printable(object.connection)}/</span>${printable(object.name)} ${badge(standing)}</h1>
    ${said.length > 0 && html`<div class="card notice ${standing}">${said}</div>`}
    <dl class="card">
      ${timeCells(status, nowMs, zone).map((value, at) => fact(TIME_COLUMNS[at], value))}
      ${fact('Expected', html`${expectation(object)}<small>${object.mode}, times in ${zone}</small>`)}
      ${fact('Source', html`${printable(describeSource(object))}<small>${!object.script && printable(object.filter.source)}</small>`)}
    </dl>
    <div class="card">
      <h2>The last ${HISTORY_DAYS} days</h2>
      ${timeline.axis()}${timeline.strip(timelineOf(status, nowMs))}${legend()}
    </div>
    <div class="card">
      <h2>Size of each delivery</h2>
      ${sizeChart(happenings, zone)}
    </div>
    ${problem !== undefined && html`<p class="card notice">${printable(problem)}</p>`}
    <div class="card flush">
      <h2>History</h2>
      <table class="history">
        <thead>
          <tr>
            ${['Time', 'Action', 'Detail', 'Size'].map((name) => html`<th>${name}</th>`)}
          </tr>
        </thead>
        <tbody>
          ${happenings.map((happening) => historyRow(happening, zone))}
        </tbody>
      </table>
      ${!complete && html`<p class="none">Older actions are left out.</p>`}
      ${complete && happenings.length === 0 && html`<p class="none">Nothing to show yet.</p>`}
    </div>`;
}
