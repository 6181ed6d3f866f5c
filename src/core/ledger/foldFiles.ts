import { HOLDS } from '../delivery/holds.js';
import { isNewVersion, seenBy } from '../delivery/identify.js';
import { arrivalMs, lacksChangeTime, lastArrivalMs, versionOf, type FileVersion } from '../model/files.js';
import type { ObjectSettings } from '../model/settings.js';
import { DAY_MS } from '../util/time.js';
import type { Run } from './facts.js';
import type { Folds, MutableState } from './state.js';

/** An empty file is never replaced if the next delivery has another name, so that delivery ends its hold. */
function dismissEmptyFiles({ held, dismissed }: MutableState, deliveredMs: number): void {
  for (const file of held.values()) {
    if (file.reason !== 'empty' || file.heldMs >= deliveredMs) continue;
    held.delete(file.name);
    dismissed.set(file.name, file.etag);
  }
}

/** Returns the versions as they are kept. */
function settle(
  state: MutableState,
  { files: given, mode }: Pick<Run, 'mode'> & { files: readonly FileVersion[] },
  atMs: number,
): FileVersion[] {
  const files = given.map((file) => seenBy(atMs, file));
  if (mode === 'snapshot' && state.held.size > 0) state.held.clear();
  for (const file of files) {
    state.settled.set(file.name, file);
    state.held.delete(file.name);
    state.dismissed.delete(file.name);
    state.gone.delete(file.name);
    state.lastDeliveryMs = Math.max(state.lastDeliveryMs ?? -Infinity, arrivalMs(file));
  }
  if (state.held.size > 0) dismissEmptyFiles(state, lastArrivalMs(files));
  if (state.outOfOrder && state.outOfOrder.latest !== files.at(-1)?.name) state.outOfOrder = undefined;
  return files;
}

const MAX_OUT_OF_ORDER = 100;

/** Long enough to fix a filter or a mount without loading the folder's history again. */
const GONE_KEPT_MS = 30 * DAY_MS;

function forget(state: MutableState, names: readonly string[], mode: ObjectSettings['mode'], atMs: number): void {
  for (const name of names) {
    if (state.settled.delete(name) && mode === 'incremental') state.gone.set(name, atMs);
  }
  for (const [name, sinceMs] of state.gone) {
    if (atMs - sinceMs <= GONE_KEPT_MS) break;
    state.gone.delete(name);
    state.pulled.delete(name);
  }
}

export function noteShortEtags(state: MutableState, files: readonly FileVersion[], atMs: number): void {
  if (files.some(({ etag }) => lacksChangeTime(etag))) state.shortEtagsMs = Math.max(state.shortEtagsMs ?? 0, atMs);
}

export function notePulled(state: MutableState, run: Run, atMs: number): void {
  if (run.mode === 'snapshot') state.pulled.clear();
  for (const file of settle(state, run, atMs)) state.pulled.set(file.name, file);
  state.lastSkipped = undefined;
  state.lastPullMs = atMs;
}

/** A writer that adds to a file within this time after it was archived is noticed. */
export const GROWTH_WATCHED_MS = DAY_MS;
const MAX_WATCHED = 1000;

export const FILE_FOLDS = {
  forget: (state, { names, mode }, atMs) => forget(state, names, mode, atMs),

  /** Remembers the files that can still grow, and forgets those whose settled version has left the source. */
  archived(state, { files, mode }, atMs) {
    const { settled, archived } = state;
    const moved = files.filter(({ name, etag }) => settled.get(name)?.etag === etag);
    for (const { name, to, wasRenamed } of moved) {
      const file = settled.get(name);
      if (!file || !wasRenamed || to === undefined) continue;
      archived.delete(to);
      archived.set(to, { file, atMs });
    }
    for (const [to, each] of archived) {
      if (archived.size <= MAX_WATCHED && atMs - each.atMs <= GROWTH_WATCHED_MS) break;
      archived.delete(to);
    }
    const names = moved.map(({ name }) => name);
    forget(state, names, mode, atMs);
  },

  outdated(state, { files, late, latest }) {
    for (const file of files) state.settled.set(file.name, file);
    if (late.length === 0) return;
    const names = new Set(late);
    const earlier = state.outOfOrder?.files.filter(({ name }) => !names.has(name)) ?? [];
    const all = [...files.filter(({ name }) => names.has(name)), ...earlier];
    state.outOfOrder = { files: all.slice(0, MAX_OUT_OF_ORDER), latest };
  },

  skip(state, fact, atMs) {
    if (fact.mode === 'snapshot') state.lastSkipped = fact.files;
    settle(state, fact, atMs);
    noteShortEtags(state, fact.files, atMs);
  },

  hold(state, { files, mode, reason, ageMs }, heldMs) {
    if (mode === 'snapshot') state.held.clear();
    noteShortEtags(state, files, heldMs);
    // An earlier release also held versions that it had pulled.
    if (!files.some((file) => isNewVersion(state, file))) return;
    for (const file of files) {
      const isCause = HOLDS[reason].isCause(file);
      state.held.set(file.name, { ...versionOf(file), reason, judgedAgeMs: ageMs, heldMs, isCause });
    }
  },

  release({ held, dismissed }, { names }) {
    for (const name of names) {
      held.delete(name);
      dismissed.delete(name);
    }
  },
} satisfies Folds;
