import { html } from 'hono/html';
import { printable } from '../../core/util/text.js';
import { describeDuration } from '../../core/util/timeText.js';
import { stepsOf } from '../../core/policy/tasks.js';
import { STEP_NAMES } from '../../insights/describeFact.js';
import { offersFor } from '../../insights/offers.js';
import type { GroupStatus } from '../../insights/status/groupStatus.js';
import type { ObjectHistory } from './history.js';
import { historyView } from './historyView.js';
import { fact, heading, link, tableCard, timeCell, type Html, type Site } from './layout.js';
import { offersView } from './offersView.js';

export function groupView(status: GroupStatus, history: ObjectHistory, site: Site): Html {
  const { object: group, state, waitingFor, health } = status;
  const whys = new Map(waitingFor.map(({ object, why }) => [object, why]));
  const members = group.members
    .toSorted((a, b) => Number(whys.has(b)) - Number(whys.has(a)))
    .map((member) => {
      const why = whys.get(member);
      return html`<tr>
        <th scope="row">${link(site.linkTo(member), member.id)}</th>
        <td>
          ${why === undefined ? health !== 'unknown' && html`<span class="met">It is in.</span>` : `It ${printable(why)}.`}
        </td>
      </tr>`;
    });
  const steps = stepsOf(group).map((step) => STEP_NAMES[step]);
  return html`${heading(status, site)}
    <dl class="card">
      ${fact('Last ready', timeCell(state.group.last?.atMs, site.nowMs, group.timeZone))}
      ${fact('Expected', `All within ${describeDuration(group.withinMs)}`)}
      ${fact('Then', steps.join(', ') || 'only the group_ready action')}
    </dl>
    ${tableCard({ title: 'Members', rows: members })}
    ${offersView(group, offersFor(group, state, site.nowMs), site)}${historyView(status, history, site)}`;
}
