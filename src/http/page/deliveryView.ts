import { html } from 'hono/html';
import {
  decidingRun,
  deliveriesOfRun,
  type Deliveries,
  type DeliveryState,
  type KnownDelivery,
} from '../../core/delivery/delivery.js';
import type { RunRecord } from '../../core/delivery/run.js';
import type { ObjectState } from '../../core/ledger/state.js';
import type { GroupSettings, ObjectSettings } from '../../core/model/settings.js';
import { manifestOf } from '../../core/policy/manifest.js';
import { count, listSome, printable } from '../../core/util/text.js';
import { describeTime } from '../../core/util/timeText.js';
import { describeFiles, PULL_REASONS } from '../../insights/describeAction.js';
import { describeDelivery, wasReleased } from '../../insights/describeDelivery.js';
import { STEP_NAMES } from '../../insights/describeFact.js';
import { describeSize } from '../../insights/explain/timelineEntry.js';
import type { TimedLine } from '../../insights/ledgerTimeline.js';
import { deliveryOffers } from '../../insights/offers.js';
import type { Health } from '../../insights/status/status.js';
import type { Traced } from '../historyReader.js';
import {
  backTo,
  badge,
  exactTime,
  fact,
  link,
  linkToDelivery,
  tableCard,
  timedRow,
  type Html,
  type Site,
} from './layout.js';
import { offersView } from './offersView.js';

/** The manifest has the rest. */
const MAX_FILES = 1000;
/** A scheduler may pull the same set every few minutes. */
const MAX_RUNS = 5;
const MAX_LINES = 200;

const TONES: Record<DeliveryState, Health> = {
  held: 'warning',
  skipped: 'ok',
  landed: 'ok',
  loaded: 'ok',
  waiting: 'waiting',
  failed: 'critical',
  quarantined: 'warning',
  rejected: 'off',
  superseded: 'off',
};

/** `now` has what is so at present, and follows the lines. */
function section(title: string, lines: TimedLine[], now: string[], zone: string, otherwise = ''): Html {
  const rows = [
    ...lines
      .slice(-MAX_LINES)
      .sort((a, b) => a.atMs - b.atMs)
      .map(({ atMs, message, details = [] }) =>
        timedRow(exactTime(atMs, zone), printable([message, ...details].join(' '))),
      ),
    ...now.map((text) => timedRow('Now', printable(text))),
  ];
  const footer = rows.length === 0 && html`<p class="empty soft">${otherwise}</p>`;
  return tableCard({ id: title.toLowerCase().replaceAll(' ', '-'), title, rows, footer });
}

function filesView(delivery: KnownDelivery, record: RunRecord | undefined, zone: string): Html {
  const destinations = new Map(record?.run.files.map(({ name, destination }) => [name, destination]));
  const { files } = delivery;
  const rows = files.slice(0, MAX_FILES).map(
    ({ name, size, modifiedMs, arrivedMs, rows: own }) =>
      html`<tr>
        <th scope="row">${printable(name)}${own !== undefined && html`<small>${count(own, 'row')}</small>`}</th>
        <td data-label="Size">${describeSize(size)}</td>
        <td data-label="Modified">
          ${exactTime(modifiedMs, zone)}${arrivedMs !== undefined && html`<small>first seen ${describeTime(arrivedMs, zone)}</small>`}
        </td>
        <td data-label="Destination">${printable(destinations.get(name) ?? 'It was not pulled.')}</td>
      </tr>`,
  );
  const footer =
    files.length > MAX_FILES &&
    html`<p class="none">
      ${count(files.length - MAX_FILES, 'more file')} not shown. A pull's manifest lists them all.
    </p>`;
  const head = ['Name', 'Size', 'Modified', 'Destination'];
  return tableCard({ title: describeFiles(files), style: 'files', head, rows, footer });
}

function factsView(object: ObjectSettings, log: Deliveries, delivery: KnownDelivery, site: Site): Html | false {
  const { state, rows, replaced, checks, runs } = delivery;
  const records = runs.slice(-MAX_RUNS).flatMap(({ id }) => log.runs.get(id) ?? []);
  const others = deliveriesOfRun(log, runs[0]?.id ?? '').filter((each) => each !== delivery);
  const runLinks = records.map(
    ({ run }) => html`${link('#history', run.id)}<small>${PULL_REASONS[run.reason]}</small>`,
  );
  const otherLinks = others.map(
    ({ id, files, state }) =>
      html`${link(linkToDelivery(site, object, id), files[0]?.name ?? id)} <span class="soft">${state}</span> `,
  );
  return (
    runs.length > 0 &&
    html`<dl class="card">
      ${rows !== undefined && fact('Rows loaded', html`${rows.toLocaleString('en-US')}<small>${state !== 'loaded' && `now ${state}`}</small>`)}
      ${replaced !== undefined && fact('Rows replaced', replaced.toLocaleString('en-US'))}
      ${fact('Checks that ran', checks ? checks.join(', ') || 'none' : 'not recorded', 'wide')}
      ${fact(runs.length > 1 ? `Pulled by ${count(runs.length, 'run')}` : 'Run', html`${runLinks}`, 'wide')}
      ${others.length > 0 && fact('In the same run', html`${otherLinks}`, 'wide')}
    </dl>`
  );
}

function manifestView(object: ObjectSettings, { run, committedMs, audit }: RunRecord): Html {
  const manifest = manifestOf(object, run, committedMs, audit.revision > 0 ? audit : undefined);
  return html`<div class="card">
    <h2>Manifest</h2>
    <code>${printable(run.manifest)}</code>
    ${
      run.files.length <= MAX_FILES &&
      html`<details>
        <summary>Its content, according to the ledger</summary>
        <pre>${JSON.stringify(manifest, null, 2)}</pre>
      </details>`
    }
  </div>`;
}

function pendingLines({ owed }: ObjectState, { runs }: KnownDelivery, groups: readonly GroupSettings[]): string[] {
  const steps = new Set(owed.flatMap(({ runId, steps }) => (runs.some(({ id }) => id === runId) ? steps : [])));
  const ofGroups =
    groups.length > 0 ? [`The hand-offs of ${listSome(groups, ({ id }) => id)} are on the group's own page.`] : [];
  return [...Array.from(steps, (step) => `Pending: ${STEP_NAMES[step]}.`), ...ofGroups];
}

export function deliveryView(
  object: ObjectSettings,
  delivery: KnownDelivery,
  { timeline: { history, lines }, problem }: Traced,
  site: Site,
  groups: readonly GroupSettings[],
): Html {
  const log = history.deliveries;
  const { state, recordedMs } = delivery;
  const record = log.runs.get(decidingRun(delivery)?.id ?? '');
  const zone = object.timeZone;
  const isReport = ({ type }: TimedLine) => type === 'report' || type === 'told';
  const [events, reports] = [lines.filter((line) => !isReport(line)), lines.filter(isReport)];
  const untold = reports.length > 0 && !reports.some(({ type }) => type === 'told') ? ['No sink has been told.'] : [];
  const badges = html`${wasReleased(delivery) && badge('ok', 'released')} ${badge(TONES[state], state)}`;
  return html`${backTo(object, site)}
    <h1>The delivery of ${describeTime(recordedMs, zone)} ${problem === undefined ? badges : badge('unknown')}</h1>
    <p class="card ${problem !== undefined && 'notice'}">
      ${printable(problem ?? describeDelivery(object, log, delivery))}
    </p>
    ${factsView(object, log, delivery, site)}${filesView(delivery, record, zone)}
    ${section('History', events, pendingLines(history, delivery, groups), zone)}
    ${section('Who was told', reports, untold, zone, 'No report was about this delivery, so nobody was told.')}
    ${record && manifestView(object, record)}
    ${problem === undefined && offersView(object, deliveryOffers(object, history, delivery), site, record?.run.id)}`;
}
