import type { BlobEvent } from '../../core/events/events.js';
import type { Observation } from '../../core/events/observations.js';
import { Router } from '../../core/events/router.js';
import type { FileVersion } from '../../core/model/files.js';
import { describeSource, isInAccount, whyOff, type ObjectSettings } from '../../core/model/settings.js';
import type { SinkSettings } from '../../core/model/sinkSettings.js';
import { finalName, roleOf } from '../../core/policy/select.js';
import { baseName, folderOf, isAtOrBelow, joinPath } from '../../core/util/paths.js';
import { listSome } from '../../core/util/text.js';
import { describeUndecided, fileStanding, lookNow, objectStanding, openEnds, type Past } from './currentState.js';
import { LedgerTimeline } from './ledgerTimeline.js';
import { checkEntries, describeEvent, type LoggedEvent } from './logTimeline.js';
import { describeLimit } from './reasons.js';
import { describeTaker, describeUnwatched, missesOf, missOf, type Miss } from './routing.js';
import { describeAddress, takersOf, type FileAddress } from './subject.js';
import type { TimelineEntry } from './timelineEntry.js';

export type Subject = { object: ObjectSettings } | { file: FileAddress };

const NAMESAKES_KEPT = 20;
/** A file's story reads the ledgers of this many objects that nearly take it, for the reports that name it. */
const NEAR_LEDGERS = 5;

const isAt = (file: FileAddress, event: BlobEvent): boolean =>
  isInAccount(file, event) &&
  [{ container: event.container, paths: [event.path] }, event.from].some(
    (place) =>
      place?.container === file.container &&
      place.paths.some((path) =>
        event.change.startsWith('folder_') ? isAtOrBelow(file.path, path) : path === file.path,
      ),
  );

/** The story of an object or a file. It is fed the event log, keeps what concerns it, and joins that to the ledgers. */
export class Explanation {
  /** The objects whose ledgers it needs. */
  readonly involved: ObjectSettings[];
  private readonly file?: FileAddress;
  private readonly takers: ObjectSettings[];
  private readonly misses: Miss[];
  private readonly router: Router;
  private readonly shown = new Map<LoggedEvent, TimelineEntry>();
  private readonly logByObject: Map<string, { events: LoggedEvent[]; observations: Observation[] }>;
  private readonly namesakes = new Set<string>();

  constructor(
    subject: Subject,
    private readonly objects: readonly ObjectSettings[],
    private readonly sinks: readonly SinkSettings[],
  ) {
    this.file = 'file' in subject ? subject.file : undefined;
    this.takers = 'file' in subject ? takersOf(objects, subject.file) : [subject.object];
    this.misses = this.file && this.takers.length === 0 ? missesOf(objects, this.file) : [];
    const near = this.misses.filter((miss) => miss.near).slice(0, NEAR_LEDGERS);
    this.involved = [...this.takers, ...near.map((miss) => miss.object)];
    this.router = new Router(objects);
    this.logByObject = new Map(this.takers.map(({ id }) => [id, { events: [], observations: [] }]));
  }

  observe(observed: Observation): void {
    this.logByObject.get(observed.object)?.observations.push(observed);
  }

  addEvent(logged: LoggedEvent): void {
    const triggers = this.router.route(logged.event);
    for (const { object, kind } of triggers)
      if (kind === 'event' && object.active) this.logByObject.get(object.id)?.events.push(logged);
    const reached = [...new Set(triggers.map(({ object }) => object))];
    const fate = this.file
      ? this.fateOfFile(this.file, logged.event, reached)
      : this.fateAtObject(logged.event, reached);
    if (fate === undefined) return;
    this.shown.set(logged, { type: 'event', atMs: logged.atMs, message: `${describeEvent(logged)} ${fate}`.trimEnd() });
  }

  /** `pasts` are those of the `cast`. Their entries may begin before `sinceMs`, which gives later ones their context. */
  timeline(pasts: readonly Past[], sinceMs: number, nowMs: number): TimelineEntry[] {
    const name = this.file && baseName(this.file.path);
    const isShown = (logged: LoggedEvent) => this.shown.has(logged);
    const timelines = pasts.map((past) => {
      const { object, entries } = past;
      // A near miss is no file of the object, whatever its name. Reports call it by its path from the object's folder.
      const isTaker = this.takers.includes(object);
      const ledgerTimeline = new LedgerTimeline(object, isTaker || !this.file ? name : pathFrom(object, this.file));
      const { events = [], observations = [] } = this.logByObject.get(object.id) ?? {};
      const fromLog = checkEntries(object, events, observations, { nowMs, isShown, name });
      return {
        past,
        ledgerTimeline,
        lines: [...fromLog, ...entries.flatMap((entry) => ledgerTimeline.entriesOf(entry))],
      };
    });
    const timeline = [...this.shown.values(), ...timelines.flatMap(({ lines }) => lines)]
      .filter(({ atMs = 0 }) => atMs >= sinceMs)
      .sort((a, b) => (a.atMs ?? 0) - (b.atMs ?? 0));
    const standing = timelines.flatMap(({ past, ledgerTimeline }) =>
      [...this.standingOf(past, ledgerTimeline, nowMs), ...openEnds(past, this.sinks, ledgerTimeline, !this.file)].map(
        (message): TimelineEntry => ({
          type: 'now',
          object: past.object,
          message,
        }),
      ),
    );
    return [this.about(), ...timeline, ...standing, ...this.notes()];
  }

  private fateAtObject(event: BlobEvent, reached: readonly ObjectSettings[]): string | undefined {
    const [object] = this.takers;
    if (!object) return undefined;
    const name = baseName(event.path);
    if (reached.includes(object)) {
      const isPlain = object.active && (roleOf(object, name) ?? 'data') === 'data';
      const others = reached.filter((other) => other !== object && other.active);
      const shared = others.length > 0 ? `It also went to ${listSome(others, ({ id }) => id)}.` : '';
      return isPlain ? shared : `${describeTaker(object, name)}.`;
    }
    const isNearby = event.container === object.address.container && !event.change.endsWith('deleted');
    const miss = isNearby && reached.length === 0 ? missOf(object, event) : undefined;
    return miss && `Not taken: ${miss.why}.`;
  }

  private fateOfFile(file: FileAddress, event: BlobEvent, reached: readonly ObjectSettings[]): string | undefined {
    const name = baseName(event.path);
    const asFinal = (object: ObjectSettings) => joinPath(folderOf(event.path), finalName(object, name));
    const isItsUpload = this.takers.some((object) => reached.includes(object) && asFinal(object) === file.path);
    if (!isAt(file, event) && !isItsUpload) {
      const isNamesake = name.toLowerCase() === baseName(file.path).toLowerCase();
      if (isNamesake && this.namesakes.size < NAMESAKES_KEPT) this.namesakes.add(describeAddress(event));
      return undefined;
    }
    const active = reached.filter((object) => object.active);
    if (active.length > 0) return `It went to ${listSome(active, ({ id }) => id)}.`;
    const [miss] = missesOf(this.objects, event);
    const [off] = reached;
    if (off) return `${describeTaker(off, name)}.`;
    return `No object took it: ${miss?.near ? miss.why : this.router.explainMiss(event)}.`;
  }

  private about(): TimelineEntry {
    const { file, takers, misses } = this;
    const [object] = takers;
    if (!file && object) {
      const what = object.type === 'script' ? '' : `files matching ${object.filter.source} in `;
      const limit = object.schedule ? `it has deadlines, and ${describeLimit(object)}` : describeLimit(object);
      const skipping =
        object.type === 'script' ? 'All its output lands' : `Skipping is ${object.skipUnchanged ? 'on' : 'off'}`;
      const details = [object.active ? `${skipping}; ${limit}.` : `It is not watched: ${whyOff(object)}.`];
      return {
        type: 'about',
        object,
        message: `The object ${object.id} (${object.mode}): ${what}${describeSource(object)}`,
        details,
      };
    }
    if (!file) throw new Error('a story has an object or a file');
    const details = [
      ...takers.map((taker) => `${describeTaker(taker, baseName(file.path))}.`),
      ...misses.map((miss) => `${miss.object.id} does not take it: ${miss.why}.`),
    ];
    return {
      type: 'about',
      message: `The file ${describeAddress(file)}`,
      details: details.length > 0 ? details : [describeUnwatched(this.objects, file)],
    };
  }

  /** Per name, the version that a check saw last. */
  private lastSeen({ id }: ObjectSettings): Map<string, FileVersion> {
    const seen = new Map<string, FileVersion>();
    for (const { files, gone, whole } of this.logByObject.get(id)?.observations ?? []) {
      if (whole) seen.clear();
      for (const file of files) seen.set(file.name, file);
      for (const name of gone) seen.delete(name);
    }
    return seen;
  }

  private standingOf(past: Past, ledgerTimeline: LedgerTimeline, nowMs: number): string[] {
    const { object, state } = past;
    const name = this.file && baseName(this.file.path);
    const known = (file: FileVersion) =>
      state.settled.get(file.name) ?? ledgerTimeline.settled.get(file.name)?.file ?? state.pulled.get(file.name);
    // `landfall pull` keeps no event log, so the ledger may know a later version.
    const undecided = [...this.lastSeen(object).values()]
      .filter((file) => (name ?? file.name) === file.name && roleOf(object, file.name) === 'data')
      .filter((file) => file.modifiedMs > (known(file)?.modifiedMs ?? -Infinity))
      .flatMap((file) => describeUndecided(past, file) ?? []);
    if (name === undefined) {
      const more = undecided.length > 5 ? [`The same may hold for ${undecided.length - 5} more files.`] : [];
      return [...objectStanding(past, nowMs), ...undecided.slice(0, 5), ...more];
    }
    if (!this.takers.includes(object) || roleOf(object, name) !== 'data' || !object.active) return [];
    const lines = [fileStanding(past, name, ledgerTimeline) ?? [], undecided].flat();
    return lines.length > 0 ? lines : [`The ledger knows no such file in the source now. ${lookNow(object)}`];
  }

  private notes(): TimelineEntry[] {
    if (!this.file || this.shown.size > 0) return [];
    const others = listSome([...this.namesakes], String);
    const message = `The event log has no event for it in this stretch.${others && ` It does have events for ${others}.`}`;
    return [{ type: 'note', message }];
  }
}

/** A file that lies elsewhere gets a slash in front, so that it passes for none of the object's own. */
function pathFrom({ address }: ObjectSettings, file: FileAddress): string {
  const isBelow = address.container === file.container && isAtOrBelow(file.path, address.folder);
  const isBeside = isBelow && isInAccount(address, file);
  return isBeside ? file.path.slice(address.folder === '' ? 0 : address.folder.length + 1) : `/${file.path}`;
}
