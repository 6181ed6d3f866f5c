import { createHash } from 'node:crypto';
import { blobCreated } from '../harness/eventLogs.js';
import { DAY, MINUTE, START } from './suppliers.js';
import type { Fault, Year } from './year.js';

/** The fields of Landfall's documented actions that are judged. */
export interface Printed {
  type: string;
  at: string;
  object: string;
  kind?: string;
  state?: string;
  since?: string;
  cause?: string;
  message?: string;
  files?: { name: string; lastModified: string }[];
}

export function eventsOf(years: readonly { supplier: { name: string }; writes: Year['writes'] }[]): object[] {
  const writes = years.flatMap(({ supplier, writes: own }) =>
    own.map((write) => ({ ...write, folder: supplier.name })),
  );
  return writes
    .sort((a, b) => a.atMs - b.atMs)
    .map(({ atMs, folder, name, size, content }, serial) => {
      const event = blobCreated('inbox', `${folder}/${name}`, atMs, serial, size);
      return { ...event, data: { ...event.data, contentMD5: createHash('md5').update(content).digest('base64') } };
    });
}

/** A report, from its first firing to its resolution. */
interface Incident {
  kind: string;
  fromMs: number;
  untilMs: number;
  firings: Printed[];
}

export function incidentsIn(actions: readonly Printed[]): Incident[] {
  const incidents = new Map<string, Incident>();
  for (const action of actions.filter(({ type }) => type === 'report')) {
    const [key, atMs] = [`${action.kind} ${action.since}`, Date.parse(action.at)];
    const incident = incidents.get(key) ?? { kind: action.kind!, fromMs: atMs, untilMs: Infinity, firings: [] };
    incidents.set(key, incident);
    if (action.state === 'resolved') incident.untilMs = atMs;
    else incident.firings.push(action);
  }
  return [...incidents.values()];
}

/** A tick, and a window that may be open at that time. */
const TICK = MINUTE + 10_000;

/** What was right and wrong for one supplier, from `fromDay` on. The lists say what to look at. */
export function judge(
  { writes, faults: all, deliveries, supplier }: Year,
  actions: readonly Printed[],
  fromDay: number,
) {
  // Nothing is written for the deadlines after the last.
  const [fromMs, untilMs] = [START + fromDay * DAY, supplier.deadlines.at(-1) ?? 0];
  const isCounted = (ms: number) => ms >= fromMs && ms <= untilMs;
  const incidents = incidentsIn(actions);
  const [anomalies, alarms] = [true, false].map((is) =>
    incidents.filter(({ kind }) => (kind === 'anomaly') === is),
  ) as [Incident[], Incident[]];
  const faults = all.filter(({ dueMs }) => isCounted(dueMs) && dueMs < untilMs);
  const isAbout = (alarm: Incident, fault: Fault) =>
    alarm.fromMs <= fault.untilMs + TICK && alarm.untilMs > fault.dueMs;
  const isPrompt = ({ dueMs, cause }: Fault) =>
    alarms.some(({ untilMs: endMs, firings }) => {
      const latest = firings.findLast(({ at }) => Date.parse(at) <= dueMs + TICK);
      return endMs > dueMs + TICK && latest?.cause === cause;
    });
  const isTrue = ({ fromMs: ms }: Incident) => all.some((fault) => ms >= fault.fromMs && ms <= fault.untilMs + TICK);
  const startedBy = (fault: Fault) =>
    alarms.filter((alarm) => alarm.fromMs >= fault.fromMs && alarm.fromMs < fault.untilMs);
  const isAlone = (fault: Fault) => all.every((other) => other === fault || other.untilMs !== fault.untilMs);

  const periodOf = new Map(writes.map(({ name, atMs, period }) => [`${name} ${atMs}`, period]));
  const isMixed = ({ type, files = [] }: Printed) =>
    type === 'pull' &&
    supplier.shape.endsWith('parts') &&
    new Set(files.map(({ name, lastModified }) => periodOf.get(`${name} ${Date.parse(lastModified)}`))).size > 1;
  const odd = deliveries.filter(({ atMs, isOdd }) => isOdd && isCounted(atMs));
  const isFor = ({ fromMs: ms }: Incident, { atMs }: { atMs: number }) => Math.abs(ms - atMs) < 30 * MINUTE;
  const neverCame = faults.filter(({ dueMs }) => !deliveries.some(({ period }) => period === dueMs));
  const isUnreported = (fault: Fault) => !alarms.some((alarm) => isAbout(alarm, fault));
  return {
    faults,
    neverCame,
    neverCameUnreported: neverCame.filter(isUnreported),
    unreported: faults.filter(isUnreported),
    notPrompt: faults.filter((fault) => !isPrompt(fault)),
    pagedTwice: faults.filter((fault) => isAlone(fault) && startedBy(fault).length > 1),
    falseAlarms: alarms.filter((alarm) => isCounted(alarm.fromMs) && !isTrue(alarm)),
    mixed: actions.filter(isMixed),
    deliveries: deliveries.filter(({ atMs }) => isCounted(atMs)),
    odd,
    oddUnreported: odd.filter((each) => !anomalies.some((anomaly) => isFor(anomaly, each))),
    falseAnomalies: anomalies.filter(
      (anomaly) => isCounted(anomaly.fromMs) && !deliveries.some((each) => each.isOdd && isFor(anomaly, each)),
    ),
  };
}
