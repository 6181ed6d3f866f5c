import type { Config } from '../../config/load.js';
import { hasCommit } from '../../core/delivery/history.js';
import { nameFor } from '../../core/events/router.js';
import type { PersistentLedger } from '../../core/ledger/ledger.js';
import type { ObjectState } from '../../core/ledger/state.js';
import type { FileStore } from '../../core/model/ports.js';
import type { ObjectSettings } from '../../core/model/settings.js';
import { smallest } from '../../core/util/statistics.js';
import { DAY_MS, HOUR_MS } from '../../core/util/time.js';
import { describeTime } from '../../core/util/timeText.js';
import { readRecordedFiles } from '../../replay/recorded.js';
import { recentLogFiles } from '../../storage/eventLog.js';
import { readBack } from '../../storage/pastEntries.js';
import type { LedgerHistory } from './currentState.js';
import { Explanation, type Subject } from './explanation.js';
import type { TimelineEntry } from './timelineEntry.js';

interface StateAccess {
  state: FileStore;
  ledgerOf: (object: ObjectSettings) => PersistentLedger;
}

/** Limits on what is read and shown when no start time is given. */
const DEFAULT_LIMITS = { periodMs: 7 * DAY_MS, entries: 2000, files: 5000, bytes: 64 * 1024 * 1024, timeline: 200 };
const UNLIMITED = { entries: Infinity, files: Infinity, bytes: Infinity, timeline: Infinity };
/** How many entries before the period are read to find the pull that its first decision was compared with. */
const CONTEXT_ENTRIES = 200;

/** The time of the subject's last delivery in the ledger, so that the period can include it. */
function lastKnownMs(subject: Subject, object: ObjectSettings, state: ObjectState): number {
  if ('object' in subject) return state.lastDeliveryMs ?? Infinity;
  const name = nameFor(object, subject.file.path);
  return (state.held.get(name) ?? state.settled.get(name) ?? state.pulled.get(name))?.modifiedMs ?? Infinity;
}

async function readHistory(
  object: ObjectSettings,
  ledger: PersistentLedger,
  sinceMs: number,
  maxEntries: number,
): Promise<LedgerHistory> {
  let before = 0;
  const entries = await readBack(ledger, (entry, read) => {
    if (entry.atMs >= sinceMs) return read >= maxEntries;
    return ++before >= CONTEXT_ENTRIES || hasCommit(entry);
  });
  return { object, state: ledger.state, entries };
}

/** Reads the ledgers and the event log, and writes nothing. Passing `sinceMs` removes the limits on both. */
export async function explainSubject(
  config: Pick<Config, 'objects' | 'sinks' | 'eventLogDays'>,
  { state, ledgerOf }: StateAccess,
  subject: Subject,
  { sinceMs: givenMs, nowMs, zone }: { sinceMs?: number; nowMs: number; zone: string },
): Promise<TimelineEntry[]> {
  const explanation = new Explanation(subject, config.objects, config.sinks);
  const limits = givenMs === undefined ? DEFAULT_LIMITS : UNLIMITED;
  const ledgers = explanation.involved.map((object) => ({ object, ledger: ledgerOf(object) }));
  await Promise.all(ledgers.map(({ ledger }) => ledger.catchUp()));
  const knownMs = smallest(ledgers.map(({ object, ledger }) => lastKnownMs(subject, object, ledger.state)));
  const defaultSinceMs = Math.max(Math.min(nowMs - DEFAULT_LIMITS.periodMs, knownMs - HOUR_MS), 0);
  const sinceMs = givenMs ?? defaultSinceMs - (defaultSinceMs % HOUR_MS);
  const histories = await Promise.all(
    ledgers.map(({ object, ledger }) => readHistory(object, ledger, sinceMs, limits.entries)),
  );

  const notes: string[] = [];
  const time = (ms: number) => describeTime(ms, zone);
  const { paths, fromMs } = await recentLogFiles(state, sinceMs, limits);
  const unreadable = new Set<string>();
  const ignore = () => undefined;
  const onProblem = ({ file }: { file: string }) => unreadable.add(file);
  for await (const batch of readRecordedFiles(state, paths, { onProblem, onWarning: ignore, onIgnored: ignore })) {
    for (const record of batch) {
      if ('event' in record) explanation.addEvent(record);
      else explanation.observe(record.observed);
    }
  }

  if (paths.length === 0) notes.push('The event log has nothing for this period. Only landfall run writes it.');
  else if (fromMs !== undefined) notes.push(`The event log was read starting at ${time(fromMs)}.`);
  else if (sinceMs < nowMs - config.eventLogDays * DAY_MS)
    notes.push(`The event log keeps ${config.eventLogDays} days (EventLogDays).`);
  for (const file of [...unreadable].slice(0, 5)) notes.push(`${file} in State has a line that cannot be read.`);
  for (const { object, entries, state: folded } of histories) {
    const firstMs = entries[0]?.atMs ?? 0;
    if (entries.length < folded.entries && firstMs > sinceMs)
      notes.push(`The ledger of ${object.id} was read starting at ${time(firstMs)}.`);
  }

  const all = explanation.timeline(histories, sinceMs, nowMs);
  const omitted = new Set(all.filter(({ atMs }) => atMs !== undefined).slice(0, -limits.timeline));
  const startMs = all.find((entry) => entry.atMs !== undefined && !omitted.has(entry))?.atMs;
  const fromText = time(omitted.size > 0 ? (startMs ?? sinceMs) : sinceMs);
  notes.push(`This timeline starts at ${fromText}.${givenMs === undefined ? ' To go further back, use --since.' : ''}`);
  return [
    ...all.filter((entry) => !omitted.has(entry)),
    ...notes.map((message): TimelineEntry => ({ type: 'note', message })),
  ];
}
