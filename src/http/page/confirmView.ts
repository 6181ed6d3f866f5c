import { html } from 'hono/html';
import { MAX_NOTE_LENGTH } from '../../core/ledger/facts.js';
import type { ObjectOrGroup } from '../../core/model/settings.js';
import { printable } from '../../core/util/text.js';
import type { Offer } from '../../insights/offers.js';
import { backTo, type Html, type Site } from './layout.js';
import { linkToOffer } from './offersView.js';

export interface Form {
  id: string;
  until: string;
  note: string;
  /** Whether the request has not brought the operator key. */
  needsKey?: boolean;
  /** What the delivery does to the table. */
  diff?: Html;
  /** Why the last submission was refused. */
  problem?: string;
}

/** Without a user name of its own, a password manager would save the note as one. */
export const keyField = html`<input autocomplete="username" value="operator" hidden /><label
    >Operator key <input type="password" name="key" autocomplete="current-password" required
  /></label>`;

function formView(object: ObjectOrGroup, offer: Offer, { id, until, note, needsKey }: Form, site: Site): Html {
  const untilField = html`<label
    >Until <input name="until" autocomplete="off" value="${until}" required />
    <small>A duration such as 4h, or a time in ${object.timeZone} such as 2030-03-04 14:00.</small></label
  >`;
  return html`<form class="confirm" method="post" action="${linkToOffer(site, object, offer)}">
    <input type="hidden" name="id" value="${id}" />
    <input type="hidden" name="basis" value="${offer.basis}" />
    ${offer.operation === 'snooze' && untilField}
    <label
      >Note (optional) <input name="note" autocomplete="off" value="${note}" maxlength="${MAX_NOTE_LENGTH}" />
      <small>It is recorded in the history, with the time.</small></label
    >
    ${needsKey && keyField}
    <p><button class="primary">${offer.label}</button> <a class="button" href="${site.linkTo(object)}">Cancel</a></p>
  </form>`;
}

/** Says what an operation will do, and has the form that does it. */
export function confirmView(object: ObjectOrGroup, offer: Offer | undefined, form: Form, site: Site): Html {
  const problem =
    form.problem !== undefined && html`<p class="card notice critical" role="alert">${printable(form.problem)}</p>`;
  if (!offer)
    return html`${backTo(object, site)}
      <h1>There is nothing to do</h1>
      ${problem}
      <p class="card">This does not apply to ${printable(object.id)} now. Someone may have dealt with it already.</p>`;
  return html`${backTo(object, site)}
    <h1>${offer.label}: ${printable(object.id)}</h1>
    ${problem} ${form.diff}
    <div class="card prose">
      ${offer.effects.map((effect) => html`<p>${printable(effect)}</p>`)}
      ${site.canAct && formView(object, offer, form, site)}
      <p class="soft">
        ${site.canAct ? 'In a terminal:' : 'This page is read-only, because Http.OperatorSecret is not set. Run:'}
        <code>${printable(offer.command)}</code>
      </p>
    </div>`;
}
