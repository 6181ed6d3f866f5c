import type { Place } from '../core/model/settings.js';
import type { WriteSettings } from '../core/model/tableSettings.js';
import { UsageError } from '../core/util/errors.js';
import { trimSlashes } from '../core/util/paths.js';
import { buildTableJobsFromConfig, JOB_KEYS, jobKey, type TableJob } from '../tables/spec/tableJobs.js';
import { MODE_WORDS, modeOf, writeProblem, type ModeWord } from '../tables/spec/writeSettings.js';
import { describeLocation, Diagnostics } from './diagnostics.js';
import { place } from './places.js';
import { readTree } from './readTree.js';
import { Section } from './section.js';
import { TABLE_KEYS } from './tableKeys.js';
import { plainValue, type MapNode, type Node } from './tree.js';
import { anything, flag, nearest, oneOf } from './valueTypes.js';

const JOB_FILE_KEYS = new Section({
  Source: { type: place, otherwise: '`Bronze`', meaning: 'The lakehouse that is read.' },
  Target: { type: place, otherwise: '`Bronze`', meaning: 'The lakehouse that is written.' },
  Jobs: { type: anything, meaning: 'The list of jobs.' },
  Mode: { type: oneOf(...MODE_WORDS), default: 'overwrite', meaning: 'The default for entries without a mode.' },
  PartitionBy: TABLE_KEYS.PartitionBy,
  CleanedTablePrefix: { type: flag, default: 'false', meaning: "Start a derived target's name with `Cleaned_`." },
});

interface PlannedJob {
  /** `source` and `target` both start with `Tables/` or `Files/`. */
  source: string;
  target: string;
  write: WriteSettings;
}

interface JobFile {
  source?: Place;
  target?: Place;
  jobs: PlannedJob[];
}

/** A path is relative to `Tables/` unless it starts with `Tables/` or `Files/`. */
function inLakehouse(written: string): string {
  const [, area, rest = ''] = /^(?:(tables|files)\/)?(.*)$/is.exec(trimSlashes(written)) ?? [];
  return `${area?.toLowerCase() === 'files' ? 'Files' : 'Tables'}/${rest}`;
}

const planned = (job: TableJob): PlannedJob => ({
  source: inLakehouse(job.source_relative_path),
  target: inLakehouse(job.target_relative_path),
  write: {
    mode: modeOf(job.mode as ModeWord),
    partitionBy: job.partition_by ?? undefined,
    mergeCondition: job.merge_condition ?? undefined,
    upsertKeys: job.upsert_key_columns ?? undefined,
    snapshotKeys: job.snapshot_key_columns,
  },
});

/** An unknown key is an error, because a typo would leave the default in effect, and the default mode overwrites. */
function refuseUnknownKeys(entries: readonly Node[], diagnostics: Diagnostics): void {
  for (const [index, entry] of entries.entries()) {
    for (const { key, at } of entry.kind === 'map' ? entry.fields : []) {
      if (JOB_KEYS.some((known) => jobKey(known) === jobKey(key))) continue;
      diagnostics.error(at, key, `Entry ${index + 1}: This key is unknown. The nearest is ${nearest(key, JOB_KEYS)}.`);
    }
  }
}

function review(jobs: readonly PlannedJob[], entries: readonly Node[], diagnostics: Diagnostics): void {
  const writers = new Map<string, number>();
  for (const [index, { target, write }] of jobs.entries()) {
    const earlier = writers.get(target.toLowerCase());
    writers.set(target.toLowerCase(), index + 1);
    const overwrites =
      earlier && write.mode === 'overwrite' && `It would overwrite what entry ${earlier} wrote to ${target}.`;
    const problem = writeProblem(write, false)?.message ?? overwrites;
    const entry = entries[index];
    if (problem && entry) diagnostics.error(entry.at, undefined, `Entry ${index + 1}: ${problem}`);
  }
}

/** Reads a list of jobs, either at the top level or under `Jobs`. */
export function readJobFile(file: string): JobFile {
  const diagnostics = new Diagnostics();
  const tree = readTree(file, diagnostics);
  const at = { file, line: 1 };
  const top: MapNode =
    tree?.kind === 'map' ? tree : { kind: 'map', at, fields: tree ? [{ key: 'Jobs', at, value: tree }] : [] };
  const values = JOB_FILE_KEYS.values(JOB_FILE_KEYS.read(top, diagnostics), diagnostics);
  for (const { key, at } of top.fields) {
    if (!JOB_FILE_KEYS.canonicalKey(key))
      diagnostics.error(at, key, `Use only: ${Object.keys(JOB_FILE_KEYS.settings).join(', ')}.`);
  }
  const entries = values.Jobs?.kind === 'list' ? values.Jobs.items : undefined;
  if (tree && !entries)
    diagnostics.error(at, undefined, 'A job file must contain a list, at the top level or under Jobs.');
  refuseUnknownKeys(entries ?? [], diagnostics);
  diagnostics.throwIfErrors();

  let jobs: PlannedJob[];
  try {
    jobs = buildTableJobsFromConfig({
      tablesConfig: entries?.map(plainValue) ?? [],
      defaultMode: values.Mode,
      defaultPartitionBy: values.PartitionBy,
      allowMergeCondition: true,
      cleanedTablePrefix: values.CleanedTablePrefix,
    }).map(planned);
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    throw new UsageError(`${describeLocation(at).replace(/:1$/, '')} cannot be run:\n${error.message}`);
  }
  review(jobs, entries ?? [], diagnostics);
  diagnostics.throwIfErrors();
  return { source: values.Source, target: values.Target, jobs };
}
