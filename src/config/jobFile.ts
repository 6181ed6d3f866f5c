import { UsageError } from '../core/util/errors.js';
import { baseName, trimSlashes } from '../core/util/paths.js';
import { buildTableJobsFromConfig, JOB_KEYS, jobKey, type TableJob } from '../tables/spec/tableJobs.js';
import { MODE_WORDS, modeOf, writeProblem, type ModeWord } from '../tables/spec/writeSettings.js';
import { describeLocation, Diagnostics } from './diagnostics.js';
import { place } from './places.js';
import { readTree } from './readTree.js';
import { Section } from './section.js';
import { TABLE_KEYS } from './tableKeys.js';
import { plainValue, type MapNode, type Node } from './tree.js';
import { anything, flag, nearest, oneOf } from './valueTypes.js';

const JOB_FILE_KEYS = new Section(
  {
    Source: { type: place, otherwise: '`Bronze`', meaning: 'The lakehouse that is read.' },
    Target: { type: place, otherwise: '`Bronze`', meaning: 'The lakehouse that is written.' },
    Jobs: { type: anything, meaning: 'The list of jobs.' },
    Mode: { type: oneOf(...MODE_WORDS), default: 'overwrite', meaning: 'The default for entries without a mode.' },
    PartitionBy: TABLE_KEYS.PartitionBy,
    UpsertKeyColumns: TABLE_KEYS.UpsertKeyColumns,
    IdentityColumn: TABLE_KEYS.IdentityColumn,
    CleanedTablePrefix: { type: flag, default: 'false', meaning: "Start a derived target's name with `Cleaned_`." },
  },
  { isStrict: true },
);

/** A path is relative to `Tables/` unless it starts with `Tables/` or `Files/`. */
function inLakehouse(written: string): string {
  const [, area, rest = ''] = /^(?:(tables|files)\/)?(.*)$/is.exec(trimSlashes(written)) ?? [];
  return `${area?.toLowerCase() === 'files' ? 'Files' : 'Tables'}/${rest}`;
}

/** `source` and `target` both start with `Tables/` or `Files/`. */
const planned = (job: TableJob) => ({
  source: inLakehouse(job.source_relative_path),
  target: inLakehouse(job.target_relative_path),
  write: {
    mode: modeOf(job.mode as ModeWord),
    partitionBy: job.partition_by ?? undefined,
    mergeCondition: job.merge_condition ?? undefined,
    upsertKeys: job.upsert_key_columns ?? undefined,
    snapshotKeys: job.snapshot_key_columns,
    identityColumn: job.identity_column,
  },
});

type PlannedJob = ReturnType<typeof planned>;

/** An unknown key is an error, because a typo would leave the default in effect, and the default mode overwrites. */
function refuseUnknownKeys(entries: readonly Node[], diagnostics: Diagnostics): void {
  for (const [index, entry] of entries.entries()) {
    for (const { key, at } of entry.kind === 'map' ? entry.fields : []) {
      if (JOB_KEYS.some((known) => jobKey(known) === jobKey(key))) continue;
      const close = nearest(key, JOB_KEYS);
      const hint = close ? `The nearest is ${close}.` : `Use only: ${JOB_KEYS.join(', ')}.`;
      diagnostics.error(at, key, `Entry ${index + 1}: This key is unknown. ${hint}`);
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
    const problem = writeProblem(write)?.message ?? overwrites;
    const entry = entries[index];
    if (problem && entry) diagnostics.error(entry.at, undefined, `Entry ${index + 1}: ${problem}`);
  }
}

type FileValues = ReturnType<typeof JOB_FILE_KEYS.values>;

/** The file's `UpsertKeyColumns` and `IdentityColumn`, for an entry that does not set its own. */
function withDefaults(entry: unknown, { UpsertKeyColumns, IdentityColumn }: FileValues): unknown {
  if (typeof entry !== 'object' || entry === null || Array.isArray(entry)) return entry;
  return { upsertkeycolumns: UpsertKeyColumns, identitycolumn: IdentityColumn, ...entry };
}

/** `reword` puts the problems in the terms of where the entries came from. */
function plan(entries: readonly unknown[], values: FileValues, reword: (problems: string) => string): PlannedJob[] {
  try {
    return buildTableJobsFromConfig({
      tablesConfig: entries.map((entry) => withDefaults(entry, values)),
      defaultMode: values.Mode,
      defaultPartitionBy: values.PartitionBy,
      allowMergeCondition: true,
      cleanedTablePrefix: values.CleanedTablePrefix,
    }).map(planned);
  } catch (error) {
    throw error instanceof UsageError ? new UsageError(reword(error.message)) : error;
  }
}

/** Nobody has chosen these targets, so none may be another job's, or a table that is itself a source. */
function discovered(
  tables: readonly string[],
  isOneLakehouse: boolean,
  listed: readonly PlannedJob[],
  values: FileValues,
) {
  if (isOneLakehouse && !values.CleanedTablePrefix) {
    throw new UsageError(
      'With --discover in one lakehouse, a job could overwrite a source table. Give --target, or set CleanedTablePrefix.',
    );
  }
  const taken = new Set(
    listed
      .flatMap(({ source, target }) => (isOneLakehouse ? [source, target] : source))
      .map((path) => path.toLowerCase()),
  );
  const writers = new Map(listed.map(({ source, target }) => [target.toLowerCase(), source]));
  return tables
    .filter((table) => !taken.has(table.toLowerCase()) && !(isOneLakehouse && baseName(table).startsWith('Cleaned_')))
    .flatMap((table) => {
      const advice = 'Give it an entry, or leave it out with --exclude.';
      return plan([{ source_table: table }], values, (problem) => `${problem.replace('Entry 1', table)} ${advice}`);
    })
    .map((job) => {
      const other = writers.get(job.target.toLowerCase());
      if (other)
        throw new UsageError(
          `${other} and ${job.source} would both be written to ${job.target}. Give one an entry with another target, or leave it out with --exclude.`,
        );
      writers.set(job.target.toLowerCase(), job.source);
      return job;
    });
}

/** Reads a list of jobs, either at the top level or under `Jobs`. With `discovers`, the list and the file are optional. */
export function readJobFile(file: string | undefined, discovers = false) {
  const diagnostics = new Diagnostics();
  const tree = file === undefined ? undefined : readTree(file, diagnostics);
  const at = { file: file ?? '', line: 1 };
  const top: MapNode =
    tree?.kind === 'map' ? tree : { kind: 'map', at, fields: tree ? [{ key: 'Jobs', at, value: tree }] : [] };
  const values = JOB_FILE_KEYS.values(JOB_FILE_KEYS.read(top, diagnostics), diagnostics);
  const entries = values.Jobs?.kind === 'list' ? values.Jobs.items : [];
  if (tree && (values.Jobs ? values.Jobs.kind !== 'list' : !discovers))
    diagnostics.error(at, undefined, 'A job file must contain a list, at the top level or under Jobs.');
  refuseUnknownKeys(entries, diagnostics);
  diagnostics.throwIfErrors();

  const name = describeLocation(at).replace(/:1$/, '');
  const jobs = plan(entries.map(plainValue), values, (problems) => `${name} cannot be run:\n${problems}`);
  review(jobs, entries, diagnostics);
  diagnostics.throwIfErrors();
  /** The jobs for those of the source's tables that no entry reads. */
  const jobsFor = (tables: readonly string[], isOneLakehouse: boolean) =>
    discovered(tables, isOneLakehouse, jobs, values);
  return { source: values.Source, target: values.Target, jobs, jobsFor };
}
