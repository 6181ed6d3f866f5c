import assert from 'node:assert/strict';
import { HOUR_MS, MINUTE_MS } from '../../src/core/util/time.js';
import { Cluster } from './cluster.js';
import { archivedFilesAreGone, latestVersionsAreDealtWith, skipsLoseNothing } from './demands/deliveries.js';
import * as quarantine from './demands/quarantine.js';
import { eachReportIsRaisedOnce, openReportsAreTheTrueOnes, printedIsRecorded } from './demands/reports.js';
import * as runs from './demands/runs.js';
import { groupsRunOnce } from './demands/groups.js';
import { allViewsAgree } from './demands/views.js';
import * as tasks from './demands/tasks.js';
import { chooseFaults } from './faults.js';
import { historyOf, type History } from './history.js';
import { chooseGroups, chooseObjects } from './objects.js';
import { startOperator } from './operator.js';
import type { Sabotage } from './ports.js';
import { Random } from './random.js';
import { Supplier } from './supplier.js';
import { SimulatedEnvironment } from './world.js';

const FAULTY_MS = HOUR_MS;
/** For the last delivery, the last outage, the longest back-off and a listing. */
const RECOVERY_MS = 35 * MINUTE_MS;
/** For the longest sleep, and then the last sweep. */
const CLEAN_UP_MS = 2.5 * HOUR_MS;

type Demand = (history: History, world: SimulatedEnvironment) => void | Promise<void>;

const unlessScript =
  (demand: Demand): Demand =>
  (history, world) =>
    history.object.script ? undefined : demand(history, world);

const ONCE_RECOVERED = [latestVersionsAreDealtWith, openReportsAreTheTrueOnes].map(unlessScript);
const AT_THE_END: Demand[] = [
  runs.eachPlanEndsOnce,
  unlessScript(runs.eachVersionLandsOnce),
  runs.snapshotAgreesWithEntries,
  skipsLoseNothing,
  eachReportIsRaisedOnce,
  printedIsRecorded,
  quarantine.theTableHasWhatWasAccepted,
  quarantine.whatWasAcceptedIsHandedOff,
  quarantine.manifestsShowTheVerdicts,
  tasks.noTaskStillFails,
  tasks.offsetsMoveWithTheFiles,
  tasks.theScheduleIsKept,
  archivedFilesAreGone,
  allViewsAgree,
  ...ONCE_RECOVERED,
];

async function demand(world: SimulatedEnvironment, demands: Demand[]): Promise<void> {
  assert(world.violations.length === 0, world.violations[0]);
  for (const object of world.objects) {
    const history = await historyOf(world, object);
    world.note(`judging ${JSON.stringify(object)}`);
    for (const one of demands) await one(history, world);
  }
}

async function play(world: SimulatedEnvironment, sabotage: Sabotage): Promise<void> {
  const { random, objects } = world;
  const replicas = random.pick([1, 2, 2, 2]);
  const passes = random.pick([0, 0, 6]);
  world.faults = chooseFaults(random);
  runs.watchCommitOrder(world);
  const cluster = new Cluster(world, replicas, sabotage);
  tasks.watchArchiving(world, (folder) =>
    historyOf(
      world,
      objects.find(({ name }) => name === folder)!,
    ),
  );
  for (const object of objects) startOperator(world, cluster, object);
  const suppliers = objects.filter(({ script }) => !script).map((object) => new Supplier(world, cluster, object));
  world.source.onReading = async (path) => {
    if (world.strikes('overwritten')) for (const supplier of suppliers) await supplier.overwrite(path);
  };
  for (let delivery = 0; delivery < 16; delivery++) {
    const supplier = random.pick(suppliers);
    const inMs = random.between(0, FAULTY_MS);
    world.after(inMs, () => supplier.deliver());
    if (delivery < passes)
      world.after(inMs + random.between(0, 20_000), () =>
        cluster.pull(random.pick([supplier.object, objects.at(-1)!])),
      );
  }

  await world.pass(FAULTY_MS);
  world.faults = {};
  world.note('the faults stop');
  await world.pass(RECOVERY_MS);
  if (cluster.hasCaughtUp) await demand(world, ONCE_RECOVERED);
  await world.pass(CLEAN_UP_MS);
  await demand(world, AT_THE_END);
  for (const group of world.groups) await groupsRunOnce(group, world);
  await runs.bronzeIsWhatWasCommitted(world, replicas === 1 && passes === 0);
}

/** An hour of deliveries and faults, then calm. `failure` names the first demand that was not met, and the seed. */
export async function simulate(seed: number, sabotage: Sabotage = {}) {
  const random = new Random(seed);
  const objects = chooseObjects(random);
  const world = new SimulatedEnvironment(random, objects, chooseGroups(random, objects));
  const failure = await play(world, sabotage).catch((error: Error) => `Seed ${seed} fails: ${error.message}`);
  return { world, failure };
}
