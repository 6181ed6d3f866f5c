import type { Config } from '../../config/load.js';
import type { KeptLedger } from '../../core/ledger/ledger.js';
import type { ObjectState } from '../../core/ledger/state.js';
import type { FileStore } from '../../core/model/ports.js';
import type { ObjectSettings } from '../../core/model/settings.js';
import { baseName } from '../../core/util/paths.js';
import { smallest } from '../../core/util/statistics.js';
import { DAY_MS, HOUR_MS } from '../../core/util/time.js';
import { describeTime } from '../../core/util/timeText.js';
import type { ReadOptions } from '../../replay/logs/readLogs.js';
import { readRecordedFiles } from '../../replay/recorded.js';
import { recentLogFiles } from '../../storage/eventLog.js';
import { readBack } from '../../storage/pastEntries.js';
import type { Past } from './currentState.js';
import { Explanation, type Subject } from './explanation.js';
import type { TimelineEntry } from './timelineEntry.js';

interface Archives {
  state: FileStore;
  ledgerOf: (object: ObjectSettings) => KeptLedger;
}

/** What is read and told when no start is given. */
const DEFAULT = { stretchMs: 7 * DAY_MS, entries: 2000, files: 5000, bytes: 64 * 1024 * 1024, timeline: 200 };
const UNLIMITED = { entries: Infinity, files: Infinity, bytes: Infinity, timeline: Infinity };
/** Entries from before the story, read in search of the pull that its first decision compared with. */
const CONTEXT_ENTRIES = 200;

/** When the last thing came that the ledger knows of the subject, so that the story includes it. */
function lastKnownMs(subject: Subject, state: ObjectState): number {
  if ('object' in subject) return state.lastDeliveryMs ?? Infinity;
  const name = baseName(subject.file.path);
  return (state.held.get(name) ?? state.settled.get(name) ?? state.pulled.get(name))?.modifiedMs ?? Infinity;
}

async function readPast(object: ObjectSettings, ledger: KeptLedger, sinceMs: number, most: number): Promise<Past> {
  let before = 0;
  const entries = await readBack(ledger, ({ atMs, facts }, read) => {
    if (atMs >= sinceMs) return read >= most;
    return ++before >= CONTEXT_ENTRIES || facts.some((fact) => fact.type === 'commit');
  });
  return { object, state: ledger.state, entries };
}

/** Reads the ledgers and the event log, and writes nothing. A given `sinceMs` lifts the limits on both. */
export async function explainSubject(
  config: Pick<Config, 'objects' | 'sinks' | 'eventLogDays'>,
  { state, ledgerOf }: Archives,
  subject: Subject,
  { sinceMs: givenMs, nowMs, zone }: { sinceMs?: number; nowMs: number; zone: string },
): Promise<TimelineEntry[]> {
  const explanation = new Explanation(subject, config.objects, config.sinks);
  const most = givenMs === undefined ? DEFAULT : UNLIMITED;
  const ledgers = explanation.involved.map((object) => ({ object, ledger: ledgerOf(object) }));
  await Promise.all(ledgers.map(({ ledger }) => ledger.catchUp()));
  const knownMs = smallest(ledgers.map(({ ledger }) => lastKnownMs(subject, ledger.state)));
  const reachMs = Math.max(Math.min(nowMs - DEFAULT.stretchMs, knownMs - HOUR_MS), 0);
  const sinceMs = givenMs ?? reachMs - (reachMs % HOUR_MS);
  const pasts = await Promise.all(ledgers.map(({ object, ledger }) => readPast(object, ledger, sinceMs, most.entries)));

  const notes: string[] = [];
  const time = (ms: number) => describeTime(ms, zone);
  const { paths, fromMs } = await recentLogFiles(state, sinceMs, most);
  const unread = new Set<string>();
  const unsaid = () => undefined;
  const readOptions: ReadOptions = { onProblem: ({ file }) => unread.add(file), onWarning: unsaid, onIgnored: unsaid };
  for await (const batch of readRecordedFiles(state, paths, readOptions)) {
    for (const record of batch) {
      if ('event' in record) explanation.addEvent(record);
      else explanation.observe(record.observed);
    }
  }

  if (paths.length === 0) notes.push('The event log has nothing from this stretch. Only landfall run keeps it.');
  else if (fromMs !== undefined) notes.push(`The event log was read from ${time(fromMs)} on.`);
  else if (sinceMs < nowMs - config.eventLogDays * DAY_MS)
    notes.push(`The event log keeps ${config.eventLogDays} days (EventLogDays).`);
  for (const file of [...unread].slice(0, 5)) notes.push(`${file} in State has a line that cannot be read.`);
  for (const { object, entries, state: folded } of pasts) {
    const firstMs = entries[0]?.atMs ?? 0;
    if (entries.length < folded.entries && firstMs > sinceMs)
      notes.push(`The ledger of ${object.id} was read from ${time(firstMs)} on.`);
  }

  const all = explanation.timeline(pasts, sinceMs, nowMs);
  const leftOut = new Set(all.filter(({ atMs }) => atMs !== undefined).slice(0, -most.timeline));
  const startMs = all.find((entry) => entry.atMs !== undefined && !leftOut.has(entry))?.atMs;
  const fromText = time(leftOut.size > 0 ? (startMs ?? sinceMs) : sinceMs);
  notes.push(`This is the story since ${fromText}.${givenMs === undefined ? ' For more, give --since.' : ''}`);
  return [
    ...all.filter((entry) => !leftOut.has(entry)),
    ...notes.map((message): TimelineEntry => ({ type: 'note', message })),
  ];
}
