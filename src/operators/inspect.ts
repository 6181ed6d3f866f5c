import type { FileVersion } from '../core/model/files.js';
import type { PullFailure } from '../core/model/ports.js';
import { listingTerms, namesToLookUp } from '../core/policy/inspection.js';
import { leavesScriptUntried } from '../core/policy/tasks.js';
import { end, next, stage, type Begun, type Next } from './stage.js';

/** How the source was read. */
interface Inspection {
  /** False when only the window's names were looked up. */
  listed: boolean;
  /** When the check began to read the source. */
  lookedMs: number;
  /** The state's `lastDeliveryMs` at that time. */
  knownDeliveryMs?: number;
  /** The object has a script that this check did not run, so an earlier failure of it may still apply. */
  scriptUntried: boolean;
  scriptFailure?: PullFailure;
}

/** `found` is what the source returned, before any filter. */
export type Inspected = Next<Begun, 'inspected', { found: readonly FileVersion[]; inspection: Inspection }>;

/** Catches up with the ledger, finishes a run that was left open, runs a script that is due, and reads the source. */
export const inspect = stage<Begun, Inspected>(async (check) => {
  const { object, context, request, journal, asked } = check;
  const { ledger, source, puller } = context.ports;
  const { now, isStopping } = context.deps;
  if (isStopping()) return end(check, { ending: 'dropped' });

  await ledger.catchUp();
  if (journal.state.watchedSinceMs === undefined) await journal.recordIf(() => [{ type: 'watched' }]);
  const scriptUntried = !request.manual && leavesScriptUntried(object, journal.state, now());
  if (journal.state.plan) await puller.resume(journal);
  const scriptFailure = puller.produce && (await puller.produce(journal, request.manual));

  journal.pinRevision();
  const terms = listingTerms(request, journal.state, asked, now());
  const knownDeliveryMs = journal.state.lastDeliveryMs;
  const names = namesToLookUp(object, journal.state, request);
  const found = await (names ? source.lookUp(names) : source.list(terms));
  const inspection = { listed: !names, lookedMs: terms.notBeforeMs, knownDeliveryMs, scriptUntried, scriptFailure };
  return next(check, 'inspected', { found, inspection });
});
