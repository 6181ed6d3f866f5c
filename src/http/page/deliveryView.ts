import { html } from 'hono/html';
import { describeEvidence } from '../../core/freshness/describeQuarantine.js';
import { isAllLeftOut } from '../../core/ledger/audits.js';
import type { LandedFile, LoadFact } from '../../core/ledger/facts.js';
import { stateOf, type RunRecord, type RunState } from '../../core/ledger/runHistory.js';
import { CHECK_NAMES } from '../../core/model/checkSettings.js';
import type { FileVersion } from '../../core/model/files.js';
import { findingsIn } from '../../core/model/loads.js';
import type { GroupSettings, ObjectSettings } from '../../core/model/settings.js';
import { manifestOf } from '../../core/policy/manifest.js';
import { sum } from '../../core/util/statistics.js';
import { count, listSome, printable } from '../../core/util/text.js';
import { describeTime, formatTime } from '../../core/util/timeText.js';
import type { DeliveryHistory } from '../../insights/deliveryHistory.js';
import { describeFiles, PULL_REASONS, SKIP_BASES } from '../../insights/describeAction.js';
import { objectEntries, STEP_NAMES, VERDICTS } from '../../insights/explain/factTimeline.js';
import { describeNotification } from '../../insights/explain/ledgerTimeline.js';
import { describeSize } from '../../insights/explain/timelineEntry.js';
import { rulingOffersFor } from '../../insights/offers.js';
import type { Health, Status } from '../../insights/status/status.js';
import { tableHead, backTo, badge, fact, type Html, type Site } from './layout.js';
import { offersView } from './offersView.js';

/** The manifest has the rest. */
const MAX_FILES = 1000;

const TONES: Record<RunState, Health> = {
  landed: 'ok',
  loaded: 'ok',
  waiting: 'waiting',
  failed: 'critical',
  quarantined: 'warning',
  rejected: 'off',
  superseded: 'off',
};

interface Line {
  atMs?: number;
  text: string;
}

function section(title: string, lines: readonly Line[], otherwise: string, zone: string): Html {
  const rows = lines
    .toSorted((a, b) => (a.atMs ?? Infinity) - (b.atMs ?? Infinity) || 0)
    .map(
      ({ atMs, text }) =>
        html`<tr>
          <td class="soft">${atMs === undefined ? 'Now' : formatTime(atMs, 'yyyy-MM-dd HH:mm:ss', zone)}</td>
          <td>${printable(text)}</td>
        </tr>`,
    );
  return html`<div class="card flush">
    <h2>${title}</h2>
    ${
      rows.length > 0
        ? html`<table class="pairs">
            <tbody>
              ${rows}
            </tbody>
          </table>`
        : html`<p class="empty soft">${otherwise}</p>`
    }
  </div>`;
}

function filesView({ facts, record }: DeliveryHistory, zone: string): Html {
  const verdicts = new Map(
    record?.audit.verdicts.flatMap(({ verdict, names }) => names.map((name) => [name, verdict])),
  );
  const files = facts.flatMap((each): (FileVersion & Partial<LandedFile> & { fate?: string })[] => {
    if (each.type === 'commit') return each.run.files.map((file) => ({ ...file, fate: verdicts.get(file.name) }));
    const fate = each.type === 'skip' ? `Skipped as unchanged (${SKIP_BASES[each.basis]})` : `Held as ${each.reason}`;
    return each.files.map((file) => ({ ...file, fate }));
  });
  const rows = files.slice(0, MAX_FILES).map(
    ({ name, size, modifiedMs, arrivedMs, destination, fate }) =>
      html`<tr>
        <th scope="row">${printable(name)}${destination !== undefined && html`<small>${fate}</small>`}</th>
        <td data-label="Size">${describeSize(size)}</td>
        <td data-label="Modified">
          ${formatTime(modifiedMs, 'yyyy-MM-dd HH:mm:ss', zone)}${arrivedMs !== undefined && html`<small>first seen ${describeTime(arrivedMs, zone)}</small>`}
        </td>
        <td data-label="Destination">${printable(destination ?? fate ?? '')}</td>
      </tr>`,
  );
  return html`<div class="card flush">
    <h2>${describeFiles(files)}</h2>
    <table class="files">
      ${tableHead(['Name', 'Size', 'Modified', 'Destination'])}
      <tbody>
        ${rows}
      </tbody>
    </table>
    ${files.length > MAX_FILES && html`<p class="none">${count(files.length - MAX_FILES, 'more file')} not shown. A pull's manifest lists them all.</p>`}
  </div>`;
}

function checkLines(object: ObjectSettings, { audits, loads, operations }: DeliveryHistory, record: RunRecord): Line[] {
  const said = new Set<string>();
  const verdicts = audits.flatMap(({ atMs, verdicts: all }) => {
    const texts = all.map(({ verdict, names, evidence }) =>
      [
        `${VERDICTS[verdict]}: ${listSome(names, String)}.`,
        ...(verdict === 'approved' || verdict === 'rejected' ? [] : evidence.map(describeEvidence)),
      ].join(' '),
    );
    const news = texts.filter((text) => !said.has(text));
    said.clear();
    for (const text of texts) said.add(text);
    return news.map((text) => ({ atMs, text }));
  });
  const judged = new Set(record.audit.verdicts.flatMap(({ names }) => names));
  const passed = loads.flatMap(({ atMs, names = record.run.files.map(({ name }) => name), txn }) => {
    const own = names.filter((name) => !judged.has(name));
    // The first release had no checks, and recorded no txn.
    return own.length > 0 && txn !== undefined
      ? { atMs, text: `Passed every check that was on: ${listSome(own, String)}.` }
      : [];
  });
  const on = CHECK_NAMES.filter(
    (check) => !object.checks.off.includes(check) && (object.table ?? check === 'Checksum'),
  );
  const operated = operations.flatMap((each) =>
    objectEntries(object, each).map(({ message }) => ({ atMs: each.atMs, text: message })),
  );
  const unread = object.table ? '' : ' The others need LoadTable.';
  return [
    ...operated,
    ...verdicts,
    ...passed,
    { text: `The checks that are on: ${on.join(', ') || 'none'}.${unread}` },
  ];
}

function rowsView({ loads, rebuild }: DeliveryHistory, record: RunRecord): Html | false {
  const last = loads.at(-1);
  if (!last && rebuild)
    return html`${fact('Loaded by', html`a rebuild<small>which wrote ${count(rebuild.rows, 'row')} in all</small>`)}
    ${fact('Table', html`${printable(rebuild.table)}<small>version ${rebuild.version}</small>`)}`;
  if (!last) return false;
  const total = (of: (load: LoadFact) => number) => sum(loads.map(of)).toLocaleString('en-US');
  const dropped = loads.flatMap(({ rowsDropped }) => rowsDropped ?? []);
  return html`${fact('Rows loaded', html`${total(({ rows }) => rows)}<small>${isAllLeftOut(record.audit) && 'taken out again'}</small>`)}
  ${fact('Rows replaced', last.txn === undefined ? 'not recorded' : total(({ replaced = 0 }) => replaced))}
  ${fact('Rows dropped', dropped.length > 0 ? printable(dropped.join(' ')) : '0')}
  ${fact('Table', html`${printable(last.table)}<small>${last.mode}, version ${last.version}</small>`)}`;
}

const handOffLines = ({ jobs, doneMs, pendingSteps }: DeliveryHistory): Line[] => [
  ...jobs.map(({ atMs, isPipeline, location }) => ({
    atMs,
    text: `The ${isPipeline ? 'pipeline' : 'notebook'} was started: ${location}`,
  })),
  ...[...doneMs].flatMap(([step, atMs]) => (step === 'load' ? [] : { atMs, text: `Done: ${STEP_NAMES[step]}.` })),
  ...pendingSteps.flatMap((step) => (step === 'load' ? [] : { text: `Pending: ${STEP_NAMES[step]}.` })),
];

const reportLines = ({ reports, notifications }: DeliveryHistory): Line[] => [
  ...reports.map(({ atMs, kind, state, severity, message }) => ({
    atMs,
    text: `${kind} ${state === 'firing' ? `fired as ${severity}` : 'resolved'}: ${message}`,
  })),
  ...notifications.map((told) => ({ atMs: told.toldMs, text: describeNotification(told) })),
  ...(reports.length > 0 && notifications.length === 0 ? [{ text: 'No sink has been told.' }] : []),
];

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

function runView(
  object: ObjectSettings,
  delivery: DeliveryHistory,
  record: RunRecord,
  groups: readonly GroupSettings[],
): Html {
  const zone = object.timeZone;
  const findings = delivery.loads.flatMap((load) =>
    findingsIn({ ...load, rowsDropped: undefined }).map((text) => ({ atMs: load.atMs, text })),
  );
  const names = listSome(groups, ({ id }) => id);
  const ofGroups = groups.length > 0 ? [{ text: `The hand-offs of ${names} are on the group's own page.` }] : [];
  return html`${section('Checks', [...checkLines(object, delivery, record), ...findings], '', zone)}
  ${section('Hand-off', [...handOffLines(delivery), ...ofGroups], 'It was not handed off.', zone)}`;
}

export function deliveryView(
  { object }: Status,
  { delivery, problem }: { delivery: DeliveryHistory; problem?: string },
  site: Site,
  groups: readonly GroupSettings[],
): Html {
  const { record, atMs, facts } = delivery;
  const zone = object.timeZone;
  const isHeld = facts.some(({ type }) => type === 'hold');
  const state = record
    ? badge(TONES[stateOf(record)], stateOf(record))
    : badge(isHeld ? 'warning' : 'ok', isHeld ? 'held' : 'skipped');
  const offers = record && object.active ? rulingOffersFor(object, record) : [];
  return html`${backTo(object, site)}
    <h1>The delivery of ${describeTime(atMs, zone)} ${problem === undefined ? state : badge('unknown')}</h1>
    ${problem !== undefined && html`<p class="card notice">${printable(problem)}</p>`}
    ${
      record &&
      html`<dl class="card">
        ${rowsView(delivery, record)}${fact('Run', html`${record.run.id}<small>${PULL_REASONS[record.run.reason]}</small>`, 'wide')}
      </dl>`
    }
    ${filesView(delivery, zone)}${record && runView(object, delivery, record, groups)}
    ${section('Who was told', reportLines(delivery), 'No report was about this delivery, so nobody was told.', zone)}
    ${record && manifestView(object, record)}${problem === undefined && offersView(object, offers, site)}`;
}
