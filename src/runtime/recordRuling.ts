import { acceptedFiles, type RunRecord } from '../core/delivery/run.js';
import type { Journal } from '../core/ledger/journal.js';
import { LoadError } from '../core/model/loads.js';
import { auditFacts } from '../core/policy/auditFacts.js';
import { withRulingAdvice } from '../core/policy/rebuildChanges.js';
import { reportApproval, awaiting, reversedAudits, rulingFacts, type RulingRequest } from '../core/policy/rulings.js';
import { stepsOf } from '../core/policy/tasks.js';
import { UsageError } from '../core/util/errors.js';
import { AuditPublisher } from '../effects/auditPublisher.js';
import { StoreManifests } from '../effects/manifests.js';
import { readRuns } from '../effects/readRuns.js';
import type { TableKeeper } from '../effects/tasks/tableKeeper.js';
import { reversalEffects } from '../insights/rulingEffects.js';
import type { Resources } from './resources.js';

/** A ruling on runs that were not waiting for one. If it changes the table, it counts only once that has followed. */
async function reverse(
  resources: Resources,
  journal: Journal,
  keeper: TableKeeper,
  asked: RulingRequest,
): Promise<string[]> {
  const { object } = journal;
  const { ledgerOf, config } = resources;
  const records = await readRuns(ledgerOf(object));
  const effects = await reversalEffects({ object, request: asked, records, groups: config.groups, ledgerOf });
  const request = { ...asked, effect: effects.join(' ') || undefined };
  const ruled = (runs: readonly RunRecord[]) =>
    reversedAudits(object, runs, request, journal.state.loads.unloadedEntry);
  const audits = ruled(records);
  const affected = records.filter(({ run }) => audits.some(({ runId }) => runId === run.id));
  const isApproval = request.ruling === 'approved';
  if (object.table && (isApproval || affected.some((record) => acceptedFiles(record).length > 0)))
    await keeper.undo(journal, ruled).catch((error: unknown) => {
      throw error instanceof LoadError ? withRulingAdvice(object, request, error) : error;
    });
  else await journal.recordIf((state) => auditFacts({ object, state, nowMs: journal.now() }, audits));

  const steps = stepsOf(object).filter((step) => step !== 'load');
  const isPending = ({ run }: RunRecord) => journal.state.owed.some(({ runId }) => runId === run.id);
  const owed = affected.flatMap((record) =>
    isApproval && !record.wasHandedOff && !isPending(record)
      ? { entry: record.entry, runId: record.run.id, steps }
      : [],
  );
  if (owed.length > 0 && steps.length > 0) await journal.recordIf(() => [{ type: 'owed', owed }]);
  return effects;
}

/** Records an approval or a rejection, and shows it in the manifest. Returns what a reversal has done. */
export async function recordRuling(
  resources: Resources,
  journal: Journal,
  keeper: TableKeeper,
  request: RulingRequest,
): Promise<string[]> {
  const { object } = journal;
  await journal.ledger.catchUp();
  const open = request.runIds.filter((id) => awaiting(journal.state.audits.get(id), request).length > 0);
  const others = request.runIds.filter((id) => !open.includes(id));
  if (others.length > 0 && request.isWaiting) throw new UsageError('Someone else has just decided on this delivery.');
  const effects = others.length > 0 ? await reverse(resources, journal, keeper, { ...request, runIds: others }) : [];
  if (open.length > 0 || others.length === 0) {
    // The ledger would present a wrong request as a fault of its own, so it is refused first.
    const factsFor = () =>
      (request.report ? reportApproval : rulingFacts)(
        { object, state: journal.state, nowMs: journal.now() },
        { ...request, runIds: open },
      );
    factsFor();
    await journal.recordIf(factsFor);
  }
  // A sweep would delete the temporary file of a processor that is writing the same manifest.
  await new AuditPublisher(new StoreManifests(object, resources.bronze), false).publish(journal);
  return effects;
}
