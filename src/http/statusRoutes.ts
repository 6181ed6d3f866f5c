import { Hono, type Context } from 'hono';
import { compress } from 'hono/compress';
import { isGroup, type ObjectSettings } from '../core/model/settings.js';
import { isoTime } from '../core/util/time.js';
import { groupJson, groupStatusOf, isGroupStatus } from '../insights/status/groupStatus.js';
import { statusesOf, statusOf, type Status } from '../insights/status/status.js';
import { statusJson, timelineOf } from '../insights/status/statusViews.js';
import { deliveryView } from './page/deliveryView.js';
import { groupView } from './page/groupView.js';
import { page } from './page/layout.js';
import { objectView } from './page/objectView.js';
import { headline, overview } from './page/overview.js';
import { readRunbook, runbookView } from './page/runbookView.js';
import { errorPage, pageHeaders, siteOf, type SiteSettings } from './site.js';
import type { StatusBoard } from './statusBoard.js';

export const NO_SUCH_OBJECT = 'There is no such object.';

const apiJson = (status: Status) => ({
  ...(isGroupStatus(status) ? groupJson(status) : statusJson(status)),
  timeline: timelineOf(status, Date.now()).map(({ mark, fromMs, toMs }) => ({
    type: mark,
    from: isoTime(fromMs),
    to: isoTime(toMs),
  })),
});

const wholeNumber = (text = ''): number | undefined => (/^[1-9]\d{0,14}$/.test(text) ? Number(text) : undefined);

/** The status pages and their JSON API. `problems` returns what is wrong with this process itself. */
export function statusRoutes(board: StatusBoard, problems: () => string[], settings: SiteSettings = {}): Hono {
  const { resultOf } = board;

  async function all() {
    await board.refresh('all');
    const nowMs = Date.now();
    const groups = board.groups.map((group) => groupStatusOf(group, resultOf, nowMs));
    return { statuses: statusesOf(board.objects.map(resultOf), nowMs), groups };
  }

  async function one(object: ObjectSettings): Promise<Status> {
    await board.refresh(object);
    return isGroup(object) ? groupStatusOf(object, resultOf, Date.now()) : statusOf(resultOf(object), Date.now());
  }

  const historyOf = (context: Context, { object, state }: Status) =>
    board.history.page(object, state, wholeNumber(context.req.query('before')));
  const notFound = (context: Context, message = NO_SUCH_OBJECT) =>
    errorPage(context, siteOf(context, [], settings), 404, message);

  const routes = new Hono();
  routes
    .use(compress(), pageHeaders)
    .get('/', async (context) => {
      const { statuses, groups } = await all();
      const site = siteOf(context, statuses, settings);
      const view = overview(statuses, site, { groups, query: context.req.query('q'), problems: problems() });
      return context.html(page(site, headline(statuses, groups), view, { hasParts: true }));
    })
    .get('/runbook', async (context) =>
      context.html(
        page(siteOf(context, [], settings), 'Runbook', runbookView(await readRunbook()), { refreshes: false }),
      ),
    )
    .get('/objects/:connection/:name', async (context) => {
      const object = board.find(context.req.param());
      if (!object) return notFound(context);
      const status = await one(object);
      const history = await historyOf(context, status);
      const site = siteOf(context, [status], settings);
      const groups = board.groupsOf(object);
      const view = isGroupStatus(status) ? groupView(status, history, site) : objectView(status, history, site, groups);
      return context.html(page(site, object.id, view));
    })
    .get('/objects/:connection/:name/deliveries/:entry', async (context) => {
      const object = board.find(context.req.param());
      if (!object) return notFound(context);
      const status = await one(object);
      const site = siteOf(context, [status], settings);
      const found = await board.history.delivery(object, status.state, wholeNumber(context.req.param('entry')) ?? 0);
      if (found)
        return context.html(
          page(site, `A delivery of ${object.id}`, deliveryView(status, found, site, board.groupsOf(object))),
        );
      return status.problem
        ? errorPage(context, site, 503, status.problem)
        : notFound(context, 'There is no such delivery.');
    })
    .get('/api/objects', async (context) => context.json((await all()).statuses.map(apiJson)))
    .get('/api/groups', async (context) => context.json((await all()).groups.map(apiJson)))
    .get('/api/objects/:connection/:name', async (context) => {
      const object = board.find(context.req.param());
      if (!object) return context.json({ error: NO_SUCH_OBJECT }, 404);
      const status = await one(object);
      const { rows, complete, older, problem } = await historyOf(context, status);
      const actions = rows.flatMap(({ at, type, label, detail, files, bytes }) =>
        type === 'note' ? [] : { at, type, label, detail, files, bytes },
      );
      const note = problem ?? status.problem ?? null;
      return context.json({
        ...apiJson(status),
        history: { actions, complete: complete && note === null, before: older, note },
      });
    });
  return routes;
}
