import { Journal } from '../core/ledger/journal.js';
import type { Action } from '../core/model/actions.js';
import type { ObjectContext } from '../core/model/objectContext.js';
import { rulingFacts, type RulingRequest } from '../core/policy/rulings.js';
import { StoreManifests } from '../effects/manifests.js';
import { publishAudits } from '../effects/publishAudits.js';
import type { Resources } from './resources.js';
import { wakeProcessors } from './snoozes.js';

/** Records an approval or a rejection, shows it in the manifest, and notifies running processors. */
export async function recordRuling(
  resources: Resources,
  { object, ports, deps }: ObjectContext,
  request: RulingRequest,
): Promise<Action[]> {
  const journal = new Journal(object, ports.ledger, 'manual', deps.now);
  await ports.ledger.catchUp();
  // The ledger would present a wrong request as a fault of its own, so it is refused first.
  const factsFor = () => rulingFacts({ object, state: journal.state, nowMs: deps.now() }, request);
  factsFor();
  await journal.recordIf(factsFor);
  await publishAudits(journal, new StoreManifests(object, resources.bronze), false);
  await wakeProcessors(resources, object);
  return journal.takeActions();
}
