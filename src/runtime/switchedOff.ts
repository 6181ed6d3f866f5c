import * as rx from 'rxjs';
import { reportFacts } from '../core/freshness/reports.js';
import type { ReportFact } from '../core/ledger/facts.js';
import { reportOf, type Report } from '../core/model/actions.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { describeError } from '../core/util/errors.js';
import type { Resources } from './resources.js';

const LEDGERS_AT_ONCE = 4;
const MESSAGE = 'The object is switched off, so nothing is expected of it.';

async function resolveAll(resources: Resources, object: ObjectSettings): Promise<Report[]> {
  const ledger = resources.ledgerOf(object);
  await ledger.catchUp();
  const atMs = Date.now();
  let facts: ReportFact[] = [];
  await ledger.append((state) => {
    const verdicts = Object.fromEntries([...state.reports.keys()].map((kind) => [kind, null]));
    facts = reportFacts(state, verdicts, atMs).map((fact) => ({ ...fact, message: MESSAGE }));
    return facts.length > 0 ? { atMs, facts } : undefined;
  });
  return facts.map((fact) => reportOf(object, fact, atMs));
}

/** An object that is switched off is never checked, so without this its incidents would stay open forever. */
export function resolveSwitchedOff(
  resources: Resources,
  ticks: rx.Observable<unknown>,
): rx.Observable<{ object: ObjectSettings; reports: Report[] }> {
  const attempt = (object: ObjectSettings) =>
    rx.from(resolveAll(resources, object)).pipe(
      rx.map((reports) => ({ object, reports })),
      rx.tap(() => left.delete(object)),
      rx.catchError((error: unknown) => {
        resources.logger.debug({ object: object.id }, `Cannot look for open reports yet: ${describeError(error)}`);
        return rx.EMPTY;
      }),
    );
  const left = new Set(resources.config.objects.filter(({ active }) => !active));
  return ticks.pipe(
    rx.startWith(0),
    rx.takeWhile(() => left.size > 0),
    rx.exhaustMap(() => rx.from([...left]).pipe(rx.mergeMap(attempt, LEDGERS_AT_ONCE))),
  );
}
