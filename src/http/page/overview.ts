import { html } from 'hono/html';
import { count, printable } from '../../core/util/text.js';
import { needsAttention, type Status } from '../../insights/status/status.js';
import { countStandings, remarksOn, timelineOf } from '../../insights/status/statusViews.js';
import { badge, remarks, TIME_COLUMNS, timeCells, type Html, type Site } from './layout.js';
import { legend, Timeline } from './timeline.js';

const DAYS = 7;

/** The rows share one time axis, and so one zone. */
export function sharedZone(statuses: readonly Status[]): string {
  const [zone = 'UTC', ...others] = new Set(statuses.map(({ object }) => object.timeZone));
  return others.length === 0 ? zone : 'UTC';
}

export function headline(statuses: readonly Status[]): string {
  const watched = statuses.filter(({ standing }) => standing !== 'off');
  const troubled = watched.filter(({ standing }) => needsAttention(standing)).length;
  if (watched.length === 0) return 'No object is watched';
  if (troubled > 0)
    return `${troubled} of ${count(watched.length, 'object')} need${troubled === 1 ? 's' : ''} attention`;
  return watched.every(({ standing }) => standing === 'ok') ? 'Everything is on time' : 'Nothing needs attention';
}

/** What a search looks in, here and in the browser. */
const wordsOf = (status: Status, nowMs: number): string =>
  [status.object.id, `is:${status.standing}`, ...remarksOn(status, nowMs)].join(' ').toLowerCase();

function row(status: Status, site: Site, zone: string, timeline: Timeline): Html {
  const { object, standing } = status;
  const { nowMs } = site;
  const said = remarks(status, nowMs);
  const times = timeCells(status, nowMs, zone).map(
    (cell, at) => html`<td data-label="${TIME_COLUMNS[at]}">${cell}</td>`,
  );
  return html`<tr class="${standing}" data-words="${wordsOf(status, nowMs)}">
    <td>${badge(standing)}</td>
    <th scope="row">
      <a href="${site.linkTo(object)}">${printable(object.name)}</a><small>${printable(object.connection)}</small>
    </th>
    ${times}
    <td class="time">${timeline.strip(timelineOf(status, nowMs))}</td>
    ${said.length > 0 && html`<td class="remarks">${said}</td>`}
  </tr>`;
}

export function overview(statuses: readonly Status[], site: Site, query = '', troubles: readonly string[] = []): Html {
  const zone = sharedZone(statuses);
  const timeline = new Timeline(DAYS, site.nowMs, zone);
  const wanted = query.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (words: string) => wanted.every((word) => words.includes(word));
  const shown = wanted.length === 0 ? statuses : statuses.filter((status) => matches(wordsOf(status, site.nowMs)));
  const filters = countStandings(statuses).map(
    ([standing, amount]) => html`<a href="?q=is:${standing}">${badge(standing, `${amount} ${standing}`)}</a>`,
  );
  return html`<section id="overview">
    <h1>${headline(statuses)}</h1>
    ${troubles.map((trouble) => html`<p class="card notice"><b>Landfall is not ready.</b> ${trouble}</p>`)}
    <div class="tools">
      <nav aria-label="Filter by state">${filters}<a href="?q=">Show all</a></nav>
      <form role="search">
        <input type="search" name="q" value="${query}" placeholder="Object, connection or report" aria-label="Search" />
        <button>Search</button>
      </form>
    </div>
    <div class="card flush">
      <table class="objects">
        <thead>
          <tr>
            ${['State', 'Object', ...TIME_COLUMNS].map((name) => html`<th>${name}</th>`)}
            <th class="time">${timeline.axis()}</th>
          </tr>
        </thead>
        <tbody>
          ${shown.map((status) => row(status, site, zone, timeline))}
        </tbody>
      </table>
      <p id="none" class="none" ${shown.length > 0 && 'hidden'}>No object matches.</p>
    </div>
    ${legend()}
  </section>`;
}
