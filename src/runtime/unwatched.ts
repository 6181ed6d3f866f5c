import pLimit from 'p-limit';
import * as rx from 'rxjs';
import { resolution } from '../core/policy/reports/reportFacts.js';
import type { ReportFact } from '../core/ledger/facts.js';
import { reportOf, type Report } from '../core/model/actions.js';
import type { ObjectOrGroup } from '../core/model/settings.js';
import { describeError } from '../core/util/errors.js';
import { ledgerFolder, LEDGERS } from '../storage/ledgerFormat.js';
import type { Resources } from './resources.js';

const LEDGERS_AT_ONCE = 4;

/** The objects that have a ledger, and are no longer in the configuration. Only their names mean anything. */
async function removedObjects({ config, state, bronzeSubject }: Resources): Promise<ObjectOrGroup[]> {
  const [any] = config.objects;
  // A configuration with no object at all is more likely a missing mount than a decision.
  if (!any) return [];
  const known = new Set(
    [...config.objects, ...config.groups, bronzeSubject].flatMap((object) =>
      [object, object.renamedFrom ?? object].map(ledgerFolder),
    ),
  );
  const removed: ObjectOrGroup[] = [];
  for (const connection of (await state.list(LEDGERS)).folders) {
    for (const name of (await state.list(`${LEDGERS}/${connection}`)).folders) {
      if (known.has(ledgerFolder({ connection, name }))) continue;
      const unset = { renamedFrom: undefined, owner: undefined, runbook: undefined };
      removed.push({ ...any, ...unset, id: `${connection}/${name}`, connection, name, active: false });
    }
  }
  return removed;
}

async function resolveAll(resources: Resources, object: ObjectOrGroup, message: string): Promise<Report[] | undefined> {
  const ledger = resources.ledgerOf(object);
  await ledger.catchUp();
  const owners = [object.id, object.renamedFrom?.id].map((id) => id?.toLowerCase());
  if (!owners.includes((ledger.state.renamedTo ?? object.id).toLowerCase())) return undefined;
  const atMs = Date.now();
  let facts: ReportFact[] = [];
  await ledger.append((state) => {
    facts = [...state.reports.values()].map((open) => resolution(open, message));
    return facts.length > 0 ? { atMs, facts } : undefined;
  });
  return facts.map((fact) => reportOf(object, fact, atMs));
}

/** An object that is switched off or removed is never checked, so without this its incidents would stay open forever. */
export function resolveUnwatched(
  resources: Resources,
  ticks: rx.Observable<unknown>,
): rx.Observable<{ object: ObjectOrGroup; reports: Report[] }> {
  const untilDone = <T>(work: () => Promise<T>, fields: object = {}) =>
    rx.defer(work).pipe(
      rx.tap({
        error: (error) => resources.logger.debug(fields, `Cannot look for open reports yet: ${describeError(error)}`),
      }),
      rx.retry({ delay: () => ticks }),
    );
  const atOnce = pLimit(LEDGERS_AT_ONCE);
  const resolveEach = (why: string) =>
    rx.mergeMap((object: ObjectOrGroup) =>
      untilDone(() => atOnce(() => resolveAll(resources, object, `The object ${why}, so nothing is expected of it.`)), {
        object: object.id,
      }).pipe(rx.mergeMap((reports) => (reports ? [{ object, reports }] : []))),
    );
  return rx.merge(
    rx.from(resources.config.objects.filter(({ active }) => !active)).pipe(resolveEach('is switched off')),
    untilDone(() => removedObjects(resources)).pipe(rx.mergeAll(), resolveEach('is no longer in the configuration')),
  );
}
