import assert from 'node:assert/strict';
import { verdictOf } from '../../../src/core/ledger/audits.js';
import type { GroupSettings } from '../../../src/core/model/settings.js';
import { readinessOf } from '../../../src/core/policy/groups.js';
import { ledgerFolder } from '../../../src/storage/ledgerFormat.js';
import { StoredLedger } from '../../../src/storage/storedLedger.js';
import { historyOf } from '../history.js';
import type { SimulatedEnvironment } from '../world.js';

/** A group uses each delivery once, only once it is accepted, and does not stay behind when every member is in. */
export async function groupsRunOnce(group: GroupSettings, world: SimulatedEnvironment): Promise<void> {
  const { ofType } = await historyOf(world, group as never);
  const readies = ofType('group_ready');
  const ran = new Set(world.seenBy('group script').map(({ what }) => what));
  assert.deepEqual(
    [...ran],
    readies.map(({ runId }) => runId),
    'a run of the group is out of order or missing',
  );

  for (const [at, member] of group.members.entries()) {
    const audits = (await historyOf(world, member)).ofType('audit');
    const partOf = ({ deliveries }: (typeof readies)[number]) => deliveries.find(({ name }) => name === member.name)!;
    for (const [index, ready] of readies.entries()) {
      const { recordedMs, runs } = partOf(ready);
      assert(index === 0 || recordedMs > partOf(readies[index - 1]).recordedMs, `member ${at} was used twice`);
      const audit = audits.findLast((fact) => fact.audit.runId === runs.at(-1)!.id && fact.atMs <= ready.atMs)?.audit;
      assert(!member.table || audit?.remaining.length === 0, `the group ran before ${member.name} was loaded`);
      assert(!audit || !['rejected', 'quarantined'].includes(verdictOf(audit)), `the group used a bad ${member.name}`);
    }
    const arrivals = readies.map((ready) => ready.deliveries.map(({ arrivedMs }) => arrivedMs));
    assert(
      arrivals.every((ms) => Math.max(...ms) - Math.min(...ms) <= group.withinMs),
      'the members were too far apart',
    );
  }

  const ledgers = new Map(
    [group, ...group.members].map((each) => [each, new StoredLedger(world.state, ledgerFolder(each), 'reader')]),
  );
  for (const ledger of ledgers.values()) await ledger.catchUp();
  const members = group.members.map((object) => ({ object, state: ledgers.get(object)!.state }));
  assert(
    readinessOf(group, ledgers.get(group)!.state, members).waitingFor.length > 0,
    'every member is in, and the group has not run',
  );
}
