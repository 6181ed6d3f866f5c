import { html } from 'hono/html';
import { isGroup, type ObjectOrGroup } from '../../core/model/settings.js';
import { printable } from '../../core/util/text.js';
import type { Offer } from '../../insights/offers.js';
import type { Html, Site } from './layout.js';

const MAX_ABOUT_FILES = 20;

export const linkToOffer = (site: Site, object: ObjectOrGroup, { operation, target }: Offer): string =>
  `${site.linkTo(object)}/actions/${operation}${target ? `?${new URLSearchParams(target).toString()}` : ''}`;

/** Each button leads to a page that says what it will do. A read-only page shows the commands. */
export function offersView(object: ObjectOrGroup, all: readonly Offer[], site: Site, runId?: string): Html | false {
  if (!site.isServed || all.length === 0) return false;
  const specific = all.filter(({ about }) => about !== undefined);
  const omitted = new Set(specific.slice(MAX_ABOUT_FILES));
  const items = all
    .filter((offer) => !omitted.has(offer))
    .map((offer) => {
      const about = offer.about !== undefined && html`<span class="soft">${printable(offer.about)}</span>`;
      return site.canAct
        ? html`<li class="${about ? 'wide' : ''}">
            <a class="button" href="${linkToOffer(site, object, offer)}">${offer.label}</a> ${about}
          </li>`
        : html`<li class="wide"><b>${offer.label}</b> ${about}<code>${printable(offer.command)}</code></li>`;
    });
  const preview = `${site.linkTo(object)}/preview${runId === undefined ? '' : `?run=${encodeURIComponent(runId)}`}`;
  if (site.canAct && !isGroup(object) && object.table)
    items.push(html`<li><a class="button" href="${preview}">Preview</a></li>`);
  return html`<div class="card">
    <h2>What you can do</h2>
    <ul class="offers">
      ${items}
    </ul>
    ${omitted.size > 0 && html`<small>More deliveries are waiting. The history links to each.</small>`}
    ${!site.canAct && html`<small>This page is read-only. To act from it, set Http.OperatorSecret.</small>`}
  </div>`;
}
