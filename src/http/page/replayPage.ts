import { writeFile } from 'node:fs/promises';
import { html } from 'hono/html';
import type { ObjectState } from '../../core/ledger/state.js';
import type { Action } from '../../core/model/actions.js';
import type { ObjectSettings } from '../../core/model/settings.js';
import { describeError, LandfallError } from '../../core/util/errors.js';
import { describeTime } from '../../core/util/timeText.js';
import { statusesOf } from '../../insights/status/status.js';
import { happeningOf } from './happenings.js';
import { page, type Site } from './layout.js';
import { objectView } from './objectView.js';
import { headline, overview, sharedZone } from './overview.js';

/** A replay that has ended. */
interface Played {
  readonly startMs?: number;
  readonly nowMs: number;
  stateOf(object: ObjectSettings): ObjectState;
}

/** The objects share these, so that the file stays small enough to send. */
const ACTIONS_IN_ALL = 20_000;
const ACTIONS_EACH = { least: 10, most: 500 };

/** Keeps each object's latest actions during a replay, and then writes every page as one file. */
export class ReplayPage {
  private readonly actions = new Map<string, Action[]>();
  private readonly kept: number;

  /** `objects` are those that the replay watches. */
  constructor(
    private readonly file: string,
    private readonly objects: readonly ObjectSettings[],
  ) {
    const share = Math.floor(ACTIONS_IN_ALL / objects.length);
    this.kept = Math.min(Math.max(share, ACTIONS_EACH.least), ACTIONS_EACH.most);
  }

  add(action: Action): void {
    const id = `${action.connection}/${action.object}`;
    const actions = this.actions.get(id);
    if (!actions) this.actions.set(id, [action]);
    // One more than is shown, which tells that some are left out.
    else if (actions.push(action) > this.kept + 1) actions.shift();
  }

  async write(played: Played): Promise<void> {
    const { file } = this;
    if (played.startMs === undefined) throw new LandfallError(`${file} was not written: there was nothing to replay.`);
    await writeFile(file, await this.render(played)).catch((error: unknown) => {
      throw new LandfallError(`Cannot write ${file}: ${describeError(error)}`);
    });
  }

  private async render(played: Played): Promise<string> {
    const { nowMs } = played;
    const results = this.objects.map((object) => ({ object, state: played.stateOf(object), readMs: nowMs }));
    const statuses = statusesOf(results, nowMs);
    const anchorOf = ({ connection, name }: ObjectSettings) => [connection, name].map(encodeURIComponent).join('/');
    const site: Site = {
      nowMs,
      isServed: false,
      caption: `A replay, as it stood at ${describeTime(nowMs, sharedZone(statuses))}`,
      home: '#',
      linkTo: (object) => `#${anchorOf(object)}`,
    };
    const sheets = statuses.map((status) => {
      const actions = this.actions.get(status.object.id) ?? [];
      const happenings = actions.slice(-this.kept).map(happeningOf).reverse();
      const view = objectView(status, { happenings, complete: actions.length <= this.kept }, site);
      return html`<section class="sheet" id="${anchorOf(status.object)}">${view}</section>`;
    });
    return (await page(site, headline(statuses), html`${overview(statuses, site)}${sheets}`)).toString();
  }
}
