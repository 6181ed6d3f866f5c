import type { BlobEvent } from '../core/events/events.js';
import { Router } from '../core/events/router.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { baseName, folderOf, joinPath } from '../core/util/paths.js';

/** Events of one folder that matched no object for one reason. */
export interface UnmatchedEvents {
  /** Starts with the container. Null for the folders beyond the first thousand, which are counted together. */
  folder: string | null;
  reason: string;
  events: number;
  /** The first few. */
  names: string[];
}

const MAX_GROUPS = 1000;
const MAX_NAMES = 5;

export class Unmatched {
  private readonly groups = new Map<string, UnmatchedEvents>();
  private readonly switchedOff: Router;

  constructor(
    private readonly router: Router,
    all: readonly ObjectSettings[],
  ) {
    this.switchedOff = new Router(all.filter((object) => !object.active));
  }

  add(event: BlobEvent): void {
    const [off] = this.switchedOff.route(event);
    const reason = off ? `${off.object.id} is switched off` : this.router.explainMiss(event);
    const place = joinPath(event.container, folderOf(event.path));
    const folder = this.groups.size < MAX_GROUPS || this.groups.has(`${place}\0${reason}`) ? place : null;
    const key = `${folder ?? ''}\0${reason}`;
    const group = this.groups.get(key) ?? { folder, reason, events: 0, names: [] };
    this.groups.set(key, group);
    group.events++;
    const name = baseName(event.path);
    if (group.names.length < MAX_NAMES && !group.names.includes(name)) group.names.push(name);
  }

  /** The largest group first. */
  all(): UnmatchedEvents[] {
    return [...this.groups.values()].sort((a, b) => b.events - a.events);
  }
}
