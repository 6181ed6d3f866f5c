import assert from 'node:assert/strict';
import type { Entry } from '../../../src/core/ledger/facts.js';
import { applyEntry } from '../../../src/core/ledger/fold.js';
import { emptyState } from '../../../src/core/ledger/state.js';
import { ledgerFolder } from '../../../src/storage/ledgerFormat.js';
import { StoredLedger } from '../../../src/storage/storedLedger.js';
import { historyOf, type History } from '../history.js';
import type { SimulatedEnvironment } from '../world.js';

/** Files, then the commit, then the manifest: judged at the moment of each write. */
export function watchCommitOrder(world: SimulatedEnvironment): void {
  const committed = new Set<string>();
  world.state.onWritten = async (path) => {
    if (path.endsWith('/snapshot.json')) return;
    const { facts = [] } = JSON.parse((await world.state.text(path))!) as Partial<Entry>;
    for (const { run } of facts.filter((fact) => fact.type === 'commit')) {
      committed.add(run.manifest);
      for (const { destination } of run.files) {
        if (!(await world.bronze.stat(destination)))
          world.violations.push(`committed before it landed: ${destination}`);
      }
    }
  };
  world.bronze.onWritten = async (path) => {
    if (path.includes('/_tracking/') && !committed.has(path)) world.violations.push(`manifest before commit: ${path}`);
  };
}

export function eachPlanEndsOnce({ ofType }: History): void {
  let open: string | undefined;
  for (const fact of ofType('plan', 'commit', 'abandon')) {
    const id = 'run' in fact ? fact.run.id : fact.runId;
    assert(open === (fact.type === 'plan' ? undefined : id), `${fact.type} of ${id} while the open plan is ${open}`);
    open = fact.type === 'plan' ? id : undefined;
  }
  assert(open === undefined, `the plan ${open} never ended`);
}

/** Only `landfall pull` loads a snapshot again, and just once; nothing loads an older version after a newer. */
export function eachVersionLandsOnce({ object, ofType }: History): void {
  const planners = new Map(ofType('plan').map(({ run, writer }) => [run.id, writer]));
  const passes = new Set([...planners.values()].filter((writer) => writer.startsWith('pull')));
  const latest = new Map<string, number>();
  for (const { run } of ofType('commit')) {
    const steps = run.files.map(({ name, etag }) => Number(etag.slice(1)) - (latest.get(name) ?? 0));
    const isNew = steps.map((step) => step > 0);
    const wasAsked = passes.delete(planners.get(run.id)!);
    const isDue = object.mode === 'incremental' ? !isNew.includes(false) : isNew.includes(true) || wasAsked;
    assert(isDue && Math.min(...steps) >= 0, `${run.id} pulls what was pulled before, or something older`);
    if (object.takesLatest)
      assert(
        [...latest.keys()].every((name) => name <= run.files[0].name),
        `${run.id} pulls an older dump`,
      );
    for (const { name, etag } of run.files) latest.set(name, Number(etag.slice(1)));
  }
}

export async function snapshotAgreesWithEntries(
  { object, entries }: History,
  world: SimulatedEnvironment,
): Promise<void> {
  const ledger = new StoredLedger(world.state, ledgerFolder(object), 'reader');
  await ledger.catchUp();
  const folded = emptyState();
  for (const entry of entries) applyEntry(folded, entry);
  const asText = (state: object) => JSON.stringify(state, (_, value) => (value instanceof Map ? [...value] : value));
  assert.deepEqual(JSON.parse(asText(ledger.state)), JSON.parse(asText(folded)));
}

/** Bronze holds the committed files with the right bytes, one manifest for each run, and nothing else. */
export async function bronzeIsWhatWasCommitted(world: SimulatedEnvironment, hadOneWriter: boolean): Promise<void> {
  const strays = new Set(await world.bronze.paths());
  for (const object of world.objects) {
    for (const { run } of (await historyOf(world, object)).ofType('commit')) {
      assert(strays.delete(run.manifest), `no manifest of its own: ${run.id}`);
      const { files: listed, leftOut = [] } = JSON.parse((await world.bronze.text(run.manifest))!);
      const isListed = ({ destination }: { destination: string }) => !destinations(leftOut).includes(destination);
      const destinations = (files: typeof run.files) => files.map(({ destination }) => destination);
      assert.deepEqual(destinations(listed), destinations(run.files.filter(isListed)));
      for (const { destination, etag } of run.files) {
        assert(strays.delete(destination), `committed and missing: ${destination}`);
        if (run.script) continue;
        assert.equal(await world.bronze.text(destination), world.source.contents.get(etag), `wrong: ${destination}`);
      }
    }
  }
  assert(strays.size === 0, `stray: ${[...strays]}`);
  // See "Not promised" in docs/guarantees.md.
  const partials = [...world.bronze.partials].filter(({ path }) => hadOneWriter || !path.includes('/_tracking/'));
  assert(partials.length === 0, `partial: ${partials.map(({ path }) => path)}`);
}
