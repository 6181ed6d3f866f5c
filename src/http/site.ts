import type { Context, MiddlewareHandler } from 'hono';
import { html } from 'hono/html';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import type { ObjectOrGroup } from '../core/model/settings.js';
import { describeTime } from '../core/util/timeText.js';
import type { LedgerReadResult } from '../insights/status/status.js';
import type { Reloads } from '../streams/reloads.js';
import { POLICY } from './page/assets.js';
import { page, type Site } from './page/layout.js';
import { sharedZone } from './page/overview.js';

/** What every served page needs to know of the process. */
export interface SiteSettings {
  reloads?: Pick<Reloads, 'refusal'>;
  warnings?: readonly string[];
  /** Whether `Http.OperatorSecret` is set. */
  canAct?: boolean;
}

export type AnyResult = LedgerReadResult<ObjectOrGroup>;

const HEADERS = {
  'Content-Security-Policy': `${POLICY}; frame-ancestors 'none'`,
  'X-Content-Type-Options': 'nosniff',
  // The URL may contain the key. With no-referrer, a browser would send a form with no Origin.
  'Referrer-Policy': 'same-origin',
  'Cache-Control': 'no-store',
};

export const pageHeaders: MiddlewareHandler = (context, next) => {
  for (const [name, value] of Object.entries(HEADERS)) context.header(name, value);
  return next();
};

/** Links are relative, so that a proxy can serve the pages under a path prefix. */
export function siteOf(context: Context, settings: SiteSettings, statuses: readonly AnyResult[] = []): Site {
  const { reloads, warnings, canAct = false } = settings;
  const nowMs = Date.now();
  const home = '../'.repeat(new URL(context.req.url).pathname.split('/').length - 2) || './';
  const readMs = statuses.reduce((oldest, status) => Math.min(oldest, status.readMs ?? nowMs), nowMs);
  const zone = sharedZone(statuses);
  const { refusal } = reloads ?? {};
  return {
    nowMs,
    isServed: true,
    canAct,
    caption: `As of ${describeTime(readMs, zone)}`,
    reloadProblem: refusal && `${describeTime(refusal.atMs, zone)}: ${refusal.problem}`,
    warnings: context.req.path === '/' ? warnings : undefined,
    home,
    linkTo: ({ connection, name }) => `${home}objects/${encodeURIComponent(connection)}/${encodeURIComponent(name)}`,
  };
}

/** A page that says only why there is nothing else. */
export function errorPage(context: Context, site: Site, status: ContentfulStatusCode, message: string) {
  const body = html`<a href="${site.home}">← All objects</a>
    <h1>${message}</h1>`;
  return context.html(page(site, status === 404 ? 'Not found' : 'Refused', body, { refreshes: false }), status);
}
