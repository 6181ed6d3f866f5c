import { html } from 'hono/html';
import { describeBytes, printable } from '../../core/util/text.js';
import type { AnyStatus } from '../../insights/status/status.js';
import type { HistoryRow, ObjectHistory } from './history.js';
import { exactTime, link, linkToDelivery, tableCard, type Html, type Site } from './layout.js';

export function historyView({ object, problem: ledgerProblem }: AnyStatus, history: ObjectHistory, site: Site): Html {
  const { rows, complete, older, newer, problem } = history;
  const renderRow = ({ at, type, label, detail, bytes, delivery }: HistoryRow) =>
    html`<tr>
      <td class="soft">${exactTime(Date.parse(at), object.timeZone)}</td>
      <td class="label ${type === 'report' && label.toLowerCase()}">${label}</td>
      <td class="detail">
        ${delivery === undefined ? printable(detail) : link(linkToDelivery(site, object, delivery), detail)}
      </td>
      <td>${bytes !== undefined && describeBytes(bytes)}</td>
    </tr>`;
  const pageLink = (before: number | undefined, text: string) =>
    before !== undefined && html`<a href="${site.linkTo(object)}?before=${before}#history">${text}</a>`;
  const isEmpty = complete && rows.length === 0 && problem === undefined;
  const footer = html`${isEmpty && html`<p class="none">${ledgerProblem === undefined ? 'Nothing to show yet.' : 'The history cannot be shown until the ledger can be read.'}</p>`}
  ${!complete && older === undefined && html`<p class="none">Older actions are not shown.</p>`}
  ${(older ?? newer) !== undefined && html`<nav class="none pages" aria-label="History">${pageLink(newer, '← Newer')}${pageLink(older, 'Older →')}</nav>`}`;
  const head = ['Time', 'Action', 'Detail', 'Size'];
  return html`${problem !== undefined && html`<p class="card notice">${printable(problem)}</p>`}
  ${tableCard({ id: 'history', title: 'History', style: 'history', head, rows: rows.map(renderRow), footer })}`;
}
