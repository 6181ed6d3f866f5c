import { deliveriesIn } from '../core/delivery/identify.js';
import { acceptedFiles, type RunRecord } from '../core/delivery/run.js';
import type { DeliveryDiff, DiffRequest } from '../core/model/diff.js';
import { namesOf } from '../core/model/files.js';
import { LoadError, QuarantineError } from '../core/model/loads.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { oddColumnsOfRun } from '../core/policy/oddColumns.js';
import { listCommand, reversedAudits, reversible } from '../core/policy/rulings.js';
import { withAudits, writesOf } from '../core/policy/tableWrites.js';
import { UndoPlanner } from '../core/policy/undo.js';
import { UsageError } from '../core/util/errors.js';
import { shellWord } from '../core/util/text.js';
import { readRuns } from '../effects/readRuns.js';
import { trialLoadOf, waitingAmong } from './preview.js';
import { readToolsOf } from './readTools.js';
import type { Resources } from './resources.js';
import { TableFolders } from './tableFolders.js';

/** The versions of the table that the run's loads made. */
const versionsOf = ({ audit }: RunRecord) =>
  writesOf(audit).flatMap(({ kind, version }) => (kind === 'load' ? version : []));

/** Compares the table with a delivery and without it. It writes nothing. */
export async function diffDelivery(
  resources: Resources,
  object: ObjectSettings,
  { runId, names }: DiffRequest = {},
): Promise<DeliveryDiff> {
  const { id } = object;
  if (!object.table) throw new UsageError(`${id} does not load a table. Set LoadTable: true.`);
  const [{ diffLoad, diffRuling, diffVersions }, { loadOptionsOf }] = await Promise.all([
    import('../tables/diff.js'),
    import('../tables/loader.js'),
  ]);
  const ledger = resources.ledgerOf(object);
  await ledger.catchUp();
  const [{ state }, { bronze }] = [ledger, resources];
  const all = await readRuns(ledger);
  const named = all.filter(({ run }) => run.id === (runId ?? run.id));
  const name = await new TableFolders(resources).locate(object, object.table);
  const isAsked = (file: { name: string }) => names?.includes(file.name) ?? true;

  const waiting = waitingAmong(object, named);
  if (waiting?.files.some(isAsked)) {
    const { run } = waiting;
    const subject = {
      ...waiting,
      files: waiting.files.filter(isAsked),
      from: bronze,
      state,
      table: { store: bronze, name },
    };
    const load = await trialLoadOf(resources, object, subject);
    const { diff, files } = await diffLoad(load).catch((error: unknown) => {
      if (!(error instanceof LoadError || error instanceof QuarantineError)) throw error;
      throw new LoadError(
        `The run ${run.id} cannot be loaded as it is, so it cannot be compared with the table. To see why, run "landfall preview ${shellWord(id)} --run ${run.id}".`,
      );
    });
    const oddColumns = deliveriesIn(object, files).flatMap((delivery) => load.auditor.oddColumnsIn(delivery));
    return { run: run.id, files: namesOf(files), state: 'waiting', ...diff, oddColumns };
  }

  const record = named.findLast((each) => acceptedFiles(each).length > 0) ?? named.at(-1);
  if (!record)
    throw new UsageError(
      runId === undefined
        ? `${id} has no delivery yet.`
        : `${id} has no run ${runId}. To list them: ${listCommand(object)}`,
    );
  const isLoaded = acceptedFiles(record).some(isAsked);
  const request = { ruling: isLoaded ? 'rejected' : 'approved', runIds: [record.run.id], names } as const;
  const files = reversible(record, request).flatMap((verdict) => verdict.names);
  const ruled = files.length > 0 ? withAudits(all, reversedAudits(object, all, request)) : all;
  const plan = new UndoPlanner(object, object.table, all, ruled).plan();
  const options = loadOptionsOf(object, readToolsOf(resources, object));
  const table = { ...options.table, name, separate: options.separate };
  const [first, ...later] = versionsOf(record);
  const diff = plan
    ? await diffRuling(bronze, table, plan, isLoaded)
    : isLoaded && first !== undefined && (await diffVersions(bronze, table, first, later.at(-1) ?? first));
  if (!diff)
    throw new UsageError(
      `The run ${record.run.id} has no rows in the table, and no approval or rejection of it would change that.`,
    );
  return {
    run: record.run.id,
    files,
    state: !plan ? 'replaced' : isLoaded ? 'loaded' : 'rejected',
    ...diff,
    oddColumns: oddColumnsOfRun(state.loads.profiles ?? [], record.run.id, isAsked),
  };
}
