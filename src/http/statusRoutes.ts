import { Hono, type Context } from 'hono';
import { compress } from 'hono/compress';
import { findDelivery } from '../core/delivery/delivery.js';
import { isGroup } from '../core/model/settings.js';
import { isoTime } from '../core/util/time.js';
import { readRunbook } from '../insights/runbook.js';
import { groupJson, isGroupStatus, type GroupStatus } from '../insights/status/groupStatus.js';
import type { AnyStatus, Status } from '../insights/status/status.js';
import { statusJson, timelineOf } from '../insights/status/statusViews.js';
import { deliveryView } from './page/deliveryView.js';
import { groupView } from './page/groupView.js';
import { linkToDelivery, page } from './page/layout.js';
import { objectView } from './page/objectView.js';
import { headline, overview } from './page/overview.js';
import { runbookView } from './page/runbookView.js';
import { errorPage, pageHeaders, siteOf, type SiteSettings } from './site.js';
import type { StatusBoard } from './statusBoard.js';

export const NO_SUCH_OBJECT = 'There is no such object. It may have been removed or renamed.';

const apiJson = (status: Status | GroupStatus) => ({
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
  const historyOf = (context: Context, { object, state }: AnyStatus) =>
    board.history.page(object, state, wholeNumber(context.req.query('before')));
  const notFound = (context: Context, message = NO_SUCH_OBJECT) =>
    errorPage(context, siteOf(context, settings), 404, message);

  const routes = new Hono();
  routes
    .use(compress(), pageHeaders)
    .get('/', async (context) => {
      const { statuses, groups } = await board.all();
      const site = siteOf(context, settings, statuses);
      const view = overview(statuses, site, { groups, query: context.req.query('q'), problems: problems() });
      return context.html(page(site, headline(statuses, groups), view, { hasParts: true }));
    })
    .get('/runbook', async (context) => {
      const view = runbookView(await readRunbook());
      return context.html(page(siteOf(context, settings), 'Runbook', view, { refreshes: false }));
    })
    .get('/objects/:connection?', (context) => {
      const connection = context.req.param('connection');
      const query = connection ? `?q=${encodeURIComponent(`${connection}/`)}` : '';
      return context.redirect(siteOf(context, settings).home + query);
    })
    .get('/objects/:connection/:name', async (context) => {
      const object = board.find(context.req.param());
      if (!object) return notFound(context);
      const status = await board.one(object);
      const history = await historyOf(context, status);
      const site = siteOf(context, settings, [status]);
      const view = isGroupStatus(status)
        ? groupView(status, history, site)
        : objectView(status, history, site, board.groupsOf(status.object));
      return context.html(page(site, object.id, view));
    })
    .get('/objects/:connection/:name/deliveries/:id', async (context) => {
      const [object, id] = [board.find(context.req.param()), context.req.param('id')];
      if (!object || isGroup(object)) return notFound(context);
      const status = await board.one(object);
      const site = siteOf(context, settings, [status]);
      const traced = await board.history.delivery(object, id);
      const delivery = traced && findDelivery(traced.timeline.history.deliveries, id);
      if (!delivery && status.problem) return errorPage(context, site, 503, status.problem);
      if (!delivery) return notFound(context, 'There is no such delivery.');
      if (delivery.id !== id) return context.redirect(linkToDelivery(site, object, delivery.id));
      const view = deliveryView(object, delivery, traced, site, board.groupsOf(object));
      return context.html(page(site, `A delivery of ${object.id}`, view));
    })
    .get('/api/objects', async (context) => context.json((await board.all()).statuses.map(apiJson)))
    .get('/api/groups', async (context) => context.json((await board.all()).groups.map(apiJson)))
    .get('/api/objects/:connection/:name', async (context) => {
      const object = board.find(context.req.param());
      if (!object) return context.json({ error: NO_SUCH_OBJECT }, 404);
      const status = await board.one(object);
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
