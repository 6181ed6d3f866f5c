import type { FileVersion } from '../core/model/files.js';
import type { PullFailure } from '../core/model/ports.js';
import { foldersToList, listOptions, namesToLookUp, withRecordedEtags } from '../core/policy/inspection.js';
import { skipsScript } from '../core/policy/tasks.js';
import { end, next, stage, type Next, type Started } from './stage.js';

/** How the source was read. */
interface Inspection {
  /** False when only the window's names were looked up. */
  listed: boolean;
  /** When the check began to read the source. */
  readStartedMs: number;
  /** The state's `lastDeliveryMs` at that time. */
  knownDeliveryMs?: number;
  /** The object has a script that this check did not run, so an earlier failure of it may still apply. */
  scriptSkipped: boolean;
  scriptFailure?: PullFailure;
}

/** `found` is what the source returned, before any filter. */
export type Inspected = Next<Started, 'inspected', { found: readonly FileVersion[]; inspection: Inspection }>;

/** Catches up with the ledger, finishes a run that was left open, runs a script that is due, and reads the source. */
export const inspect = stage<Started, Inspected>(async (check) => {
  const { object, context, request, journal, requestedAt } = check;
  const { ledger, source, puller } = context.ports;
  const { now, isStopping } = context.deps;
  if (isStopping()) return end(check, { ending: 'dropped' });

  await ledger.catchUp();
  const isKnown = request.options.isSinglePass ? journal.state.watchedSinceMs !== undefined : journal.state.isWatched;
  if (!isKnown) await journal.recordIf(() => [{ type: 'watched' }]);
  if (puller.prepare) await puller.prepare(journal);
  const scriptSkipped = !request.options.runsScript && skipsScript(object, journal.state, now());
  if (journal.state.plan) await puller.resume(journal);
  const scriptFailure = puller.produce && (await puller.produce(journal, request.options));

  journal.pinRevision();
  const options = listOptions(request, journal.state, requestedAt, now());
  options.folders = foldersToList(object, journal.state, request);
  const knownDeliveryMs = journal.state.lastDeliveryMs;
  const names = namesToLookUp(object, journal.state, request);
  const files = withRecordedEtags(journal.state, await (names ? source.lookUp(names) : source.list(options)));
  const look = { object, state: journal.state, request, nowMs: now(), readStartedMs: options.notBeforeMs };
  const found = source.showsUploads ? context.growth.marked(files, look) : files;
  const inspection = {
    listed: !names,
    readStartedMs: options.notBeforeMs,
    knownDeliveryMs,
    scriptSkipped,
    scriptFailure,
  };
  return next(check, 'inspected', { found, inspection });
});
