import assert from 'node:assert/strict';
import { stepsOf } from '../../../src/core/policy/tasks.js';
import type { History } from '../history.js';
import { failsACheck } from '../outside.js';
import type { SimulatedEnvironment } from '../world.js';

/** Each run, with the files that were not left out, and the time from which each of those was allowed through. */
function runsOf({ object, ofType }: History) {
  const overwrites = (object.table?.mode ?? (object.mode === 'snapshot' && 'overwrite')) === 'overwrite';
  const lastMd5 = new Map<string, string | undefined>();
  const runs = ofType('commit').map(({ run }) => {
    const audits = ofType('audit').filter(({ audit }) => audit.runId === run.id);
    const has = (fact: (typeof audits)[number] | undefined, name: string, ...verdicts: string[]) =>
      fact?.audit.verdicts.some(({ verdict, names }) => verdicts.includes(verdict) && names.includes(name));
    const isBad = (file: (typeof run.files)[number]) => !!file.claimedMd5 || (!!object.table && failsACheck(file));
    const files = run.files.map((file) => {
      const needsApproval = object.mode === 'incremental' ? isBad(file) : run.files.some(isBad);
      const isRepeated = has(audits.at(-1), file.name, 'repeated');
      assert(
        !isRepeated || lastMd5.get(file.name) === file.md5,
        `new bytes were taken for a repeat: ${file.destination}`,
      );
      lastMd5.set(file.name, file.md5);
      const isLeftOut = isRepeated || has(audits.at(-1), file.name, 'rejected', 'superseded');
      assert(needsApproval || isRepeated || !isLeftOut, `a good file was left out: ${file.destination}`);
      const approvedMs = audits.find((fact) => has(fact, file.name, 'approved'))?.atMs ?? Infinity;
      // Under overwrite, only the last good file of a run is read.
      const isSkipped = has(audits.at(-1), file.name, 'skipped');
      assert(!isSkipped || overwrites || object.mode === 'incremental', `a file was skipped: ${file.destination}`);
      return { ...file, isLeftOut, isSkipped, allowedMs: needsApproval && !isSkipped ? approvedMs : 0 };
    });
    return { ...run, files: files.filter(({ isLeftOut }) => !isLeftOut), audit: audits.at(-1)?.audit };
  });
  return { runs, keepsOrder: overwrites || object.onViolation === 'stop' };
}

function assertSame(seen: string[], wanted: string[], keepsOrder: boolean, message: string) {
  assert.deepEqual(keepsOrder ? seen : seen.toSorted(), keepsOrder ? wanted : wanted.toSorted(), message);
}

export function theTableHasWhatWasAccepted(history: History, world: SimulatedEnvironment): void {
  if (!history.object.table) return;
  const { runs, keepsOrder } = runsOf(history);
  const files = runs.flatMap((run) => run.files.filter(({ isSkipped }) => !isSkipped));
  const table = world.seenBy(`${history.object.name} table`);
  const wanted = files.map(({ destination }) => destination);
  assertSame(
    table.map(({ what }) => what),
    wanted,
    keepsOrder,
    'a load is out of order, doubled or missing',
  );
  for (const { what, atMs } of table)
    assert(atMs >= files[wanted.indexOf(what)].allowedMs, `loaded before it was approved: ${what}`);
  assert.equal(history.ofType('load').length, new Set(table.map(({ result }) => result)).size);
}

/** A process that wakes from a long sleep may hand an old run off again, so it is the first time that counts. */
export function whatWasAcceptedIsHandedOff(history: History, world: SimulatedEnvironment): void {
  const { runs, keepsOrder } = runsOf(history);
  const accepted = runs.filter(({ files }) => files.length > 0);
  const manifests = accepted.map(({ manifest }) => manifest);
  for (const step of stepsOf(history.object).filter((each) => each !== 'load')) {
    const seen = world.seenBy(`${history.object.name} ${step}`);
    assertSame([...new Set(seen.map(({ what }) => what))], manifests, keepsOrder, `${step} is out of order or missing`);
    for (const { what, atMs } of seen)
      assert(
        accepted[manifests.indexOf(what)].files.every(({ allowedMs }) => atMs >= allowedMs),
        `handed off too soon: ${what}`,
      );
    const done = history.ofType('step_done').filter((fact) => fact.step === step);
    assertSame(
      done.map(({ runId }) => runId),
      accepted.map(({ id }) => id),
      keepsOrder,
      `${step} is not recorded once a run`,
    );
  }
}

/** See "Not promised" in docs/guarantees.md for a write that arrives after its process has given up on it, or died. */
export async function manifestsShowTheVerdicts(history: History, world: SimulatedEnvironment): Promise<void> {
  if (world.struck.has('late') || world.struck.has('crash')) return;
  for (const { manifest, audit } of runsOf(history).runs) {
    const { verdict, findings = [] } = JSON.parse((await world.bronze.text(manifest))!);
    const verdictsIn = (list: readonly { verdict: string }[]) => list.map((each) => each.verdict);
    assert.deepEqual(
      [!!verdict, verdictsIn(findings)],
      [!!audit, verdictsIn(audit?.verdicts ?? [])],
      `out of date: ${manifest}`,
    );
  }
}
