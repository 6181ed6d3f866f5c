import { findObject } from '../config/findObject.js';
import type { Config } from '../config/load.js';
import type { ActionFile } from '../core/model/actions.js';
import { bareEtag } from '../core/model/files.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { compareSets, type ComparisonSummary, type Content } from '../core/policy/content.js';
import { emptyState } from '../core/ledger/state.js';
import { emptyRequest } from '../core/model/request.js';
import { latestDump } from '../core/policy/latest.js';
import { sortFiles } from '../core/policy/order.js';
import { selectFiles } from '../core/policy/select.js';
import { LandfallError, UsageError } from '../core/util/errors.js';
import { baseName } from '../core/util/paths.js';
import { runPass } from '../runtime/pass.js';
import { Resources } from '../runtime/resources.js';
import type { RuntimeOptions } from '../runtime/runtimeOptions.js';
import { checkFreshness, type ViolationPolicy } from './staleness.js';

/** One file of a pull, or the single entry named `no_files`. */
export interface ObjectInfo extends Partial<ActionFile> {
  name: string;
  /** A path that starts with `Files/`. */
  destination?: string;
  /** The last part of `destination`. */
  bronzeFileName?: string;
  md5?: string;
  /** Describes where the file came from, or why no file was pulled. */
  log: string;
}

/**
 * A file as it was last pulled. Accepts the result of `pullFiles`, and the `files` of a manifest or a `pull` action.
 */
export interface PreviousFile {
  name: string;
  size?: number | null;
  etag?: string;
  md5?: string | null;
}

const settingsOf = (object: ObjectSettings | string, config: Config) =>
  typeof object === 'string' ? findObject(config, object) : object;

/** Pulls an object's files now, whatever their age and whether or not they have changed, and records the run. */
export async function pullFiles(
  object: ObjectSettings | string,
  config: Config,
  options?: RuntimeOptions,
): Promise<ObjectInfo[]> {
  const settings = settingsOf(object, config);
  const [outcome] = await runPass(new Resources(config, options), [settings], {
    flags: { force: true, skipStaleCheck: true },
  });
  if (outcome?.status === 'failed' || outcome?.status === 'quarantined')
    throw new LandfallError(`${settings.id}: ${outcome.why}`);
  if (outcome?.status === 'no_files' && settings.type !== 'fabricfiles')
    return [{ name: 'no_files', log: outcome.why }];
  return (outcome?.actions ?? [])
    .flatMap((action) => (action.type === 'pull' ? action.files : []))
    .map((file) => ({
      ...file,
      bronzeFileName: baseName(file.destination),
      log: `${file.name} is at ${file.destination}`,
    }));
}

function contentOf({ subfolders }: ObjectSettings, { name, size, etag, md5 }: PreviousFile): [string, Content] {
  if (typeof name !== 'string') throw new UsageError('Each previous file needs a name, and a size, an etag or an md5.');
  return [
    subfolders ? name : baseName(name),
    { size: size ?? null, etag: etag && bareEtag(etag), md5: md5 ?? undefined },
  ];
}

/**
 * Compares the blobs with `previous`, and reads only those that `UnchangedCheck` needs to. Null means that the caller
 * must load: the object is not `azblob`, there is no previous file, or no blob matches. With a policy, an unchanged
 * source is checked for staleness.
 */
export async function precheckSource(
  object: ObjectSettings | string,
  previous: readonly PreviousFile[],
  config: Config,
  violationPolicy?: ViolationPolicy | null,
  skipStaleCheck = false,
  options?: RuntimeOptions,
): Promise<ComparisonSummary | null> {
  const settings = settingsOf(object, config);
  if (settings.type !== 'azblob' || previous.length === 0) return null;
  const source = new Resources(config, options).sourceOf(settings);
  const found = selectFiles(settings, await source.list());
  const look = { object: settings, state: emptyState(), request: emptyRequest('manual') };
  const { files } = settings.takesLatest
    ? latestDump(
        settings,
        look.state,
        { ...found, files: sortFiles(found.files, settings.order) },
        look.request.options.force,
      )
    : found;
  if (files.length === 0) return null;
  const known = new Map(previous.map((file) => contentOf(settings, file)));
  for (const file of settings.unchangedCheck === 'metadata' ? [] : files) {
    const before = known.get(file.name);
    if (!before || before.etag === file.etag || before.size !== file.size) continue;
    // With no MD5 to compare with, the file counts as changed.
    if (before.md5 === undefined) before.size = null;
    else if (file.md5 === undefined || settings.unchangedCheck === 'content') file.md5 = await source.hash(file);
  }
  const summary = compareSets(known, files);
  if (summary.unchanged && violationPolicy && !skipStaleCheck) checkFreshness(files, settings, violationPolicy);
  return summary;
}
