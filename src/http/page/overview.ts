import { html } from 'hono/html';
import type { ObjectOrGroup } from '../../core/model/settings.js';
import { count, printable } from '../../core/util/text.js';
import type { GroupStatus } from '../../insights/status/groupStatus.js';
import { needsAttention, type AnyStatus } from '../../insights/status/status.js';
import { countByHealth, timelineOf } from '../../insights/status/statusViews.js';
import {
  badge,
  contacts,
  link,
  remarks,
  tableCard,
  TIME_COLUMNS,
  timeCell,
  timeCells,
  type Html,
  type Site,
} from './layout.js';
import { matchesQuery, searchTextOf } from './search.js';
import { legend, Timeline } from './timeline.js';

const DAYS = 7;

/** All rows share one time axis, so they must share one time zone. */
export function sharedZone(statuses: readonly { object: ObjectOrGroup }[]): string {
  const [zone = 'UTC', ...others] = new Set(statuses.map(({ object }) => object.timeZone));
  return others.length === 0 ? zone : 'UTC';
}

export function headline(statuses: readonly AnyStatus[], groups: readonly AnyStatus[] = []): string {
  const watched = statuses.filter(({ health }) => health !== 'off');
  const needingAttention = watched.filter(({ health }) => needsAttention(health)).length;
  if (watched.length === 0) return 'No objects are watched';
  if (needingAttention > 0)
    return `${needingAttention} of ${count(watched.length, 'object')} need${needingAttention === 1 ? 's' : ''} attention`;
  const failing = groups.filter(({ health }) => needsAttention(health)).length;
  if (failing > 0) return `${count(failing, 'group')} need${failing === 1 ? 's' : ''} attention`;
  return watched.every(({ health }) => health === 'ok') ? 'Everything is on time' : 'Nothing needs attention';
}

const searchData = (status: AnyStatus, nowMs: number): Html =>
  html`data-id="${status.object.id.toLowerCase()}" data-words="${searchTextOf(status, nowMs)}"`;

function row(status: AnyStatus, site: Site, zone: string, timeline: Timeline): Html {
  const { object, health } = status;
  const { nowMs } = site;
  const remarkLines = remarks(status, site);
  const times = timeCells(status, nowMs, zone).map(
    (cell, at) => html`<td data-label="${TIME_COLUMNS[at]}">${cell}</td>`,
  );
  return html`<tr class="${health}" ${searchData(status, nowMs)}>
    <td>${badge(health)}</td>
    <th scope="row">${link(site.linkTo(object), object.name)}<small>${printable(object.connection)}</small></th>
    ${times}
    <td class="time">${timeline.strip(timelineOf(status, nowMs))}</td>
    ${remarkLines.length > 0 && html`<td class="remarks">${remarkLines}${contacts(object)}</td>`}
  </tr>`;
}

function groupTable(groups: readonly GroupStatus[], site: Site, zone: string): Html | false {
  const rows = groups.map((status) => {
    const { object, health, state } = status;
    return html`<tr class="${health}" ${searchData(status, site.nowMs)}>
      <td>${badge(health)}</td>
      <th scope="row">${link(site.linkTo(object), object.name)}</th>
      <td data-label="Last ready">${timeCell(state.group.last?.atMs, site.nowMs, zone)}</td>
      <td>${remarks(status, site)}</td>
    </tr>`;
  });
  const head = ['State', 'Group', 'Last ready', 'Waits for'];
  return rows.length > 0 && tableCard({ style: 'objects groups', head, rows });
}

interface OverviewOptions {
  groups?: readonly GroupStatus[];
  query?: string;
  /** Why the process is not ready. */
  problems?: readonly string[];
}

export function overview(
  statuses: readonly AnyStatus[],
  site: Site,
  { groups = [], query = '', problems = [] }: OverviewOptions = {},
): Html {
  const zone = sharedZone(statuses);
  const timeline = new Timeline(DAYS, site.nowMs, zone);
  const matches = (status: AnyStatus) => matchesQuery(status, query, site.nowMs);
  const [shown, shownGroups] = [statuses.filter(matches), groups.filter(matches)];
  const filters = countByHealth(statuses).map(
    ([health, total]) => html`<a href="?q=is:${health}">${badge(health, `${total} ${health}`)}</a>`,
  );
  const objectTable = tableCard({
    style: 'objects',
    head: ['State', 'Object', ...TIME_COLUMNS, html`<th class="time">${timeline.axis()}</th>`],
    rows: shown.map((status) => row(status, site, zone, timeline)),
    footer: html`<p id="none" class="none" ${shown.length + shownGroups.length > 0 && 'hidden'}>No object matches.</p>`,
  });
  return html`<section id="overview">
    <div id="headline" data-part>
      <h1>${headline(statuses, groups)}</h1>
      ${problems.map((problem) => html`<p class="card notice"><b>Landfall is not ready.</b> ${problem}</p>`)}
    </div>
    <div class="tools">
      <nav id="states" data-part aria-label="Filter by state">${filters}<a href="?q=">Show all</a></nav>
      <form role="search">
        <input
          type="search"
          name="q"
          value="${query}"
          placeholder="Object, file, state or report"
          aria-label="Search"
          autocomplete="off"
        />
        <button>Search</button>
      </form>
    </div>
    <div id="results" data-part>${objectTable}${legend()}${groupTable(shownGroups, site, zone)}</div>
  </section>`;
}
