import { Hono, type Context, type MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { randomUUID } from 'node:crypto';
import { findDelivery } from '../core/delivery/delivery.js';
import { runsIn } from '../core/delivery/history.js';
import { MAX_NOTE_LENGTH } from '../core/ledger/facts.js';
import { emptyState, type ObjectState } from '../core/ledger/state.js';
import type { DiffRequest } from '../core/model/diff.js';
import type { ObjectPreview } from '../core/model/preview.js';
import { isGroup, type ObjectOrGroup, type ObjectSettings } from '../core/model/settings.js';
import { describeError, LandfallError, UsageError } from '../core/util/errors.js';
import { isGuid } from '../core/util/text.js';
import { futureTime } from '../core/util/timeText.js';
import { deliveryOffers, offersFor, type Offer, type OperationRequest } from '../insights/offers.js';
import { reversalEffects } from '../insights/rulingEffects.js';
import { isCrossSite } from './access.js';
import { DiffReader, type DiffOf } from './diffReader.js';
import { waitForPage, type Traced } from './historyReader.js';
import { credentialsIn, type Keys } from './keys.js';
import { confirmView, type Form } from './page/confirmView.js';
import { diffView } from './page/diffView.js';
import { page } from './page/layout.js';
import { errorPage, pageHeaders, siteOf, type AnyResult, type SiteSettings } from './site.js';
import type { StatusBoard } from './statusBoard.js';
import { NO_SUCH_OBJECT } from './statusRoutes.js';

/** Set where `Http.OperatorSecret` is. */
export interface Operators {
  keys: Keys;
  perform: (object: ObjectOrGroup, request: OperationRequest) => Promise<void>;
  preview: (object: ObjectSettings, runId?: string) => Promise<ObjectPreview>;
}

const PATH = '/objects/:connection/:name/actions/:operation';
const MAX_FORM_BYTES = 64 * 1024;
const OUTDATED = 'Nothing was done, because this has changed since the page was opened.';

export const formLimit = (settings: SiteSettings): MiddlewareHandler =>
  bodyLimit({
    maxSize: MAX_FORM_BYTES,
    onError: (context) => errorPage(context, siteOf(context, settings), 413, 'The form is too large.'),
  });

/** The offer that the address names, if it still stands. Rejects if the history that it depends on cannot be read yet. */
async function offerAt(context: Context, board: StatusBoard, { object, state }: AnyResult): Promise<Offer | undefined> {
  const { run, delivery: id } = context.req.query();
  const isNamed = (offer: Offer) => offer.operation === context.req.param('operation');
  if (id === undefined || isGroup(object))
    return offersFor(object, state, Date.now()).find((offer) => isNamed(offer) && offer.ruling?.runIds[0] === run);
  const historyIn = (traced: Traced | undefined) => {
    if (traced?.problem !== undefined) throw new LandfallError(`${traced.problem} Try again in a moment.`);
    return traced?.timeline.history ?? emptyState();
  };
  const history = historyIn(await board.history.delivery(object, id));
  const delivery = findDelivery(history.deliveries, id);
  const offer = delivery && deliveryOffers(object, history, delivery).find(isNamed);
  if (!offer?.ruling || offer.ruling.isWaiting) return offer;
  const records = runsIn(historyIn(await board.history.all(object)));
  const { groups, ledgerOf } = board;
  const effects = await reversalEffects({ object, request: offer.ruling, records, groups, ledgerOf });
  return { ...offer, effects: offer.effects.toSpliced(1, 0, ...effects) };
}

function requestOf({ timeZone }: ObjectOrGroup, offer: Offer, { id, until, note }: Form): OperationRequest {
  if (note.length > MAX_NOTE_LENGTH) throw new UsageError(`The note can have at most ${MAX_NOTE_LENGTH} characters.`);
  const untilMs = offer.operation === 'snooze' ? futureTime('Until', until, timeZone, Date.now()) : undefined;
  return { id, offer, untilMs, note: note.trim() || undefined };
}

/** The delivery that an approval or a rejection is about. */
function diffRequestOf({ ruling }: Offer, { loads }: ObjectState): DiffRequest | undefined {
  const runId = ruling?.report === 'anomaly' ? loads.odd?.runId : ruling?.runIds[0];
  return runId === undefined ? undefined : { runId, names: ruling?.names };
}

/** A GET says what an operation will do, and the POST of its form does it. */
export function operationRoutes(
  board: StatusBoard,
  operators: Operators | undefined,
  settings: SiteSettings,
  diffOf: DiffOf,
): Hono {
  const diffs = new DiffReader(diffOf);
  const refuse = (context: Context, status: ContentfulStatusCode, message: string) =>
    errorPage(context, siteOf(context, settings), status, message);

  /** An operation must not be decided on an old state, so this reads the ledger. It rejects if it cannot. */
  async function current(context: Context, object: ObjectOrGroup) {
    await board.read([object]);
    const result = board.resultOf(object);
    if (result.problem !== undefined) throw new LandfallError(result.problem);
    const offer = await offerAt(context, board, result);
    const confirm = async (status: ContentfulStatusCode, typed?: Partial<Form>) => {
      const site = siteOf(context, settings, [result]);
      const needsKey = (await operators?.keys.verify(credentialsIn(context.req))) !== 'valid';
      const request = offer && diffRequestOf(offer, result.state);
      const basis = `${offer?.basis ?? ''} ${result.state.loads.txn}`;
      const diff =
        request && !isGroup(object) && object.table
          ? diffView(object, await diffs.read(object, request, basis), !needsKey, site)
          : undefined;
      const view = confirmView(
        object,
        offer,
        { until: '4h', note: '', ...typed, id: randomUUID(), needsKey, diff },
        site,
      );
      return context.html(page(site, offer?.label ?? 'Nothing to do', view, { refreshes: false }), status);
    };
    return { state: result.state, offer, confirm };
  }

  async function submit(context: Context, object: ObjectOrGroup, { keys, perform }: Operators) {
    const fields = Object.fromEntries(new URLSearchParams(await context.req.text()));
    const { id = '', basis, until = '', note = '', key = '' } = fields;
    const verdict = await keys.verify([...credentialsIn(context.req), key.trim()].filter((each) => each !== ''));
    const { state, offer, confirm } = await current(context, object);
    const again = (status: ContentfulStatusCode, problem: string) => confirm(status, { until, note, problem });
    if (verdict === 'unknown')
      return again(503, 'Nothing was done, because the secret that holds the operator key cannot be read.');
    if (verdict === 'invalid') return again(403, 'Nothing was done, because the operator key is wrong or missing.');
    if (!isGuid(id)) return again(400, 'Nothing was done, because the form has no id.');

    const done = () => context.redirect(`${siteOf(context, settings).linkTo(object)}#history`, 303);
    const isOutdated = !offer || offer.basis !== basis;
    if (state.operations.includes(id) || (isOutdated && state.openRuling?.id === id)) return done();
    if (isOutdated) return again(409, OUTDATED);
    try {
      // A rebuild can take minutes. It goes on, and the history shows how it ends.
      await waitForPage(perform(object, requestOf(object, offer, { id, until, note })));
      return done();
    } catch (error) {
      return again(error instanceof UsageError ? 400 : 503, describeError(error));
    }
  }

  const routes = new Hono();
  routes.onError((error, context) => refuse(context, 503, describeError(error)));
  routes.get(PATH, pageHeaders, async (context) => {
    const object = board.find(context.req.param());
    if (!object) return refuse(context, 404, NO_SUCH_OBJECT);
    const { offer, confirm } = await current(context, object);
    return confirm(offer ? 200 : 404);
  });
  routes.post(PATH, pageHeaders, formLimit(settings), async (context) => {
    if (isCrossSite(context)) return refuse(context, 403, 'This form came from another website, so nothing was done.');
    if (!operators) return refuse(context, 403, 'The page is read-only, because Http.OperatorSecret is not set.');
    const object = board.find(context.req.param());
    return object ? submit(context, object, operators) : refuse(context, 404, NO_SUCH_OBJECT);
  });
  return routes;
}
