import { html } from 'hono/html';
import { describeBytes, printable } from '../../core/util/text.js';
import { formatTime } from '../../core/util/timeText.js';
import type { AnyStatus } from '../../insights/status/status.js';
import type { HistoryRow, ObjectHistory } from './history.js';
import { tableHead, linkToDelivery, type Html, type Site } from './layout.js';

export function historyView({ object, problem: ledgerProblem }: AnyStatus, history: ObjectHistory, site: Site): Html {
  const { rows, complete, older, newer, problem } = history;
  const renderRow = ({ at, type, label, detail, bytes, delivery }: HistoryRow) => {
    const time = formatTime(Date.parse(at), 'yyyy-MM-dd HH:mm:ss', object.timeZone);
    const text = printable(detail);
    return html`<tr>
      <td class="soft">${time}</td>
      <td class="label ${type === 'report' && label.toLowerCase()}">${label}</td>
      <td class="detail">
        ${delivery === undefined ? text : html`<a href="${linkToDelivery(site, object, delivery)}">${text}</a>`}
      </td>
      <td>${bytes !== undefined && describeBytes(bytes)}</td>
    </tr>`;
  };
  const pageLink = (before: number | undefined, text: string) =>
    before !== undefined && html`<a href="${site.linkTo(object)}?before=${before}#history">${text}</a>`;
  const isEmpty = complete && rows.length === 0 && problem === undefined;
  return html`${problem !== undefined && html`<p class="card notice">${printable(problem)}</p>`}
    <div class="card flush" id="history">
      <h2>History</h2>
      <table class="history">
        ${tableHead(['Time', 'Action', 'Detail', 'Size'])}
        <tbody>
          ${rows.map(renderRow)}
        </tbody>
      </table>
      ${isEmpty && html`<p class="none">${ledgerProblem === undefined ? 'Nothing to show yet.' : 'The history cannot be shown until the ledger can be read.'}</p>`}
      ${!complete && older === undefined && html`<p class="none">Older actions are not shown.</p>`}
      ${(older ?? newer) !== undefined && html`<nav class="none pages" aria-label="History">${pageLink(newer, '← Newer')}${pageLink(older, 'Older →')}</nav>`}
    </div>`;
}
