import type { BlobEvent, Change } from '../../core/events/events.js';
import type { Observation } from '../../core/events/observations.js';
import { actionFile } from '../../core/model/actions.js';
import { windowClosesMs } from '../../core/model/request.js';
import type { ObjectSettings } from '../../core/model/settings.js';
import { count, listSome } from '../../core/util/text.js';
import { MINUTE_MS, SECOND_MS } from '../../core/util/time.js';
import { describeDuration } from '../../core/util/timeText.js';
import { describeAddress } from './subject.js';
import { describeCause, describeSize, describeVersion, type TimelineEntry } from './timelineEntry.js';

/** An event, and when it was recorded. */
export interface LoggedEvent {
  atMs: number;
  event: BlobEvent;
}

const CHANGES: Record<Change, string> = {
  committed: 'was written',
  started: 'was opened for an upload',
  deleted: 'was deleted',
  renamed: 'got its name',
  tier_changed: 'moved to another tier',
  folder_renamed: '(a folder) was renamed or replaced',
  folder_deleted: '(a folder) was deleted',
};

export function describeEvent({ atMs, event }: LoggedEvent): string {
  const { change, from, size, api, timeMs } = event;
  const before = from?.paths[0] && ` from ${describeAddress({ container: from.container, path: from.paths[0] })}`;
  const details = [
    size !== undefined && change === 'committed' && describeSize(size),
    api,
    atMs - timeMs > MINUTE_MS && `the event took ${describeDuration(atMs - timeMs)} to arrive`,
  ].filter(Boolean);
  const more = details.length > 0 ? ` (${details.join(', ')})` : '';
  return `${describeAddress(event)} ${CHANGES[change]}${before ?? ''}${more}.`;
}

interface Window {
  openedMs: number;
  lastMs: number;
  closesMs: number;
  events: LoggedEvent[];
}

function windowsOf(object: ObjectSettings, events: readonly LoggedEvent[]): Window[] {
  const windows: Window[] = [];
  for (const logged of events) {
    let open = windows.at(-1);
    if (!open || logged.atMs > open.closesMs)
      windows.push((open = { openedMs: logged.atMs, lastMs: 0, closesMs: 0, events: [] }));
    open.events.push(logged);
    open.lastMs = logged.atMs;
    open.closesMs = windowClosesMs(object, open.openedMs, open.lastMs);
  }
  return windows;
}

function windowEntry(
  object: ObjectSettings,
  window: Window,
  seen: Observation | undefined,
  nowMs: number,
): TimelineEntry {
  const { lastMs, closesMs, events } = window;
  const why =
    closesMs < lastMs + object.quietMs
      ? `at its limit of ${describeDuration(object.windowMaxMs)}`
      : `after ${describeDuration(object.quietMs)} of quiet`;
  const subject = `The window of ${count(events.length, 'event')}`;
  const message = seen
    ? `${subject} closed ${why}.`
    : closesMs > nowMs
      ? `${subject} is still open.`
      : `${subject} was due to close ${why}. No check recorded a change.`;
  return { type: 'window', atMs: Math.min(closesMs, seen?.seenMs ?? nowMs), object, message };
}

function checkEntry(object: ObjectSettings, { cause, seenMs, files, gone }: Observation): TimelineEntry {
  const found = [
    files.length > 0 && `found ${listSome(files, (file) => describeVersion(file, object.timeZone))}`,
    gone.length > 0 && `no longer found ${listSome(gone, String)}`,
  ];
  const message = `The check ${describeCause(cause)} ${found.filter(Boolean).join(', and ')}.`;
  return { type: 'check', atMs: seenMs, object, message, files: files.map(actionFile) };
}

/**
 * Entries for one object's windows and checks. The log has a check only if it found a change or acted, so the windows
 * are computed from `events`: the events that open or extend a window. Before `watchedMs`, no processor had the object.
 */
export function checkEntries(
  object: ObjectSettings,
  events: readonly LoggedEvent[],
  observations: readonly Observation[],
  {
    nowMs,
    isShown,
    name,
    watchedMs,
  }: { nowMs: number; isShown: (logged: LoggedEvent) => boolean; name?: string; watchedMs: number },
): TimelineEntry[] {
  const inOrder = [...observations].sort((a, b) => a.seenMs - b.seenMs);
  let next = 0;
  const windows = windowsOf(
    object,
    events.filter(({ atMs }) => atMs >= Math.min(watchedMs, inOrder[0]?.askedMs ?? Infinity)),
  ).flatMap((window) => {
    while ((inOrder[next]?.seenMs ?? Infinity) < window.lastMs) next++;
    const seen = inOrder[next];
    const isItsCheck = seen && seen.askedMs <= window.closesMs + SECOND_MS;
    return window.events.some(isShown) ? windowEntry(object, window, isItsCheck ? seen : undefined, nowMs) : [];
  });
  const isNamed = (other: string) => name === undefined || other === name;
  const checks = inOrder
    .map((seen) => ({
      ...seen,
      files: seen.files.filter((file) => isNamed(file.name)),
      gone: seen.gone.filter(isNamed),
    }))
    .filter(({ files, gone }) => files.length + gone.length > 0);
  return [...windows, ...checks.map((seen) => checkEntry(object, seen))];
}
