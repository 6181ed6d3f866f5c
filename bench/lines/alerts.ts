import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { median } from '../../src/core/util/statistics.js';
import { HABITS, habitSettings, habitYear } from '../alerts/habits.js';
import { eventsOf, incidentsIn, judge, type Printed } from '../alerts/oracle.js';
import { DAY, settingsOf, START } from '../alerts/suppliers.js';
import { makeYears } from '../alerts/year.js';
import { connectionTo } from '../harness/blobs.js';
import { gauged, MAIN } from '../harness/commands.js';
import type { Figure } from '../harness/figures.js';
import type { Line } from '../harness/trial.js';

const DAYS = 365;
const SEEDS = [1, 2, 3, 4, 5];
/** With default settings, the first two months are for learning. */
const LEARNING_DAYS = 60;

export const alerts: Line = async (trial) => {
  const years = makeYears(1, trial.scaled(300, 8), DAYS);

  async function actionsOf(some: Parameters<typeof eventsOf>[0], objects: object[]) {
    const cwd = trial.project({ Connections: [connectionTo('inbox')], Objects: objects });
    const [log, output] = [join(cwd, 'events.ndjson'), join(cwd, 'actions.ndjson')];
    writeFileSync(
      log,
      eventsOf(some)
        .map((event) => `${JSON.stringify(event)}\n`)
        .join(''),
    );
    const [from, until] = [START, START + DAYS * DAY].map((ms) => new Date(ms).toISOString());
    await gauged([MAIN, 'replay', log, '--json', '--from', from!, '--until', until!], { cwd, output });
    const actions = new Map(some.map(({ supplier }) => [supplier.name, [] as Printed[]]));
    for (const line of readFileSync(output, 'utf8').trimEnd().split('\n')) {
      const action: Printed = JSON.parse(line);
      actions.get(action.object)!.push(action);
    }
    return actions;
  }

  async function reportsOfHabits(): Promise<Figure[]> {
    const habits = Object.entries(HABITS).map(([what, habit], at) => ({
      what,
      habit,
      own: SEEDS.map((seed) => habitYear(`h${at}_${seed}`, habit, seed, DAYS)),
    }));
    const all = habits.flatMap(({ own }) => own);
    const actions = await actionsOf(
      all,
      all.map(({ supplier }) => habitSettings(supplier)),
    );
    return habits.map(({ what, habit: { atMost }, own }) => {
      const counts = own.map(({ supplier }) => incidentsIn(actions.get(supplier.name)!).length);
      return {
        what: `a supplier who ${what}`,
        value: median(counts),
        unit: 'reports a year',
        detail: counts.join(', '),
        atMost,
      };
    });
  }

  async function replayed(withDeadlines: boolean) {
    const actions = await actionsOf(
      years,
      years.map(({ supplier }) => settingsOf(supplier, withDeadlines)),
    );
    const judged = years.map((year) =>
      judge(year, actions.get(year.supplier.name)!, withDeadlines ? 0 : LEARNING_DAYS),
    );
    return (key: keyof (typeof judged)[number]) => judged.reduce((sum, each) => sum + each[key].length, 0);
  }

  const [promised, learned] = await Promise.all([replayed(true), replayed(false)]);
  const share = (missed: number, all: number) => ({
    value: (100 * (all - missed)) / all,
    unit: '%',
    detail: `${all - missed} of ${all}`,
  });
  const supplierYears = (years.length * (DAYS - LEARNING_DAYS)) / DAYS;
  return [
    {
      what: 'ExpectedBy: faults reported within a tick, with the right cause',
      ...share(promised('notPrompt'), promised('faults')),
      atLeast: 100,
    },
    { what: 'ExpectedBy: false alarms', value: promised('falseAlarms'), unit: '', atMost: 0 },
    {
      what: 'defaults: deliveries that never came, reported',
      ...share(learned('neverCameUnreported'), learned('neverCame')),
      atLeast: 95,
    },
    { what: 'defaults: all faults, reported', ...share(learned('unreported'), learned('faults')) },
    {
      what: 'defaults: false alarms',
      value: learned('falseAlarms') / supplierYears,
      unit: 'a supplier a year',
      detail: `${learned('falseAlarms')} in all`,
      atMost: 1,
    },
    { what: 'anomalies reported', ...share(learned('oddUnreported'), learned('odd')), atLeast: 95 },
    {
      what: 'false anomalies',
      value: (1000 * learned('falseAnomalies')) / learned('deliveries'),
      unit: 'in 1,000 deliveries',
      detail: `${learned('falseAnomalies')} in ${learned('deliveries')}`,
      atMost: 1,
    },
    {
      what: 'faults that raised two incidents',
      value: promised('pagedTwice') + learned('pagedTwice'),
      unit: '',
      atMost: 0,
    },
    { what: 'pulls that mixed two deliveries', value: promised('mixed') + learned('mixed'), unit: '', atMost: 0 },
    ...(await reportsOfHabits()),
  ];
};
