import type { LandedFile, Run } from '../../core/ledger/facts.js';
import type { Ledger } from '../../core/ledger/ledger.js';
import type { CommittedRun } from '../committedRun.js';

/** The files that come after `first` in the order of delivery, and are in the table already. */
export async function laterFiles(
  ledger: Ledger,
  { run, entry }: CommittedRun,
  first: LandedFile,
): Promise<LandedFile[]> {
  if (ledger.state.loads.newestEntry < entry) return [];
  const runs = new Map<string, Run<LandedFile>['files']>([[run.id, run.files.slice(run.files.indexOf(first) + 1)]]);
  const later: LandedFile[][] = [];
  for await (const { facts } of ledger.entriesAfter(entry)) {
    for (const fact of facts) {
      if (fact.type === 'commit') runs.set(fact.run.id, fact.run.files);
      if (fact.type !== 'load') continue;
      const names = fact.names && new Set(fact.names);
      later.push(runs.get(fact.runId)?.filter(({ name }) => names?.has(name) ?? true) ?? []);
    }
  }
  return later.flat();
}
