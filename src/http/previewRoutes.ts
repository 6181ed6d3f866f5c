import { Hono, type Context, type Env } from 'hono';
import { html } from 'hono/html';
import { isGroup } from '../core/model/settings.js';
import { describeError, UsageError } from '../core/util/errors.js';
import { printable, shellWord } from '../core/util/text.js';
import { describeDiff } from '../insights/describeDiff.js';
import { describePreview } from '../insights/describePreview.js';
import { isCrossSite } from './access.js';
import type { DiffOf } from './diffReader.js';
import { credentialsIn } from './keys.js';
import { formLimit, type Operators } from './operationRoutes.js';
import { keyField } from './page/confirmView.js';
import { backTo, page } from './page/layout.js';
import { errorPage, pageHeaders, siteOf, type SiteSettings } from './site.js';
import type { StatusBoard } from './statusBoard.js';
import { NO_SUCH_OBJECT } from './statusRoutes.js';

const PATH = '/objects/:connection/:name/:command{preview|diff}';

/** The pages of `landfall preview` and `landfall diff`. Their cells are read for each request that has the operator key. */
export function previewRoutes(
  board: StatusBoard,
  operators: Operators | undefined,
  settings: SiteSettings,
  diffOf: DiffOf,
): Hono {
  async function respond(context: Context<Env, typeof PATH>) {
    const [site, object, run] = [siteOf(context, settings), board.find(context.req.param()), context.req.query('run')];
    if (!object || isGroup(object)) return errorPage(context, site, 404, NO_SUCH_OBJECT);
    const isSent = context.req.method === 'POST';
    if (isSent && isCrossSite(context)) return errorPage(context, site, 403, 'This form came from another website.');
    const typed = isSent ? new URLSearchParams(await context.req.text()).get('key')?.trim() : undefined;
    const verdict = await operators?.keys.verify([...credentialsIn(context.req), ...(typed ? [typed] : [])]);
    const command = context.req.param('command');
    const title = command === 'diff' ? 'Changes' : 'Preview';
    const lines =
      verdict === 'valid' &&
      operators &&
      (command === 'diff'
        ? describeDiff(object.id, await diffOf(object, { runId: run }))
        : describePreview(object.id, await operators.preview(object, run)));
    const why =
      verdict === 'unknown' ? 'The secret that holds the operator key cannot be read.' : 'The operator key is wrong.';
    const form = html`${isSent && html`<p class="card notice critical" role="alert">${why}</p>`}
      <div class="card prose">
        <p>
          The values of a delivery are shown only with the operator
          key${!operators && ', and Http.OperatorSecret is not set'}.
        </p>
        ${
          operators &&
          html`<form class="confirm" method="post">
            ${keyField}
            <p><button class="primary">Show the values</button></p>
          </form>`
        }
        <p class="soft">
          In a terminal:
          <code>landfall ${command} ${printable(shellWord(object.id) + (run ? ` --run ${shellWord(run)}` : ''))}</code>
        </p>
      </div>`;
    const body = html`${backTo(object, site)}
      <h1>${title}: ${printable(object.id)}</h1>
      ${lines ? html`<div class="card"><pre>${lines.map(printable).join('\n')}</pre></div>` : form}`;
    return context.html(
      page(site, `${title} of ${object.id}`, body, { refreshes: false }),
      lines || !isSent ? 200 : 403,
    );
  }

  const routes = new Hono();
  routes.onError((error, context) =>
    errorPage(context, siteOf(context, settings), error instanceof UsageError ? 404 : 503, describeError(error)),
  );
  routes.on(['GET', 'POST'], PATH, pageHeaders, formLimit(settings), respond);
  return routes;
}
