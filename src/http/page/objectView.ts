import { html } from 'hono/html';
import { deliveriesOfRun } from '../../core/delivery/delivery.js';
import { withRejections } from '../../core/delivery/run.js';
import { namesWith } from '../../core/ledger/audits.js';
import { HISTORY_DAYS } from '../../core/ledger/history.js';
import { describeSource, pullModeOf, type GroupSettings } from '../../core/model/settings.js';
import { listSome, printable } from '../../core/util/text.js';
import { describeDuration, describeTime } from '../../core/util/timeText.js';
import { describeSchedule } from '../../insights/describeSchedule.js';
import { offersFor } from '../../insights/offers.js';
import type { Status } from '../../insights/status/status.js';
import { timelineOf } from '../../insights/status/statusViews.js';
import { arrivalChart, rowChart, sizeChart } from './charts.js';
import type { ObjectHistory } from './history.js';
import { historyView } from './historyView.js';
import {
  fact,
  heading,
  link,
  linkToDelivery,
  tableCard,
  TIME_COLUMNS,
  timeCells,
  timedRow,
  type Html,
  type Site,
} from './layout.js';
import { offersView } from './offersView.js';
import { legend, Timeline } from './timeline.js';

function describeExpected({ object: { schedule, maxAgeMs }, learned }: Status): string {
  if (learned) return learned.description;
  if (schedule) return describeSchedule(schedule);
  return maxAgeMs === Infinity
    ? 'A delivery may come at any time.'
    : `A delivery is due within ${describeDuration(maxAgeMs)} of the last.`;
}

function rejectedFiles({ object, state }: Status, site: Site): Html | false {
  // Every pull of the same files shares their rejection.
  const rejected = new Map(withRejections(state.deliveries.runs.values()).map((record) => [record.audit.key, record]));
  const rows = [...rejected.values()].reverse().map(({ audit, rejectedMs = 0 }) => {
    const names = listSome(namesWith(audit, 'rejected'), String);
    const { id = String(audit.entry) } =
      deliveriesOfRun(state.deliveries, audit.runId).find((each) => each.state === 'rejected') ?? {};
    const content = site.isServed ? link(linkToDelivery(site, object, id), names) : printable(names);
    return timedRow(describeTime(rejectedMs, object.timeZone), content);
  });
  return rows.length > 0 && tableCard({ title: 'Files that were rejected lately', rows });
}

export function objectView(status: Status, history: ObjectHistory, site: Site, groups: readonly GroupSettings[]): Html {
  const { object, state, problem } = status;
  const { nowMs } = site;
  const zone = object.timeZone;
  const timeline = new Timeline(HISTORY_DAYS, nowMs, zone);
  const groupLinks = groups.map((group, at) => html`${at > 0 && ', '}${link(site.linkTo(group), group.name)}`);
  return html`${heading(status, site)}
    <dl class="card">
      ${timeCells(status, nowMs, zone).map((value, at) => fact(TIME_COLUMNS[at], value))}
      ${fact('Source', html`${printable(describeSource(object))}<small>${!object.script && printable(object.filter.source)}</small>`)}
      ${groups.length > 0 && fact('Groups', html`${groupLinks}`)}
      ${fact('Expected', html`${describeExpected(status)}<small>${pullModeOf(object)}, times in ${zone}</small>`, 'wide')}
    </dl>
    ${problem === undefined && offersView(object, offersFor(object, state, nowMs), site)}
    <div class="card">
      <h2>The last ${HISTORY_DAYS} days</h2>
      ${timeline.axis()}${timeline.strip(timelineOf(status, nowMs))}${legend()}
    </div>
    <div class="charts">
      ${rowChart(history.rows, zone)}${sizeChart(history.rows, zone)}${arrivalChart(object, state)}
    </div>
    ${rejectedFiles(status, site)}${historyView(status, history, site)}`;
}
