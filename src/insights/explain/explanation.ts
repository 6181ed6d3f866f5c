import type { BlobEvent } from '../../core/events/events.js';
import type { Observation } from '../../core/events/observations.js';
import { Router } from '../../core/events/router.js';
import { isOfProcessor } from '../../core/ledger/fold.js';
import type { FileVersion } from '../../core/model/files.js';
import {
  describeContacts,
  describeSource,
  isInAccount,
  judgedBy,
  pullModeOf,
  whyOff,
  type ObjectSettings,
} from '../../core/model/settings.js';
import type { SinkSettings } from '../../core/model/sinkSettings.js';
import { finalName, roleOf, roleOfBaseName } from '../../core/policy/select.js';
import { baseName, folderOf, isAtOrBelow, joinPath, relativePath } from '../../core/util/paths.js';
import { listSome } from '../../core/util/text.js';
import { aboutFile, LedgerTimeline } from '../ledgerTimeline.js';
import {
  checkNowHint,
  describeFileState,
  describeObjectState,
  describeUndecided,
  describeUnfinished,
  lastDeliveries,
  type LedgerHistory,
} from './currentState.js';
import { checkEntries, describeEvent, type LoggedEvent } from './logTimeline.js';
import { describeLimit } from './reasons.js';
import { describeMatch, describeUnwatched, missesOf, missOf, type Miss } from './routing.js';
import { describeAddress, objectsMatching, type FileAddress } from './subject.js';
import type { TimelineEntry } from './timelineEntry.js';

export type Subject = { object: ObjectSettings } | { file: FileAddress };

const MAX_SAME_NAME_FILES = 20;
/** For a file, the ledgers of this many nearly matching objects are read, to find reports that name the file. */
const MAX_NEAR_MISS_LEDGERS = 5;

const isAt = (file: FileAddress, event: BlobEvent): boolean =>
  isInAccount(file, event) &&
  [{ container: event.container, paths: [event.path] }, event.from].some(
    (place) =>
      place?.container === file.container &&
      place.paths.some((path) =>
        event.change.startsWith('folder_') ? isAtOrBelow(file.path, path) : path === file.path,
      ),
  );

/** When a running processor is first known to have checked the object. A command has no windows. */
function watchedSince({ object, entries, state }: LedgerHistory): number {
  const first = entries.find(isOfProcessor);
  if (!first) return Infinity;
  return entries.length < state.entries ? -Infinity : first.atMs - (first.cause === 'window' ? object.windowMaxMs : 0);
}

const JUDGED = { deadlines: 'it has deadlines, and ', learned: 'its deadlines are learned, and ', age: '' };

function aboutObject(object: ObjectSettings): TimelineEntry {
  const { id, type, filter, subfolders, skipUnchanged } = object;
  const what = type === 'script' ? '' : `files matching ${filter.source} in `;
  const message = `The object ${id} (${pullModeOf(object)}): ${what}${describeSource(object)}${subfolders ? `/${subfolders.glob}` : ''}`;
  const skipping = type === 'script' ? 'All its output lands' : `Skipping is ${skipUnchanged ? 'on' : 'off'}`;
  const rules = `${skipping}; ${JUDGED[judgedBy(object)]}${describeLimit(object)}.`;
  const details = [object.active ? rules : `It is not watched: ${whyOff(object)}.`, ...describeContacts(object)];
  return { type: 'about', object, message, details };
}

/** Builds the timeline of an object or a file from the relevant event log records and the ledgers. */
export class Explanation {
  /** The objects whose ledgers it needs. */
  readonly involved: ObjectSettings[];
  private readonly file?: FileAddress;
  private readonly matching: ObjectSettings[];
  private readonly misses: Miss[];
  private readonly router: Router;
  private readonly shown = new Map<LoggedEvent, TimelineEntry>();
  private readonly logByObject: Map<string, { events: LoggedEvent[]; observations: Observation[] }>;
  private readonly sameNameFiles = new Set<string>();

  constructor(
    private readonly subject: Subject,
    private readonly objects: readonly ObjectSettings[],
    private readonly sinks: readonly SinkSettings[],
  ) {
    this.file = 'file' in subject ? subject.file : undefined;
    this.matching = 'file' in subject ? objectsMatching(objects, subject.file) : [subject.object];
    this.misses = this.file && this.matching.length === 0 ? missesOf(objects, this.file) : [];
    const near = this.misses.filter((miss) => miss.near).slice(0, MAX_NEAR_MISS_LEDGERS);
    this.involved = [...this.matching, ...near.map((miss) => miss.object)];
    this.router = new Router(objects);
    this.logByObject = new Map(this.matching.map(({ id }) => [id, { events: [], observations: [] }]));
  }

  observe(observed: Observation): void {
    this.logByObject.get(observed.object)?.observations.push(observed);
  }

  addEvent(logged: LoggedEvent): void {
    const triggers = this.router.route(logged.event);
    for (const { object, kind } of triggers)
      if (kind === 'event' && object.active) this.logByObject.get(object.id)?.events.push(logged);
    const reached = [...new Set(triggers.map(({ object }) => object))];
    const routing = this.file
      ? this.describeFileRouting(this.file, logged.event, reached)
      : this.describeObjectRouting(logged.event, reached);
    if (routing === undefined) return;
    const message = `${describeEvent(logged)} ${routing}`.trimEnd();
    this.shown.set(logged, { type: 'event', atMs: logged.atMs, message });
  }

  /** `histories` belong to the `involved` objects. Entries before `sinceMs` only give context to later ones. */
  timeline(histories: readonly LedgerHistory[], sinceMs: number, nowMs: number): TimelineEntry[] {
    const parts = histories.map((history) => this.linesOf(history, nowMs));
    const timeline = [...this.shown.values(), ...parts.flatMap(({ past }) => past)]
      .filter(({ atMs = 0 }) => atMs >= sinceMs)
      .sort((a, b) => (a.atMs ?? 0) - (b.atMs ?? 0));
    return [this.about(), ...timeline, ...parts.flatMap(({ now }) => now), ...this.notes()];
  }

  private linesOf(history: LedgerHistory, nowMs: number): Record<'past' | 'now', TimelineEntry[]> {
    const { object, state, entries } = history;
    const name = this.file && pathFrom(object, this.file);
    const first = state.entries - entries.length + 1;
    const ledger = new LedgerTimeline({ object, name }, first, name === undefined ? () => true : aboutFile(name));
    for (const entry of entries) ledger.add(entry);
    const { events = [], observations = [] } = this.logByObject.get(object.id) ?? {};
    const isShown = (logged: LoggedEvent) => this.shown.has(logged);
    const checks = checkEntries(object, events, observations, {
      nowMs,
      isShown,
      name,
      watchedMs: watchedSince(history),
    });
    const now = [
      ...this.describeState(history, ledger, nowMs),
      ...describeUnfinished(history, this.sinks, this.file && ledger),
    ];
    return {
      past: [...checks, ...ledger.lines.map((line) => ({ ...line, object }))],
      now: now.map((message) => ({ type: 'now', object, message })),
    };
  }

  private describeObjectRouting(event: BlobEvent, reached: readonly ObjectSettings[]): string | undefined {
    const [object] = this.matching;
    if (!object) return undefined;
    const name = baseName(event.path);
    if (reached.includes(object)) {
      const isPlain = object.active && (roleOfBaseName(object, name) ?? 'data') === 'data';
      const others = reached.filter((other) => other !== object && other.active);
      const shared = others.length > 0 ? `It also went to ${listSome(others, ({ id }) => id)}.` : '';
      return isPlain ? shared : `${describeMatch(object, name)}.`;
    }
    const isNearby = event.container === object.address.container && !event.change.endsWith('deleted');
    const miss = isNearby && reached.length === 0 ? missOf(object, event) : undefined;
    return miss && `It did not match: ${miss.why}.`;
  }

  private describeFileRouting(
    file: FileAddress,
    event: BlobEvent,
    reached: readonly ObjectSettings[],
  ): string | undefined {
    const name = baseName(event.path);
    const asFinal = (object: ObjectSettings) => joinPath(folderOf(event.path), finalName(object, name));
    const isItsUpload = this.matching.some((object) => reached.includes(object) && asFinal(object) === file.path);
    if (!isAt(file, event) && !isItsUpload) {
      const hasSameName = name.toLowerCase() === baseName(file.path).toLowerCase();
      if (hasSameName && this.sameNameFiles.size < MAX_SAME_NAME_FILES) this.sameNameFiles.add(describeAddress(event));
      return undefined;
    }
    const active = reached.filter((object) => object.active);
    if (active.length > 0) return `It went to ${listSome(active, ({ id }) => id)}.`;
    const [miss] = missesOf(this.objects, event);
    const [off] = reached;
    if (off) return `${describeMatch(off, name)}.`;
    return `No object matched it: ${miss?.near ? miss.why : this.router.explainMiss(event)}.`;
  }

  private about(): TimelineEntry {
    const { subject, matching, misses } = this;
    if ('object' in subject) return aboutObject(subject.object);
    const { file } = subject;
    const details = [
      ...matching.map((match) => `${describeMatch(match, baseName(file.path))}.`),
      ...misses.map((miss) => `${miss.object.id} does not match this file: ${miss.why}.`),
    ];
    return {
      type: 'about',
      message: `The file ${describeAddress(file)}`,
      details: details.length > 0 ? details : [describeUnwatched(this.objects, file)],
    };
  }

  /** For each name, the version that a check saw last. */
  private lastSeen({ id }: ObjectSettings): Map<string, FileVersion> {
    const seen = new Map<string, FileVersion>();
    for (const { files, gone, whole } of this.logByObject.get(id)?.observations ?? []) {
      if (whole) seen.clear();
      for (const file of files) seen.set(file.name, file);
      for (const name of gone) seen.delete(name);
    }
    return seen;
  }

  private describeState(history: LedgerHistory, ledgerTimeline: LedgerTimeline, nowMs: number): string[] {
    const { object, state } = history;
    const name = this.file && pathFrom(object, this.file);
    const inPeriod = lastDeliveries(ledgerTimeline.history.deliveries);
    const known = (file: FileVersion) =>
      state.settled.get(file.name) ?? inPeriod.get(file.name)?.file ?? state.pulled.get(file.name);
    // `landfall pull` writes no event log, so the ledger may have a later version.
    const undecided = [...this.lastSeen(object).values()]
      .filter((file) => (name ?? file.name) === file.name && roleOf(object, file.name) === 'data')
      .filter((file) => file.modifiedMs > (known(file)?.modifiedMs ?? -Infinity))
      .flatMap((file) => describeUndecided(history, file) ?? []);
    if (name === undefined) {
      const more = undecided.length > 5 ? [`The same may apply to ${undecided.length - 5} more files.`] : [];
      return [...describeObjectState(history, nowMs), ...undecided.slice(0, 5), ...more];
    }
    if (!this.matching.includes(object) || roleOf(object, name) !== 'data' || !object.active) return [];
    const lines = [describeFileState(history, name, ledgerTimeline.history.deliveries) ?? [], undecided].flat();
    return lines.length > 0
      ? lines
      : [`According to the ledger, no such file is in the source now. ${checkNowHint(object)}`];
  }

  private notes(): TimelineEntry[] {
    if (!this.file || this.shown.size > 0) return [];
    const others = listSome([...this.sameNameFiles], String);
    const message = `The event log has no events for it in this period.${others && ` It does have events for ${others}.`}`;
    return [{ type: 'note', message }];
  }
}

/** A file in another folder gets a leading slash, so that it is not mistaken for one of the object's own. */
function pathFrom({ address }: ObjectSettings, file: FileAddress): string {
  const isBelow = address.container === file.container && isAtOrBelow(file.path, address.folder);
  const isBeside = isBelow && isInAccount(address, file);
  return isBeside ? relativePath(file.path, address.folder) : `/${file.path}`;
}
