import type { LandedFile, PlannedFile, Run } from '../core/ledger/facts.js';
import { versionOf } from '../core/model/files.js';
import type { Bronze, PullFailure } from '../core/model/ports.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { landedFile } from '../core/policy/runs.js';
import { groupBy } from '../core/util/collections.js';
import { causeOf, describeError, hasStoreCode, SourceError } from '../core/util/errors.js';
import { listSome } from '../core/util/text.js';
import { SMALL_FILE_BYTES } from '../storage/blocks.js';

/** Many large files would keep the connection's other objects queuing. */
const filesAtOnce = ({ files }: Run): number =>
  Math.min(files.every(({ size }) => (size ?? 0) <= SMALL_FILE_BYTES) ? 64 : 16, files.length);

interface Copied {
  /** What may be committed, in order. */
  landed: LandedFile[];
  /** The files before this position were begun. */
  begun: number;
  failure?: PullFailure;
}

const isChange = (error: unknown) => error instanceof SourceError && error.changed;

/** A fault of one file, as opposed to one of bronze, which would affect every other file too. */
const isOfOneFile = (error: unknown) => error instanceof SourceError || hasStoreCode(error, 'bad_name');

function failureOf(failed: { file: PlannedFile; error: unknown }[], halted: boolean): PullFailure | undefined {
  if (failed.length === 0) return undefined;
  const byCause = groupBy(failed, ({ error }) => describeError(error));
  const causes = listSome([...byCause], ([cause, alike]) => `${listSome(alike, ({ file }) => file.name)}: ${cause}`);
  const changed = failed.every(({ error }) => isChange(error));
  const isOfFiles = failed.every(({ error }) => isOfOneFile(error));
  return {
    message: `Cannot pull ${causes}`,
    cause: causeOf(failed[0]?.error),
    files: failed.map(({ file }) => versionOf(file)),
    changed,
    halted,
    isOfFiles,
  };
}

/** Copies a run's files, several at a time, and says which of them the run can keep. */
export async function copyRun(
  object: ObjectSettings,
  run: Run,
  copy: (file: PlannedFile) => ReturnType<Bronze['copy']>,
): Promise<Copied> {
  const goesOn = run.mode === 'incremental' && object.onViolation === 'continue';
  const results: (LandedFile | undefined)[] = [];
  const failed: { index: number; file: PlannedFile; error: unknown }[] = [];
  const progress = { begun: 0, halted: false };

  const copyNext = async () => {
    while (!progress.halted) {
      const index = progress.begun;
      const file = run.files[index];
      if (!file) return;
      progress.begun++;
      try {
        results[index] = landedFile(file, await copy(file));
      } catch (error) {
        failed.push({ index, file, error });
        if (!goesOn || !isOfOneFile(error)) progress.halted = true;
      }
    }
  };
  await Promise.all(Array.from({ length: filesAtOnce(run) }, copyNext));

  failed.sort((a, b) => a.index - b.index);
  const firstFailed = failed[0]?.index;
  const kept =
    firstFailed === undefined || goesOn ? results : results.slice(0, run.mode === 'snapshot' ? 0 : firstFailed);
  return {
    landed: kept.filter((file) => file !== undefined),
    failure: failureOf(failed, progress.halted),
    begun: progress.begun,
  };
}
