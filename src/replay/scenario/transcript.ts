import type { BlobEvent } from '../../core/events/events.js';
import type { Observation, ObservedFile } from '../../core/events/observations.js';
import { nameFor, Router } from '../../core/events/router.js';
import { nearMisses } from '../../core/freshness/nearMiss.js';
import { isInAccount, type ObjectSettings } from '../../core/model/settings.js';
import { watchesFolder } from '../../core/policy/select.js';
import { folderOf, isAtOrBelow } from '../../core/util/paths.js';
import { BlobTree, type BlobAddress, type BlobWatcher } from '../blobTree.js';
import type { LogRecord } from '../records.js';
import type { Step, Verb } from './scenario.js';

const VERB_OF = { committed: 'Arrives', started: 'Begins', renamed: 'Renamed', deleted: 'Deleted' } as const;

const fileFields = ({ size, etag, modifiedMs, md5, bytesMd5 }: ObservedFile) => ({
  size,
  etag,
  modifiedMs,
  md5,
  bytesMd5,
});

/** Converts a log to the scenario steps for one object. */
export class Transcript {
  private readonly played: Step[] = [];
  /** The files that are there when the clock starts. */
  private readonly earlier = new Map<string, Step>();
  /** For each name, the step that created its current version. */
  private readonly creatingSteps = new Map<string, Step>();
  /** How the current record changed the object's files. */
  private readonly changes = new Map<string, ObservedFile | undefined>();
  private readonly present = new Set<string>();
  /** Tracked because a diagnosis names them, although no check's listing includes them. */
  private readonly nearMisses = new Set<string>();
  private readonly router: Router;
  private readonly tree: BlobTree;
  private nowMs = -Infinity;

  /** `allObjectsRouter` routes to all the objects of the configuration. */
  constructor(
    private readonly object: ObjectSettings,
    private readonly allObjectsRouter: Router,
    private readonly fromMs = -Infinity,
  ) {
    this.router = new Router([object]);
    this.tree = new BlobTree([object], (address) => this.watchersOf(address));
  }

  get steps(): Step[] {
    return [...[...this.earlier.values()].sort((a, b) => a.atMs - b.atMs), ...this.played];
  }

  add(record: LogRecord): void {
    this.changes.clear();
    if ('event' in record) this.tree.apply(record.event);
    else this.observe(record.observed);
    for (const [name, file] of this.changes) this.present[file && !this.nearMisses.has(name) ? 'add' : 'delete'](name);

    if (record.atMs < this.fromMs) {
      for (const [name, file] of this.changes) {
        if (file)
          this.earlier.set(name, this.trackVersion({ verb: 'Arrives', atMs: record.atMs, name, ...fileFields(file) }));
        else this.earlier.delete(name);
      }
      return;
    }
    this.nowMs = Math.max(this.nowMs, record.atMs);
    if ('event' in record) this.addEventStep(record.event);
    else this.addChangeSteps('Found');
  }

  private watchersOf(address: BlobAddress): BlobWatcher[] {
    const name = this.nameOf(address.container, address.path);
    if (this.router.route({ ...address, change: 'committed', timeMs: 0 }).length === 0) {
      if (!this.isNearMiss(address)) return [];
      this.nearMisses.add(name);
    }
    return [{ changing: (_blob, file) => void this.changes.set(name, file) }];
  }

  private isNearMiss({ account, container, path }: BlobAddress): boolean {
    const { address } = this.object;
    if (container !== address.container || !isAtOrBelow(folderOf(path), address.folder)) return false;
    if (!isInAccount(address, { account }) || this.allObjectsRouter.takes(container, path)) return false;
    const name = path.slice(address.folder.length).replace(/^\//, '');
    return nearMisses(this.object, [{ name, size: null, etag: '', modifiedMs: 0 }]).length > 0;
  }

  private observe(observed: Observation): void {
    this.tree.observe(observed, observed.whole && observed.object === this.object.id ? this.present : []);
  }

  private addEventStep(event: BlobEvent): void {
    const { change, from, timeMs, size = null, etag, md5, sequencer } = event;
    if (change === 'tier_changed') return;
    if (change === 'folder_renamed' || change === 'folder_deleted') this.addChangeSteps('Arrives');
    else if (this.changes.size > 0 || this.router.route(event).length > 0) {
      const name = this.nameOf(event.container, event.path);
      const file = this.changes.get(name);
      const fields = file ? fileFields(file) : { size, etag, md5, modifiedMs: timeMs };
      const step: Step = { verb: VERB_OF[change], atMs: this.nowMs, name, ...fields, sequencer };
      if (change === 'deleted') Object.assign(step, { size: null, etag: undefined, md5: undefined });
      if (change === 'renamed') {
        const candidates = from?.paths.map((path) => this.nameOf(from.container, path)) ?? [];
        step.name = candidates.find((candidate) => this.changes.has(candidate)) ?? candidates.at(-1) ?? '/unknown';
        step.to = name;
      }
      this.played.push(file ? this.trackVersion(step) : step);
    }
  }

  private addChangeSteps(verb: Verb): void {
    const atMs = this.nowMs;
    for (const [name, file] of this.changes) {
      const creatingStep = this.creatingSteps.get(name);
      if (!file) {
        if (this.creatingSteps.delete(name))
          this.played.push({ verb: 'Deleted', atMs, name, modifiedMs: atMs, size: null });
      } else if (verb === 'Found' && creatingStep?.etag === file.etag) Object.assign(creatingStep, fileFields(file));
      else this.played.push(this.trackVersion({ verb, atMs, name, ...fileFields(file) }));
    }
  }

  private trackVersion(step: Step): Step {
    this.creatingSteps.set(step.to ?? step.name, step);
    return step;
  }

  private nameOf(container: string, path: string): string {
    const { address } = this.object;
    if (container !== address.container) return `/${container}/${path}`;
    const name = nameFor(this.object, path);
    const isOwn = isAtOrBelow(folderOf(path), address.folder) && watchesFolder(this.object, folderOf(name));
    return isOwn ? name : `/${path.replace(/^\//, '')}`;
  }
}
