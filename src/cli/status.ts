import { findObjects, withGroups } from '../config/findObject.js';
import { loadConfig } from '../config/load.js';
import { helpFor } from '../core/model/actions.js';
import { describeContacts, withMembers } from '../core/model/settings.js';
import { count } from '../core/util/text.js';
import { groupJson, overviewOf, type GroupStatus } from '../insights/status/groupStatus.js';
import { LedgerReader } from '../insights/status/ledgerReader.js';
import { needsAttention, type AnyStatus, type Status } from '../insights/status/status.js';
import { countByHealth, describeDistance, remarksOn, statusJson } from '../insights/status/statusViews.js';
import { tableLines } from '../insights/tableLines.js';
import { EXIT, printResult, type CommonOptions } from './output.js';
import { resourcesFor } from './resources.js';

export interface StatusOptions extends CommonOptions {
  check?: boolean;
}

const HEADINGS = ['STATE', 'OBJECT', 'LAST DELIVERY', 'NEW CONTENT', 'NEXT DEADLINE', 'REPORT'];

const stateCell = ({ health }: AnyStatus) => (needsAttention(health) ? health.toUpperCase() : health);

const contactsOf = ({ object, reports: [worst] }: AnyStatus) =>
  describeContacts({ ...object, help: worst && helpFor(worst.kind) });

function statusLines(statuses: readonly Status[], nowMs: number): string[] {
  if (statuses.length === 0) return ['The configuration has no objects.'];
  const distance = (ms: number | undefined) => (ms === undefined ? '-' : describeDistance(ms, nowMs));
  const rows = statuses.map((status) => {
    const { object, state, next, learned, reports } = status;
    const remarks = remarksOn(status, nowMs);
    // An overdue report says what was learned.
    const rhythm = learned && !reports.some(({ kind }) => kind === 'overdue') ? [learned.description] : [];
    return [
      stateCell(status),
      object.id,
      distance(state.lastDeliveryMs),
      distance(state.history.newContentMs),
      distance(next?.atMs) + (next?.met ? ', met' : ''),
      [...remarks, ...(remarks.length > 0 ? contactsOf(status) : []), ...rhythm].join(' | '),
    ];
  });
  const counts = countByHealth(statuses).map(([health, total]) => `${total} ${health}`);
  return [...tableLines([HEADINGS, ...rows]), '', `${count(statuses.length, 'object')}: ${counts.join(', ')}.`];
}

function groupLines(groups: readonly GroupStatus[], nowMs: number): string[] {
  const rows = groups.map((group) => {
    const { last } = group.state.group;
    return [
      stateCell(group),
      group.object.id,
      last ? describeDistance(last.atMs, nowMs) : '-',
      [...remarksOn(group, nowMs), ...(group.reports.length > 0 ? contactsOf(group) : [])].join(' | '),
    ];
  });
  return tableLines([['STATE', 'GROUP', 'LAST READY', 'REPORT'], ...rows]);
}

export async function status(names: string[], { config: files, json, check }: StatusOptions): Promise<number> {
  const config = loadConfig(files, { bronzeOptional: true });
  const named = names.length > 0 ? findObjects(withGroups(config), names) : withGroups(config).objects;
  const { ledgerOf, bronzeSubject } = resourcesFor(config, { json });
  const reader = new LedgerReader(ledgerOf, undefined, bronzeSubject);
  await reader.read(withMembers(named));
  const nowMs = Date.now();
  const { statuses, groups } = overviewOf(named, reader.resultOf, nowMs);

  const lines = statuses.length > 0 || groups.length === 0 ? statusLines(statuses, nowMs) : [];
  if (groups.length > 0) lines.push(...(lines.length > 0 ? [''] : []), ...groupLines(groups, nowMs));
  printResult({ json }, [...statuses.map(statusJson), ...groups.map(groupJson)], lines);
  const fails = ({ object, problem, health }: AnyStatus) =>
    (object.active && problem !== undefined) || (check === true && needsAttention(health));
  return [...statuses, ...groups].some(fails) ? EXIT.failed : EXIT.done;
}
