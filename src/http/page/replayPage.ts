import { writeFile } from 'node:fs/promises';
import { html } from 'hono/html';
import type { Action } from '../../core/model/actions.js';
import type { GroupSettings, ObjectOrGroup, ObjectSettings } from '../../core/model/settings.js';
import { getOrMake } from '../../core/util/collections.js';
import { describeError, LandfallError } from '../../core/util/errors.js';
import { describeTime } from '../../core/util/timeText.js';
import { isGroupStatus, overviewOf } from '../../insights/status/groupStatus.js';
import type { ResultOf } from '../../insights/status/ledgerReader.js';
import { groupView } from './groupView.js';
import { historyRowOf } from './history.js';
import { page, type Site } from './layout.js';
import { objectView } from './objectView.js';
import { headline, overview, sharedZone } from './overview.js';

/** A replay that has ended. */
interface FinishedReplay {
  readonly startMs?: number;
  readonly nowMs: number;
  readonly groups: readonly GroupSettings[];
  readonly resultOf: ResultOf;
}

/** Shared by all objects, so that the file stays small enough to send. */
const MAX_TOTAL_ACTIONS = 20_000;
const ACTIONS_PER_OBJECT = { min: 10, max: 500 };

/** Keeps each object's latest actions during a replay, and then writes all pages to one file. */
export class ReplayPage {
  private readonly actions = new Map<string, Action[]>();
  private readonly maxActions: number;

  /** `objects` are those that the replay watches. */
  constructor(
    private readonly file: string,
    private readonly objects: readonly ObjectSettings[],
  ) {
    const share = Math.floor(MAX_TOTAL_ACTIONS / objects.length);
    this.maxActions = Math.min(Math.max(share, ACTIONS_PER_OBJECT.min), ACTIONS_PER_OBJECT.max);
  }

  add(action: Action): void {
    const actions = getOrMake(this.actions, `${action.connection}/${action.object}`, (): Action[] => []);
    // Keep one more than is shown, to know whether any are omitted.
    if (actions.push(action) > this.maxActions + 1) actions.shift();
  }

  async write(replay: FinishedReplay): Promise<void> {
    const { file } = this;
    if (replay.startMs === undefined) throw new LandfallError(`${file} was not written: there was nothing to replay.`);
    await writeFile(file, await this.render(replay)).catch((error: unknown) => {
      throw new LandfallError(`Cannot write ${file}: ${describeError(error)}`);
    });
  }

  private async render(replay: FinishedReplay): Promise<string> {
    const { nowMs } = replay;
    const { statuses, groups } = overviewOf([...this.objects, ...replay.groups], replay.resultOf, nowMs);
    const anchorOf = ({ connection, name }: ObjectOrGroup) => [connection, name].map(encodeURIComponent).join('/');
    const site: Site = {
      nowMs,
      isServed: false,
      caption: `Replay, as of ${describeTime(nowMs, sharedZone(statuses))}`,
      home: '#',
      linkTo: (object) => `#${anchorOf(object)}`,
    };
    const sheets = [...statuses, ...groups].map((status) => {
      const actions = this.actions.get(status.object.id) ?? [];
      const rows = actions.slice(-this.maxActions).map(historyRowOf).reverse();
      const history = { rows, complete: actions.length <= this.maxActions };
      const view = isGroupStatus(status) ? groupView(status, history, site) : objectView(status, history, site, []);
      return html`<section class="sheet" id="${anchorOf(status.object)}">${view}</section>`;
    });
    const body = html`${overview(statuses, site, { groups })}${sheets}`;
    return (await page(site, headline(statuses, groups), body)).toString();
  }
}
