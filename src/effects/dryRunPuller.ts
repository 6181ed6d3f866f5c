import type { Journal } from '../core/ledger/journal.js';
import type { Pull } from '../core/model/decision.js';
import type { FileVersion } from '../core/model/files.js';
import type { Puller } from '../core/model/ports.js';
import { commitFacts, landedFile, planRun } from '../core/policy/runs.js';

/** For a replay or a dry run. No byte moves and nothing can fail, so a run is committed with no plan before it. */
export class DryRunPuller implements Puller {
  constructor(
    private readonly randomHex: () => string,
    /** What a copy would find. */
    private readonly md5Of: (file: FileVersion) => string | undefined = ({ md5 }) => md5,
  ) {}

  /** A dry run may find a real process's open run. */
  async resume(journal: Journal): Promise<void> {
    await journal.recordIf((state) => state.plan && commitFacts(journal, state, state.plan.run, []));
  }

  async pull(journal: Journal, pull: Pull): Promise<undefined> {
    const { object, state } = journal;
    const run = planRun(object, pull, { nowMs: journal.now(), entry: state.entries, randomHex: this.randomHex });
    run.files = run.files.map((file) => landedFile(file, this.md5Of(file)));
    // No task follows, so the run is accepted as it is.
    run.steps = undefined;
    const facts = commitFacts(journal, state, run, []);
    facts.push({ type: 'published', runId: run.id });
    await journal.record(facts);
    return undefined;
  }

  finalize(): Promise<undefined> {
    return Promise.resolve(undefined);
  }
}
