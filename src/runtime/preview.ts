import { basename, dirname } from 'node:path';
import { acceptedFiles, type RunRecord } from '../core/delivery/run.js';
import { isUndecided, type Audit } from '../core/ledger/audits.js';
import type { LandedFile, Run } from '../core/ledger/facts.js';
import { emptyState, isSettled, type ObjectState } from '../core/ledger/state.js';
import type { FileStore } from '../core/model/ports.js';
import type { ObjectPreview, Preview } from '../core/model/preview.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { DeliveryAuditor } from '../core/policy/auditor.js';
import { among, hadIn } from '../core/policy/baseline.js';
import { latestDump } from '../core/policy/latest.js';
import { sortFiles } from '../core/policy/order.js';
import { writeModeOf } from '../core/policy/quarantine.js';
import { listCommand } from '../core/policy/rulings.js';
import { selectFiles } from '../core/policy/select.js';
import { UsageError } from '../core/util/errors.js';
import { joinPath } from '../core/util/paths.js';
import { shellWord } from '../core/util/text.js';
import { readRuns } from '../effects/readRuns.js';
import { FolderStore } from '../storage/folderStore.js';
import { readToolsOf } from './readTools.js';
import type { Resources } from './resources.js';
import { TableFolders } from './tableFolders.js';

interface Subject {
  /** It has the files at their `destination`. */
  from: FileStore;
  files: readonly LandedFile[];
  run?: Run<LandedFile>;
  audit?: Audit;
  state?: ObjectState;
  /** For files that are judged as a first delivery: the listed columns that they may lack. */
  mayLack?: (name: string) => boolean;
  /** Unset: the files are judged as a first delivery. */
  table?: { store: FileStore; name: string };
}

/** The load that the files would get. */
export async function trialLoadOf(resources: Resources, object: ObjectSettings, subject: Subject) {
  const { loadOptionsOf } = await import('../tables/loader.js');
  const { from, files, audit = { verdicts: [] }, state = emptyState(), table } = subject;
  const nowMs = Date.now();
  const { run = { id: 'preview', startedMs: nowMs, reason: 'forced', mode: object.mode, manifest: '', files } } =
    subject;
  const options = loadOptionsOf(object, readToolsOf(resources, object));
  return {
    ...options,
    lakehouse: table?.store ?? from,
    table: { ...options.table, name: table?.name ?? options.table.name },
    from,
    files: files.map(({ name, destination, md5 }) => ({ name, path: destination, runId: run.id, md5 })),
    auditor: new DeliveryAuditor({ object, state, run, files, audit, isLate: false, nowMs }),
    deliveredMs: run.startedMs,
  };
}

async function previewOf(resources: Resources, object: ObjectSettings, subject: Subject): Promise<Preview> {
  const { previewFiles } = await import('../tables/preview.js');
  return previewFiles(await trialLoadOf(resources, object, subject), {
    hasTable: subject.table !== undefined,
    hasHad: subject.mayLack,
  });
}

/** `name` is the one that the file would have in the object's folder. It may lack the `optional` columns. */
export async function previewLocalFile(
  resources: Resources,
  object: ObjectSettings,
  path: string,
  name: string,
  optional: readonly string[] = [],
): Promise<ObjectPreview> {
  const file = { name, destination: basename(path), size: null, etag: '', modifiedMs: Date.now() };
  const subject = { from: new FolderStore(dirname(path), true), files: [file], mayLack: among(optional) };
  return { of: 'file', ...(await previewOf(resources, object, subject)) };
}

/** The next delivery that the source has, and the ledger has not. */
async function inSource(
  resources: Resources,
  object: ObjectSettings,
  state: ObjectState,
): Promise<Subject | undefined> {
  if (object.script) return undefined;
  const source = resources.sourceOf(object);
  const { files: found, markers } = selectFiles(object, await source.list());
  const sorted = sortFiles(found, object.order);
  const all = object.takesLatest ? latestDump(object, state, { files: sorted, markers }).files : sorted;
  const next = all.find((file) => !isSettled(state, file));
  const files = (object.mode === 'incremental' ? all.filter((file) => file === next) : all).map((file) => ({
    ...file,
    destination: joinPath(source.folder, file.name),
  }));
  return next && { from: source.store, files };
}

/** The files of a run that wait for a decision, or else for their load. */
function waitingIn({ run, audit, isQueued }: RunRecord): LandedFile[] {
  const undecided = audit.verdicts.filter(isUndecided).flatMap(({ names }) => names);
  const names = new Set(undecided.length > 0 || !isQueued ? undecided : audit.remaining);
  return run.files.filter(({ name }) => names.has(name));
}

/** The next of these runs that is waiting, with the files that wait. */
export function waitingAmong(object: ObjectSettings, records: readonly RunRecord[]) {
  const open = records
    .map((record) => ({ ...record, files: waitingIn(record) }))
    .filter(({ files }) => files.length > 0);
  return writeModeOf(object) === 'overwrite' ? open.at(-1) : open[0];
}

/** Of the named run. Otherwise of the delivery that waits in bronze or in the source, or else of the last one. */
export async function previewDelivery(
  resources: Resources,
  object: ObjectSettings,
  runId?: string,
): Promise<ObjectPreview> {
  const { table, id } = object;
  if (!table) throw new UsageError(`${id} does not load a table. Set LoadTable: true.`);
  const ledger = resources.ledgerOf(object);
  await ledger.catchUp();
  const { state } = ledger;
  const records = (await readRuns(ledger)).filter(({ run }) => run.id === (runId ?? run.id));
  const waiting = waitingAmong(object, records);
  const from = resources.bronze;
  const history = async () => ({
    state,
    table: { store: from, name: await new TableFolders(resources).locate(object, table) },
  });
  if (waiting) {
    const subject = { ...waiting, from, ...(await history()) };
    return { of: 'waiting', run: waiting.run.id, ...(await previewOf(resources, object, subject)) };
  }
  const arriving = runId === undefined && (await inSource(resources, object, state));
  if (arriving) return { of: 'source', ...(await previewOf(resources, object, { ...arriving, ...(await history()) })) };
  const last = records.at(-1);
  if (!last)
    throw new UsageError(
      runId === undefined
        ? `${id} has no delivery yet. Name a file: landfall preview ${shellWord(id)} FILE`
        : `${id} has no run ${runId}. To list them: ${listCommand(object)}`,
    );
  // The table and the history have this delivery already, so it is not compared with them.
  const known = emptyState();
  known.loads.baseline = { rows: [], envelope: state.loads.baseline.envelope };
  const files = acceptedFiles(last, true);
  const subject = {
    ...last,
    from,
    files: files.length > 0 ? files : last.run.files,
    state: known,
    mayLack: hadIn(state.loads.baseline),
  };
  return { of: 'earlier', run: last.run.id, ...(await previewOf(resources, object, subject)) };
}
