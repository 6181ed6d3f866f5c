import { Hono, type Context } from 'hono';
import { compress } from 'hono/compress';
import { html } from 'hono/html';
import { isoTime } from '../core/util/time.js';
import { describeTime } from '../core/util/timeText.js';
import { statusesOf, statusOf, type Status } from '../insights/status/status.js';
import { statusJson, timelineOf } from '../insights/status/statusViews.js';
import { POLICY } from './page/assets.js';
import { page, type Site } from './page/layout.js';
import { objectView } from './page/objectView.js';
import { headline, overview, sharedZone } from './page/overview.js';
import type { StatusBoard } from './statusBoard.js';

const HEADERS = {
  'Content-Security-Policy': `${POLICY}; frame-ancestors 'none'`,
  'X-Content-Type-Options': 'nosniff',
  // The URL may contain the key.
  'Referrer-Policy': 'no-referrer',
  'Cache-Control': 'no-store',
};

const NO_SUCH_OBJECT = 'There is no such object.';

/** Links are relative, so that a proxy can serve the pages under a path prefix. */
function siteOf(context: Context, statuses: readonly Status[], nowMs: number): Site {
  const home = '../'.repeat(new URL(context.req.url).pathname.split('/').length - 2) || './';
  const readMs = statuses.reduce((oldest, status) => Math.min(oldest, status.readMs ?? nowMs), nowMs);
  return {
    nowMs,
    isServed: true,
    caption: `As of ${describeTime(readMs, sharedZone(statuses))}`,
    home,
    linkTo: ({ connection, name }) => `${home}objects/${encodeURIComponent(connection)}/${encodeURIComponent(name)}`,
  };
}

const apiJson = (status: Status, nowMs: number) => ({
  ...statusJson(status),
  timeline: timelineOf(status, nowMs).map(({ mark, fromMs, toMs }) => ({
    type: mark,
    from: isoTime(fromMs),
    to: isoTime(toMs),
  })),
});

/** The status pages and their JSON API. `problems` returns what is wrong with this process itself. */
export function statusRoutes(board: StatusBoard, problems: () => string[]): Hono {
  const byId = new Map(board.objects.map((object) => [object.id.toLowerCase(), object]));

  async function all() {
    const results = await board.all();
    const nowMs = Date.now();
    return { statuses: statusesOf(results, nowMs), nowMs };
  }

  async function one({ connection, name }: { connection: string; name: string }) {
    const object = byId.get(`${connection}/${name}`.toLowerCase());
    if (!object) return undefined;
    const { result, history } = await board.one(object);
    const nowMs = Date.now();
    return { status: statusOf(result, nowMs), history, nowMs };
  }

  const routes = new Hono();
  routes
    .use(compress(), (context, next) => {
      for (const [name, value] of Object.entries(HEADERS)) context.header(name, value);
      return next();
    })
    .get('/', async (context) => {
      const { statuses, nowMs } = await all();
      const site = siteOf(context, statuses, nowMs);
      return context.html(page(site, headline(statuses), overview(statuses, site, context.req.query('q'), problems())));
    })
    .get('/objects/:connection/:name', async (context) => {
      const found = await one(context.req.param());
      const site = siteOf(context, found ? [found.status] : [], found?.nowMs ?? Date.now());
      if (found) return context.html(page(site, found.status.object.id, objectView(found.status, found.history, site)));
      const body = html`<a href="${site.home}">← All objects</a>
        <h1>${NO_SUCH_OBJECT}</h1>`;
      return context.html(page(site, 'Not found', body), 404);
    })
    .get('/api/objects', async (context) => {
      const { statuses, nowMs } = await all();
      return context.json(statuses.map((status) => apiJson(status, nowMs)));
    })
    .get('/api/objects/:connection/:name', async (context) => {
      const found = await one(context.req.param());
      if (!found) return context.json({ error: NO_SUCH_OBJECT }, 404);
      const { rows, complete, problem } = found.history;
      const history = { actions: rows, complete: complete && problem === undefined, note: problem ?? null };
      return context.json({ ...apiJson(found.status, found.nowMs), history });
    });
  return routes;
}
