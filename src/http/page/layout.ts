import { html, raw } from 'hono/html';
import { runbookUrl, type ObjectOrGroup } from '../../core/model/settings.js';
import { count, printable } from '../../core/util/text.js';
import { formatTime } from '../../core/util/timeText.js';
import type { AnyStatus, Health } from '../../insights/status/status.js';
import { describeDistance, remarksWithKinds } from '../../insights/status/statusViews.js';
import { POLICY, STYLE } from './assets.js';
import { SCRIPT } from './script.js';

export type Html = ReturnType<typeof html>;

/** What differs between the served pages and the single file that a replay writes. */
export interface Site {
  nowMs: number;
  isServed: boolean;
  /** Whether an operator can act from the page. */
  canAct?: boolean;
  /** Why the configuration in the files is not the one that is running. */
  reloadProblem?: string;
  /** Those of the configuration that is running. */
  warnings?: readonly string[];
  /** States the time that the page shows. */
  caption: string;
  home: string;
  linkTo: (object: ObjectOrGroup) => string;
}

const RING = 'M8 1.5a6.5 6.5 0 1 0 0 13a6.5 6.5 0 1 0 0-13';

/** Each state has its own shape, so that the page does not rely on colour. */
const ICONS: Record<Health, string> = {
  critical: 'M3.5 3.5l9 9m0-9l-9 9',
  warning: 'M8 1.5L15 14H1zM8 6.5v3M8 11.8v.1',
  unknown: 'M4.5 5a3.5 3.5 0 1 1 5 3Q8 8.8 8 10.5M8 14v.1',
  info: `${RING}M8 7.5V11M8 5v.1`,
  late: `${RING}M8 4.5V8l2.5 1.5`,
  snoozed: 'M13.5 10A6 6 0 1 1 6 2.5A5.5 5.5 0 0 0 13.5 10',
  waiting: 'M4 2h8L4 14h8z',
  ok: 'M2.5 8.5l4 4l7-9',
  off: 'M3 8h10',
};

const LOGO = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" aria-hidden="true"><rect width="24" height="24" rx="6" fill="#1b8a72"/><path d="M12 5v9m-4-4l4 4l4-4M6 18.5h12" fill="none" stroke="#fff" stroke-width="2" stroke-linecap="round" stroke-linejoin="round"/></svg>`;

export const badge = (health: Health, text: string = health): Html =>
  html`<span class="badge ${health}"
    ><svg viewBox="0 0 16 16" aria-hidden="true"><path d="${ICONS[health]}" /></svg>${text}</span
  >`;

export const linkToDelivery = (site: Site, object: ObjectOrGroup, id: string): string =>
  `${site.linkTo(object)}/deliveries/${id}`;

export const backTo = (object: ObjectOrGroup, site: Site): Html => link(site.linkTo(object), `← ${object.id}`);

export const fact = (name: string | undefined, value: Html | string, style = ''): Html =>
  html`<div class="${style}">
    <dt>${name}</dt>
    <dd>${value}</dd>
  </div>`;

interface TableCard {
  id?: string;
  title?: string;
  /** The table's class. Without one it has pairs of a name and a value. */
  style?: string;
  head?: readonly (string | Html)[];
  rows: readonly Html[];
  /** Follows the table, as a remark on rows that it lacks does. */
  footer?: Html | false;
}

const tableHead = (cells: readonly (string | Html)[]): Html =>
  html`<thead>
    <tr>
      ${cells.map((cell) => (typeof cell === 'string' ? html`<th>${cell}</th>` : cell))}
    </tr>
  </thead>`;

export const tableCard = ({ id, title, style = 'pairs', head, rows, footer }: TableCard): Html =>
  html`<div class="card flush" ${id && html`id="${id}"`}>
    ${title && html`<h2>${title}</h2>`}
    <table class="${style}">
      ${head && tableHead(head)}
      <tbody>
        ${rows}
      </tbody>
    </table>
    ${footer}
  </div>`;

/** A row of a table of pairs. */
export const timedRow = (time: string, content: Html | string): Html =>
  html`<tr>
    <td class="soft">${time}</td>
    <td>${content}</td>
  </tr>`;

export const exactTime = (ms: number, zone: string): string => formatTime(ms, 'yyyy-MM-dd HH:mm:ss', zone);

/** A link whose text may come from a supplier. */
export const link = (href: string, text: string): Html => html`<a href="${href}">${printable(text)}</a>`;

/** A report links to its section of the runbook, which a replay's file does not have. */
export const remarks = (status: AnyStatus, { nowMs, isServed, home }: Site): Html[] =>
  remarksWithKinds(status, nowMs).map(({ text, kind }) => {
    const help = isServed && kind && html` <a class="help" href="${home}runbook#${kind}">What to do</a>`;
    return html`<p class="${status.snooze && kind && 'soft'}">${printable(text)}${help}</p>`;
  });

/** The object's `Owner` and `Runbook`. Only a web address becomes a link. */
export function contacts(object: ObjectOrGroup): Html | undefined {
  const { owner, runbook } = object;
  if (owner === undefined && runbook === undefined) return undefined;
  const url = runbookUrl(object);
  const where = url ? html`<a href="${url}" rel="noreferrer">Runbook</a>` : runbook && `Runbook: ${printable(runbook)}`;
  return html`<p class="soft">${owner && `Owner: ${printable(owner)}`}${owner && runbook && ' · '}${where}</p>`;
}

/** The top of an object's or a group's page. */
export function heading(status: AnyStatus, site: Site): Html {
  const { object, health } = status;
  const lines = remarks(status, site);
  return html`<a href="${site.home}">← All objects</a>
    <h1><span class="soft">${printable(object.connection)}/</span>${printable(object.name)} ${badge(health)}</h1>
    ${contacts(object)} ${lines.length > 0 && html`<div class="card notice ${health}">${lines}</div>`}`;
}

const MET = html`<small class="met">already met</small>`;

const LEARNING = html`<small>still learning</small>`;

export const timeCell = (ms: number | undefined, nowMs: number, zone: string, isMet = false): Html =>
  ms === undefined
    ? html`<span class="soft">–</span>`
    : html`${describeDistance(ms, nowMs)}<small>${formatTime(ms, 'ccc d LLL HH:mm', zone)}</small>${isMet && MET}`;

export const TIME_COLUMNS = ['Last delivery', 'Last new content', 'Next deadline'];

/** In the order of `TIME_COLUMNS`. */
export const timeCells = ({ state, next, learned }: AnyStatus, nowMs: number, zone: string): Html[] => [
  timeCell(state.lastDeliveryMs, nowMs, zone),
  timeCell(state.history.newContentMs, nowMs, zone),
  html`${timeCell(next?.atMs, nowMs, zone, next?.met)}${learned?.isLearning && LEARNING}`,
];

const STALE = html`<p id="outdated" class="card notice critical" role="alert" hidden>
  <b>This page could not be refreshed, so it may be out of date.</b> Landfall may have stopped. The page keeps trying.
</p>`;

const reloadNotice = ({ reloadProblem }: Site) =>
  reloadProblem !== undefined &&
  html`<p class="card notice">
    <b>The configuration has changed, but the old one is still running.</b> ${printable(reloadProblem)}
  </p>`;

const WARNINGS_SHOWN = 3;

const warningNotice = ({ warnings = [] }: Site) =>
  warnings.length > 0 &&
  html`<div class="card notice">
    <p><b>The configuration has ${count(warnings.length, 'warning')}.</b> <code>landfall validate</code> lists all.</p>
    ${warnings.slice(0, WARNINGS_SHOWN).map((warning) => html`<p>${warning}</p>`)}
  </div>`;

interface PageOptions {
  /** False for a form, or for text that does not change. */
  refreshes?: boolean;
  /** The body marks the parts that a refresh replaces. Otherwise all of it is replaced. */
  hasParts?: boolean;
}

export const page = (
  site: Site,
  title: string,
  body: Html,
  { refreshes = site.isServed, hasParts }: PageOptions = {},
): Html =>
  html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta http-equiv="Content-Security-Policy" content="${POLICY}" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>${printable(title)} · Landfall</title>
        <link rel="icon" href="data:image/svg+xml,${encodeURIComponent(LOGO)}" />
        ${raw(`<style>${STYLE}</style>`)}
      </head>
      <body ${refreshes ? 'data-refreshes' : ''}>
        <header>
          <a class="brand" href="${site.home}">${raw(LOGO)}Landfall</a>
          <p id="caption" data-part>
            ${site.caption}${site.isServed && html` · <a href="${site.home}runbook">Landfall's runbook</a>`}
          </p>
        </header>
        ${refreshes && STALE}
        <div id="reload" data-part>${reloadNotice(site)}${warningNotice(site)}</div>
        <main id="main" ${hasParts ? '' : 'data-part'}>${body}</main>
        ${raw(`<script>${SCRIPT}</script>`)}
      </body>
    </html>`;
